import { setTimeout as sleep } from "node:timers/promises";
import type { Log } from "../../host/log.js";
import { sparingly } from "../../host/timers.js";
import { reachRedis, type RedisServer, RedisUnreachable } from "./shared.js";

const PATIENCE_MS = 10_000;

/** A service may be started at the same moment as its Redis. One that never comes is more likely a wrong address. */
export async function awaitRedis(url: string, log: Log, signal: AbortSignal): Promise<RedisServer> {
  const deadline = performance.now() + PATIENCE_MS;
  const warn = sparingly((message) => log.warn(message));

  for (;;) {
    try {
      return await reachRedis(url);
    } catch (error) {
      if (!(error instanceof RedisUnreachable) || performance.now() > deadline) throw error;

      warn(error.message);
      await sleep(250, undefined, { signal });
    }
  }
}
