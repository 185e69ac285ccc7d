import { z } from "zod";
import { Language } from "./language.js";
import { Limits } from "./limits.js";
import { Research } from "./research.js";
import { Rubric } from "./rubric.js";
import { Value } from "./value.js";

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

export const Suite = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("cases"), cases: z.array(Case), tolerance: z.number() }),
  z.object({ kind: z.literal("code"), code: z.string() }),
  z.object({ kind: z.literal("stdio"), cases: z.array(StdioCase), tolerance: z.number() }),
  z.object({ kind: z.literal("command"), command: z.string(), files: z.array(StoredFile) }),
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
  const { rubric, system, research, tools } = task;
  const kind = task.tests?.kind ?? "prose";

  return {
    prompt,
    language,
    entry_point,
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
