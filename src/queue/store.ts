import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Redis } from "ioredis";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { messageOf } from "../errors.js";
import type { BlobSource, StoredBlob } from "../input/blob.js";
import type { Spent } from "../loop/budget.js";
import { Entry } from "../loop/history.js";
import { Settings } from "../loop/settings.js";
import { type Call, Happening, nameOf, now, type RecordedEvent } from "../record/events.js";
import { Sample } from "../record/samples.js";
import { spentOn } from "../record/spending.js";
import { Task } from "../task/task.js";
import { fieldsOf, uploadBlob } from "./blobs.js";
import { SCRIPTS } from "./scripts.js";

/** Work is only ever done for a run's current epoch. */
export interface Epoch {
  run: string;
  epoch: number;
}

/** A sample with the entries of earlier epochs. */
const StoredSample = z.object({ sample: Sample, entries: z.array(Entry) });
type StoredSample = z.infer<typeof StoredSample>;

export interface LiveSample extends StoredSample {
  settings: Settings;

  /** By the whole run, on every worker. */
  spent: Spent;

  /** How many of the run's samples may be live at once. */
  window: number;

  /** How many of the entries were appended in this epoch. */
  position: number;
}

const Count = z.coerce.number();

/** What Redis holds of a run. scripts.ts describes the fields. */
const Standing = z.object({
  open: z.string().transform((open) => open === "1"),
  epoch: Count,
  seq: Count,
  base: Count,
  collected: Count,
  submitted: Count,
  window: Count,
});
export type Standing = z.infer<typeof Standing>;

const Loaded = z.tuple([z.tuple([z.string(), Count, Count, Count]), z.string(), z.array(z.string())]).nullable();
const StreamEntries = z.array(z.tuple([z.string(), z.tuple([z.string(), z.string()])]));
const StreamReply = z.array(z.tuple([z.string(), StreamEntries]));

/** By their JSON, which comes with every step of a run. */
const SETTINGS = new LRUCache<string, Settings>({ max: 16, memoMethod: (json) => Settings.parse(JSON.parse(json)) });

const Indexes = z.array(z.coerce.number());

const EVENTS_A_READ = 500;
const SUBMITTER = -1;

/** A run's work in flight. scripts.ts describes the keys. */
export class RunStore {
  private readonly prefix: string;

  constructor(
    private readonly redis: Redis,
    readonly epoch: Epoch,
  ) {
    this.prefix = `tillgreen:{${epoch.run}}:`;
  }

  /** Starts the epoch. Its first event will be numbered `seq` + 1, and at most `window` samples are live at once. */
  async open(settings: Settings, seq: number, window: number, { dollars, tokens }: Spent): Promise<void> {
    await this.script("open", this.epoch.epoch, seq, window, JSON.stringify(settings), dollars, tokens);
  }

  /** Whichever epoch it is in, or undefined if Redis does not have the run. */
  async standing(): Promise<Standing | undefined> {
    return Standing.safeParse(await this.redis.hgetall(`${this.prefix}state`)).data;
  }

  /**
   * Adds samples to the backlog, along with those of their tasks that are not yet stored. `after` is the index that was
   * submitted last. Returns false if Redis has lost that one.
   */
  async submit(tasks: readonly Task[], samples: readonly StoredSample[], after = -1): Promise<boolean> {
    const named = tasks.flatMap((task) => [keyOf(task.id), JSON.stringify(task)]);
    const waiting = samples.map(
      ({ sample, entries }) =>
        `${sample.index} ${JSON.stringify({ sample: { ...sample, input: undefined }, entries })}`,
    );

    return (await this.script("submit", this.epoch.epoch, after, tasks.length, ...named, ...waiting)) === 1;
  }

  /** The hash that holds the run's stored cases. */
  get blobsKey(): string {
    return `${this.prefix}cases`;
  }

  putBlob(stored: StoredBlob, source: BlobSource): Promise<void> {
    return uploadBlob(stored, source, (field, piece) => this.script("putBlob", this.epoch.epoch, field, piece));
  }

  /** Frees what no live sample needs. It can be submitted again. */
  async drop(taskIds: readonly string[], cases: readonly StoredBlob[]): Promise<void> {
    for (const [hash, fields] of [
      ["tasks", taskIds.map(keyOf)],
      ["cases", cases.flatMap(fieldsOf)],
    ] as const) {
      while (fields.length > 0) await this.script("drop", this.epoch.epoch, hash, ...fields.splice(0, 1000));
    }
  }

  async resize(window: number): Promise<void> {
    await this.script("set", this.epoch.epoch, "window", window);
  }

  async liveSamples(): Promise<number[]> {
    return (await this.redis.hkeys(`${this.prefix}live`)).map(Number);
  }

  /** Whether a step at this place of a sample's history is still wanted. */
  async isAt(index: number, position: number): Promise<boolean> {
    return Boolean(await this.script("isAt", this.epoch.epoch, index, position));
  }

  async task(id: string): Promise<Task | undefined> {
    const stored = await this.redis.hget(`${this.prefix}tasks`, keyOf(id));

    return stored === null ? undefined : Task.parse(JSON.parse(stored));
  }

  /** Undefined if the sample is not live, or this epoch is over. */
  async load(index: number): Promise<LiveSample | undefined> {
    const loaded = Loaded.parse(await this.script("load", this.epoch.epoch, index));
    if (!loaded) return undefined;

    const [[settings, dollars, tokens, window], stored, appended] = loaded;
    const { sample, entries } = StoredSample.parse(JSON.parse(stored));

    return {
      settings: SETTINGS.memo(settings),
      spent: { dollars, tokens },
      window,
      sample,
      entries: [...entries, ...appended.map((entry) => Entry.parse(JSON.parse(entry)))],
      position: appended.length,
    };
  }

  /**
   * Appends a step's entry and emits its event, if the history still ends at `position`. If not, only the step's
   * spending is emitted. Returns the number of the event, or 0 if there was none.
   */
  async append(position: number, event: Extract<Happening, { type: "step" }>): Promise<number> {
    const { time, index, entry, call } = event;
    const spent = call && ({ type: "spent", time, ...nameOf(event), call } satisfies Happening);

    const args = [JSON.stringify(entry), JSON.stringify(event), spent ? JSON.stringify(spent) : "", ...chargeFor(call)];

    // A Redis that cannot write may recover, and the reply must not be paid for again meanwhile.
    for (;;) {
      try {
        return Number(await this.script("append", this.epoch.epoch, index, position, ...args));
      } catch (error) {
        if (!/\b(MISCONF|BUSY)\b/.test(messageOf(error))) throw error;
        await sleep(500);
      }
    }
  }

  async spend(event: Extract<Happening, { type: "spent" }>): Promise<void> {
    await this.script("spend", JSON.stringify(event), ...chargeFor(event.call));
  }

  /** Sets a sample aside. The run stops when all live ones are, so that no call in flight and no paid draft is lost. */
  async park(index: number, position: number, reason: string): Promise<void> {
    await this.script("park", this.epoch.epoch, index, position, stopEvent(reason));
  }

  /** Takes a sample out of the window. */
  async finish(event: Extract<Happening, { type: "ended" }>): Promise<void> {
    await this.script("finish", this.epoch.epoch, event.index, JSON.stringify(event));
  }

  /**
   * Fills the window, and returns the admitted samples whose first job the caller must still queue. `launched` are those
   * that it has queued since it last asked. `admittedBy` is the index of the sample whose job is calling, so that a job
   * which is delivered again gets the samples that it had not finished queueing.
   */
  async admit(launched: readonly number[], admittedBy = SUBMITTER): Promise<number[]> {
    return Indexes.parse(await this.script("admit", this.epoch.epoch, admittedBy, ...launched));
  }

  async stop(reason: string): Promise<void> {
    await this.script("stop", this.epoch.epoch, stopEvent(reason));
  }

  /** The next events after number `seq`. To wait for one it blocks the connection, so give it its own. */
  async eventsAfter(seq: number, waitMs = 0): Promise<RecordedEvent[]> {
    const stream = ["STREAMS", `${this.prefix}events`, `${seq}-0`] as const;
    const reply: unknown = await (waitMs > 0
      ? this.redis.xread("COUNT", EVENTS_A_READ, "BLOCK", waitMs, ...stream)
      : this.redis.xread("COUNT", EVENTS_A_READ, ...stream));

    return eventsIn(StreamReply.parse(reply ?? [])[0]?.[1] ?? []);
  }

  async eventAt(seq: number): Promise<RecordedEvent | undefined> {
    return eventsIn(StreamEntries.parse(await this.redis.xrange(`${this.prefix}events`, `${seq}-0`, `${seq}-0`)))[0];
  }

  /**
   * Forgets the events before number `seq`. Only the folder's writer may, once they are on disk. That one stays, to show
   * after an outage whether Redis and the folder still agree.
   */
  async trim(seq: number): Promise<void> {
    await Promise.all([
      this.redis.xtrim(`${this.prefix}events`, "MINID", `${seq}-0`),
      this.script("set", this.epoch.epoch, "collected", seq),
    ]);
  }

  /** Removes every key of the run, unless a later epoch has begun. */
  async forget(): Promise<void> {
    await this.script("forget", this.epoch.epoch);
  }

  /** The same, but leaves a mark for a week, so that a submitter which turns up again does not take it for lost. */
  async discard(): Promise<void> {
    await this.forget();
    await this.script("markDiscarded", 7 * 86_400);
  }

  /** Whether there is such a mark, which is then removed. */
  async wasDiscarded(): Promise<boolean> {
    return (await this.redis.del(`${this.prefix}discarded`)) === 1;
  }

  private script(name: keyof typeof SCRIPTS, ...args: (string | number | Buffer)[]): Promise<unknown> {
    const command = `tillgreen_${name}`;
    if (!(command in this.redis)) this.redis.defineCommand(command, { numberOfKeys: 1, lua: SCRIPTS[name] });

    return Reflect.get(this.redis, command).call(this.redis, `${this.prefix}state`, ...args);
  }
}

function eventsIn(entries: z.infer<typeof StreamEntries>): RecordedEvent[] {
  return entries.map(([id, [, event]]) => ({ seq: Number.parseInt(id), ...Happening.parse(JSON.parse(event)) }));
}

function stopEvent(reason: string): string {
  return JSON.stringify({ type: "stopped", time: now(), reason } satisfies Happening);
}

function chargeFor(call: Call | undefined): (string | number)[] {
  if (!call) return [];

  const { dollars, tokens } = spentOn(call);
  return [randomUUID(), dollars, tokens];
}

/** As JSON, so that ids which are not well-formed Unicode stay distinct. */
function keyOf(taskId: string): string {
  return JSON.stringify(taskId);
}
