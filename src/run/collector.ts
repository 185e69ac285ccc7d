import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Dispatcher } from "../queue/dispatch.js";
import type { RunStore } from "../queue/store.js";
import type { RunWriter } from "../record/writer.js";

/** How long a wait for events may keep the collector from noticing that it should stop. */
const POLL_MS = 200;

/** Each write to the record costs a sync and several round trips, however few events it has. */
const GATHER_MS = 50;

const SAMPLES_AN_UPLOAD = 500;

/** Redis no longer has what this epoch gave it, or tells another story than the folder does. */
export class EpochLost extends Error {}

/** Feeds a run's samples from its folder to Redis, and its events from Redis to its folder. */
export class Collector {
  /** Why the run was stopped, once that is in the record. */
  stopped: string | undefined;

  private readonly storedTasks = new Set<string>();
  private readonly written = new EventEmitter().setMaxListeners(0);

  /**
   * `store` needs a connection of its own. `window` is how many samples may be live at once. `submitted` is the index
   * of the last sample that Redis has. `verify` throws if what has just been read must not be recorded.
   */
  constructor(
    private readonly writer: RunWriter,
    private readonly store: RunStore,
    private readonly dispatcher: Dispatcher,
    public window: number,
    public submitted = -1,
    private readonly verify?: () => Promise<void>,
  ) {}

  /** Resolves when every sample has ended, the run is stopped, or the signal is aborted. */
  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted && this.stopped === undefined) {
      await this.topUp(2 * this.window - this.writer.liveSamples);
      if (this.writer.isComplete) return;

      const collected = await this.collect(POLL_MS);
      if (this.mayGather && collected > 0 && collected < this.window) await sleep(GATHER_MS);
    }
  }

  /** Gives Redis every sample that is left, so that the run needs nothing more from here. */
  async upload(signal: AbortSignal): Promise<void> {
    while (!signal.aborted && (await this.topUp(SAMPLES_AN_UPLOAD)) > 0);
  }

  /** Records the events that Redis still holds. */
  async drain(): Promise<void> {
    while ((await this.collect(0)) > 0);
  }

  /** Resolves when an event is on disk, or when the signal is aborted. */
  async onDisk(seq: number, signal: AbortSignal): Promise<void> {
    while (this.writer.seq < seq && !signal.aborted) await once(this.written, "events", { signal }).catch(() => {});
  }

  /** Only where no step waits for the disk, as one that was paid for does, and the end is not near. */
  private get mayGather(): boolean {
    return this.writer.isFree && this.writer.liveSamples > this.window;
  }

  /** A second window of samples is kept waiting, so that workers never wait for the disk. Returns how many it took. */
  private async topUp(wanted: number): Promise<number> {
    const taken = await this.writer.take(Math.min(wanted, SAMPLES_AN_UPLOAD));
    const samples = taken.filter(({ sample }) => sample.index > this.submitted);
    const last = samples.at(-1);
    if (!last) return taken.length;

    const tasks = [...new Set(samples.map(({ task }) => task))].filter(({ id }) => !this.storedTasks.has(id));
    for (const { id } of tasks) this.storedTasks.add(id);

    if (!(await this.store.submit(tasks, samples, this.submitted))) throw new EpochLost();
    this.submitted = last.sample.index;

    await this.dispatcher.admit(this.store);
    return taken.length;
  }

  private async collect(waitMs: number): Promise<number> {
    const events = await this.store.eventsAfter(this.writer.seq, waitMs);
    await this.verify?.();
    if (events.length === 0) return 0;

    await this.writer.append(events);
    this.written.emit("events");
    this.stopped ??= events.find((event) => event.type === "stopped")?.reason;

    await this.store.trim(this.writer.seq);
    return events.length;
  }
}
