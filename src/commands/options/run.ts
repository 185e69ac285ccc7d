import { z } from "zod";
import { words } from "../../input/fields.js";
import { quantity, wholeNumber } from "../../input/quantity.js";
import { Effort, Strategy } from "../../loop/settings.js";
import type { Scorer } from "../../model/functions.js";
import { PROVIDERS } from "../../model/providers/providers.js";
import { minScore } from "../../task/rubric.js";
import { SCORING_OPTIONS } from "./check.js";
import { COMMON_OPTIONS } from "./common.js";
import { GENERATION_OPTIONS } from "./generation.js";
import { modelName, prices, tools } from "./models.js";
import { callback, option, type OptionsOf, reader } from "./option.js";

export const BUDGET_OPTIONS = {
  maxTokens: option(wholeNumber(1, 10_000_000), {
    value: "<n>",
    help: "cap on one reply, thinking included (default: 16000, doubled if cut off)",
    isSent: true,
  }),
  maxCost: option(
    quantity("a number of dollars above 0, such as 2.50", (dollars) => dollars > 0),
    {
      value: "<usd>",
      help: "stop calling models once the whole run has cost this much",
      isSent: true,
    },
  ),
  tokenBudget: option(wholeNumber(1, 1_000_000_000_000), {
    value: "<n>",
    help: "the same in tokens, in and out, cached ones included",
    isSent: true,
  }),
};

export const LOOP_OPTIONS = {
  maxAttempts: option(wholeNumber(1, 1000), {
    value: "<n>",
    help: "the hard cap on attempts (default: 4, or 3 for a rubric alone)",
    isSent: true,
  }),
  ...BUDGET_OPTIONS,
  /** Takes the judge's place. */
  scorer: callback<Scorer>(),
  /** What the generator may call. */
  tools: tools.optional(),
  modelConcurrency: option(wholeNumber(1, 1024), { value: "<n>", help: "model calls at once (default: 8)" }),
  save: option(words, { value: "<path>", help: "also write a single task's solution here" }),
};

export const WRITER_OPTIONS = {
  strategy: option(Strategy, {
    value: "<name>",
    help: "what a retry gets: critic, feedback or resample (default: critic)",
    isSent: true,
  }),
  model: option(modelName, {
    value: "<name>",
    help: `who writes: ${[...PROVIDERS.keys()].map((name) => `${name}/NAME`).join(", ")} (default: claude-opus-5)`,
    isSent: true,
  }),
  criticModel: option(modelName, { value: "<name>", help: "who diagnoses (default: the same)", isSent: true }),
  effort: option(Effort, {
    value: "<level>",
    help: `${Effort.options.join(", ")} (default: the provider's)`,
    isSent: true,
  }),
  criticEffort: option(Effort, {
    value: "<level>",
    help: "the same for the critic (default: medium for Anthropic's)",
    isSent: true,
  }),
  temperature: option(
    quantity("a number from 0 to 2", (temperature) => temperature >= 0 && temperature <= 2),
    {
      value: "<t>",
      help: "from 0 to 2, for models that take one",
      isSent: true,
    },
  ),
  replay: option(words, { value: "<file|run>", help: "take the models' answers from a recording" }),
  /** By model, or as the values of --price. */
  prices: option(prices, {
    flag: "--price",
    value: "<model=in,out>",
    help: "a model's price in dollars a million tokens",
    isRepeatable: true,
    isSent: true,
  }),
};

export const RUN_OPTIONS = {
  ...COMMON_OPTIONS,
  samples: option(wholeNumber(1, 100_000), {
    value: "<n>",
    help: "independent goes at each task (default: 1, or all of a replayed run's)",
  }),
  ...WRITER_OPTIONS,
  judgeModel: option(modelName, { value: "<name>", help: "who judges (default: the writer)", isSent: true }),
  minScore: option(minScore, {
    value: "<n>",
    help: "the judge's score to reach, from 1 to 5 (default: a task's own, or 4)",
    isSent: true,
  }),
  bareDrafts: option(z.boolean(), {
    help: "ask for code in a Markdown block and not in JSON, which suits small models",
    isSent: true,
  }),
  ...GENERATION_OPTIONS,
  ...LOOP_OPTIONS,
  ...SCORING_OPTIONS,
};

export type RunOptions = OptionsOf<typeof RUN_OPTIONS>;

export const readRunOptions = reader(RUN_OPTIONS);
