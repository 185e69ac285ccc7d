import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { chmod, mkdir, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { z } from "zod";
import { Draft } from "../draft/draft.js";
import { codeOf, messageOf, TillgreenError } from "../errors.js";
import { isLocked, LOCK_FILE, lockFolder, type Lock } from "../host/lock.js";
import { jsonIn, readText } from "../input/text.js";
import type { Entry, History } from "../loop/history.js";
import { Settings } from "../loop/settings.js";
import { Recording } from "../task/recording.js";
import { Task } from "../task/task.js";
import { SampleName } from "./events.js";
import { inBatches, parseStored, PRIVATE_FILE, PRIVATE_FOLDER, readLines, writeWhole } from "./lines.js";

export const FORMAT = 2;

export const HOME = ".tillgreen";
export const RUNS = join(HOME, "runs");

export const FILES = {
  manifest: "run.json",
  tasks: join("inputs", "tasks.jsonl"),
  samples: join("inputs", "samples.jsonl"),
  tree: join("inputs", "tree.tar"),
  withheld: join("inputs", "withheld.json"),
  protected: join("inputs", "protected.txt"),
  events: "events.jsonl",
  results: "results.jsonl",
  summary: "summary.json",
  solutions: "solutions",
};

export const Manifest = z.object({
  format: z.int().min(1).max(FORMAT),
  id: z.string().regex(/^[\w-]+$/),
  created: z.string(),
  settings: Settings,
  samples: z.number(),

  /** The files and the selection that the run was started with, for reports. Nothing is read from them again. */
  sources: z.record(z.string(), z.string()),
  tasks_without_samples: z.array(z.string()),
  warnings: z.array(z.string()),
  versions: z.record(z.string(), z.string()),
  images: z.record(z.string(), z.string()),

  /** The address of the shared Redis that the run was last given to, without its password. */
  redis: z.string().optional(),

  /** Set if `serve` owns the folder. `key` and `body` are digests of the request's Idempotency-Key and its body. */
  served: z.object({ key: z.string().optional(), body: z.string() }).optional(),
});
export type Manifest = z.infer<typeof Manifest>;

/** A line of inputs/samples.jsonl. */
export const Sample = SampleName.extend({
  /** For `check`: the ready-made candidate, and the other fields of its row. */
  draft: Draft.optional(),
  input: z.record(z.string(), z.unknown()).optional(),

  recording: Recording.optional(),
});
export type Sample = z.infer<typeof Sample>;

/** A sample's whole history. A ready-made candidate is a draft that nobody had to ask for. */
export function historyOf({ draft }: Pick<Sample, "draft">, entries: readonly Entry[]): History {
  return draft ? [{ type: "draft", draft, notes: "" }, ...entries] : entries;
}

export interface RunFolder {
  dir: string;
  manifest: Manifest;
  tasks: ReadonlyMap<string, Task>;
}

/** Sorts by time, and is safe in a path and in a job's id. */
export function newRunId(): string {
  const time = new Date().toISOString().replace(/[-:]/g, "").replace("T", "-").slice(0, 15);

  return `${time}-${randomBytes(3).toString("hex")}`;
}

/** Makes our folder under `root`, in which git sees nothing. */
export function makeHome(root: string): void {
  const ignoreFile = join(root, HOME, ".gitignore");
  mkdirSync(join(root, HOME), { recursive: true });
  if (!existsSync(ignoreFile)) writeFileSync(ignoreFile, "*\n");
}

export function assertUnused(dir: string): void {
  let names: string[];
  try {
    names = readdirSync(dir).filter((name) => name !== LOCK_FILE);
  } catch (error) {
    if (codeOf(error) === "ENOENT") return;

    const cause = codeOf(error) === "ENOTDIR" ? "a file is in the way" : messageOf(error);
    throw new TillgreenError(`--out: ${dir} cannot be the run folder: ${cause}. Choose a new or empty folder.`);
  }

  if (names.includes(FILES.manifest)) {
    throw new TillgreenError(`--out: ${dir} already holds a run. Choose another folder, or use \`tillgreen resume\`.`);
  }
  if (names.length > 0) throw new TillgreenError(`--out: ${dir} is not empty. Choose a new or empty folder.`);
}

/** Writes and locks a new run folder. run.json comes last, so a folder that has it has all of its inputs. */
export async function createFolder(
  out: string | undefined,
  manifest: Manifest,
  {
    tasks,
    samples,
    files = {},
  }: { tasks: readonly Task[]; samples: Iterable<Sample>; files?: Record<string, Buffer | string> },
): Promise<{ folder: RunFolder; lock: Lock }> {
  const root = manifest.settings.fix?.root ?? ".";
  const dir = resolve(out ?? join(root, RUNS, manifest.id));
  let lock: Lock | undefined;

  try {
    await mkdir(dir, { recursive: true });
    if (out === undefined) makeHome(root);

    lock = await lockFolder(dir);
    assertUnused(dir);

    // A volume may belong to somebody else, and then its contents still are private.
    await chmod(dir, PRIVATE_FOLDER).catch(() => {});
    await mkdir(join(dir, "inputs"), PRIVATE_FOLDER);
    await writeWhole(join(dir, FILES.tasks), inBatches(tasks));
    await writeWhole(join(dir, FILES.samples), inBatches(samples));
    for (const [path, content] of Object.entries(files)) await writeWhole(join(dir, path), [content]);
    await writeFile(join(dir, FILES.events), "", { mode: PRIVATE_FILE });
    await writeJson(join(dir, FILES.manifest), manifest);

    return { folder: { dir, manifest, tasks: new Map(tasks.map((task) => [task.id, task])) }, lock };
  } catch (error) {
    await lock?.release();
    if (error instanceof TillgreenError) throw error;

    throw new TillgreenError(`The run folder could not be written (${messageOf(error)}). Choose another with --out.`);
  }
}

export function writeJson(path: string, value: unknown): Promise<void> {
  return writeWhole(path, [`${JSON.stringify(value, null, 2)}\n`]);
}

/** The folder of a run, given its id or its path. */
export function findRun(run: string): string | undefined {
  if (typeof run !== "string") throw new TillgreenError("Name a run by its id or its folder, as text.");

  const dir = [run, join(RUNS, run)].find((candidate) => existsSync(join(candidate, FILES.manifest)));

  return dir === undefined ? undefined : resolve(dir);
}

/** The same, but it throws if there is none. */
export function locateRun(run: string): string {
  const dir = findRun(run);
  if (dir !== undefined) return dir;

  if (existsSync(join(run, "inputs"))) {
    throw new TillgreenError(`${run} was cut short before its first step. Delete it and start the run again.`);
  }

  const latest = existsSync(RUNS) ? readdirSync(RUNS).toSorted().at(-1) : undefined;
  const hint = `Give its folder, which is where it was started, or an id from ${RUNS}${latest ? `, where the latest is ${latest}` : ""}.`;
  throw new TillgreenError(`There is no run ${JSON.stringify(run)}. ${hint}`);
}

export function readManifest(dir: string): Manifest {
  const path = join(dir, FILES.manifest);
  const json = jsonIn(readText(path));

  const { format } = parseStored(json, z.object({ format: z.number() }), path);
  if (format > FORMAT) {
    throw new TillgreenError(
      `${dir} is in format ${format}, and this version reads up to ${FORMAT}. Upgrade tillgreen.`,
    );
  }

  return parseStored(json, Manifest, path);
}

export async function readFolder(dir: string): Promise<RunFolder> {
  const manifest = readManifest(dir);
  const tasks = new Map<string, Task>();
  for await (const { row } of readLines(join(dir, FILES.tasks), Task)) tasks.set(row.id, row);

  return { dir, manifest, tasks };
}

/** Whether the latest epoch was seen to its end, so that the folder lacks nothing that Redis may hold. */
export function isCollected(dir: string): boolean {
  return existsSync(join(dir, FILES.summary));
}

/** A halted run has not ended, and nobody is carrying it. */
export const RunState = z.enum(["running", "ended", "halted"]);
export type RunState = z.infer<typeof RunState>;

export async function stateOf(dir: string): Promise<RunState> {
  if (await isLocked(dir).catch(() => false)) return "running";
  return isCollected(dir) ? "ended" : "halted";
}

/** The run's samples in input order, each with its task. */
export async function* readSamples({
  dir,
  tasks,
  manifest,
}: RunFolder): AsyncGenerator<{ sample: Sample; task: Task }> {
  const incomplete = (): Error =>
    new TillgreenError(`${join(dir, "inputs")} is incomplete. Restore it, or start a new run.`);
  let count = 0;

  for await (const { row: sample } of readLines(join(dir, FILES.samples), Sample)) {
    const task = tasks.get(sample.task_id);
    if (!task || sample.index !== count++) throw incomplete();

    yield { sample, task };
  }

  if (count !== manifest.samples) throw incomplete();
}
