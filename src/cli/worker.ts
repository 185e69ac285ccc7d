import { flagFor } from "../commands/options/flag-names.js";
import { CHECK_WORKER_OPTIONS, offerOf, readWorkerOptions } from "../commands/options/worker.js";
import { TillgreenError } from "../errors.js";
import { openLog } from "../host/log.js";
import { awaitRedis } from "../queue/redis/await-redis.js";
import { startWorker, workerName } from "../worker/worker.js";
import type { Flags } from "./flags.js";
import type { Interruption } from "./interruption.js";

export async function workerCommand(flags: Flags, interruption: Interruption): Promise<void> {
  const { env } = process;
  const { role, redis = env.TILLGREEN_REDIS_URL?.trim(), ...options } = readWorkerOptions(flags);
  if (!redis) throw new TillgreenError("Give --redis, or set TILLGREEN_REDIS_URL, to say whom to work for.");

  const forOthers: string[] = {
    check: ["modelConcurrency"],
    model: Object.keys(CHECK_WORKER_OPTIONS).filter((key) => key !== "concurrency"),
    both: [],
  }[role];
  const stray = forOthers.find((name) => name in flags);
  if (stray) throw new TillgreenError(`${flagFor(stray)} has no use in a ${role} worker. Leave it out.`);

  const name = workerName(options.name);
  const log = openLog({ worker: name });
  const offer = offerOf(role, options, env);

  const worker = await startWorker({
    server: await awaitRedis(redis, log, interruption.signal),
    offer,
    name,
    env,
    log,
  });
  if (offer.model?.providers.length === 0) {
    log.warn("No key or address of a provider is set, so this worker can only replay recordings.");
  }

  await worker.leave(await interruption.asService());
  interruption.exitSoon();
}
