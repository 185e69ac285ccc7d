import { z } from "zod";
import { Value } from "../input/value.js";
import { Language } from "../languages/languages.js";
import { Limits } from "../sandbox/limits.js";
import { Research } from "./research.js";
import { Rubric } from "./rubric.js";

export const Case = z.union([
  z.object({ args: z.array(Value), raises: z.string() }),
  z.object({ args: z.array(Value), returns: Value }),
]);
export type Case = z.infer<typeof Case>;

export const StdioCase = z.object({ input: z.string(), output: z.string() });
export type StdioCase = z.infer<typeof StdioCase>;

/** One of the user's files, which need not be text. */
export const StoredFile = z.object({
  path: z.string(),
  content: z.string(),
  base64: z.boolean().optional(),
  executable: z.boolean().optional(),
});
export type StoredFile = z.infer<typeof StoredFile>;

const TestsTrust = z.enum(["sealed", "shared"]);

/** How a test program is run. It is decided once for a task, before any candidate runs. */
export const TestPlan = z.object({
  trust: TestsTrust,
  reason: z.string(),

  /** The top-level assertions, and then the test functions. */
  tests: z.array(z.string()),

  /** It only compares the results of calls with literals, so a second run in one process is seldom needed. */
  literal: z.boolean(),

  /** The solution's names that stand for classes, in Python. */
  classes: z.array(z.string()),

  /** What the tests call on the objects that the reference returns. Null if no reference was run. */
  methods: z.array(z.string()).nullable(),
});
export type TestPlan = z.infer<typeof TestPlan>;

export const Suite = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("cases"), cases: z.array(Case), tolerance: z.number() }),
  z.object({
    kind: z.literal("code"),
    code: z.string(),
    files: z.array(StoredFile).optional(),

    /** As the task says, or as is known of the dataset that is named. */
    trust: TestsTrust.optional(),
    dataset: z.string().optional(),
    plan: TestPlan.optional(),
  }),
  z.object({ kind: z.literal("stdio"), cases: z.array(StdioCase), tolerance: z.number() }),

  // `total` is how many tests the reference passed.
  z.object({
    kind: z.literal("command"),
    command: z.string(),
    files: z.array(StoredFile),
    total: z.number().optional(),
  }),
]);
export type Suite = z.infer<typeof Suite>;
export type SuiteOf<Kind extends Suite["kind"]> = Extract<Suite, { kind: Kind }>;

/** A draft as people and recordings write it: the text of its one file, or the text of each file by its path. */
export const WrittenDraft = z.union([z.string(), z.record(z.string(), z.string())]);
export type WrittenDraft = z.infer<typeof WrittenDraft>;

/** The user's own system prompts, each in place of ours. */
const SystemPrompts = z.object({ generator: z.string(), critic: z.string(), judge: z.string() }).partial();

export const RUN_CODE = "run_code";

/** The one file of a draft that is prose. */
export const ANSWER_FILE = "answer.md";

/** A task with every file read and every default filled in, whichever format it came from. */
export const Task = z.object({
  id: z.string(),
  prompt: z.string(),
  language: Language,

  /** Empty if no suite calls one. */
  entry_point: z.string(),

  /** The name under which tests import the solution, if not "solution". */
  module: z.string().optional(),

  /** Whether the prompt is the start of a program, as in HumanEval, rather than prose. */
  prompt_is_code: z.boolean(),

  /** The prompt's imports and helpers, which are in scope for a draft and for the tests. */
  preamble: z.string(),

  /** Without tests there is a rubric, and the answer is prose. */
  tests: Suite.optional(),
  holdout: Suite.optional(),
  rubric: Rubric.optional(),
  reference: WrittenDraft.optional(),
  limits: Limits,

  /** The paths, folders and globs that a draft may write. A task with a `command` always has them. */
  writes: z.array(z.string()).optional(),
  image: z.string().optional(),
  packages: z.array(z.string()).optional(),

  system: SystemPrompts.optional(),
  research: Research.optional(),
  tools: z.array(z.literal(RUN_CODE)).optional(),
});
export type Task = z.infer<typeof Task>;

/** All that a model may know of a task. `never` keeps a whole Task from being passed for one. */
export type Brief = Omit<Task, "id" | "preamble" | "tests" | "holdout" | "reference" | "limits"> & {
  kind: Suite["kind"] | "prose";
  tests?: never;
};

export function briefOf(task: Task): Brief {
  const { prompt, language, entry_point, prompt_is_code, writes, image, packages } = task;
  const { module, rubric, system, research, tools } = task;
  const kind = task.tests?.kind ?? "prose";

  return {
    prompt,
    language,
    entry_point,
    module,
    prompt_is_code,
    writes,
    image,
    packages,
    rubric,
    system,
    research,
    tools,
    kind,
  };
}

export function suitesOf({ tests, holdout }: Pick<Task, "tests" | "holdout">): Suite[] {
  return [tests, holdout].filter((suite) => suite !== undefined);
}

export function runsScratchCode({ tools }: Pick<Task, "tools">): boolean {
  return tools?.includes(RUN_CODE) ?? false;
}

export function needsSandbox(task: Task): boolean {
  return task.tests !== undefined || runsScratchCode(task);
}

export function callsEntryPoint({ kind }: Pick<Suite, "kind">): boolean {
  return kind === "cases" || kind === "code";
}

/** What a pass of a suite means, and why. A test program that has no plan yet has no reason. */
export function trustOf(suite: Suite): Pick<TestPlan, "trust" | "reason"> {
  if (suite.kind === "command") return { trust: "shared", reason: "the candidate runs inside the test command" };
  if (suite.kind !== "code") return { trust: "sealed", reason: "the expected values never enter the container" };

  const { trust, reason } = suite.plan ?? {
    trust: suite.trust ?? "sealed",
    reason: "",
  };
  return { trust, reason };
}

/** How many tests a suite has for every candidate, if that is known. A program with no assertion is one. */
export function totalOf(suite: Suite): number | undefined {
  if (suite.kind === "command") return suite.total;

  return suite.kind === "code" ? suite.plan && Math.max(1, suite.plan.tests.length) : suite.cases.length;
}
