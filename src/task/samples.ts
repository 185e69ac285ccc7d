import { z } from "zod";
import { type Draft, mainCode } from "../draft/draft.js";
import { mainPathOf, problemWithPaths } from "../draft/paths.js";
import { TillgreenError } from "../errors.js";
import type { Progress } from "../host/progress.js";
import { yieldIfBusy } from "../host/timers.js";
import { fieldIn, id, parseFields } from "../input/fields.js";
import { type FileRecord, recordOf } from "../input/file-record.js";
import { readRecords } from "../input/records.js";
import { plainData } from "../input/value.js";
import { languageOfFile } from "../languages/languages.js";
import { finder, listIds, suggestId } from "./ids.js";
import { TaskSet } from "./task-set.js";
import { draftOf, type Task } from "./task.js";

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

/** The candidates of a set's tasks, one at a time. Those of tasks that were not selected are passed over. */
export async function* readCandidates(
  source: SampleSource,
  { ids, tasks, nameless }: Pick<TaskSet, "ids" | "tasks" | "nameless">,
  warn: (message: string) => void,
  progress?: Progress,
): AsyncGenerator<Candidate> {
  if (typeof source === "string" && languageOfFile(source)) {
    throw new TillgreenError(
      `${source}: samples are rows of JSON, such as {"task_id": "add", "solution": "def add..."}.`,
    );
  }

  const find = finder(ids);
  const records =
    typeof source === "string"
      ? readRecords(source, progress)
      : [source].flat().map((row, index) => recordOf(row, `samples[${index}]`));
  const indented = { solution: { place: "", count: 0 }, completion: { place: "", count: 0 } };
  const unknown = new Set<string>();

  for await (const record of records) {
    const row = parseFields(Row, plainData(record.value), fieldIn(record));
    const found = find(row.task_id);

    // Each record that lost its id can account for one that is unknown.
    if (found === undefined && unknown.add(row.task_id).size > nameless.length) {
      throw new TillgreenError(
        `${record.locate(["task_id"])}: task_id: there is no task ${JSON.stringify(row.task_id)}. ${suggestId(row.task_id, ids)}`,
      );
    }

    const task = found === undefined ? undefined : tasks.get(found);
    if (!task) continue;

    const candidate = candidateOf(task, row, record);
    if (!row.files && task.language === "python" && looksLikeCompletion(mainCode(candidate.draft))) {
      const seen = indented[row.solution === undefined ? "completion" : "solution"];
      if (seen.count++ === 0) seen.place = record.locate();
    }

    yield candidate;
    await yieldIfBusy();
  }

  if (unknown.size > 0) {
    warn(
      `The samples of ${listIds([...unknown])} are left out, since there is no such task. ` +
        `They are taken to be for a bad one whose id cannot be read, as at ${nameless[0]}.`,
    );
  }

  const { solution, completion } = indented;
  if (solution.count > 0) {
    const others = solution.count > 1 ? `, as do ${solution.count - 1} more,` : "";
    warn(
      `${solution.place}: this "solution" starts indented like a function's body${others} and will not compile. ` +
        'If it continues the prompt, call the field "completion".',
    );
  }
  if (completion.count > 0) {
    warn(
      `${completion.place}: this "completion" starts indented and will not compile. ` +
        "Only a dataset's prompt is continued, so give a whole program.",
    );
  }
}

function candidateOf(
  task: Task,
  { task_id: _id, completion, solution, files, ...input }: z.output<typeof Row>,
  record: FileRecord,
): Candidate {
  if (files && solution === undefined && completion === undefined)
    return { task, draft: draftFromFiles(task, files, record), input };

  // Where a row has both, as EvalPlus's can, the solution is the one that counts.
  if (!files && solution !== undefined) {
    return { task, draft: draftOf(task, solution), input: completion === undefined ? input : { ...input, completion } };
  }
  if (!files && completion !== undefined) {
    return { task, draft: draftOf(task, completion, task.prompt_is_code ? task.prompt : ""), input };
  }

  throw new TillgreenError(`${record.locate()}: a sample needs one of "completion", "solution" and "files".`);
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
