import { closeSync, openSync, readSync } from "node:fs";
import { stat } from "node:fs/promises";
import { join } from "node:path";
import { TillgreenError } from "../errors.js";
import { jsonIn, unreadable } from "../input/text.js";
import type { History } from "../loop/history.js";
import type { Ending } from "../loop/loop.js";
import type { Task } from "../task/task.js";
import { RecordedEvent } from "./events.js";
import { FILES, historyOf, readFolder, readManifest, readSamples, type RunFolder, type Sample } from "./folder.js";
import { parseStored } from "./lines.js";
import { Past, readOn } from "./past.js";
import { NO_BILL, type Bill } from "./spending.js";
import { storedSummary, Tally, type Summary } from "./summary.js";

/** A sample as the record has it so far. */
export interface SampleSoFar {
  sample: Sample;
  task: Task;
  history: History;
  ending: Ending | undefined;
  bill: Bill;
  /** The number of its latest event, or 0. */
  seq: number;
  /** What its steps took, without the waits between them. */
  seconds: number;
}

interface Trail extends Pick<SampleSoFar, "seq" | "seconds"> {
  /** Where each of the sample's events is in events.jsonl. */
  spans: [start: number, end: number][];
}

type Shown = (event: RecordedEvent) => RecordedEvent;

const NOT_FINISHED = "It is still going, or was killed.";

/**
 * Reads a run folder and writes nothing, so the run may be live, or killed. Each event is read once. Requests and
 * replies, which are most of a record, stay on disk until they are asked for.
 */
export class RunReader {
  readonly past = new Past();
  private readonly trails = new Map<number, Trail>();
  private readonly path: string;
  private reading: Promise<unknown> = Promise.resolve();
  private tallied: { seq: number; tally: Tally } | undefined;

  private constructor(
    readonly folder: RunFolder,
    private readonly inputs: readonly Pick<SampleSoFar, "sample" | "task">[],
    private readonly shown: Shown,
  ) {
    this.path = join(folder.dir, FILES.events);
  }

  /** Each event is read as `shown` gives it. */
  static async open(dir: string, shown: Shown = (event) => event): Promise<RunReader> {
    const folder = await readFolder(dir);
    const inputs = [];
    for await (const input of readSamples(folder)) inputs.push(input);

    return new RunReader(folder, inputs, shown).catchUp();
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
    const input = this.inputs[index];
    if (!input) return undefined;

    const { entries = [], bill = NO_BILL, ending } = this.past.samples.get(index) ?? {};
    const { seq = 0, seconds = 0 } = this.trails.get(index) ?? {};
    return {
      sample: input.sample,
      task: input.task,
      history: historyOf(input.sample, entries),
      ending,
      bill,
      seq,
      seconds,
    };
  }

  /** In input order. With `after`, only those that have a later event. */
  samples(after = -1): SampleSoFar[] {
    return this.inputs.flatMap((_, index) =>
      (this.trails.get(index)?.seq ?? 0) > after ? (this.sampleAt(index) ?? []) : [],
    );
  }

  eventsOf(index: number): RecordedEvent[] {
    const file = openSync(this.path, "r");
    try {
      return (this.trails.get(index)?.spans ?? []).map(([start, end]) => {
        const line = Buffer.alloc(end - start);
        readSync(file, line, 0, line.length, start);
        return this.shown(parseStored(jsonIn(line.toString()), RecordedEvent, this.path));
      });
    } finally {
      closeSync(file);
    }
  }

  tally(): Tally {
    if (this.tallied?.seq !== this.past.seq) {
      const tally = new Tally();
      for (const { task, history, ending } of this.samples()) tally.add(task, history, ending?.outcome ?? "cancelled");
      this.tallied = { seq: this.past.seq, tally };
    }
    return this.tallied.tally;
  }

  /** The totals if the run were to end now. */
  summary(): Summary {
    const { folder, past } = this;
    const tally = this.tally();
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

  private async readNews(): Promise<void> {
    const { folder, past, path } = this;
    const { size } = await stat(path).catch((error: unknown) => Promise.reject(unreadable(path, error)));
    if (size === past.bytes) return;
    if (size < past.bytes) throw new TillgreenError(`${path} has become shorter while it was read. Try again.`);

    await readOn(past, folder.dir, (event, start, end) => {
      // A resumed run may have other settings.
      if (event.type === "started" && event.epoch > 1) folder.manifest = readManifest(folder.dir);
      if (!("index" in event)) return event;

      const trail = this.trails.get(event.index) ?? { seq: 0, seconds: 0, spans: [] };
      this.trails.set(event.index, trail);
      trail.seq = event.seq;
      trail.spans.push([start, end]);
      if (event.type === "step") trail.seconds += event.seconds;
      return this.shown(event);
    });
  }
}
