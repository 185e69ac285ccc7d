// The library's options. read-options.ts checks them.

import type { Environment } from "../host/environment.js";
import type { Language } from "../languages/languages.js";
import type { Containers, Effort, Price, Strategy } from "../loop/settings.js";
import type { Functions } from "../model/functions.js";
import type { RunEvent } from "../record/events.js";
import type { Format } from "../report/formats.js";

/** A number, or text as on the command line, such as "4", "500ms" or "1g". */
type Amount = number | string;

export interface CommonOptions {
  /** Called with everything that happens. The library itself never prints. */
  onEvent?: (event: RunEvent) => void;

  /** Stops the work cleanly. A run that has begun still resolves, with its unfinished samples `cancelled`. */
  signal?: AbortSignal;

  /** Overrides for `process.env`, from which PATH and every variable that tillgreen knows are read. */
  env?: Environment;
}

export interface LimitOptions {
  timeout?: Amount;
  memory?: Amount;
  cpus?: Amount;

  /** The OCI runtime, such as gVisor's runsc. The default is TILLGREEN_RUNTIME, or else the engine's. */
  runtime?: string;
}

export interface ValidateOptions extends CommonOptions, LimitOptions {
  only?: string | readonly string[];
  limit?: Amount;
  holdout?: string;

  /** Refuses the tasks whose pass could be forged. */
  trust?: "sealed";
  concurrency?: Amount;

  /** With "reused", one container serves many checks, and is scrubbed after each. The default is "fresh". */
  containers?: Containers;
}

export interface QueueOptions {
  /** The URL of a shared Redis, whose workers do the steps. The default is TILLGREEN_REDIS_URL, and "none" is this process. */
  redis?: string;

  /** Resolves as soon as the shared Redis has the whole run. `resume` collects it. */
  detach?: boolean;
}

export interface CancelOptions extends CommonOptions, Pick<QueueOptions, "redis"> {
  /** For a run whose folder is lost: also drop what Redis holds of it. */
  discard?: boolean;
}

export interface CheckOptions extends ValidateOptions, QueueOptions {
  out?: string;
  k?: Amount | readonly number[];
  minPassRate?: Amount;
}

export interface LoopOptions extends Functions {
  maxAttempts?: Amount;
  maxTokens?: Amount;
  maxCost?: Amount;
  tokenBudget?: Amount;
  concurrency?: Amount;
  modelConcurrency?: Amount;
  save?: string;
}

export interface ResumeOptions extends CommonOptions, LoopOptions, QueueOptions {
  hint?: string;
  containers?: Containers;

  /** A run of `fix` that was started with this goes on only if it is given again. */
  onHost?: boolean;

  /** For a run of `fix` whose folder is elsewhere: the root of its tree. The default is the current folder. */
  cwd?: string;
}

export interface RunOptions extends CheckOptions, LoopOptions {
  samples?: Amount;
  model?: string;
  criticModel?: string;
  judgeModel?: string;
  strategy?: Strategy;
  bareDrafts?: boolean;
  minScore?: Amount;
  effort?: Effort;
  criticEffort?: Effort;
  temperature?: Amount;
  replay?: string;

  /** By model, or as the values of --price. */
  prices?: Readonly<Record<string, Price>> | readonly string[];
}

type Writing = "model" | "criticModel" | "strategy" | "effort" | "criticEffort" | "temperature" | "replay" | "prices";
type Spending = "maxAttempts" | "maxTokens" | "maxCost" | "tokenBudget";

export interface FixOptions extends CommonOptions, LimitOptions, Pick<RunOptions, Writing | Spending | "out"> {
  /** The root of the tree. The default is the current folder. */
  cwd?: string;
  image?: string;
  setup?: string;

  /** Debian packages, which are installed before the dependencies. */
  apt?: string | readonly string[];
  onHost?: boolean;
  protect?: string | readonly string[];
  allow?: string | readonly string[];
  dryRun?: boolean;
  contextSize?: Amount;

  agent?: string;
  signals?: boolean;
  agentTimeout?: Amount;

  /** Called with the agent's output as it comes. */
  onOutput?: ExecOptions["onOutput"];
}

export interface ExecOptions extends CommonOptions, LimitOptions {
  /** The default is what the file's extension says, or else Python. */
  language?: Language;
  args?: readonly string[];

  /** Further files: paths of files and folders to read, or each file's content by its path in the sandbox. */
  files?: readonly string[] | Readonly<Record<string, string | Uint8Array>>;

  image?: string;
  packages?: readonly string[];

  /** The program's standard input. The default is none. */
  stdin?: string | Uint8Array | AsyncIterable<Uint8Array>;

  /** Called with the program's output as it comes. */
  onOutput?: (stream: "stdout" | "stderr", bytes: Buffer) => void;
}

export interface ReportOptions {
  /** The default is "text". */
  format?: Format;
  /** A later run to compare this one with. */
  other?: string;
}
