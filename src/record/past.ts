import { join } from "node:path";
import { LRUCache } from "lru-cache";
import { TillgreenError } from "../errors.js";
import { MIB } from "../input/quantity.js";
import { Spool } from "../input/spool.js";
import { Entry, type History } from "../loop/history.js";
import { addOutcome, type Ending, noOutcomes, Outcome } from "../loop/loop.js";
import { Settings } from "../loop/settings.js";
import { Task } from "../task/task.js";
import { RecordedEvent } from "./events.js";
import { FILES } from "./folder.js";
import { inputAt, type RunFolder } from "./inputs.js";
import { LineReader, readLines } from "./lines.js";
import { NumberList } from "./number-list.js";
import { historyOf, Sample } from "./samples.js";
import { Bill, NO_BILL, Spending, withCall } from "./spending.js";

/** What the record says of one sample. */
export interface PastSample {
  entries: Entry[];
  attempt: number;
  bill: Bill;
  /** The number of its latest event, or 0. */
  seq: number;
  /** What its steps took, without the waits between them. */
  seconds: number;
  /** Set if the last thing that happened to the sample was that it ended. */
  ending?: Ending;
}

const UNSTARTED: PastSample = { entries: [], attempt: 0, bill: NO_BILL, seq: 0, seconds: 0 };

/** What a run's events.jsonl holds: the totals, and an index from which any sample's events are read again. */
export class Past {
  readonly spending = new Spending();
  /** Of the samples that have ended. */
  readonly outcomes = noOutcomes();
  seq = 0;
  epoch = 0;
  /** Why the latest epoch was stopped, if it was. */
  stopped: string | undefined;
  /** The latest event. */
  last: RecordedEvent | undefined;
  /** Whether any check so far was done with reused containers. */
  hasReused = false;
  /** The length of the file's whole lines. Anything after them was half written. */
  bytes = 0;

  private readonly path: string;
  private readonly lines: LineReader<RecordedEvent>;
  private readonly epochs: { seq: number; settings: Settings }[] = [];
  /** By event: where it ends in the file, and its sample's event before it. */
  private readonly ends = new NumberList();
  private readonly earlier = new NumberList();
  /** By sample: its latest event, and 1 plus the index of its outcome in Outcome.options, or 0 if it has none. */
  private readonly latest = new NumberList();
  private readonly outcomeCodes = new NumberList();
  private readonly recent = new LRUCache<number, PastSample & { size: number }>({
    max: 4096,
    maxSize: 8 * MIB,
    sizeCalculation: ({ size }) => size,
  });
  /** Events that only Redis has. They are indexed as if they followed in the file. */
  private readonly ahead = new Spool();

  /** Every event passes through `shown` as it is read, which may redact it. */
  constructor(
    dir: string,
    private readonly shown = (event: RecordedEvent): RecordedEvent => event,
  ) {
    this.path = join(dir, FILES.events);
    this.lines = new LineReader(this.path, RecordedEvent);
  }

  /** Adds the events of the file that it lacks. `around` is given each, and must call `add` once. */
  async readOn(around = (_event: RecordedEvent, add: () => void): void => add()): Promise<this> {
    const { path } = this;

    for await (const { row, end } of readLines(path, RecordedEvent, this.bytes)) {
      if (row.seq > this.seq + 1) {
        throw new TillgreenError(`${path}: event ${this.seq + 1} is missing. Restore the file, or start a new run.`);
      }
      if (row.seq <= this.seq) {
        throw new TillgreenError(
          `${path} has forked: event ${row.seq} is there twice, so two processes wrote this run at once, and its figures ` +
            `would be wrong. Start a new run, or delete the file's lines from the first event ${row.seq} on and resume.`,
        );
      }

      around(row, () => this.add(this.shown(row), end - this.bytes));
    }

    return this;
  }

  /** Adds the event that the next `bytes` of the file hold. */
  add(event: RecordedEvent, bytes: number): void {
    this.bytes += bytes;
    this.index(event, this.bytes);
  }

  /** Adds an event that is not in the file. After this, `add` and `readOn` must not be called. */
  addAhead(event: RecordedEvent): void {
    this.ahead.append(JSON.stringify(event));
    this.index(event, this.bytes + this.ahead.size);
  }

  get ended(): number {
    return Object.values(this.outcomes).reduce((total, count) => total + count);
  }

  outcomeOf(index: number): Outcome | undefined {
    return Outcome.options[this.outcomeCodes.get(index) - 1];
  }

  latestEventOf(index: number): number {
    return this.latest.get(index);
  }

  sampleAt(index: number): PastSample {
    return this.recent.get(index) ?? this.eventsOf(index).reduce(withEvent, UNSTARTED);
  }

  eventsOf(index: number): RecordedEvent[] {
    const events: RecordedEvent[] = [];

    for (let seq = this.latest.get(index); seq > 0; seq = this.earlier.get(seq)) {
      const offset = this.ends.get(seq - 1);
      const bytes = this.ends.get(seq) - offset;

      events.push(
        offset < this.bytes
          ? this.shown(this.lines.read({ offset, bytes }))
          : RecordedEvent.parse(JSON.parse(this.ahead.read({ offset: offset - this.bytes, bytes }).toString())),
      );
    }

    return events.toReversed();
  }

  /** Those of the epoch in which an event happened. */
  settingsAt(seq: number): Settings | undefined {
    return this.epochs.findLast((epoch) => epoch.seq <= seq)?.settings;
  }

  private index(event: RecordedEvent, end: number): void {
    const { seq } = event;

    this.seq = seq;
    this.last = event;
    this.ends.set(seq, end);
    this.spending.add(event);

    if (event.type === "stopped") this.stopped = event.reason;
    if (event.type === "step" && event.entry.type === "check")
      this.hasReused ||= this.settingsAt(seq)?.containers === "reused";
    if (event.type === "started") {
      this.epoch = event.epoch;
      this.epochs.push({ seq, settings: event.settings });
      this.stopped = undefined;
    }
    if (!("index" in event)) return;

    const { index } = event;
    const known = this.latest.get(index) === 0 ? { ...UNSTARTED, size: 0 } : this.recent.get(index);
    if (known) this.recent.set(index, { ...withEvent(known, event), size: known.size + end - this.ends.get(seq - 1) });

    this.earlier.set(seq, this.latest.get(index));
    this.latest.set(index, seq);
    if (event.type !== "spent") this.setOutcome(index, event.type === "ended" ? event.outcome : undefined);
  }

  private setOutcome(index: number, outcome: Outcome | undefined): void {
    const before = this.outcomeOf(index);

    if (before) addOutcome(this.outcomes, before, -1);
    if (outcome) addOutcome(this.outcomes, outcome, 1);
    this.outcomeCodes.set(index, outcome ? Outcome.options.indexOf(outcome) + 1 : 0);
  }
}

function withEvent(sample: PastSample, event: RecordedEvent): PastSample {
  const { seq } = event;

  if (event.type === "ended")
    return { ...sample, seq, ending: { type: "end", outcome: event.outcome, reason: event.reason } };
  if (event.type === "spent") return { ...sample, seq, bill: withCall(sample.bill, event.call) };
  if (event.type !== "step") return sample;

  return {
    entries: [...sample.entries, event.entry],
    attempt: event.attempt,
    bill: withCall(sample.bill, event.call),
    seq,
    seconds: sample.seconds + event.seconds,
  };
}

export function readPast(dir: string): Promise<Past> {
  return new Past(dir).readOn();
}

/** A sample, its task, and what the record says of it so far. */
export interface SampleSoFar extends PastSample {
  sample: Sample;
  task: Task;
  history: History;
}

export function sampleSoFar(folder: RunFolder, past: Past, index: number): SampleSoFar {
  const { sample, task } = inputAt(folder, index);
  const { entries, attempt, bill, seq, seconds, ending } = past.sampleAt(index);

  return { sample, task, history: historyOf(sample, entries), entries, attempt, bill, seq, seconds, ending };
}
