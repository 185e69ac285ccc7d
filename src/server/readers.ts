import { RunReader } from "../record/reader.js";
import type { Shelved } from "./shelf.js";

/** A page that is in view asks every second or two. */
const KEPT_FOR_MS = 60_000;

/** Keeps the runs that somebody is looking at open, so that each look reads only their new events. */
export class Readers {
  private readonly open = new Map<Shelved, { reader: Promise<RunReader>; expiry: NodeJS.Timeout }>();

  async of(run: Shelved): Promise<RunReader> {
    const kept = this.open.get(run) ?? {
      reader: RunReader.open(run.dir),
      expiry: setTimeout(() => this.open.delete(run), KEPT_FOR_MS).unref(),
    };
    this.open.set(run, kept);
    kept.expiry.refresh();

    try {
      return await (await kept.reader).catchUp();
    } catch (error) {
      // The folder may be put right.
      clearTimeout(kept.expiry);
      this.open.delete(run);
      throw error;
    }
  }
}
