import { offerOf } from "../commands/options/worker.js";
import type { Environment } from "../host/environment.js";
import type { Log } from "../host/log.js";
import { PROVIDERS } from "../model/providers/providers.js";
import { awaitRedis } from "../queue/redis/await-redis.js";
import { NoPrivateRedis } from "../queue/redis/private.js";
import type { RunEvent } from "../record/events.js";
import { Cluster, privateCluster } from "../run/cluster.js";
import type { ServeOptions } from "./options.js";
import { Refusal } from "./refusal.js";
import { RequestQueue } from "./requests/queue.js";
import type { RunIndex } from "./run-index.js";
import { RunManager } from "./run-manager.js";
import { Sessions } from "./sessions.js";
import { Requests } from "./threads/requests.js";
import { startWorkerThread } from "./threads/worker.js";

/** The parts of a server that run code, all of which need a Redis. */
export interface Work {
  cluster: Cluster;
  manager: RunManager;
  requests: Requests;
  sessions: Sessions;
}

interface Dependencies {
  runIndex: RunIndex;
  env: Environment;
  log: Log;
  onEvent: (event: RunEvent) => void;
}

/** Resolves with a refusal if this machine has no way to a Redis, unless the server was given tasks to check. */
export async function startWork(
  options: ServeOptions,
  dependencies: Dependencies,
  signal: AbortSignal,
): Promise<Work | Refusal> {
  const { tasks, dataset, exclude, skipBadTasks, containers, maxBacklog } = options;
  const { env, log } = dependencies;
  let cluster: Cluster;

  try {
    cluster = await openCluster(options, env, log, signal);
  } catch (error) {
    if (!(error instanceof NoPrivateRedis) || tasks) throw error;

    return new Refusal(
      "no_redis",
      `This server only shows run folders, and runs no code. ${error.message} Then start the server again.`,
    );
  }
  await cluster.dispatcher.redis.ping();

  const selection = { dataset, exclude, skipBadTasks };
  const allowsReuse = containers === "reused";

  return {
    cluster,
    manager: new RunManager({ ...dependencies, cluster, maxBacklog }),
    requests: new Requests(cluster, { way: cluster.server.way, env, allowsReuse, tasks, selection }, log),
    sessions: new Sessions(new RequestQueue(cluster)),
  };
}

/** Who does the work: the workers of a shared Redis, or a private one and a worker in this process. */
async function openCluster(options: ServeOptions, env: Environment, log: Log, signal: AbortSignal): Promise<Cluster> {
  if (options.redis !== undefined) return new Cluster(await awaitRedis(options.redis, log, signal));

  const offer = offerOf("both", options, env);
  // As in a command, a provider that has a usual address is looked for there.
  const usual = [...PROVIDERS].filter(([, { hasUsualAddress }]) => hasUsualAddress).map(([name]) => name);
  if (offer.model) offer.model.providers = [...new Set([...offer.model.providers, ...usual])];

  return privateCluster({ offer, env, log }, { signal, notify: (message) => log.info(message) }, startWorkerThread);
}
