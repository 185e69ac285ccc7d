import { accessSync, constants, existsSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { messageOf } from "../errors.js";
import { FILES, readManifest, type Manifest } from "../record/folder.js";
import type { RunsView } from "../report/views/run.js";
import { holdsAllOf } from "./copies.js";
import { digestOf } from "./digest.js";
import { Refusal } from "./refusal.js";

/** It stays the same object for as long as its run.json does. */
export interface IndexedRun {
  /** The run's id. A copy that has diverged from another gets a suffix, from the hash of its folder's name. */
  id: string;
  dir: string;
  manifest: Manifest;
}

/** What was found in a run.json, and when that was written. */
type Slot = { written: number; run?: IndexedRun; problem?: string };

/**
 * The run folders in a folder, whoever made them, and that folder itself if it is one. An id is only ever compared, so
 * none can lead to another path.
 */
export class RunIndex {
  private slots = new Map<string, Slot>();
  /** For a copy that is left out, the folder that is shown. */
  private superseded = new Map<string, string>();

  constructor(readonly dir: string) {}

  /** The newest first. A copy is left out if another folder holds all that it does. */
  all(): IndexedRun[] {
    const dirs = [this.dir, ...namesIn(this.dir).map((name) => join(this.dir, name))];
    this.slots = new Map(dirs.flatMap((dir) => this.readSlot(dir)));
    this.superseded = new Map();

    const copies = new Map<string, IndexedRun[]>();
    for (const { run } of this.slots.values()) {
      if (run) copies.set(run.manifest.id, [...(copies.get(run.manifest.id) ?? []), run]);
    }

    return [...copies.values()]
      .flatMap((ofOneRun) => this.distinctAmong(ofOneRun))
      .toSorted((a, b) => b.manifest.created.localeCompare(a.manifest.created));
  }

  /** The folders that the last call of `all` left out, and why. */
  get passedOver(): RunsView["passedOver"] {
    return [...this.slots].flatMap(([dir, { problem }]) => {
      const shown = this.superseded.get(dir);
      const why = shown ? `It is another copy of the run in ${basename(shown)}, which has all that it has.` : problem;

      return why === undefined ? [] : { name: basename(dir), problem: why };
    });
  }

  /** Where a server keeps a run that it submits. */
  placeOf(id: string): string {
    return join(this.dir, id);
  }

  /** The server changes only a run that it submitted and that is still where it was put, and so never a copy. */
  isOwn({ dir, manifest }: IndexedRun): boolean {
    return manifest.served !== undefined && dir === this.placeOf(manifest.id);
  }

  assertTakesRuns(): void {
    const advice = "Start the server with another --runs to submit any.";
    if (existsSync(join(this.dir, FILES.manifest))) {
      throw new Refusal("forbidden", `This server shows a single run's folder. ${advice}`);
    }

    try {
      mkdirSync(this.dir, { recursive: true });
      accessSync(this.dir, constants.W_OK);
    } catch {
      throw new Refusal("forbidden", `This server may only read its folder of runs. ${advice}`);
    }
  }

  find(id: string | undefined): IndexedRun {
    const run = this.all().find((each) => each.id === id);
    if (!run) throw new Refusal("not_found", "There is no such run. GET /v1/runs lists them.");
    return run;
  }

  /** The folder that is named after the run comes first, and then the rest by name. The first keeps the run's id. */
  private distinctAmong(copies: readonly IndexedRun[]): IndexedRun[] {
    const isInPlace = ({ dir, manifest }: IndexedRun): number => Number(dir === this.placeOf(manifest.id));
    let kept: IndexedRun[] = [];

    for (const copy of copies.toSorted((a, b) => isInPlace(b) - isInPlace(a))) {
      if (kept.some(({ dir }) => holdsAllOf(dir, copy.dir))) continue;

      kept = [...kept.filter((run) => this.isOwn(run) || !holdsAllOf(copy.dir, run.dir)), copy];
    }

    for (const { dir } of copies.filter((copy) => !kept.includes(copy))) {
      this.superseded.set(dir, (kept.find((run) => holdsAllOf(run.dir, dir)) ?? kept[0])?.dir ?? dir);
    }

    for (const [at, run] of kept.entries()) {
      run.id = at === 0 ? run.manifest.id : `${run.manifest.id}-${digestOf(basename(run.dir)).slice(0, 6)}`;
    }

    return kept;
  }

  private readSlot(dir: string): [string, Slot][] {
    let written: number | undefined;
    try {
      written = statSync(join(dir, FILES.manifest)).mtimeMs;
      const known = this.slots.get(dir);
      if (known?.written === written) return [[dir, known]];

      const manifest = readManifest(dir);
      return [[dir, { written, run: { id: manifest.id, dir, manifest } }]];
    } catch (error) {
      return written === undefined ? [] : [[dir, { written, problem: messageOf(error) }]];
    }
  }
}

/** A folder that somebody has removed holds no runs. */
function namesIn(dir: string): string[] {
  try {
    return readdirSync(dir).toSorted();
  } catch {
    return [];
  }
}
