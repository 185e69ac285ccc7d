import { z } from "zod";
import { listOf, words } from "../../input/fields.js";
import { writtenLimits } from "../../sandbox/limits.js";
import { declared, option, type OptionsOf, reader, withHelp } from "./option.js";
import { LIMIT_OPTIONS } from "./common.js";
import { EXEC_OPTIONS } from "./exec.js";
import { RUN_OPTIONS } from "./run.js";

const { onEvent, signal, env, language, packages, image, onOutput } = EXEC_OPTIONS;

const SANDBOX_OPTIONS = {
  language: withHelp(language, "what its commands are written in, besides bash (default: python)"),
  packages,
  image,
  timeout: withHelp(LIMIT_OPTIONS.timeout, "time limit of each command (default: 60s)"),
  memory: withHelp(LIMIT_OPTIONS.memory, "memory limit, of which files may take a fifth (default: 1g)"),
  cpus: withHelp(LIMIT_OPTIONS.cpus, "cores that it may use (default: 1)"),
  maxOutput: withHelp(LIMIT_OPTIONS.maxOutput, "output limit of each command (default: 1m)"),
  runtime: LIMIT_OPTIONS.runtime,
  idleTimeout: declared(writtenLimits.timeout, {
    value: "<time>",
    help: "it ends when it has not been used for this long (default: 10m)",
    isSent: true,
  }),
  lifetime: declared(writtenLimits.timeout, {
    value: "<time>",
    help: "it ends this long after it opened (default: 1h)",
    isSent: true,
  }),
};

export const SESSION_OPTIONS = { onEvent, signal, env, ...SANDBOX_OPTIONS };

export const COMMAND_OPTIONS = {
  language: withHelp(language, "the session's own, or bash (default: the session's)"),
  timeout: withHelp(LIMIT_OPTIONS.timeout, "time limit (default: the session's)"),
  onOutput,
  /** Stops the command as a limit would, and leaves the session open. */
  signal,
};

export const MCP_OPTIONS = {
  ...SANDBOX_OPTIONS,
  timeout: withHelp(SANDBOX_OPTIONS.timeout, "time limit of each command (default: 50s)"),
  packages: withHelp(packages, "a pip or npm package to have, besides Python's matplotlib and pandas"),
  idleTimeout: withHelp(
    SANDBOX_OPTIONS.idleTimeout,
    "the sandbox is emptied when it has not been used for this long (default: 2h)",
  ),
  lifetime: withHelp(SANDBOX_OPTIONS.lifetime, "and at the latest after this long (default: 24h)"),
  tasks: option(listOf(words), {
    value: "<path>",
    help: "tasks that the agent may have its work checked against: a file, a dataset or a folder",
    isRepeatable: true,
  }),
  trust: option(z.enum(["sealed", "shared"], "must be sealed or shared"), {
    value: "<trust>",
    help: "with shared, also offer the tasks whose pass could be forged (default: sealed)",
  }),
  dataset: RUN_OPTIONS.dataset,
  only: RUN_OPTIONS.only,
  exclude: RUN_OPTIONS.exclude,
  skipBadTasks: RUN_OPTIONS.skipBadTasks,
};

export type SessionOptions = OptionsOf<typeof SESSION_OPTIONS>;
export type CommandOptions = OptionsOf<typeof COMMAND_OPTIONS>;

export const readSessionOptions = reader(SESSION_OPTIONS);
export const readCommandOptions = reader(COMMAND_OPTIONS);
export const readMcpOptions = reader(MCP_OPTIONS);
