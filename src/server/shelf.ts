import { readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { FILES, readManifest, type Manifest } from "../record/folder.js";
import type { RunsView } from "../record/views/run.js";
import { messageOf } from "../task/errors.js";
import { Refusal } from "./refusal.js";

/** It stays the same object for as long as its run.json does. */
export interface Shelved {
  dir: string;
  manifest: Manifest;
}

/** What was found in a run.json, and when that was written. */
type Slot = { written: number; run?: Shelved; problem?: string };

/**
 * The run folders in a folder, whoever made them, and that folder itself if it is one. An id is only ever compared, so
 * none can lead to another path.
 */
export class Shelf {
  private slots = new Map<string, Slot>();

  constructor(readonly dir: string) {}

  /** The newest first. Of copies of one run, only the first by name counts. */
  all(): Shelved[] {
    const dirs = [this.dir, ...namesIn(this.dir).map((name) => join(this.dir, name))];
    this.slots = new Map(dirs.flatMap((dir) => this.look(dir)));

    const byId = new Map<string, Shelved>();
    for (const { run } of this.slots.values()) if (run && !byId.has(run.manifest.id)) byId.set(run.manifest.id, run);
    return [...byId.values()].toSorted((a, b) => b.manifest.created.localeCompare(a.manifest.created));
  }

  /** The folders that the last look passed over. */
  get unreadable(): RunsView["unreadable"] {
    return [...this.slots].flatMap(([dir, { problem }]) => (problem ? [{ name: basename(dir), problem }] : []));
  }

  find(id: string | undefined): Shelved {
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
