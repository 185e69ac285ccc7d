import { accessSync, constants, existsSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { messageOf } from "../errors.js";
import { FILES, readManifest, type Manifest } from "../record/folder.js";
import type { RunsView } from "../report/views/run.js";
import { Refusal } from "./refusal.js";

/** It stays the same object for as long as its run.json does. */
export interface IndexedRun {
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
  private byId = new Map<string, IndexedRun>();

  constructor(readonly dir: string) {}

  /** The newest first. Of copies of one run, the one that is named after its id counts, or else the first by name. */
  all(): IndexedRun[] {
    const dirs = [this.dir, ...namesIn(this.dir).map((name) => join(this.dir, name))];
    this.slots = new Map(dirs.flatMap((dir) => this.look(dir)));

    this.byId = new Map();
    for (const { run } of this.slots.values()) {
      if (run && (!this.byId.has(run.manifest.id) || run.dir === this.placeOf(run.manifest.id))) {
        this.byId.set(run.manifest.id, run);
      }
    }
    return [...this.byId.values()].toSorted((a, b) => b.manifest.created.localeCompare(a.manifest.created));
  }

  /** The folders that the last look passed over. */
  get passedOver(): RunsView["passedOver"] {
    return [...this.slots].flatMap(([dir, { run, problem = "" }]) => {
      const shown = run && this.byId.get(run.manifest.id);
      if (shown?.dir === dir) return [];

      return { name: basename(dir), problem: shown ? `It is a copy of ${basename(shown.dir)}.` : problem };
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
    const run = this.all().find(({ manifest }) => manifest.id === id);
    if (!run) throw new Refusal("not_found", "There is no such run. GET /v1/runs lists them.");
    return run;
  }

  private look(dir: string): [string, Slot][] {
    let written: number | undefined;
    try {
      written = statSync(join(dir, FILES.manifest)).mtimeMs;
      const known = this.slots.get(dir);
      return [[dir, known?.written === written ? known : { written, run: { dir, manifest: readManifest(dir) } }]];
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
