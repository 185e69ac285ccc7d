import { type FileHandle, open, rm } from "node:fs/promises";
import { join } from "node:path";
import { messageOf, TillgreenError } from "../errors.js";
import { PRIVATE_FILE } from "../host/permissions.js";
import { stringifyJson } from "../input/exact-json.js";
import { KIB } from "../input/quantity.js";
import type { Spent } from "../loop/budget.js";
import type { Ending } from "../loop/loop.js";
import { type Happening, now, type RecordedEvent, type RunEvent } from "./events.js";
import { FILES, writeJson } from "./folder.js";
import type { RunFolder } from "./inputs.js";
import { type Past, type SampleSoFar, sampleSoFar } from "./past.js";
import { type Result, resultOf } from "./results.js";
import { Solutions } from "./solutions.js";
import { spentOn } from "./spending.js";
import type { Summary } from "./summary.js";
import { RunTally } from "./tally.js";

/**
 * A run folder's one writer. events.jsonl is the record, and is on disk before anything else follows from it. The
 * results, the solutions and the summary are derived from it, in input order, and are written anew in each epoch.
 */
export class RunWriter {
  /** The samples that have been taken and have not ended, with their tasks' ids. */
  readonly live = new Map<number, string>();

  private readonly tally = new RunTally();
  private readonly solutions: Solutions;
  private nextToTake = 0;
  private rowsWritten = 0;

  private constructor(
    private readonly folder: RunFolder,
    private readonly past: Past,
    private readonly files: { events: FileHandle; results: FileHandle; generated?: FileHandle },
    private readonly onEvent: (event: RunEvent) => void,
  ) {
    this.solutions = new Solutions(folder);
  }

  /** The caller must hold the folder's lock. */
  static open(folder: RunFolder, past: Past, onEvent: (event: RunEvent) => void): Promise<RunWriter> {
    return writing(folder, async () => {
      await rm(join(folder.dir, FILES.summary), { force: true });

      const events = await open(join(folder.dir, FILES.events), "a", PRIVATE_FILE);
      await events.truncate(past.bytes);
      const results = await open(join(folder.dir, FILES.results), "w", PRIVATE_FILE);
      const { generate_only } = folder.manifest.settings;
      const generated = generate_only ? await open(join(folder.dir, FILES.generated), "w", PRIVATE_FILE) : undefined;

      return new RunWriter(folder, past, { events, results, generated }, onEvent);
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

  get isComplete(): boolean {
    return this.past.ended === this.folder.manifest.samples;
  }

  /** The next sample that has work to do, in input order. */
  take(): SampleSoFar | undefined {
    while (this.past.outcomeOf(this.nextToTake)) this.nextToTake += 1;
    if (this.nextToTake >= this.folder.manifest.samples) return undefined;

    const taken = sampleSoFar(this.folder, this.past, this.nextToTake);
    this.live.set(this.nextToTake++, taken.task.id);

    return taken;
  }

  /** Records things that happened here, at a time when no worker is numbering events. */
  note(happenings: readonly Happening[]): Promise<void> {
    return this.append(happenings.map((happening, index) => ({ seq: this.seq + index + 1, ...happening })));
  }

  /** Resolves once the events are safely on disk. Those that it already has are dropped. */
  async append(incoming: readonly RecordedEvent[]): Promise<void> {
    const lines = incoming
      .filter(({ seq }) => seq > this.seq)
      .map((event) => ({ event, bytes: Buffer.from(`${JSON.stringify(event)}\n`) }));
    if (lines.length === 0) return;

    // On some network file systems a lock is not seen by other hosts, so a second writer is possible.
    if ((await this.files.events.stat()).size > this.past.bytes) {
      throw new TillgreenError(
        `Another process has written to ${this.folder.dir}, so this one stops. Let that one finish.`,
      );
    }

    await writing(this.folder, async () => {
      await this.files.events.appendFile(Buffer.concat(lines.map(({ bytes }) => bytes)));
      await this.files.events.datasync();
    });

    const { fallbacks } = this.past.spending;
    const known = fallbacks.size;

    for (const { event, bytes } of lines) {
      this.past.add(event, bytes.length);
      if (event.type === "ended") this.live.delete(event.index);
    }
    for (const { event } of lines) this.onEvent(event);
    for (const message of [...fallbacks].slice(known)) this.onEvent({ type: "warning", message });

    await this.writeRows();
  }

  /** Gives the unfinished samples their `cancelled` rows, and writes the summary. */
  async finish(stopped: string | null): Promise<Summary> {
    await this.writeRows({ type: "end", outcome: "cancelled", reason: stopped ?? undefined });
    await this.note([{ type: "finished", time: now() }]);

    const summary = this.tally.summary(this.folder, this.past, stopped);

    await writing(this.folder, async () => {
      await this.files.results.datasync();
      await this.files.generated?.datasync();
      await writeJson(join(this.folder.dir, FILES.summary), summary);
    });

    return summary;
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.files.events.close(), this.files.results.close(), this.files.generated?.close()]);
  }

  /** Writes rows in input order, up to the first unfinished sample. Given an ending for those, it writes all rows. */
  private async writeRows(unfinished?: Ending): Promise<void> {
    const { folder, past } = this;
    let unwritten = "";
    const write = (): Promise<void> => writing(folder, () => this.files.results.appendFile(unwritten));

    while (this.rowsWritten < folder.manifest.samples) {
      if (!unfinished && !past.outcomeOf(this.rowsWritten)) break;

      const { task, sample, history, bill, ending = unfinished } = sampleSoFar(folder, past, this.rowsWritten++);
      if (!ending) throw new TypeError("a sample that has ended has no ending");

      const row = resultOf(task, sample, history, ending, bill);
      row.file = await writing(folder, () => this.solutions.write(task, row));
      this.tally.add(task, history, ending.outcome);

      const { generated } = this.files;
      if (generated) await writing(folder, () => generated.appendFile(asSample(row)));

      if ((unwritten += `${stringifyJson(row)}\n`).length < 256 * KIB) continue;
      await write();
      unwritten = "";
    }

    if (unwritten !== "") await write();
  }
}

/** A line of samples.jsonl. A reply that gave no draft is an empty solution, so that it is a miss there too. */
function asSample({ task_id, outcome, code, files, first_reply }: Result): string {
  if (outcome === "errored" || outcome === "cancelled") return "";

  return `${JSON.stringify({ task_id, ...(files ? { files } : { solution: code ?? "" }), first_reply })}\n`;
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
