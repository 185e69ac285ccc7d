import { open, rm, type FileHandle } from "node:fs/promises";
import { join } from "node:path";
import { messageOf, TillgreenError } from "../errors.js";
import type { Spent } from "../loop/budget.js";
import type { Entry } from "../loop/history.js";
import type { Ending } from "../loop/loop.js";
import type { Task } from "../task/task.js";
import { now, type Happening, type RecordedEvent, type RunEvent } from "./events.js";
import { FILES, historyOf, readSamples, writeJson, type RunFolder, type Sample } from "./folder.js";
import { asLines, PRIVATE_FILE } from "./lines.js";
import type { Past } from "./past.js";
import { resultOf, type Result } from "./results.js";
import { Solutions } from "./solutions.js";
import { NO_BILL, spentOn, withCall, type Bill } from "./spending.js";
import { Tally, type Summary } from "./summary.js";

const ROWS_A_WRITE = 500;

/** A sample that still has work to do, and what has happened to it so far. */
export interface OpenSample {
  sample: Sample;
  task: Task;
  entries: Entry[];
  bill: Bill;
}

/**
 * A run folder's one writer. events.jsonl is the record, and is on disk before anything else follows from it. The
 * results, the solutions and the summary are derived from it, and are written anew in each epoch.
 */
export class RunWriter {
  private readonly unread: ReturnType<typeof readSamples>;
  private readonly live = new Map<number, OpenSample>();
  private readonly tally = new Tally();
  private readonly solutions: Solutions;

  /** Rows that wait for an earlier sample to end. */
  private readonly waiting = new Map<number, Result>();
  private rowsWritten = 0;

  /** The length of events.jsonl, as far as this writer knows. */
  private bytes: number;

  private constructor(
    private readonly folder: RunFolder,
    private readonly past: Past,
    private readonly files: { events: FileHandle; results: FileHandle },
    private readonly onEvent: (event: RunEvent) => void,
  ) {
    this.bytes = past.bytes;
    this.unread = readSamples(folder);
    this.solutions = new Solutions(folder);
  }

  /** The caller must hold the folder's lock. */
  static open(folder: RunFolder, past: Past, onEvent: (event: RunEvent) => void): Promise<RunWriter> {
    return writing(folder, async () => {
      await rm(join(folder.dir, FILES.summary), { force: true });

      const events = await open(join(folder.dir, FILES.events), "a", PRIVATE_FILE);
      await events.truncate(past.bytes);

      return new RunWriter(
        folder,
        past,
        { events, results: await open(join(folder.dir, FILES.results), "w", PRIVATE_FILE) },
        onEvent,
      );
    });
  }

  /** The number of the last event on disk. */
  get seq(): number {
    return this.past.seq;
  }

  get last(): RecordedEvent | undefined {
    return this.past.last;
  }

  get spent(): Spent {
    return spentOn(this.past.spending.total);
  }

  /** How many samples have been taken and have not ended. */
  get liveSamples(): number {
    return this.live.size;
  }

  /** Whether the run calls no model. */
  get isFree(): boolean {
    return this.folder.manifest.settings.command === "check";
  }

  get isComplete(): boolean {
    return this.rowsWritten === this.folder.manifest.samples;
  }

  /** The next samples that have work to do, in input order. Those that ended in an earlier epoch get their rows. */
  async take(most: number): Promise<OpenSample[]> {
    const taken: OpenSample[] = [];

    while (taken.length < most) {
      const { done, value } = await this.unread.next();
      if (done) break;

      const before = this.past.samples.get(value.sample.index);
      const openSample = { ...value, entries: before?.entries ?? [], bill: before?.bill ?? NO_BILL };
      this.past.samples.delete(value.sample.index);

      if (before?.ending) {
        await this.settle(openSample, before.ending);
      } else {
        this.live.set(value.sample.index, openSample);
        taken.push(openSample);
      }
    }

    await this.writeRows();
    return taken;
  }

  /** Records things that happened here, at a time when no worker is numbering events. */
  note(happenings: readonly Happening[]): Promise<void> {
    return this.append(happenings.map((happening, index) => ({ seq: this.seq + index + 1, ...happening })));
  }

  /** Resolves once the events are safely on disk. Those that it already has are dropped. */
  async append(incoming: readonly RecordedEvent[]): Promise<void> {
    const events = incoming.filter(({ seq }) => seq > this.seq);
    if (events.length === 0) return;

    // Some network file systems take a lock and tell no other host of it.
    if ((await this.files.events.stat()).size > this.bytes) {
      throw new TillgreenError(
        `Another process has written to ${this.folder.dir}, so this one stops. Let that one finish.`,
      );
    }

    await writing(this.folder, async () => {
      const lines = Buffer.from(asLines(events));

      this.bytes += lines.length;
      await this.files.events.appendFile(lines);
      await this.files.events.datasync();
    });

    const { fallbacks } = this.past.spending;
    const known = fallbacks.size;

    for (const event of events) {
      await this.apply(event);
      this.onEvent(event);
    }

    for (const message of [...fallbacks].slice(known)) this.onEvent({ type: "warning", message });

    await this.writeRows();
  }

  /** Gives the unfinished samples their `cancelled` rows, and writes the summary. */
  async finish(stopped: string | null): Promise<Summary> {
    const cancelled: Ending = { type: "end", outcome: "cancelled", reason: stopped ?? undefined };

    do {
      for (const openSample of this.live.values()) await this.settle(openSample, cancelled);
    } while ((await this.take(ROWS_A_WRITE)).length > 0);

    await this.note([{ type: "finished", time: now() }]);

    const summary = this.tally.summary(this.folder, this.past, stopped);
    await writing(this.folder, async () => {
      await this.files.results.datasync();
      await writeJson(join(this.folder.dir, FILES.summary), summary);
    });

    return summary;
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.files.events.close(), this.files.results.close(), this.unread.return(undefined)]);
  }

  private async apply(event: RecordedEvent): Promise<void> {
    const openSample = "index" in event ? this.live.get(event.index) : undefined;
    if (!openSample) return this.past.add(event);

    // The past keeps the totals, but not the histories of samples that have been taken from it.
    this.past.count(event);

    if ("call" in event) openSample.bill = withCall(openSample.bill, event.call);
    if (event.type === "step") openSample.entries.push(event.entry);
    if (event.type === "ended")
      await this.settle(openSample, { type: "end", outcome: event.outcome, reason: event.reason });
  }

  private async settle({ sample, task, entries, bill }: OpenSample, ending: Ending): Promise<void> {
    const history = historyOf(sample, entries);
    const row = resultOf(task, sample, history, ending, bill);

    this.live.delete(sample.index);
    this.tally.add(task, history, ending.outcome);
    this.waiting.set(sample.index, row);

    row.file = await writing(this.folder, () => this.solutions.write(task, row));
    if (this.waiting.size % ROWS_A_WRITE === 0) await this.writeRows();
  }

  /** Writes the rows that no unfinished sample comes before. */
  private async writeRows(): Promise<void> {
    const ready: Result[] = [];
    for (let next; (next = this.waiting.get(this.rowsWritten)); this.rowsWritten++) {
      this.waiting.delete(this.rowsWritten);
      ready.push(next);
    }

    if (ready.length > 0) await writing(this.folder, () => this.files.results.appendFile(asLines(ready)));
  }
}

/** Turns a failure to write, such as a full disk, into advice. */
export async function writing<Value>({ dir }: RunFolder, write: () => Promise<Value>): Promise<Value> {
  try {
    return await write();
  } catch (error) {
    throw new TillgreenError(
      `${dir} cannot be written (${messageOf(error)}). What is already in it is safe: ` +
        "put that right, then use `tillgreen resume`.",
    );
  }
}
