import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { TillgreenError } from "../errors.js";
import { type Progress, progressTicker } from "../host/progress.js";
import { yieldIfBusy } from "../host/timers.js";
import { id } from "../input/fields.js";
import { BrokenRecord, type FileRecord, recordOf } from "../input/file-record.js";
import { filesAt, isFolder, stemOf } from "../input/files.js";
import { readEntries } from "../input/records.js";
import { NoRoom } from "../input/spool.js";
import { jsonIn } from "../input/text.js";
import { isPlainObject } from "../input/value.js";
import type { Dataset } from "./datasets/dataset.js";
import { datasetOf, idKeyOf, metadataIn, readDataset, refuseForeign } from "./datasets/datasets.js";
import { Rubric } from "./rubric.js";
import { readOwnTask } from "./task-file.js";
import { ForeignRow, type LoadedTask, TaskSet, Unscorable } from "./task-set.js";

/** The path of a task file, a dataset or a folder of them, or one task as it would stand in a file. */
export type TaskSource = string | Readonly<Record<string, unknown>>;

/** Tasks that came over the network. They can name no file of this machine. */
export class SentTasks {
  constructor(readonly records: FileRecord[]) {}
}

export type TaskSources = readonly TaskSource[] | SentTasks;

/** What is kept in memory of one record of tasks. It has `read`, or `error`, or neither if it is known to be unwanted. */
export interface TaskEntry {
  id: string;
  /** The record is broken, and its id is only the best name that we have for it. */
  isGuess?: boolean;
  /** Its file breaks off here, so it cannot be skipped as one task. */
  hidesOthers?: boolean;
  /** Its metadata rules it out. */
  isFilteredOut?: boolean;
  place: string;
  read?: () => LoadedTask;
  error?: TillgreenError;
}

export interface EntryReading {
  set: TaskSet;
  progress: Progress | undefined;
  /** Goes to each task that has no rubric of its own. */
  usualRubric: Rubric | undefined;
  /** The name of the layout that every row is said to have. */
  dataset?: string;
  /** Its tasks are to be others' holdouts. */
  isHoldout?: boolean;
  /** Whether a task with this metadata is selected. */
  suits?: (metadata: unknown) => boolean;
  /** Whether a record is worth turning into a task. */
  isWanted: (id: string) => boolean;
  /** Told of each entry once it is certain to count. */
  onEntry: (entry: TaskEntry) => void;
}

/** Where records come from: the folder that their paths start from, and the id of a lone task that gives none. */
interface Origin {
  folder: string | undefined;
  file?: string;
  name: string;
  /** How many records came before, those of a dataset's earlier files too. It is the id in a dataset that has none. */
  position: number;
  onDataset?: (dataset: Dataset) => void;
}

/** `earlier.rows` counts the rows of the datasets' files that have been read. */
type Reading = EntryReading & { earlier: { rows: number } };

export async function readTaskEntries(sources: TaskSources, given: EntryReading): Promise<void> {
  const reading = { ...given, earlier: { rows: 0 } };

  if (sources instanceof SentTasks) {
    for (const [index, record] of sources.records.entries()) {
      reading.onEntry(
        await entryOf(record, { folder: undefined, name: `task-${index + 1}`, position: index }, true, reading),
      );
      await yieldIfBusy();
    }
    return;
  }

  for (const [index, source] of sources.entries()) {
    if (typeof source !== "string") {
      reading.onEntry(
        await entryOf(
          recordOf(source, `tasks[${index}]`),
          { folder: ".", name: `task-${index + 1}`, position: index },
          true,
          reading,
        ),
      );
    } else if (isFolder(source)) await readTaskFolder(source, reading);
    else await (sources.length > 1 && existsSync(source) ? readOneOfSeveral : readTaskFile)(source, reading);
  }
}

/** A repository or a folder of test files may hold JSON or YAML that is no task, and may come before the task that names it. */
async function readTaskFolder(source: string, reading: Reading): Promise<void> {
  const tick = progressTicker(reading.progress ?? { notify() {} });
  const entries = new Map<string, TaskEntry[]>();
  const owners = new Map<string, string>();

  for (const file of filesAt(source)) {
    const own: TaskEntry[] = [];
    const noteTestFolders = (row: Record<string, unknown>): void => {
      const { repository } = row;
      const tree =
        isPlainObject(repository) && typeof repository.path === "string" && resolve(dirname(file), repository.path);
      if (tree && !resolve(file).startsWith(`${tree}/`)) owners.set(tree, file);

      for (const suite of [row.tests, row.holdout]) {
        if (isPlainObject(suite) && typeof suite.files === "string")
          owners.set(resolve(dirname(file), suite.files), file);
      }
    };

    await readOneOfSeveral(file, { ...reading, onEntry: (entry) => own.push(entry) }, noteTestFolders);
    entries.set(file, own);
    await tick(() => `Reading ${source}: ${entries.size} files so far.`);
  }

  const isTestFile = (file: string, folder = dirname(resolve(file))): boolean =>
    (owners.get(folder) ?? file) !== file || (folder !== dirname(folder) && isTestFile(file, dirname(folder)));

  for (const [file, own] of entries) if (!isTestFile(file)) for (const entry of own) reading.onEntry(entry);
}

/** A file that cannot be read at all is one bad task. One that breaks off may have lost any number. */
async function readOneOfSeveral(
  file: string,
  reading: Reading,
  onRow?: (row: Record<string, unknown>) => void,
): Promise<void> {
  let [count, isInListener] = [0, false];
  const onEntry = (entry: TaskEntry): void => {
    [count, isInListener] = [count + 1, true];
    reading.onEntry(entry);
    isInListener = false;
  };

  try {
    await readTaskFile(file, { ...reading, onEntry }, onRow);
  } catch (error) {
    if (isInListener || !(error instanceof TillgreenError) || error instanceof NoRoom) throw error;

    reading.onEntry({ id: stemOf(file), isGuess: true, hidesOthers: count > 0, place: file, error });
  }
}

async function readTaskFile(
  file: string,
  reading: Reading,
  onRow?: (row: Record<string, unknown>) => void,
): Promise<void> {
  const announced = new Set<Dataset>();
  const onDataset = (dataset: Dataset): void => {
    if (announced.has(dataset)) return;
    announced.add(dataset);

    const { rows } = reading.earlier;
    const numbers = dataset.numbersRows && rows > 0 ? ` Its rows without an id are numbered from ${rows}.` : "";
    reading.progress?.notify(`Reading ${file} as ${dataset.title}.${numbers}`);
  };
  const originAt = (at: number): Origin => ({
    folder: dirname(file),
    file,
    name: stemOf(file),
    position: reading.earlier.rows + at,
    onDataset,
  });
  let count = 0;
  /** A first record with no id, which gets the file's name if no other follows. */
  let nameless: FileRecord | undefined;

  for await (const record of readEntries(file, reading.progress)) {
    if (nameless) reading.onEntry(await entryOf(nameless, originAt(0), false, reading));
    nameless = undefined;

    if (record instanceof BrokenRecord) {
      reading.onEntry(brokenEntry(record));
    } else {
      if (isPlainObject(record.value)) onRow?.(record.value);

      if (count === 0 && idIn(record.value, datasetOf(record.value, reading.dataset)) === undefined) nameless = record;
      else reading.onEntry(await entryOf(record, originAt(count), false, reading));
    }
    count += 1;
  }

  if (nameless) reading.onEntry(await entryOf(nameless, originAt(0), true, reading));
  if (announced.size > 0) reading.earlier.rows += count;
}

async function entryOf(
  record: FileRecord,
  { folder, file, name, position, onDataset }: Origin,
  isAlone: boolean,
  reading: EntryReading,
): Promise<TaskEntry> {
  const { set, usualRubric, isWanted, suits, isHoldout = false } = reading;
  const dataset = datasetOf(record.value, reading.dataset);
  const defaultId = dataset?.numbersRows ? String(position) : isAlone ? name : undefined;
  const known = idIn(record.value, dataset) ?? defaultId;
  const place = record.locate(["id"]);

  if (dataset) onDataset?.(dataset);

  if (suits && !suits(metadataIn(record.value, dataset)))
    return { id: known ?? place, isGuess: known === undefined, isFilteredOut: true, place };
  if (known !== undefined && !isWanted(known)) return { id: known, place };

  try {
    if (!dataset) refuseForeign(record);

    const { cases } = set;
    const task = await (dataset
      ? readDataset(dataset, { record, cases, isHoldout }, defaultId)
      : readOwnTask(record, defaultId, { folder, cases, file, warn: reading.progress?.notify }));
    const rubric = task.rubric ?? usualRubric;

    if (!task.tests && !rubric) {
      throw new TillgreenError(
        `${record.locate()}: this task has neither "tests" nor a "rubric", so nothing could tell a good answer. ` +
          "Add tests, or say what a judge should look for: rubric: { criteria: [...] }.",
      );
    }

    const places = { task: record.locate(), tests: record.locate(["tests"]), holdout: record.locate(["holdout"]) };

    return { id: task.id, place, read: set.store({ ...task, rubric, places }) };
  } catch (error) {
    if (!(error instanceof TillgreenError) || error instanceof NoRoom) throw error;

    return { id: known ?? place, isGuess: known === undefined, place, error: detached(error) };
  }
}

/** The same message, with nothing that keeps its record in memory. */
function detached(error: TillgreenError): TillgreenError {
  if (error instanceof ForeignRow) return error;

  return new (error instanceof Unscorable ? Unscorable : TillgreenError)(structuredClone(error.message));
}

function idIn(row: unknown, dataset: Dataset | undefined): string | undefined {
  return isPlainObject(row) ? id.safeParse(row[idKeyOf(row, dataset)]).data : undefined;
}

/** Its samples can be left out with it if the start of its text shows its id. */
function brokenEntry({ error, start }: BrokenRecord): TaskEntry {
  const written =
    /^\{(?:"(?:[^"\\]|\\.)*"|[^"{[])*?"(?:(?:task|question|problem|query|instance)_)?id"\s*:\s*("[^"]*"|\d+)/.exec(
      start,
    )?.[1];
  const known = id.safeParse(jsonIn(written ?? "")).data;
  const [place = ""] = error.message.split(": ", 1);

  return { id: known ?? place, isGuess: known === undefined, place, error: detached(error) };
}

export function repeatedId({ id: repeated, place }: TaskEntry, earlierPlace: string): TillgreenError {
  return new TillgreenError(
    `${place}: the id ${JSON.stringify(repeated)} is already used at ${earlierPlace}. Give each task its own.`,
  );
}
