import { existsSync, readdirSync } from "node:fs";
import { chmod, mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { blobsOf } from "../check/suites.js";
import { codeOf, messageOf, TillgreenError } from "../errors.js";
import { type Lock, LOCK_FILE, lockFolder } from "../host/lock.js";
import { PRIVATE_FILE, PRIVATE_FOLDER } from "../host/permissions.js";
import { type Progress, progressTicker } from "../host/progress.js";
import type { BlobSource, StoredBlob } from "../input/blob.js";
import { stringifyJson } from "../input/exact-json.js";
import { joined } from "../input/lines.js";
import { showSize } from "../input/quantity.js";
import { startOf } from "../loop/settings.js";
import { cachedReader, TaskTable } from "../task/task-table.js";
import { Task } from "../task/task.js";
import { FILES, makeHome, Manifest, readManifest, RUNS, writeJson } from "./folder.js";
import { asLines, LineReader, readLines, readPieces, writeWhole } from "./lines.js";
import { Sample, SampleTable } from "./samples.js";

/** A run folder with its inputs, of which only an index is in memory. */
export interface RunFolder {
  dir: string;
  manifest: Manifest;
  tasks: TaskTable;
  samples: SampleTable;
}

export interface Inputs {
  tasks: Iterable<Task>;
  cases?: BlobSource;
  samples: Iterable<Sample>;
  /** Further files, by their paths in the run folder. */
  files?: Record<string, Buffer | string>;
}

export function assertUnused(dir: string): void {
  let names: string[];
  try {
    names = readdirSync(dir).filter((name) => name !== LOCK_FILE);
  } catch (error) {
    if (codeOf(error) === "ENOENT") return;

    const cause = codeOf(error) === "ENOTDIR" ? "a file is in the way" : messageOf(error);
    throw new TillgreenError(
      (name) => `${name("out")}: ${dir} cannot be the run folder: ${cause}. Choose a new or empty folder.`,
    );
  }

  if (names.includes(FILES.manifest)) {
    throw new TillgreenError(
      (name) => `${name("out")}: ${dir} already holds a run. Choose another folder, or use \`tillgreen resume\`.`,
    );
  }
  if (names.length > 0)
    throw new TillgreenError((name) => `${name("out")}: ${dir} is not empty. Choose a new or empty folder.`);
}

/** Writes and locks a new run folder. run.json comes last, so a folder that has it has all of its inputs. */
export async function createFolder(
  out: string | undefined,
  manifest: Manifest,
  inputs: Inputs,
  progress: Progress = { notify() {} },
): Promise<{ folder: RunFolder; lock: Lock }> {
  const root = manifest.settings.fix ? startOf(manifest.settings.fix) : ".";
  const dir = resolve(out ?? join(root, RUNS, manifest.id));
  let lock: Lock | undefined;
  let isOurs = false;

  try {
    await mkdir(dir, { recursive: true });
    if (out === undefined) makeHome(root);
    lock = await lockFolder(dir);
    assertUnused(dir);

    // A volume may belong to somebody else, and then its contents still are private.
    await chmod(dir, PRIVATE_FOLDER).catch(() => {});
    await mkdir(join(dir, "inputs"), PRIVATE_FOLDER);
    isOurs = true;
    await writeInputs(dir, inputs, progress);
    await writeFile(join(dir, FILES.events), "", { mode: PRIVATE_FILE });
    await writeJson(join(dir, FILES.manifest), manifest);

    return { folder: await readFolder(dir), lock };
  } catch (error) {
    // Half-written inputs can be gigabytes, and are of no use.
    if (isOurs && !existsSync(join(dir, FILES.manifest)))
      await rm(join(dir, "inputs"), { recursive: true, force: true }).catch(() => {});
    await lock?.release();
    progress.signal?.throwIfAborted();
    if (error instanceof TillgreenError) throw error;

    throw new TillgreenError(
      (name) => `The run folder could not be written (${messageOf(error)}). Choose another with ${name("out")}.`,
    );
  }
}

async function writeInputs(
  dir: string,
  { tasks, cases = () => [], samples, files = {} }: Inputs,
  progress: Progress,
): Promise<void> {
  const tick = progressTicker(progress);
  const stored = new Map<string, StoredBlob>();
  let written = 0;

  async function* counting(pieces: Iterable<string | Buffer> | AsyncIterable<Buffer>): AsyncGenerator<string | Buffer> {
    for await (const piece of pieces) {
      written += piece.length;
      await tick(() => `Writing the run folder: ${showSize(written)} so far.`);
      yield piece;
    }
  }

  function* notingBlobs(): Generator<Task> {
    for (const task of tasks) {
      for (const each of blobsOf(task)) stored.set(each.hash, each);
      yield Task.parse(task);
    }
  }

  await writeWhole(join(dir, FILES.tasks), counting(joined(asLines(notingBlobs()))));
  await writeWhole(join(dir, FILES.samples), counting(joined(asLines(samples, stringifyJson))));
  for (const each of stored.values()) {
    await mkdir(dirname(pathOfBlob(dir, each)), { recursive: true, mode: PRIVATE_FOLDER });
    await writeWhole(pathOfBlob(dir, each), counting(cases(each)));
  }
  for (const [path, content] of Object.entries(files)) await writeWhole(join(dir, path), [content]);
}

export async function readFolder(dir: string): Promise<RunFolder> {
  const manifest = readManifest(dir);
  const tasks = await readTasks(dir);
  const samples = await SampleTable.read(join(dir, FILES.samples), manifest.samples, tasks);
  if (!samples) throw incomplete(dir);

  return { dir, manifest, tasks, samples };
}

export async function readTasks(dir: string): Promise<TaskTable> {
  const path = join(dir, FILES.tasks);
  const lines = new LineReader(path, Task);
  const readerAt = cachedReader((span) => lines.read(span));
  const tasks = new TaskTable();
  let offset = 0;

  for await (const { row, end } of readLines(path, Task)) {
    tasks.set(row.id, readerAt({ offset, bytes: end - offset }));
    offset = end;
  }

  return tasks;
}

export function inputAt({ dir, samples, tasks }: RunFolder, index: number): { sample: Sample; task: Task } {
  const sample = samples.at(index);
  const task = tasks.get(sample.task_id);
  if (!task) throw incomplete(dir);

  return { sample, task };
}

export function blobsIn({ dir }: Pick<RunFolder, "dir">): BlobSource {
  return (stored) => readPieces(pathOfBlob(dir, stored));
}

/** Only the one tree of `fix` is a plain archive. */
function pathOfBlob(dir: string, { hash, archive }: StoredBlob): string {
  if (archive === "tar") return join(dir, FILES.tree);

  return archive ? join(dir, FILES.trees, `${hash}.${archive}`) : join(dir, FILES.cases, `${hash}.jsonl`);
}

function incomplete(dir: string): TillgreenError {
  return new TillgreenError(`${join(dir, "inputs")} is incomplete. Restore it, or start a new run.`);
}

/** Uses a run folder as its one writer. */
export async function withFolder<Value>(dir: string, use: (folder: RunFolder) => Promise<Value>): Promise<Value> {
  const lock = await lockFolder(dir);

  try {
    return await use(await readFolder(dir));
  } finally {
    await lock.release();
  }
}
