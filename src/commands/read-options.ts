import { z } from "zod";
import type { Environment } from "../host/environment.js";
import { fields, parseFields, words } from "../input/fields.js";
import { quantity, size, wholeNumber } from "../input/quantity.js";
import { writtenLanguage } from "../languages/languages.js";
import { Containers, Effort, Strategy } from "../loop/settings.js";
import type { Scorer } from "../model/functions.js";
import type { RunEvent } from "../record/events.js";
import { imageName } from "../sandbox/image-spec.js";
import { writtenLimits } from "../sandbox/limits.js";
import { minScore } from "../task/rubric.js";
import { modelName, prices, tools } from "./model-options.js";
import type { CommonOptions, ExecOptions } from "./options.js";

function callback<Callback>(): z.ZodOptional<z.ZodType<Callback>> {
  return z.custom<Callback>((value) => typeof value === "function", "must be a function").optional();
}

const common = {
  // A listener gets a copy, since the run goes on using the event.
  onEvent: callback<CommonOptions["onEvent"]>().transform(
    (listener) => (event: RunEvent) => listener?.(structuredClone(event)),
  ),
  signal: z.instanceof(AbortSignal).optional(),
  env: z
    .custom<Environment>()
    .optional()
    .transform((overrides): Environment => ({ ...process.env, ...overrides })),
};

const limits = {
  timeout: writtenLimits.timeout,
  memory: writtenLimits.memory,
  cpus: writtenLimits.cpus,
  runtime: words.optional(),
};

const looping = {
  maxAttempts: wholeNumber(1, 1000).optional(),
  maxTokens: wholeNumber(1, 10_000_000).optional(),
  maxCost: quantity("a number of dollars above 0, such as 2.50", (dollars) => dollars > 0).optional(),
  tokenBudget: wholeNumber(1, 1_000_000_000_000).optional(),
  scorer: callback<Scorer>(),
  tools: tools.optional(),
  concurrency: wholeNumber(1, 1024).optional(),
  modelConcurrency: wholeNumber(1, 1024).optional(),
  save: words.optional(),
};

export const oneOrMore = (item: z.ZodType<string>): z.ZodType<string[]> =>
  z.preprocess((given) => [given].flat(), z.array(item));
const globs = oneOrMore(words);

const selecting = {
  only: globs.refine((some) => some.length > 0, "is empty").optional(),
  limit: wholeNumber(1, 1_000_000_000).optional(),
  holdout: words.optional(),
  trust: z
    .literal("sealed", 'must be sealed. To run a test program in one process, give its task "trust: shared"')
    .optional(),
  concurrency: looping.concurrency,
  containers: Containers.optional(),
};

const queueing = { redis: words.optional(), detach: z.boolean().optional() };

const scoring = {
  ...queueing,
  out: words.optional(),
  k: z
    .preprocess((k) => (typeof k === "string" ? k.split(",") : [k].flat()), z.array(wholeNumber(1, 1_000_000)).min(1))
    .optional(),
  minPassRate: quantity("a share from 0 to 1, such as 0.9", (rate) => rate >= 0 && rate <= 1).optional(),
};

const running = {
  samples: wholeNumber(1, 100_000).optional(),
  model: modelName.optional(),
  criticModel: modelName.optional(),
  judgeModel: modelName.optional(),
  strategy: Strategy.optional(),
  bareDrafts: z.boolean().optional(),
  minScore: minScore.optional(),
  prices: prices.optional(),
  effort: Effort.optional(),
  criticEffort: Effort.optional(),
  temperature: quantity("a number from 0 to 2", (temperature) => temperature >= 0 && temperature <= 2).optional(),
  replay: words.optional(),
};

const executing = {
  language: writtenLanguage.optional(),
  args: z
    .array(z.string().regex(/^[^\0]*$/, "cannot hold a zero byte"))
    .refine((args) => Buffer.byteLength(args.join(" ")) < 100_000, "are too long. Pass a file")
    .optional(),
  files: z
    .union(
      [z.array(words), z.record(z.string(), z.union([z.string(), z.instanceof(Uint8Array)]))],
      "must be a list of paths, or map each path to its content",
    )
    .optional(),
  image: imageName.optional(),
  packages: z.array(words).optional(),
  stdin: z.custom<ExecOptions["stdin"]>().optional(),
  onOutput: callback<ExecOptions["onOutput"]>(),
};

const shellCommand = words.refine((text) => !text.includes("\0"), "cannot hold a zero byte");

const { maxAttempts, maxTokens, maxCost, tokenBudget } = looping;
const { model, criticModel, strategy, effort, criticEffort, temperature, replay } = running;

/** The options of `fix` that only its built-in writer has a use for. */
export const asking = {
  model,
  criticModel,
  strategy,
  effort,
  criticEffort,
  temperature,
  replay,
  maxTokens,
  maxCost,
  tokenBudget,
  prices: running.prices,
  contextSize: size("a size from 2k to 4m, such as 16k", 2 ** 11, 2 ** 22).optional(),
  dryRun: z.boolean().optional(),
};

const fixing = {
  maxAttempts,
  redis: z.literal("none", "a working tree cannot travel to a worker, so fix runs here. Leave it out").optional(),
  out: scoring.out,
  cwd: words.optional(),
  image: executing.image,
  setup: shellCommand.optional(),
  apt: oneOrMore(
    z.string().regex(/^[a-z\d][a-z\d+.-]+$/, "must be the name of one Debian package, such as less"),
  ).optional(),
  onHost: z.boolean().optional(),
  protect: globs.optional(),
  allow: globs.optional(),
  agent: shellCommand.optional(),
  signals: z.boolean().optional(),
  agentTimeout: writtenLimits.timeout,
  onOutput: executing.onOutput,
};

/** Returns a function that checks options, and names a bad one by its flag. */
export function reader<Shape extends z.ZodRawShape>(shape: Shape): (options: unknown) => z.output<z.ZodObject<Shape>> {
  const schema = fields(shape);

  return (options) =>
    parseFields(schema, options, ([key = "options"]) => (String(key) in shape ? flagFor(String(key)) : String(key)));
}

export function flagFor(option: string): string {
  if (["scorer", "tools", "cwd"].includes(option)) return option;

  return option === "prices" ? "--price" : `--${option.replace(/[A-Z]/g, "-$&").toLowerCase()}`;
}

export const readResumeOptions = reader({
  ...common,
  ...looping,
  ...queueing,
  hint: words.optional(),
  containers: selecting.containers,
  onHost: fixing.onHost,
  cwd: fixing.cwd,
});
export const readCancelOptions = reader({ ...common, redis: queueing.redis, discard: z.boolean().optional() });
export const readValidateOptions = reader({ ...common, ...limits, ...selecting });
export const readCheckOptions = reader({ ...common, ...limits, ...selecting, ...scoring });
export const readRunOptions = reader({ ...common, ...limits, ...selecting, ...scoring, ...looping, ...running });
export const readFixOptions = reader({ ...common, ...limits, ...asking, ...fixing });
export const readExecOptions = reader({ ...common, ...limits, ...executing });

/** The common options with their defaults filled in. */
export type Context = z.output<z.ZodObject<typeof common>>;
