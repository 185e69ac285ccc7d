import { setTimeout as sleep } from "node:timers/promises";
import type { Environment } from "../host/environment.js";
import type { Log } from "../host/log.js";
import { awaitRedis } from "../queue/redis/await-redis.js";
import { prepareRedis } from "../queue/redis/private.js";
import { Cluster } from "../run/cluster.js";
import type { StepHandling } from "../worker/handle-step.js";
import { offerOf } from "../worker/options.js";
import { join, workerName } from "../worker/worker.js";
import type { ServeOptions } from "./options.js";

/** Who does a server's work: the workers of a shared Redis, or a private one and a worker in this process. */
export interface Backend {
  cluster: Cluster;

  /** Finishes the steps in flight here, unless hurried. */
  stopWorking(hurry: AbortSignal): Promise<void>;
  close(): Promise<void>;
}

export async function openBackend(
  options: ServeOptions,
  env: Environment,
  log: Log,
  signal: AbortSignal,
): Promise<Backend> {
  if (options.redis !== undefined) {
    const cluster = new Cluster(await awaitRedis(options.redis, log, signal));
    await cluster.dispatcher.redis.ping();

    return { cluster, stopWorking: async () => {}, close: () => cluster.close() };
  }

  const offer = offerOf("both", options, env);

  // As in a command, Ollama is looked for at its usual address.
  if (offer.model && !offer.model.providers.includes("ollama")) offer.model.providers.push("ollama");

  const startRedis = await prepareRedis(env, (message) => log.info(message), signal);
  const server = await startRedis();
  const worker = await join({ server, offer, name: workerName(), env, log, onDisk }).catch(async (error: unknown) => {
    await server.stop();
    throw error;
  });

  const cluster = new Cluster(server);
  await cluster.dispatcher.redis.ping();

  return {
    cluster,
    stopWorking: (hurry) => worker.leave(hurry),

    async close() {
      await cluster.close();
      await server.stop();
    },
  };
}

/** A private Redis dies with us, so a reply that was paid for is safe only in its run's folder. */
const onDisk: NonNullable<StepHandling["onDisk"]> = async (seq, store, signal) => {
  while (!signal.aborted && ((await store.standing())?.collected ?? seq) < seq) await sleep(2);
};
