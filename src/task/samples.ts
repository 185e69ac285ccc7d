import { type Draft, mainCode, patchDraft } from "../draft/draft.js";
import { mainPathOf, problemWithPaths } from "../draft/paths.js";
import { TillgreenError } from "../errors.js";
import type { Progress } from "../host/progress.js";
import { yieldIfBusy } from "../host/timers.js";
import { type FileRecord, recordOf } from "../input/file-record.js";
import { filesAt, isFolder } from "../input/files.js";
import { readRecords } from "../input/records.js";
import { languageOfFile, LANGUAGES } from "../languages/languages.js";
import { finder, listIds, suggestId } from "./ids.js";
import { generationsIn, type SampleRow, sampleRowsOf } from "./sample-layouts.js";
import { TaskSet } from "./task-set.js";
import { draftOf, type Task } from "./task.js";

/** A ready-made candidate. `input` holds the other fields of its row. */
export interface Candidate {
  task: Task;
  draft: Draft;
  input: Record<string, unknown>;
}

/** The path of a file of samples or of a folder of such files, or the samples as they would stand in it. */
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
  const indented = { solution: { place: "", count: 0 }, completion: { place: "", count: 0 } };
  const unknown = new Set<string>();
  let [unwritten, retried] = [0, 0];

  for await (const [row, record] of rowsIn(source, { ids, tasks }, warn, progress)) {
    const found = find(row.task_id);

    // Each record that lost its id can account for one that is unknown.
    if (found === undefined && unknown.add(row.task_id).size > nameless.length) {
      throw new TillgreenError(
        `${record.locate(["task_id"])}: task_id: there is no task ${JSON.stringify(row.task_id)}. ${suggestId(row.task_id, ids)}`,
      );
    }

    const task = found === undefined ? undefined : tasks.get(found);
    if (!task) continue;

    const draft = draftIn(row, task, record);
    if (!draft) {
      unwritten += 1;
      continue;
    }

    if (row.isRetry) retried += 1;

    const candidate = { task, draft, input: row.input };
    if (
      (row.solution ?? row.completion) !== undefined &&
      task.language === "python" &&
      !task.repository &&
      looksLikeCompletion(mainCode(candidate.draft))
    ) {
      const seen = indented[row.solution === undefined ? "completion" : "solution"];
      if (seen.count++ === 0) seen.place = record.locate();
    }

    yield candidate;
    await yieldIfBusy();
  }

  if (unwritten > 0)
    warn(`${unwritten} of the results have no code, since their run did not finish. They are left out.`);
  if (retried > 0) {
    warn(
      `${retried} of the results are the best of several attempts, so this is no pass@k of the model's. ` +
        "To score first drafts again, replay the run.",
    );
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

async function* rowsIn(
  source: SampleSource,
  { ids, tasks }: Pick<TaskSet, "ids" | "tasks">,
  warn: (message: string) => void,
  progress?: Progress,
): AsyncGenerator<[SampleRow, FileRecord]> {
  // MultiPL-E writes its verdicts beside the completions.
  const files =
    typeof source !== "string"
      ? []
      : isFolder(source)
        ? filesAt(source).filter((file) => !/\.results\.json/.test(file))
        : [source];
  const parts =
    typeof source === "string"
      ? files.map((file) => readRecords(file, progress, true))
      : [[source].flat().map((row, index) => recordOf(row, `samples[${index}]`))];

  let position = 0;

  for (const records of parts) {
    const lists: FileRecord[] = [];

    for await (const record of records) {
      if (Array.isArray(record.value)) lists.push(record);
      else for (const row of sampleRowsOf(record, { warn, position })) yield [row, record];

      position += 1;
    }

    if (lists.length > 0) yield* generationsIn(lists, ids, [...tasks.ids()]);
  }
}

/** Undefined if the row is a result with no code. */
export function draftIn(row: SampleRow, task: Task, record: FileRecord): Draft | undefined {
  const { completion, solution, files, patch, code, language = task.language } = row;
  const start = task.prompt_is_code ? task.prompt : "";

  if (language !== task.language) {
    throw new TillgreenError(
      `${record.locate(["language"])}: language: these samples are not in ${LANGUAGES[task.language].title}, as their task is. Name the file of tasks in their language.`,
    );
  }

  if (patch !== undefined && !task.repository) {
    throw new TillgreenError(
      `${record.locate()}: a patch is for a task with a "repository", and ${JSON.stringify(task.id)} has none. Give a "solution".`,
    );
  }

  if (patch !== undefined) return patchDraft(patch);
  if (files) return draftFromFiles(task, files, record);
  if (code !== undefined) return draftOf(task, { [mainPathOf(task)]: code });
  if (solution === undefined) return completion === undefined ? undefined : draftOf(task, completion, start);

  // That harness trims a prompt.
  return row.mayHoldPrompt && start !== "" && solution.startsWith(start.trim())
    ? draftOf(task, solution.slice(start.trim().length), start.trimEnd())
    : draftOf(task, solution);
}

function looksLikeCompletion(code: string): boolean {
  const firstStatement = code.split("\n").find((line) => !/^\s*(#|$)/.test(line));

  return /^[ \t]/.test(firstStatement ?? "");
}

/** Where a task has `writes`, a path that it does not allow is the candidate's failure, and no error in the file. */
function draftFromFiles(task: Task, files: Record<string, string>, record: FileRecord): Draft {
  const draft = draftOf(task, files);
  if (task.writes ?? task.repository) return draft;

  const refuse = (problem: string): Error => new TillgreenError(`${record.locate(["files"])}: files: ${problem}`);

  const bad = problemWithPaths(Object.keys(files));
  if (bad) throw refuse(`${JSON.stringify(bad.path)} ${bad.problem}.`);

  const main = draft.files[0].path;
  if (!Object.hasOwn(files, main) || !/^(main|solution)\./i.test(main) || languageOfFile(main) !== task.language) {
    throw refuse(`${mainPathOf(task)} is missing. It is the file that is run.`);
  }

  return draft;
}
