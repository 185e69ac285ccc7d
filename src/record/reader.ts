import { stat } from "node:fs/promises";
import { join } from "node:path";
import { TillgreenError } from "../errors.js";
import { yieldIfBusy } from "../host/timers.js";
import { unreadable } from "../input/text.js";
import { RecordedEvent } from "./events.js";
import { FILES, readManifest } from "./folder.js";
import { readFolder, type RunFolder } from "./inputs.js";
import { Past, type SampleSoFar, sampleSoFar } from "./past.js";
import { storedSummary, type Summary } from "./summary.js";
import { RunTally } from "./tally.js";

const NOT_FINISHED = "It is still going, or was killed.";

/** Reads a run folder and writes nothing, so the run may be live, or killed. It keeps totals and an index, and no sample. */
export class RunReader {
  readonly tally = new RunTally();
  private reading: Promise<unknown> = Promise.resolve();

  private constructor(
    readonly folder: RunFolder,
    readonly past: Past,
  ) {}

  /** Each event is read as `shown` gives it. */
  static async open(dir: string, shown?: (event: RecordedEvent) => RecordedEvent): Promise<RunReader> {
    const reader = new RunReader(await readFolder(dir), await new Past(dir, shown).readOn());

    for (let index = 0; index < reader.folder.manifest.samples; index++) {
      reader.count(index, 1);
      await yieldIfBusy();
    }

    return reader;
  }

  /** Reads what has been written since the last time. */
  catchUp(): Promise<this> {
    const done = this.reading.then(() => this.readNews());
    this.reading = done.catch(() => {});

    return done.then(() => this);
  }

  /** Why a sample that has not ended counts as cancelled. */
  get stopped(): string {
    return this.past.stopped ?? NOT_FINISHED;
  }

  sampleAt(index: number): SampleSoFar | undefined {
    const isKnown = Number.isInteger(index) && index >= 0 && index < this.folder.manifest.samples;

    return isKnown ? sampleSoFar(this.folder, this.past, index) : undefined;
  }

  /** In input order. With `after`, only those that have a later event. */
  *samples(after = -1): Generator<SampleSoFar> {
    for (let index = 0; index < this.folder.manifest.samples; index++) {
      if (this.past.latestEventOf(index) > after) yield sampleSoFar(this.folder, this.past, index);
    }
  }

  /** The totals if the run were to end now. */
  summary(): Summary {
    const { folder, past, tally } = this;
    const summary = tally.summary(folder, past, tally.outcomes.cancelled > 0 ? this.stopped : (past.stopped ?? null));
    // No event says whether a fix was applied, since that happens after the last.
    const stored = folder.manifest.settings.fix && storedSummary(folder.dir);

    return stored ? { ...summary, status: stored.status, fix: stored.fix } : summary;
  }

  /** The totals of a run that is going on. Its unfinished samples are in no count. */
  summarySoFar(): Summary {
    const summary = this.summary();

    return { ...summary, status: "unfinished", stopped: null, outcomes: { ...summary.outcomes, cancelled: 0 } };
  }

  private count(index: number, times: 1 | -1): void {
    const found = this.sampleAt(index);
    if (found) this.tally.add(found.task, found.history, found.ending?.outcome ?? "cancelled", times);
  }

  private async readNews(): Promise<void> {
    const { folder, past } = this;
    const path = join(folder.dir, FILES.events);
    const { size } = await stat(path).catch((error: unknown) => Promise.reject(unreadable(path, error)));

    if (size === past.bytes) return;
    if (size < past.bytes) throw new TillgreenError(`${path} has become shorter while it was read. Try again.`);

    await past.readOn((event, add) => {
      // A resumed run may have other settings.
      if (event.type === "started" && event.epoch > 1) folder.manifest = readManifest(folder.dir);
      if ("index" in event) this.count(event.index, -1);
      add();
      if ("index" in event) this.count(event.index, 1);
    });
  }
}
