import { dirname, resolve, sep } from "node:path";
import { TillgreenError } from "../errors.js";
import { recordOf, type FileRecord } from "../input/file-record.js";
import { filesAt, readRecords, stemOf } from "../input/files.js";
import { isPlainObject } from "../input/value.js";
import { readDataset } from "./datasets/datasets.js";
import type { Rubric } from "./rubric.js";
import type { Task } from "./task.js";
import { taskReader } from "./task-file.js";

/** The path of a task file, a dataset or a folder of them, or one task as it would stand in a file. */
export type TaskSource = string | Readonly<Record<string, unknown>>;

/** Tasks that came over the network. They can name no file of this machine. */
export class SentTasks {
  constructor(readonly records: FileRecord[]) {}
}

export type TaskSources = readonly TaskSource[] | SentTasks;

/** A task that can still say where it came from. Neither addition is stored. */
export interface LoadedTask extends Task {
  locate: FileRecord["locate"];
  locateHoldout: () => string;
}

/** Reads tasks in the order given. Ids are unique. `usualRubric` goes to each task that has none of its own. */
export async function loadTasks(sources: TaskSources, usualRubric?: Rubric): Promise<LoadedTask[]> {
  if (!(sources instanceof SentTasks) && sources.length === 0)
    throw new TillgreenError("Name a task file. `tillgreen init` writes one to start from.");

  const tasks = new Map<string, LoadedTask>();

  for await (const { records, folder, name } of groupsIn(sources)) {
    const readOwn = taskReader(folder);

    for (const record of records) {
      const task = readDataset(record) ?? readOwn(record, records.length === 1 ? name : undefined);
      task.rubric ??= usualRubric;

      if (!task.tests && !task.rubric) {
        throw new TillgreenError(
          `${record.locate()}: this task has neither "tests" nor a "rubric", so nothing could tell a good answer. ` +
            "Add tests, or say what a judge should look for: rubric: { criteria: [...] }.",
        );
      }

      const earlier = tasks.get(task.id);
      if (earlier) {
        throw new TillgreenError(
          `${record.locate(["id"])}: the id ${JSON.stringify(task.id)} is already used at ` +
            `${earlier.locate(["id"])}. Give each task its own.`,
        );
      }

      tasks.set(task.id, {
        ...task,
        locate: (path) => record.locate(path),
        locateHoldout: () => record.locate(["holdout"]),
      });
    }
  }

  return [...tasks.values()];
}

/** The records of each file, with the folder that their paths start from and the id of a task that gives none. */
async function* groupsIn(
  sources: TaskSources,
): AsyncGenerator<{ records: FileRecord[]; folder?: string; name: string }> {
  if (sources instanceof SentTasks) {
    return yield* sources.records.map((record, index) => ({ records: [record], name: `task-${index + 1}` }));
  }

  for (const [index, source] of sources.entries()) {
    if (typeof source !== "string") {
      yield { records: [recordOf(source, `tasks[${index}]`)], folder: ".", name: `task-${index + 1}` };
      continue;
    }

    // A folder of test files may hold JSON or YAML that is no task, and may come before the task that names it.
    const read: { file: string; records?: FileRecord[]; error?: unknown }[] = [];
    for (const file of filesAt(source)) {
      read.push(
        await readRecords(file).then(
          (records) => ({ file, records }),
          (error: unknown) => ({ file, error }),
        ),
      );
    }

    const testFolders = read.flatMap(({ file, records = [] }) => testFoldersOf(file, records));

    for (const { file, records, error } of read) {
      if (testFolders.some(({ owner, folder }) => owner !== file && resolve(file).startsWith(folder + sep))) continue;
      if (!records) throw error;

      yield { records, folder: dirname(file), name: stemOf(file) };
    }
  }
}

function testFoldersOf(owner: string, records: readonly FileRecord[]): { owner: string; folder: string }[] {
  return records
    .flatMap(({ value }) => (isPlainObject(value) ? [value.tests, value.holdout] : []))
    .flatMap((suite) => (isPlainObject(suite) && typeof suite.files === "string" ? [suite.files] : []))
    .map((files) => ({ owner, folder: resolve(dirname(owner), files) }));
}
