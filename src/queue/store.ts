import { createHash } from "node:crypto";
import type { Redis } from "ioredis";
import { z } from "zod";
import type { Spent } from "../loop/budget.js";
import { Entry } from "../loop/history.js";
import { Settings } from "../loop/settings.js";
import { Happening, nameOf, now, type Call, type RecordedEvent } from "../record/events.js";
import { Sample } from "../record/folder.js";
import { spentOn } from "../record/spending.js";
import { messageOf } from "../task/errors.js";
import { Task } from "../task/task.js";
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

  /** How many of the entries were appended in this epoch. */
  position: number;
}

const Loaded = z
  .tuple([z.tuple([z.string(), z.coerce.number(), z.coerce.number()]), z.string(), z.array(z.string())])
  .nullable();
const StreamReply = z.array(z.tuple([z.string(), z.array(z.tuple([z.string(), z.tuple([z.string(), z.string()])]))]));

const EVENTS_A_READ = 500;

const DIGESTS = new Map(Object.values(SCRIPTS).map((lua) => [lua, createHash("sha1").update(lua).digest("hex")]));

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
    await this.script(SCRIPTS.open, this.epoch.epoch, seq, window, JSON.stringify(settings), dollars, tokens);
  }

  /** Adds samples to the backlog, along with those of their tasks that are not yet stored. */
  async submit(tasks: readonly Task[], samples: readonly StoredSample[]): Promise<void> {
    const waiting = samples.map(
      ({ sample, entries }) =>
        `${sample.index} ${JSON.stringify({ sample: { ...sample, input: undefined }, entries })}`,
    );

    await Promise.all(
      tasks.map((task) => this.redis.hset(`${this.prefix}tasks`, keyOf(task.id), JSON.stringify(task))),
    );
    await this.redis.rpush(`${this.prefix}backlog`, ...waiting);
  }

  async task(id: string): Promise<Task | undefined> {
    const stored = await this.redis.hget(`${this.prefix}tasks`, keyOf(id));

    return stored === null ? undefined : Task.parse(JSON.parse(stored));
  }

  /** Undefined if the sample is not live, or this epoch is over. */
  async load(index: number): Promise<LiveSample | undefined> {
    const loaded = Loaded.parse(await this.script(SCRIPTS.load, this.epoch.epoch, index));
    if (!loaded) return undefined;

    const [[settings, dollars, tokens], stored, appended] = loaded;
    const { sample, entries } = StoredSample.parse(JSON.parse(stored));

    return {
      settings: Settings.parse(JSON.parse(settings)),
      spent: { dollars, tokens },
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
    return Number(await this.script(SCRIPTS.append, this.epoch.epoch, index, position, ...args));
  }

  async spend(event: Extract<Happening, { type: "spent" }>): Promise<void> {
    await this.script(SCRIPTS.spend, JSON.stringify(event), ...chargeFor(event.call));
  }

  /** Sets a sample aside. The run stops when all live ones are, so that no call in flight and no paid draft is lost. */
  async park(index: number, position: number, reason: string): Promise<void> {
    await this.script(SCRIPTS.park, this.epoch.epoch, index, position, stopEvent(reason));
  }

  /** Takes a sample out of the window. */
  async finish(event: Extract<Happening, { type: "ended" }>): Promise<void> {
    await this.script(SCRIPTS.finish, this.epoch.epoch, event.index, JSON.stringify(event));
  }

  /** Fills the window. A sample is returned by every call until one names it as `launched`. */
  async admit(launched: readonly number[]): Promise<number[]> {
    return z.array(z.coerce.number()).parse(await this.script(SCRIPTS.admit, this.epoch.epoch, ...launched));
  }

  async stop(reason: string): Promise<void> {
    await this.script(SCRIPTS.stop, this.epoch.epoch, stopEvent(reason));
  }

  /** The next events after number `seq`. To wait for one it blocks the connection, so give it its own. */
  async eventsAfter(seq: number, waitMs = 0): Promise<RecordedEvent[]> {
    const stream = ["STREAMS", `${this.prefix}events`, `${seq}-0`] as const;
    const reply: unknown = await (waitMs > 0
      ? this.redis.xread("COUNT", EVENTS_A_READ, "BLOCK", waitMs, ...stream)
      : this.redis.xread("COUNT", EVENTS_A_READ, ...stream));

    const entries = StreamReply.parse(reply ?? [])[0]?.[1] ?? [];
    return entries.map(([id, [, event]]) => ({ seq: Number.parseInt(id), ...Happening.parse(JSON.parse(event)) }));
  }

  /** Forgets the events up to number `seq`. Only the folder's writer may, once they are on disk. */
  async trim(seq: number): Promise<void> {
    await this.redis.xtrim(`${this.prefix}events`, "MINID", `${seq + 1}-0`);
  }

  private async script(lua: string, ...args: (string | number)[]): Promise<unknown> {
    const state = `${this.prefix}state`;

    try {
      return await this.redis.evalsha(DIGESTS.get(lua) ?? "", 1, state, ...args);
    } catch (error) {
      if (!messageOf(error).startsWith("NOSCRIPT")) throw error;
      return this.redis.eval(lua, 1, state, ...args);
    }
  }
}

function stopEvent(reason: string): string {
  return JSON.stringify({ type: "stopped", time: now(), reason } satisfies Happening);
}

function chargeFor(call: Call | undefined): number[] {
  if (!call) return [];

  const { dollars, tokens } = spentOn(call);
  return [dollars, tokens];
}

/** As JSON, so that ids which are not well-formed Unicode stay distinct. */
function keyOf(taskId: string): string {
  return JSON.stringify(taskId);
}
