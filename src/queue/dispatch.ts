import { setTimeout as sleep } from "node:timers/promises";
import { type JobsOptions, Queue } from "bullmq";
import type { Redis } from "ioredis";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { Entry } from "../loop/history.js";
import { type Ending, next } from "../loop/loop.js";
import { LONGEST_DELAY } from "../loop/retries.js";
import type { Step } from "../loop/step.js";
import { isScratchRun } from "../loop/tools.js";
import { nameOf, now } from "../record/events.js";
import { FORMAT } from "../record/folder.js";
import { historyOf } from "../record/samples.js";
import type { Task } from "../task/task.js";
import { type Epoch, type LiveSample, RunStore } from "./store.js";

/** Waiting for a model never holds a container slot, and no process needs both a key and an engine. */
export type QueueName = "model" | "check";

export const QUEUE_PREFIX = "tillgreen";

/** A job only points at a place in a sample's history. What to do there is worked out from the history. */
export const StepJob = z.object({
  format: z.int().max(FORMAT),
  run: z.string(),
  epoch: z.number(),
  index: z.number(),
  position: z.number(),
});
export type StepJob = z.infer<typeof StepJob>;

export const AnyJob = z.union([StepJob, z.object({ format: z.int().max(FORMAT), errand: z.string() })]);
type AnyJob = z.infer<typeof AnyJob>;

/** BullMQ never gives up on a job and keeps no finished one. Faults are counted in the history. */
const JOB_OPTIONS: JobsOptions = {
  attempts: Number.MAX_SAFE_INTEGER,
  backoff: { type: "fixed", delay: 1000 },
  removeOnComplete: true,
  removeOnFail: true,
  stackTraceLimit: 0,
};

/** BullMQ holds back only workers that have a limiter. This one is never reached, but for `slowDown`. */
export const LIMITER = { max: 1_000_000_000, duration: 1000 };

const TASKS_REMEMBERED = 64;

/** Longer than a dead worker's lock lasts. */
const LONGEST_CLEARING_MS = 10_000;

export interface SampleState extends LiveSample {
  run: string;
  /** Where Redis has the stored cases of its task. */
  blobsKey: string;
  task: Task;
  step: Step | Ending;
}

export function withEntry(state: SampleState, entry: Entry): SampleState {
  const { task, settings, sample, position } = state;
  const entries = [...state.entries, entry];

  return { ...state, entries, position: position + 1, step: next(task, settings, historyOf(sample, entries)) };
}

/** Queues whatever a sample's stored history calls for. Anyone may do so at any time, so there is no coordinator. */
export class Dispatcher {
  private readonly queues: Record<QueueName, Queue<AnyJob>>;
  private readonly tasks = new LRUCache<string, Task>({ max: TASKS_REMEMBERED });

  constructor(readonly redis: Redis) {
    const queue = (name: QueueName): Queue<AnyJob> =>
      new Queue<AnyJob>(name, {
        connection: redis,
        prefix: QUEUE_PREFIX,
        skipVersionCheck: true,
        defaultJobOptions: JOB_OPTIONS,
        streams: { events: { maxLen: 100 } },
      }).on("error", () => {});

    this.queues = { model: queue("model"), check: queue("check") };
  }

  storeOf({ run, epoch }: Epoch): RunStore {
    return new RunStore(this.redis, { run, epoch });
  }

  /** Where a sample stands, or undefined if it or its epoch is over. */
  async loadState(store: RunStore, index: number): Promise<SampleState | undefined> {
    const live = await store.load(index);
    if (!live) return undefined;

    const task = await this.taskOf(store, live.sample.task_id);
    if (!task) return undefined;

    return {
      ...live,
      run: store.epoch.run,
      blobsKey: store.blobsKey,
      task,
      step: next(task, live.settings, historyOf(live.sample, live.entries)),
    };
  }

  /**
   * Queues a sample's next step. If it has none, ends it and gives its place in the window to the next. A caller that has
   * just appended to its history knows where it stands.
   */
  async advance(store: RunStore, index: number, known?: SampleState): Promise<void> {
    if (!(await this.queueStep(store, index, known))) await this.admit(store, index);
  }

  /** Fills the window from the backlog, and queues the first step of each sample that enters it. */
  async admit(store: RunStore, admittedBy?: number): Promise<void> {
    let admitted = await store.admit([], admittedBy);

    while (admitted.length > 0) {
      await Promise.all(admitted.toSorted((a, b) => a - b).map((index) => this.queueStep(store, index)));
      admitted = await store.admit(admitted, admittedBy);
    }
  }

  /** Queues again whatever the live samples call for, in case Redis has lost a job. */
  async requeue(store: RunStore): Promise<void> {
    await Promise.all((await store.liveSamples()).map((index) => this.queueStep(store, index)));
    await this.admit(store);
  }

  /** Removes the jobs of a run that is over. It waits for those in flight, which still have their spending to record. */
  async clear(run: string): Promise<void> {
    const deadline = performance.now() + LONGEST_CLEARING_MS;

    for (let pause = 2; performance.now() < deadline; pause = Math.min(2 * pause, 200)) {
      const keys: string[] = (
        await this.redis.scanStream({ match: `${QUEUE_PREFIX}:*:step-${run}-*`, count: 1000 }).toArray()
      ).flat();
      if (keys.length === 0) return;

      await Promise.all(
        keys
          .map((key) => key.split(":"))
          .map(([, name, id = ""]) => this.queues[name === "check" ? "check" : "model"].remove(id)),
      );
      await sleep(pause);
    }
  }

  async queueRequest(id: string): Promise<void> {
    await this.queues.check.add("errand", { format: FORMAT, errand: id }, { jobId: `errand-${id}` });
  }

  async dropRequest(id: string): Promise<void> {
    await this.queues.check.remove(`errand-${id}`);
  }

  /** How many jobs of a queue are waiting, active and delayed. */
  depthOf(name: QueueName): Promise<Record<string, number>> {
    return this.queues[name].getJobCounts("waiting", "active", "delayed");
  }

  /** Keeps every worker from starting a model step for a while. It never shortens a wait that has begun. */
  async slowDown(seconds = 1): Promise<void> {
    const milliseconds = Math.ceil(1000 * Math.min(seconds, LONGEST_DELAY));
    const left = await this.queues.model.getRateLimitTtl(LIMITER.max);

    if (milliseconds > Math.max(left, 0)) await this.queues.model.rateLimit(milliseconds);
  }

  async close(): Promise<void> {
    await Promise.allSettled(Object.values(this.queues).map((queue) => queue.close()));
  }

  /** Returns whether the sample is still going. */
  private async queueStep(store: RunStore, index: number, known?: SampleState): Promise<boolean> {
    const state = known ?? (await this.loadState(store, index));
    if (!state) return false;

    const { step, position, sample, task } = state;

    if (step.type === "end") {
      const { outcome, reason } = step;
      await store.finish({ type: "ended", time: now(), ...nameOf(sample), outcome, reason });
      return false;
    }

    const { run, epoch } = store.epoch;
    const needsSandbox = step.type === "check" || (step.type === "tool" && isScratchRun(task, step));

    await this.queues[needsSandbox ? "check" : "model"].add(
      step.type,
      { format: FORMAT, run, epoch, index, position },

      // Samples that failed together do not all come back together.
      {
        jobId: `step-${run}-${epoch}-${index}-${position}`,
        delay: Math.ceil(step.delay * (1000 + 250 * Math.random())),

        // A retry that tests which feature a model refuses goes first, so that other requests can use what it learns.
        lifo: "without" in step && step.without !== undefined,
      },
    );

    return true;
  }

  private async taskOf(store: RunStore, id: string): Promise<Task | undefined> {
    const key = JSON.stringify([store.epoch.run, store.epoch.epoch, id]);
    const task = this.tasks.get(key) ?? (await store.task(id));
    if (task) this.tasks.set(key, task);

    return task;
  }
}
