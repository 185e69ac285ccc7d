import { setMaxListeners } from "node:events";
import { Worker, type Job } from "bullmq";
import { attemptsOf } from "../loop/attempts.js";
import type { Step } from "../loop/step.js";
import { nameOf, now } from "../record/events.js";
import { historyOf } from "../record/folder.js";
import { LIMITER, QUEUE_PREFIX, StepJob, type Dispatcher, type QueueName, type Situation } from "./dispatch.js";
import type { Performed, Performer } from "./steps.js";
import type { RunStore } from "./store.js";

/** A job that has lost this many workers counts as a fault, so that it cannot go on killing them for ever. */
const MOST_STALLS = 3;

export interface WorkerOptions {
  queue: QueueName;
  concurrency: number;
  dispatcher: Dispatcher;
  perform: Performer;

  /** If given, a step that was paid for does not finish until this resolves for its event's number. */
  onDisk?: (seq: number) => Promise<void>;

  /** Told of a job that failed for a reason other than its step, such as Redis. BullMQ will deliver it again. */
  onError: (error: Error) => void;
}

export interface StepWorker {
  /** Abandons the steps in flight, and resolves once their spending is recorded and they have let go of everything. */
  stop(): Promise<void>;
}

export function startWorker(options: WorkerOptions): StepWorker {
  const stopping = new AbortController();
  const inFlight = new Set<Promise<void>>();
  setMaxListeners(0, stopping.signal);

  const processJob = async (job: Job<unknown>): Promise<void> => {
    stopping.signal.throwIfAborted();

    const work = handle(StepJob.parse(job.data), job.stalledCounter, options, stopping.signal);
    inFlight.add(work);
    await work.finally(() => inFlight.delete(work));
  };

  const worker = new Worker(options.queue, processJob, {
    connection: options.dispatcher.redis,
    prefix: QUEUE_PREFIX,
    concurrency: options.concurrency,
    maxStalledCount: Number.MAX_SAFE_INTEGER,
    ...(options.queue === "model" && { limiter: LIMITER }),
  });

  const report = (error: Error): void => {
    if (!stopping.signal.aborted) options.onError(error);
  };
  worker.on("error", report);
  worker.on("failed", (_job, error) => report(error));

  return {
    async stop() {
      stopping.abort();
      await Promise.allSettled([worker.close(true), ...inFlight]);
    },
  };
}

/** Store, then enqueue. A job that arrives twice or late does no step, but still queues what the history calls for. */
async function handle(job: StepJob, stalls: number, options: WorkerOptions, signal: AbortSignal): Promise<void> {
  const { dispatcher, perform, onDisk } = options;
  const store = dispatcher.storeOf(job);
  const situation = await dispatcher.situationOf(store, job.index);

  if (situation?.position === job.position && situation.step.type !== "end") {
    const { step, position } = situation;
    const started = performance.now();

    const performed: Performed =
      stalls < MOST_STALLS
        ? await perform(step, situation, signal)
        : { entry: { type: "fault", step: step.type, message: `${stalls} workers died during this step` } };

    if ("parked" in performed) return store.park(job.index, position, performed.parked);

    if ("entry" in performed && performed.entry.type === "fault" && performed.entry.cause === "rate_limit") {
      await dispatcher.slowDown(performed.entry.retry_after);
    }

    const seconds = Number(((performance.now() - started) / 1000).toFixed(3));
    const seq = await record(store, step, situation, performed, seconds, signal);

    if (performed.call) await onDisk?.(seq);
  }

  await dispatcher.advance(store, job.index);
}

/** Returns the number of the event to wait for, or 0. */
async function record(
  store: RunStore,
  step: Step,
  { sample, entries, position }: Situation,
  performed: Exclude<Performed, { parked: string }>,
  seconds: number,
  signal: AbortSignal,
): Promise<number> {
  const { call } = performed;
  const about = { time: now(), ...nameOf(sample) };

  // Giving up on a call is not the provider's fault.
  if ("fatal" in performed || (signal.aborted && performed.entry.type === "fault")) {
    if (call) await store.spend({ type: "spent", ...about, call });
    if ("fatal" in performed) await store.stop(performed.fatal);

    signal.throwIfAborted();
    return 0;
  }

  const isForNextDraft = ["research", "generate", "tool"].includes(step.type);
  const attempt = attemptsOf(historyOf(sample, entries)).length + Number(isForNextDraft);

  return store.append(position, { type: "step", ...about, attempt, entry: performed.entry, seconds, call });
}
