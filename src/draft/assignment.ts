import { z } from "zod";
import { Language } from "../languages/languages.js";
import { Addon } from "../sandbox/image-spec.js";
import { Limits } from "../sandbox/limits.js";
import { Repository } from "./repository.js";

/** A draft as people and recordings write it: the text of its one file, or the text of each file by its path. */
export const WrittenDraft = z.union([z.string(), z.record(z.string(), z.string())]);

export type WrittenDraft = z.infer<typeof WrittenDraft>;

export const RUN_CODE = "run_code";

/** The one file of a draft that is prose. */
export const ANSWER_FILE = "answer.md";

export const Continuation = z.object({
  /** A completion is cut before the first of these. */
  stops: z.array(z.string()),
  /** How many of the prompt's braces it may leave open. */
  open_braces: z.number(),
  /** In Java, the class that the prompt's method is in. */
  holder: z.string().optional(),
});
export type Continuation = z.infer<typeof Continuation>;

/** What a task says about its drafts and where they run: all of it but its tests, and what is for models alone. */
export const Assignment = z.object({
  id: z.string(),
  prompt: z.string(),
  language: Language,
  /** A name, or Class.method. Empty if no suite calls one. */
  entry_point: z.string(),
  /** The name under which tests import the solution, if not "solution". */
  module: z.string().optional(),
  /** Whether the prompt is the start of a program, as in HumanEval, rather than prose. */
  prompt_is_code: z.boolean(),
  /** How a completion of that prompt ends, where its benchmark says. */
  continuation: Continuation.optional(),
  /** The task's `prelude`, or its prompt's imports and helpers. It is in scope for a draft and for the tests. */
  preamble: z.string(),
  reference: WrittenDraft.optional(),
  limits: Limits,
  /** The paths, folders and globs that a draft may write. A task with a `command` and no repository always has them. */
  writes: z.array(z.string()).optional(),
  repository: Repository.optional(),
  image: z.string().optional(),
  addons: z.array(Addon).optional(),
  packages: z.array(z.string()).optional(),
  tools: z.array(z.literal(RUN_CODE)).optional(),
});
export type Assignment = z.infer<typeof Assignment>;

export const NAME = /^[\p{ID_Start}_$][\p{ID_Continue}$]*$/u;

/** What a solution must define at its top level for an entry point: the function, or the class of the method. */
export function topNameOf(entryPoint: string): string {
  return entryPoint.replace(/\..*/, "");
}

export function runsScratchCode({ tools }: Pick<Assignment, "tools">): boolean {
  return tools?.includes(RUN_CODE) ?? false;
}
