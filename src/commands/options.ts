import { z } from "zod";
import { problemWithPaths } from "../draft/paths.js";
import type { Environment } from "../host/environment.js";
import { listOf, taking, words } from "../input/fields.js";
import { quantity, size, wholeNumber } from "../input/quantity.js";
import { Language, writtenLanguage } from "../languages/languages.js";
import { Containers, Effort, Strategy } from "../loop/settings.js";
import type { Scorer } from "../model/functions.js";
import { PROVIDERS } from "../model/providers/providers.js";
import type { RunEvent } from "../record/events.js";
import { Format } from "../report/format.js";
import { debianPackage, imageName } from "../sandbox/image-spec.js";
import { writtenLimits } from "../sandbox/limits.js";
import { DATASETS } from "../task/datasets/datasets.js";
import { writtenCondition } from "../task/metadata.js";
import { minScore } from "../task/rubric.js";
import { GENERATION_OPTIONS } from "./generation-options.js";
import { modelName, prices, tools } from "./model-options.js";
import { callback, declared, option, type OptionsOf, reader, withHelp } from "./option.js";

// The options of the commands that the library offers. Each is declared here, and nowhere else.

const common = {
  /** Called with everything that happens. The library itself never prints. */
  onEvent: callback<(event: RunEvent) => void>().transform(
    // A listener gets a copy, since the run goes on using the event.
    (listener) => (event: RunEvent) => listener?.(structuredClone(event)),
  ),
  /** Stops the work cleanly. A run that has begun still resolves, with its unfinished samples `cancelled`. */
  signal: z.instanceof(AbortSignal).optional(),
  /** Overrides for `process.env`, from which PATH and every variable that tillgreen knows are read. */
  env: z
    .custom<Environment>()
    .optional()
    .transform((overrides): Environment => ({ ...process.env, ...overrides })),
};

const isSent = true;
const isRepeatable = true;
const texts = taking<readonly string[]>({ type: "array", items: { type: "string" } });
const shellCommand = words.refine((text) => !text.includes("\0"), "cannot hold a zero byte");

const returnedGlob = words
  .transform((glob) => glob.replace(/^(\.\/|\/work\/)+|\/$/g, "") || ".")
  .transform((glob) => (glob === "." ? "**" : glob))
  .refine(
    (glob) => !problemWithPaths([glob]),
    "must be a path or a glob within the program's folder, such as 'out/*.png'",
  );

export const LIMIT_OPTIONS = {
  timeout: declared(writtenLimits.timeout, {
    value: "<time>",
    help: "time limit, such as 3 or 500ms (default: a task's own, or 10s, or 5m in a repository)",
    isSent,
  }),
  memory: declared(writtenLimits.memory, {
    value: "<size>",
    help: "memory limit, such as 1g (default: a task's own, or 512m, or 4g in a repository)",
    isSent,
  }),
  cpus: declared(writtenLimits.cpus, {
    value: "<n>",
    help: "cores that a program may use (default: a task's own, or 1)",
    isSent,
  }),
  maxOutput: declared(writtenLimits.output, {
    value: "<size>",
    help: "output limit, such as 8m (default: a task's own, or 1m)",
    isSent,
  }),
  runtime: option(words, {
    value: "<name>",
    help: "the OCI runtime, such as runsc (default: TILLGREEN_RUNTIME, or the engine's)",
  }),
};

const DATASET_NAMES = DATASETS.map(({ name }) => name);

const where = option(listOf(writtenCondition), {
  value: "<key=value>",
  help: "only the tasks whose metadata match, also with != < <= > >=",
  isRepeatable,
  isSent,
});

const selecting = {
  dataset: option(taking<string>({ enum: DATASET_NAMES }).pipe(z.string().toLowerCase()).pipe(z.enum(DATASET_NAMES)), {
    value: "<name>",
    help: `the tasks' layout, where their columns do not show it: ${DATASET_NAMES.join(", ")}`,
    isSent,
  }),
  only: option(
    listOf(words).refine((some) => some.length > 0, "is empty"),
    {
      value: "<glob>",
      help: "only the tasks whose ids match, such as 'HumanEval/{0..9}'",
      isRepeatable,
      isSent,
    },
  ),
  exclude: option(listOf(words), {
    value: "<glob>",
    help: "leave out the tasks whose ids match",
    isRepeatable,
    isSent,
  }),
  where,
  skipBadTasks: option(z.boolean(), {
    help: "leave out the tasks that cannot be read or passed, and list them",
    isSent,
  }),
  limit: option(wholeNumber(1, 1_000_000_000), { value: "<n>", help: "only the first n tasks", isSent }),
  holdout: option(words, { value: "<file>", help: "use this dataset's tests, matched by id, as holdout" }),
  imagePattern: option(words, {
    value: "<pattern>",
    help: "the image of each SWE-bench instance, such as 'my/swe:{id}' (default: its official one)",
    isSent,
  }),
  trust: option(
    z.literal("sealed", 'must be sealed. To run a test program in one process, give its task "trust: shared"'),
    {
      value: "<sealed>",
      help: "refuse the tasks whose pass could be forged",
      isSent,
    },
  ),
  ...LIMIT_OPTIONS,
  concurrency: option(wholeNumber(1, 1024), { value: "<n>", help: "checks at once (default: the number of cores)" }),
  containers: option(Containers, {
    value: "<mode>",
    help: "fresh for each check, or reused, which is much faster but isolates less (default: fresh)",
    isSent,
  }),
};

const queueing = {
  redis: option(words, {
    value: "<url>",
    help: "a shared Redis, whose workers do the work (default: TILLGREEN_REDIS_URL, or none)",
  }),
  detach: option(z.boolean(), { help: "print the run's id and return at once; resume collects it" }),
};

const scoring = {
  out: option(words, { value: "<dir>", help: "the run folder, new or empty (default: .tillgreen/runs/<id>)" }),
  ...queueing,
  ...selecting,
  sanitize: option(z.boolean(), {
    help: "keep only the imports and the definitions that the entry point needs",
    isSent,
  }),
  stopAtFirstFailure: option(z.boolean(), { help: "skip a candidate's other cases once one has failed", isSent }),
  k: option(
    taking<number | string | readonly number[]>({ type: "array", items: { type: "number" } })
      .transform((k): unknown => (typeof k === "string" ? k.split(",") : [k].flat()))
      .pipe(z.array(wholeNumber(1, 1_000_000)).min(1)),
    { value: "<list>", help: "the k of pass@k, such as 1,10 (default: 1,10,100 as samples allow)", isSent },
  ),
  minPassRate: option(
    quantity("a share from 0 to 1, such as 0.9", (rate) => rate >= 0 && rate <= 1),
    {
      value: "<r>",
      help: "the share of samples that must be solved for exit 0 (default: 1 for run, 0 for check)",
      isSent,
    },
  ),
};

const budgets = {
  maxTokens: option(wholeNumber(1, 10_000_000), {
    value: "<n>",
    help: "cap on one reply, thinking included (default: 16000, doubled if cut off)",
    isSent,
  }),
  maxCost: option(
    quantity("a number of dollars above 0, such as 2.50", (dollars) => dollars > 0),
    {
      value: "<usd>",
      help: "stop calling models once the whole run has cost this much",
      isSent,
    },
  ),
  tokenBudget: option(wholeNumber(1, 1_000_000_000_000), {
    value: "<n>",
    help: "the same in tokens, in and out, cached ones included",
    isSent,
  }),
};

const looping = {
  maxAttempts: option(wholeNumber(1, 1000), {
    value: "<n>",
    help: "the hard cap on attempts (default: 4, or 3 for a rubric alone)",
    isSent,
  }),
  ...budgets,
  /** Takes the judge's place. */
  scorer: callback<Scorer>(),
  /** What the generator may call. */
  tools: tools.optional(),
  modelConcurrency: option(wholeNumber(1, 1024), { value: "<n>", help: "model calls at once (default: 8)" }),
  save: option(words, { value: "<path>", help: "also write a single task's solution here" }),
};

const writing = {
  strategy: option(Strategy, {
    value: "<name>",
    help: "what a retry gets: critic, feedback or resample (default: critic)",
    isSent,
  }),
  model: option(modelName, {
    value: "<name>",
    help: `who writes: ${[...PROVIDERS.keys()].map((name) => `${name}/NAME`).join(", ")} (default: claude-opus-5)`,
    isSent,
  }),
  criticModel: option(modelName, { value: "<name>", help: "who diagnoses (default: the same)", isSent }),
  effort: option(Effort, { value: "<level>", help: `${Effort.options.join(", ")} (default: the provider's)`, isSent }),
  criticEffort: option(Effort, {
    value: "<level>",
    help: "the same for the critic (default: medium for Anthropic's)",
    isSent,
  }),
  temperature: option(
    quantity("a number from 0 to 2", (temperature) => temperature >= 0 && temperature <= 2),
    {
      value: "<t>",
      help: "from 0 to 2, for models that take one",
      isSent,
    },
  ),
  replay: option(words, { value: "<file|run>", help: "take the models' answers from a recording" }),
  /** By model, or as the values of --price. */
  prices: option(prices, {
    flag: "--price",
    value: "<model=in,out>",
    help: "a model's price in dollars a million tokens",
    isRepeatable,
    isSent,
  }),
};

export const VALIDATE_OPTIONS = { ...common, ...selecting };

export const CHECK_OPTIONS = { ...common, ...scoring };

export const RUN_OPTIONS = {
  ...common,
  samples: option(wholeNumber(1, 100_000), {
    value: "<n>",
    help: "independent goes at each task (default: 1, or all of a replayed run's)",
  }),
  ...writing,
  judgeModel: option(modelName, { value: "<name>", help: "who judges (default: the writer)", isSent }),
  minScore: option(minScore, {
    value: "<n>",
    help: "the judge's score to reach, from 1 to 5 (default: a task's own, or 4)",
    isSent,
  }),
  bareDrafts: option(z.boolean(), {
    help: "ask for code in a Markdown block and not in JSON, which suits small models",
    isSent,
  }),
  ...GENERATION_OPTIONS,
  ...looping,
  ...scoring,
};

export const EXEC_OPTIONS = {
  ...common,
  /** Paths of files and folders to read, or each file's content by its path in the sandbox. */
  files: option(
    taking<readonly string[] | Readonly<Record<string, string | Uint8Array>>>().pipe(
      z.union(
        [z.array(words), z.record(z.string(), z.union([z.string(), z.instanceof(Uint8Array)]))],
        "must be a list of paths, or map each path to its content",
      ),
    ),
    { flag: "--file", value: "<path>", help: "a further file or folder for the program", isRepeatable },
  ),
  language: option(taking<Language>({ enum: Language.options }).pipe(writtenLanguage), {
    value: "<name>",
    help: `${Language.options.join(", ")} (default: by the file's name)`,
    isSent,
  }),
  packages: option(texts.pipe(z.array(words)), {
    flag: "--package",
    value: "<name>",
    help: "a pip or npm package to install first",
    isRepeatable,
    isSent,
  }),
  image: option(imageName, { value: "<name>", help: "your own image", isSent }),
  returnFiles: option(listOf(returnedGlob), {
    flag: "--return",
    value: "<glob>",
    help: "files to bring back, such as '*.png'",
    isRepeatable,
    isSent,
  }),
  ...LIMIT_OPTIONS,
  args: texts
    .pipe(z.array(z.string().regex(/^[^\0]*$/, "cannot hold a zero byte")))
    .refine((args) => Buffer.byteLength(args.join(" ")) < 100_000, "are too long. Pass a file")
    .optional(),
  /** The program's standard input. The default is none. */
  stdin: z.custom<string | Uint8Array | AsyncIterable<Uint8Array>>().optional(),
  /** Called with the program's output as it comes. */
  onOutput: callback<(stream: "stdout" | "stderr", bytes: Buffer) => void>(),
};

/** The options of `fix` that only its built-in writer has a use for. */
export const asking = {
  ...writing,
  ...budgets,
  contextSize: option(size("a size from 2k to 4m, such as 16k", 2 ** 11, 2 ** 22), {
    value: "<size>",
    help: "how much of the tree a request to a model may hold (default: 64k)",
  }),
  dryRun: option(z.boolean(), { help: "show and save a change that passes, but do not apply it" }),
};

export const FIX_OPTIONS = {
  ...common,
  maxAttempts: withHelp(
    looping.maxAttempts,
    "the hard cap on attempts, of which the tree as it stands is the first (default: 5)",
  ),
  prompt: option(words, { value: "<text>", help: "what is wrong, for the writer" }),
  mustPass: option(listOf(words), {
    value: "<glob>",
    help: "the tests to turn green, while none that passed may break (default: all)",
    isRepeatable,
  }),
  protect: option(listOf(words), { value: "<glob>", help: "more files that the fix must leave alone", isRepeatable }),
  allow: option(listOf(words), { value: "<glob>", help: "protected files that it may change", isRepeatable }),
  agent: option(shellCommand, {
    value: "<command>",
    help: "a coding agent as the writer, which gets the feedback on stdin",
  }),
  signals: option(z.boolean(), { help: "a running agent as the writer, through the files in .claude/signals/" }),
  agentTimeout: declared(writtenLimits.timeout, {
    value: "<time>",
    help: "how long an agent may take for one attempt (default: 30m)",
  }),
  setup: option(shellCommand, {
    value: "<command>",
    help: "how to install the dependencies, once and with the network (default: detected)",
  }),
  apt: option(listOf(debianPackage), {
    value: "<package>",
    help: "a Debian package that the tests need as well",
    isRepeatable,
  }),
  image: withHelp(EXEC_OPTIONS.image, "your own image (default: by the command, then by the project's files)"),
  onHost: option(z.boolean(), { help: "run the command, and so every draft, with no container" }),
  timeout: withHelp(LIMIT_OPTIONS.timeout, "time limit of a check (default: 5m)"),
  memory: withHelp(LIMIT_OPTIONS.memory, "memory limit of a check (default: 4g)"),
  cpus: withHelp(LIMIT_OPTIONS.cpus, "cores that a check may use (default: all, up to 4)"),
  runtime: LIMIT_OPTIONS.runtime,
  ...asking,
  out: scoring.out,
  redis: withHelp(queueing.redis, "a shared Redis, whose workers do the work (default: none)"),
  /** The root of the tree. The default is the current folder. */
  cwd: words.optional(),
  /** Called with the agent's output as it comes. */
  onOutput: EXEC_OPTIONS.onOutput,
};

export const RESUME_OPTIONS = {
  ...common,
  hint: option(words, { value: "<text>", help: "your advice, for the attempts that follow", isSent }),
  ...looping,
  maxAttempts: withHelp(looping.maxAttempts, "raise the cap, which gives unsolved samples more attempts"),
  maxTokens: withHelp(budgets.maxTokens, "change the cap on one reply"),
  onHost: withHelp(FIX_OPTIONS.onHost, "go on with a run of fix that was started with this"),
  ...queueing,
  concurrency: selecting.concurrency,
  containers: withHelp(selecting.containers, "go on with fresh or reused ones (default: as before)"),
  /** For a run of `fix` whose folder is elsewhere: the root of its tree. The default is the current folder. */
  cwd: FIX_OPTIONS.cwd,
};

export const CANCEL_OPTIONS = {
  ...common,
  redis: queueing.redis,
  discard: option(z.boolean(), { help: "for a run whose folder is lost: also drop its results from Redis" }),
};

export const REPORT_OPTIONS = {
  format: option(Format, { value: "<name>", help: `${Format.options.join(", ")} (default: text)` }),
  where,
  by: option(words, { value: "<key>", help: "also give the figures for each value of this key of the metadata" }),
  /** A later run to compare this one with. */
  other: words.optional(),
};

export type CommonOptions = OptionsOf<typeof common>;
export type ValidateOptions = OptionsOf<typeof VALIDATE_OPTIONS>;
export type CheckOptions = OptionsOf<typeof CHECK_OPTIONS>;
export type RunOptions = OptionsOf<typeof RUN_OPTIONS>;
export type ExecOptions = OptionsOf<typeof EXEC_OPTIONS>;
export type FixOptions = OptionsOf<typeof FIX_OPTIONS>;
export type ResumeOptions = OptionsOf<typeof RESUME_OPTIONS>;
export type CancelOptions = OptionsOf<typeof CANCEL_OPTIONS>;
export type ReportOptions = OptionsOf<typeof REPORT_OPTIONS>;

export const readValidateOptions = reader(VALIDATE_OPTIONS);
export const readCheckOptions = reader(CHECK_OPTIONS);
export const readRunOptions = reader(RUN_OPTIONS);
export const readExecOptions = reader(EXEC_OPTIONS);
export const readFixOptions = reader(FIX_OPTIONS);
export const readResumeOptions = reader(RESUME_OPTIONS);
export const readCancelOptions = reader(CANCEL_OPTIONS);
export const readReportOptions = reader(REPORT_OPTIONS);
