import { z } from "zod";
import { listOf, taking, words } from "../../input/fields.js";
import { quantity, wholeNumber } from "../../input/quantity.js";
import { Containers } from "../../loop/settings.js";
import { DATASETS } from "../../task/datasets/datasets.js";
import { writtenCondition } from "../../task/metadata.js";
import { COMMON_OPTIONS, LIMIT_OPTIONS, QUEUE_OPTIONS } from "./common.js";
import { option, type OptionsOf, reader } from "./option.js";

const DATASET_NAMES = DATASETS.map(({ name }) => name);

/** Which tasks to take, and how to check them. */
export const TASK_OPTIONS = {
  dataset: option(taking<string>({ enum: DATASET_NAMES }).pipe(z.string().toLowerCase()).pipe(z.enum(DATASET_NAMES)), {
    value: "<name>",
    help: `the tasks' layout, where their columns do not show it: ${DATASET_NAMES.join(", ")}`,
    isSent: true,
  }),
  only: option(
    listOf(words).refine((some) => some.length > 0, "is empty"),
    {
      value: "<glob>",
      help: "only the tasks whose ids match, such as 'HumanEval/{0..9}'",
      isRepeatable: true,
      isSent: true,
    },
  ),
  exclude: option(listOf(words), {
    value: "<glob>",
    help: "leave out the tasks whose ids match",
    isRepeatable: true,
    isSent: true,
  }),
  where: option(listOf(writtenCondition), {
    value: "<key=value>",
    help: "only the tasks whose metadata match, also with != < <= > >=",
    isRepeatable: true,
    isSent: true,
  }),
  skipBadTasks: option(z.boolean(), {
    help: "leave out the tasks that cannot be read or passed, and list them",
    isSent: true,
  }),
  limit: option(wholeNumber(1, 1_000_000_000), { value: "<n>", help: "only the first n tasks", isSent: true }),
  holdout: option(words, { value: "<file>", help: "use this dataset's tests, matched by id, as holdout" }),
  imagePattern: option(words, {
    value: "<pattern>",
    help: "the image of each SWE-bench instance, such as 'my/swe:{id}' (default: its official one)",
    isSent: true,
  }),
  trust: option(
    z.literal("sealed", 'must be sealed. To run a test program in one process, give its task "trust: shared"'),
    {
      value: "<sealed>",
      help: "refuse the tasks whose pass could be forged",
      isSent: true,
    },
  ),
  ...LIMIT_OPTIONS,
  concurrency: option(wholeNumber(1, 1024), { value: "<n>", help: "checks at once (default: the number of cores)" }),
  containers: option(Containers, {
    value: "<mode>",
    help: "fresh for each check, or reused, which is much faster but isolates less (default: fresh)",
    isSent: true,
  }),
};

export const SCORING_OPTIONS = {
  out: option(words, { value: "<dir>", help: "the run folder, new or empty (default: .tillgreen/runs/<id>)" }),
  ...QUEUE_OPTIONS,
  ...TASK_OPTIONS,
  sanitize: option(z.boolean(), {
    help: "keep only the imports and the definitions that the entry point needs",
    isSent: true,
  }),
  stopAtFirstFailure: option(z.boolean(), { help: "skip a candidate's other cases once one has failed", isSent: true }),
  k: option(
    taking<number | string | readonly number[]>({ type: "array", items: { type: "number" } })
      .transform((k): unknown => (typeof k === "string" ? k.split(",") : [k].flat()))
      .pipe(z.array(wholeNumber(1, 1_000_000)).min(1)),
    { value: "<list>", help: "the k of pass@k, such as 1,10 (default: 1,10,100 as samples allow)", isSent: true },
  ),
  minPassRate: option(
    quantity("a share from 0 to 1, such as 0.9", (rate) => rate >= 0 && rate <= 1),
    {
      value: "<r>",
      help: "the share of samples that must be solved for exit 0 (default: 1 for run, 0 for check)",
      isSent: true,
    },
  ),
};

export const VALIDATE_OPTIONS = { ...COMMON_OPTIONS, ...TASK_OPTIONS };

export type ValidateOptions = OptionsOf<typeof VALIDATE_OPTIONS>;

export const readValidateOptions = reader(VALIDATE_OPTIONS);

export const CHECK_OPTIONS = { ...COMMON_OPTIONS, ...SCORING_OPTIONS };

export type CheckOptions = OptionsOf<typeof CHECK_OPTIONS>;

export const readCheckOptions = reader(CHECK_OPTIONS);
