import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { DelayedError, WaitingError, Worker, type Job } from "bullmq";
import { z } from "zod";
import { AnyJob, LIMITER, QUEUE_PREFIX, type QueueName } from "../queue/dispatch.js";
import { isRedisFull, REDIS_IS_FULL } from "../queue/redis/shared.js";
import type { Reply, RequestStore, SandboxRequest } from "../queue/requests.js";
import { FORMAT } from "../record/folder.js";
import { handleStep, MOST_STALLS, type StepHandling } from "./handle-step.js";

/** Another worker gets a dead worker's job within one lock duration and two checks for stalled jobs. */
const TIMES = { lockDuration: 6000, lockRenewTime: 2000, stalledInterval: 2000, runRetryDelay: 1000 };

const AnyFormat = z.object({ format: z.number() });

const LEFT_FOR_MS = 500;
const STILL_WANTED_EVERY_MS = 500;

/** Thrown by a step that this worker cannot do, and another may. It is no fault, and nothing is recorded. */
export class LeftForOthers extends Error {}

export interface ConsumerOptions extends StepHandling {
  queue: QueueName;
  concurrency: number;
  /** A job that throws this often is a bug of ours, and stops its run, since each try may be paying for a call. */
  mostFailures: number;

  /** Told of a job that failed for a reason other than its step, such as Redis. BullMQ will deliver it again. */
  onError: (error: Error) => void;

  /** Told why a job was left for another worker, or for later. */
  onLeft: (reason: string) => void;
  requests?: {
    store: RequestStore;
    answer: (request: SandboxRequest, blobsKey: string, signal: AbortSignal) => Promise<Reply>;
  };
}

export interface Consumer {
  /** Whether it takes new jobs. */
  setTaking(isTaking: boolean): void;

  /** Takes no new job, and resolves when those in flight are done. */
  drain(): Promise<void>;

  /** Abandons the steps in flight, and resolves once their spending is recorded and they have let go of everything. */
  stop(): Promise<void>;
}

export function consumeQueue(options: ConsumerOptions): Consumer {
  const { queue, dispatcher, onLeft } = options;
  const stopping = new AbortController();
  const inFlight = new Set<Promise<void>>();
  const byId = new Map<string | undefined, Promise<void>>();
  setMaxListeners(0, stopping.signal);

  // A lock can lapse while Redis is away. If the job comes back here, it joins the call that is still being paid for.
  const doOnce = (job: Job<unknown>): Promise<void> => {
    const work =
      byId.get(job.id) ?? retryWhileRedisIsFull(job, options, stopping.signal).finally(() => byId.delete(job.id));

    byId.set(job.id, work);
    return work;
  };

  const processJob = (job: Job<unknown>, token?: string): Promise<void> => {
    const work = doOnce(job).catch(async (error: unknown) => {
      if (stopping.signal.aborted) {
        await job.moveToWait(token);
        throw new WaitingError();
      }
      if (!(error instanceof LeftForOthers)) throw error;

      onLeft(error.message);
      await job.moveToDelayed(Date.now() + LEFT_FOR_MS, token);
      throw new DelayedError();
    });

    inFlight.add(work);
    return work.finally(() => inFlight.delete(work));
  };

  const worker = new Worker(queue, processJob, {
    connection: dispatcher.redis,
    prefix: QUEUE_PREFIX,
    concurrency: options.concurrency,
    maxStalledCount: Number.MAX_SAFE_INTEGER,
    skipVersionCheck: true,
    ...TIMES,
    ...(queue === "model" && { limiter: LIMITER }),
  });

  const report = (error: Error): void => {
    if (!stopping.signal.aborted) options.onError(error);
  };
  worker.on("error", report);
  worker.on("failed", (_job, error) => report(error));

  return {
    setTaking(isTaking) {
      if (worker.closing || stopping.signal.aborted || isTaking !== worker.isPaused()) return;
      (isTaking ? worker.resume() : worker.pause(true)).catch(report);
    },

    async drain() {
      await worker.pause(true);
      while (inFlight.size > 0) await Promise.allSettled(inFlight);
    },

    async stop() {
      stopping.abort();

      // A job that has just ended must not be left to look stalled.
      await Promise.allSettled([worker.close(dispatcher.redis.status === "end"), ...inFlight]);
    },
  };
}

/** A full Redis is no failure of the job's. Doing it again repeats no step, since a step's entry is stored regardless. */
async function retryWhileRedisIsFull(
  job: Job<unknown>,
  options: ConsumerOptions,
  stopping: AbortSignal,
): Promise<void> {
  for (;;) {
    try {
      return await doJob(job, options, stopping);
    } catch (error) {
      if (!isRedisFull(error)) throw error;

      options.onLeft(REDIS_IS_FULL);
      await sleep(LEFT_FOR_MS, undefined, { signal: stopping });
    }
  }
}

async function doJob(
  { data, stalledCounter, attemptsMade, failedReason }: Job<unknown>,
  options: ConsumerOptions,
  stopping: AbortSignal,
): Promise<void> {
  const { dispatcher, requests } = options;
  stopping.throwIfAborted();

  const { format } = AnyFormat.parse(data);
  if (format > FORMAT) throw new LeftForOthers(`A job is in format ${format}, and this version reads up to ${FORMAT}.`);

  const job = AnyJob.parse(data);
  const tooManyFailures = attemptsMade >= options.mostFailures && `A step failed unexpectedly: ${failedReason}`;

  if ("errand" in job) {
    const id = job.errand;
    if (!requests) return;

    const { store, answer } = requests;
    const fatal = stalledCounter >= MOST_STALLS ? `${stalledCounter} workers died doing this.` : tooManyFailures;
    if (fatal) return store.answer(id, { fatal, is_fault: true });

    const loaded = await store.load(id);
    if (!loaded) return;

    await whileWanted(
      () => store.isWanted(id),
      stopping,
      async (signal) => store.answer(id, await answer(loaded.request, loaded.blobsKey, signal)),
    );
    return;
  }

  const store = dispatcher.storeOf(job);
  if (tooManyFailures) return store.stop(tooManyFailures);

  const wasDone = await whileWanted(
    () => store.isAt(job.index, job.position),
    stopping,
    (signal) => handleStep(job, stalledCounter, options, signal, stopping),
  );

  if (!wasDone) await dispatcher.advance(store, job.index);
}

/** Abandons work whose run was stopped, or that another worker has done. Returns whether it ran to its end. */
async function whileWanted(
  isWanted: () => Promise<boolean>,
  stopping: AbortSignal,
  work: (signal: AbortSignal) => Promise<void>,
): Promise<boolean> {
  const abandon = new AbortController();
  const abort = (): void => abandon.abort();

  const watch = setTimeout(() => {
    isWanted().then((isStill) => (isStill ? watch.refresh() : abort()), abort);
  }, STILL_WANTED_EVERY_MS);

  stopping.addEventListener("abort", abort);
  if (stopping.aborted) abort();

  try {
    await work(abandon.signal);
    return true;
  } catch (error) {
    if (stopping.aborted || !abandon.signal.aborted) throw error;
    return false;
  } finally {
    clearTimeout(watch);
    stopping.removeEventListener("abort", abort);
  }
}
