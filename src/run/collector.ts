import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { mainCode } from "../draft/draft.js";
import { TillgreenError } from "../errors.js";
import { MIB } from "../input/quantity.js";
import type { Dispatcher } from "../queue/dispatch.js";
import type { RunStore, Standing } from "../queue/store.js";
import { RecordedEvent } from "../record/events.js";
import type { RunFolder } from "../record/inputs.js";
import type { SampleSoFar } from "../record/past.js";
import type { RunWriter } from "../record/writer.js";
import { Task } from "../task/task.js";
import { Uploaded } from "./uploaded.js";

/** How long a wait for events may keep the collector from noticing that it should stop. */
const POLL_MS = 200;

/** Each write to the record costs a sync and several round trips, however few events it has. */
const GATHER_MS = 200;

const UPLOAD = { samples: 500, bytes: 4 * MIB };

/** Checks can end faster than the record is written, so at least this many of a run that calls no model wait in Redis. */
const LEAST_AHEAD = 256;

/** If the tasks in Redis average more than this, it gets only as many samples as keep the workers busy. */
const TASK_BYTES_A_SAMPLE = 8 * MIB;

/** Redis no longer has what this epoch gave it, or disagrees with the folder. */
export class EpochLost extends Error {}

/** Feeds a run's samples from its folder to Redis, and its events from Redis to its folder. */
export class Collector {
  /** Why the run was stopped, once that is in the record. */
  stopped: string | undefined;
  /** How many samples may be live at once. */
  window: number;
  /** The index of the last sample that Redis has. */
  submitted: number;

  private readonly uploaded: Uploaded;
  private readonly callsNoModel: boolean;

  /** `store` needs a connection of its own. */
  constructor(
    folder: RunFolder,
    private readonly writer: RunWriter,
    private readonly store: RunStore,
    private readonly dispatcher: Dispatcher,
    { window, submitted }: Pick<Standing, "window" | "submitted">,
  ) {
    [this.window, this.submitted] = [window, submitted];
    this.uploaded = new Uploaded(folder, store);
    this.callsNoModel = folder.manifest.settings.models === null;
  }

  /** Resolves when every sample has ended, the run is stopped, or the signal is aborted. */
  async run(signal: AbortSignal): Promise<void> {
    const { writer } = this;

    while (!signal.aborted && this.stopped === undefined && !writer.isComplete) {
      await this.uploaded.keepOnly(writer.live.values());
      while (!signal.aborted && (await this.submitSome(() => this.hasRoom)));

      const collected = await this.collect(POLL_MS);
      // Pause to batch events only if the end is not near and no model is called, since a paid step waits for the disk.
      const mayGather = this.callsNoModel && writer.live.size > 2 * this.window;
      if (mayGather && collected > 0 && collected < writer.live.size / 2) await sleep(GATHER_MS);
    }
  }

  /** Gives Redis every sample that is left, so that the run needs nothing more from here. */
  async upload(signal: AbortSignal): Promise<void> {
    while (!signal.aborted && (await this.submitSome(() => true))) this.writer.live.clear();
  }

  /** Records the events that Redis still holds. */
  async drain(): Promise<void> {
    while ((await this.collect(0)) > 0);
  }

  /** A second window of samples is kept waiting, so that workers never wait for the disk. */
  private get hasRoom(): boolean {
    const { live } = this.writer;
    if (live.size >= Math.max(2 * this.window, this.callsNoModel ? LEAST_AHEAD : 0)) return false;

    return live.size < this.window / 2 || this.uploaded.isWithin(live.values(), TASK_BYTES_A_SAMPLE * this.window);
  }

  /** Returns whether it took any. */
  private async submitSome(wantsMore: () => boolean): Promise<boolean> {
    const tasks: Task[] = [];
    const samples: SampleSoFar[] = [];
    let [taken, bytes] = [0, 0];

    for (
      let next;
      taken < UPLOAD.samples && bytes < UPLOAD.bytes && wantsMore() && (next = this.writer.take());
      taken++
    ) {
      if (next.sample.index <= this.submitted) continue;

      const taskBytes = await this.uploaded.add(next.task);
      if (taskBytes > 0) tasks.push(next.task);
      samples.push(next);
      bytes += taskBytes + (next.sample.draft ? mainCode(next.sample.draft).length : 0);
    }

    const last = samples.at(-1);
    if (last) {
      if (!(await this.store.submit(tasks, samples, this.submitted))) throw new EpochLost();

      this.submitted = last.sample.index;
      await this.dispatcher.admit(this.store);
    }

    return taken > 0;
  }

  private async collect(waitMs: number): Promise<number> {
    const { store, writer } = this;
    const events = await store.eventsAfter(writer.seq, waitMs);

    // What has just been read must not be recorded if Redis has gone back meanwhile.
    const standing = await standingAfter(store, writer.last);
    if (!standing || (standing.open && standing.submitted < this.submitted)) throw new EpochLost();
    if (events.length === 0) return 0;

    await writer.append(events);
    this.stopped ??= events.find((event) => event.type === "stopped")?.reason;
    await store.trim(writer.seq);

    return events.length;
  }
}

/** What Redis holds of a store's epoch, if that goes on from the folder's last event. */
export async function standingAfter(store: RunStore, last: RecordedEvent | undefined): Promise<Standing | undefined> {
  const [standing, theirs] = await Promise.all([store.standing(), store.eventAt(last?.seq ?? 0)]);

  if (standing?.open && standing.epoch > store.epoch.epoch) {
    throw new TillgreenError(
      `The run ${store.epoch.run} is going on from another copy of its folder. Use that one, or cancel the run first.`,
    );
  }

  const agrees = standing?.base === last?.seq || isDeepStrictEqual(theirs, last);
  return standing?.epoch === store.epoch.epoch && agrees ? standing : undefined;
}
