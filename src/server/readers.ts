import { statSync } from "node:fs";
import { join } from "node:path";
import { FILES } from "../record/folder.js";
import { RunReader } from "../record/reader.js";
import type { Summary } from "../record/summary.js";
import { eventWithoutHoldout } from "./holdout.js";
import type { IndexedRun } from "./run-index.js";

/** A page that is in view asks every second or two. */
const KEPT_FOR_MS = 60_000;

/** Keeps the runs that somebody is looking at open, so that each request reads only their new events. */
export class Readers {
  private readonly open = new Map<IndexedRun, { reader: Promise<RunReader>; expiry: NodeJS.Timeout }>();
  private readonly summaries = new WeakMap<IndexedRun, { size: number; summary: Promise<Summary> }>();

  async of(run: IndexedRun): Promise<RunReader> {
    const wasOpen = this.open.has(run);

    // A folder that was put back to an earlier copy is read afresh.
    return this.caughtUp(run).catch((error: unknown) => (wasOpen ? this.caughtUp(run) : Promise.reject(error)));
  }

  /** The totals so far of a run that nobody is writing. It is not kept open, since a list may hold many. */
  readSummary(run: IndexedRun): Promise<Summary> {
    const { size } = statSync(join(run.dir, FILES.events));
    let cached = this.summaries.get(run);

    if (cached?.size !== size) {
      cached = { size, summary: RunReader.open(run.dir, eventWithoutHoldout).then((reader) => reader.summarySoFar()) };
      this.summaries.set(run, cached);
      // A failure is not cached, since the folder may be repaired.
      cached.summary.catch(() => this.summaries.delete(run));
    }
    return cached.summary;
  }

  private async caughtUp(run: IndexedRun): Promise<RunReader> {
    const kept = this.open.get(run) ?? {
      reader: RunReader.open(run.dir, eventWithoutHoldout),
      expiry: setTimeout(() => this.open.delete(run), KEPT_FOR_MS).unref(),
    };
    this.open.set(run, kept);
    kept.expiry.refresh();

    try {
      return await (await kept.reader).catchUp();
    } catch (error) {
      // A failure is not cached, since the folder may be repaired.
      clearTimeout(kept.expiry);
      this.open.delete(run);
      throw error;
    }
  }
}
