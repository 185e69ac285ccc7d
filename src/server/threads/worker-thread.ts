// The thread that worker.ts starts.

import { TillgreenError } from "../../errors.js";
import type { Log } from "../../host/log.js";
import { offerToParent } from "../../host/thread.js";
import type { RedisWay } from "../../queue/redis/shared.js";
import { redisBy } from "../../queue/redis/way.js";
import { type RunningWorker, startWorker, type WorkerSetUp } from "../../worker/worker.js";

const hurry = new AbortController();
let worker: RunningWorker | undefined;

const calls = {
  /** Resolves with what the operator must put right, if anything. */
  async start(way: RedisWay, setUp: Pick<WorkerSetUp, "offer" | "name" | "env">): Promise<string | undefined> {
    try {
      worker = await startWorker({ ...setUp, server: await redisBy(way, setUp.env), log });

      return undefined;
    } catch (error) {
      if (error instanceof TillgreenError) return error.message;
      throw error;
    }
  },
  hurry: (): void => hurry.abort(),
  leave: async (): Promise<void> => worker?.leave(hurry.signal),
};
export type WorkerCalls = typeof calls;

const parent = offerToParent<Log>(calls);
const log: Log = {
  info: (about, message) => void parent.info.asEvent(about, message),
  warn: (about, message) => void parent.warn.asEvent(about, message),
  error: (about, message) => void parent.error.asEvent(about, message),
};
