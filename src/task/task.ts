import { z } from "zod";
import { Suite } from "../check/kinds/kinds.js";
import { Checkable, runsDraftAsProgram } from "../check/suites.js";
import { WrittenDraft } from "../draft/assignment.js";
import { Draft, type Drafted, readDraft } from "../draft/draft.js";
import { Research } from "./research.js";
import { Rubric } from "./rubric.js";

/** The user's own system prompts, each in place of ours. */
const SystemPrompts = z.object({ generator: z.string(), critic: z.string(), judge: z.string() }).partial();

/** A task with every file read and every default filled in, whichever format it came from. */
export const Task = Checkable.extend({
  /** Without tests there is a rubric, and the answer is prose. */
  rubric: Rubric.optional(),
  system: SystemPrompts.optional(),
  research: Research.optional(),

  /** As JSON text, which keeps its integers exact. */
  metadata: z.string().optional(),
  /** The name of the dataset in whose layout it was read. */
  dataset: z.string().optional(),
  /** What a model is told of the sandbox, where that is not the language's usual one. */
  environment: z.string().optional(),
  /** A dataset's other texts, for the placeholders of a template. */
  template_fields: z.record(z.string(), z.string()).optional(),
});
export type Task = z.infer<typeof Task>;

/** All that a model may know of a task. `never` keeps a whole Task from being passed for one. */
export type Brief = Omit<
  Task,
  "id" | "preamble" | "tests" | "holdout" | "reference" | "limits" | "metadata" | "repository"
> & {
  /** Unless the prompt shows it, or a benchmark's rules do not. */
  prelude?: string;
  kind: Suite["kind"] | "prose";
  tests?: never;
};

export function briefOf(task: Task): Brief {
  const { prompt, language, entry_point, prompt_is_code, writes, image, packages } = task;
  const { module, rubric, system, research, tools, continuation, environment, template_fields } = task;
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
    continuation,
    environment,
    template_fields,
    prelude: task.dataset === undefined && !prompt_is_code && task.preamble !== "" ? task.preamble : undefined,
    kind,
  };
}

/** Reads a draft for a task or for its brief. With neither tests nor an entry point, it is a program to be run. */
export function draftOf(
  task: Drafted & Partial<Pick<Task, "tests"> & Pick<Brief, "kind">>,
  written: WrittenDraft,
  start = "",
): Draft {
  const kind = task.kind ?? task.tests?.kind;
  const isProgram = kind === undefined ? task.entry_point === "" : kind !== "prose" && runsDraftAsProgram({ kind });

  return readDraft(task, written, isProgram, start);
}
