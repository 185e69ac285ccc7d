import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { z } from "zod";
import { TillgreenError } from "../errors.js";
import { isLocked } from "../host/lock.js";
import { FILES } from "../host/run-files.js";
import { jsonIn, readText } from "../input/text.js";
import { Settings } from "../loop/settings.js";
import { LeftOut } from "../task/task-set.js";
import { parseStored, writeWhole } from "./lines.js";

export { FILES };

export const FORMAT = 2;

export const HOME = ".tillgreen";
export const RUNS = join(HOME, "runs");

export const Manifest = z.object({
  format: z.int().min(1).max(FORMAT),
  id: z.string().regex(/^[\w-]+$/),
  created: z.string(),
  settings: Settings,
  samples: z.number(),

  /** The files and the selection that the run was started with, for reports. Nothing is read from them again. */
  sources: z.record(z.string(), z.string()),
  tasks_without_samples: z.array(z.string()),
  tasks_left_out: z.array(LeftOut).optional(),
  warnings: z.array(z.string()),
  versions: z.record(z.string(), z.string()),
  images: z.record(z.string(), z.string()),

  /** The address of the shared Redis that the run was last given to, without its password. */
  redis: z.string().optional(),

  /** Set if `serve` owns the folder. `key` and `body` are digests of the request's Idempotency-Key and its body. */
  served: z.object({ key: z.string().optional(), body: z.string() }).optional(),
});
export type Manifest = z.infer<typeof Manifest>;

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

/** Whether the latest epoch was seen to its end, so that the folder lacks nothing that Redis may hold. */
export function isCollected(dir: string): boolean {
  return existsSync(join(dir, FILES.summary));
}

/** A halted run has not ended, and nobody is driving it. */
export const RunState = z.enum(["running", "ended", "halted"]);
export type RunState = z.infer<typeof RunState>;

export async function stateOf(dir: string): Promise<RunState> {
  if (await isLocked(dir).catch(() => false)) return "running";
  return isCollected(dir) ? "ended" : "halted";
}
