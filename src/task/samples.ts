import { z } from "zod";
import { draftOf, mainCode, type Draft } from "../draft/draft.js";
import { mainPathOf, problemWithPaths } from "../draft/paths.js";
import { TillgreenError } from "../errors.js";
import { fieldIn, id, parseFields } from "../input/fields.js";
import { recordOf, type FileRecord } from "../input/file-record.js";
import { eachRecord } from "../input/files.js";
import { languageOfFile } from "../languages/languages.js";
import { finder, suggestId } from "./ids.js";
import type { Task } from "./task.js";

/** A ready-made candidate. `input` holds the other fields of its row. */
export interface Candidate {
  task: Task;
  draft: Draft;
  input: Record<string, unknown>;
}

/** A table has null in the columns that a row does not use. */
function absentIfNull<Value>(schema: z.ZodType<Value>): z.ZodType<Value | undefined> {
  return schema.nullish().transform((value) => value ?? undefined);
}

const Row = z.looseObject({
  task_id: id,
  completion: absentIfNull(z.string()),
  solution: absentIfNull(z.string()),
  files: absentIfNull(z.record(z.string(), z.string())),
});

/** The path of a file of samples, or the samples as they would stand in it. */
export type SampleSource = string | readonly Readonly<Record<string, unknown>>[];

export async function loadCandidates(
  source: SampleSource,
  tasks: readonly Task[],
  warn: (message: string) => void,
): Promise<Candidate[]> {
  if (typeof source === "string" && languageOfFile(source)) {
    throw new TillgreenError(
      `${source}: samples are rows of JSON, such as {"task_id": "add", "solution": "def add..."}.`,
    );
  }

  const find = finder(tasks);
  const records =
    typeof source === "string"
      ? await eachRecord(source)
      : [source].flat().map((row, index) => recordOf(row, `samples[${index}]`));

  const suspects: FileRecord[] = [];
  const unjoined: FileRecord[] = [];

  const candidates = Array.from(records, (record): Candidate => {
    const { task_id, completion, solution, files, ...input } = parseFields(Row, record.value, fieldIn(record));

    const task = find(task_id);
    if (!task) {
      throw new TillgreenError(
        `${record.locate(["task_id"])}: task_id: there is no task ${JSON.stringify(task_id)}. ` +
          suggestId(task_id, tasks),
      );
    }

    if (files && solution === undefined && completion === undefined) {
      return { task, draft: draftFromFiles(task, files, record), input };
    }

    // Where a row has both, as EvalPlus's can, the solution is the one that counts.
    if (!files && solution !== undefined) {
      const draft = draftOf(task, solution);
      if (task.language === "python" && looksLikeCompletion(mainCode(draft))) suspects.push(record);

      return { task, draft, input: completion === undefined ? input : { ...input, completion } };
    }

    if (!files && completion !== undefined) {
      const draft = draftOf(task, completion, task.prompt_is_code ? task.prompt : "");
      if (task.language === "python" && looksLikeCompletion(mainCode(draft))) unjoined.push(record);

      return { task, draft, input };
    }

    throw new TillgreenError(`${record.locate()}: a sample needs one of "completion", "solution" and "files".`);
  });

  if (suspects[0]) {
    const others = suspects.length > 1 ? `, as do ${suspects.length - 1} more,` : "";
    warn(
      `${suspects[0].locate()}: this "solution" starts indented like a function's body${others} and will not compile. ` +
        'If it continues the prompt, call the field "completion".',
    );
  }

  if (unjoined[0]) {
    warn(
      `${unjoined[0].locate()}: this "completion" starts indented and will not compile. ` +
        "Only a dataset's prompt is continued, so give a whole program.",
    );
  }

  return candidates;
}

function looksLikeCompletion(code: string): boolean {
  const firstStatement = code.split("\n").find((line) => !/^\s*(#|$)/.test(line));

  return /^[ \t]/.test(firstStatement ?? "");
}

/** Where a task has `writes`, a path that it does not allow is the candidate's failure, and no error in the file. */
function draftFromFiles(task: Task, files: Record<string, string>, record: FileRecord): Draft {
  const draft = draftOf(task, files);
  if (task.writes) return draft;

  const refuse = (problem: string): Error => new TillgreenError(`${record.locate(["files"])}: files: ${problem}`);

  const bad = problemWithPaths(Object.keys(files));
  if (bad) throw refuse(`${JSON.stringify(bad.path)} ${bad.problem}.`);

  const main = draft.files[0].path;
  if (!Object.hasOwn(files, main) || !/^(main|solution)\./i.test(main) || languageOfFile(main) !== task.language) {
    throw refuse(`${mainPathOf(task)} is missing. It is the file that is run.`);
  }

  return draft;
}
