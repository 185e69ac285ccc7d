import { setTimeout as sleep } from "node:timers/promises";
import { TillgreenError } from "../errors.js";
import type { Progress } from "../host/progress.js";
import { Dispatcher } from "../queue/dispatch.js";
import { startPrivateRedis } from "../queue/redis/private.js";
import type { PrivateRedis } from "../queue/redis/server.js";
import { isRedisFull, reachRedis, REDIS_IS_FULL, type RedisServer, RedisUnreachable } from "../queue/redis/shared.js";
import { Requester } from "../queue/requester.js";
import { Roster } from "../queue/roster.js";
import type { PreparedWork } from "../worker/prepared.js";
import { type RunningWorker, startWorker, workerName, type WorkerSetUp } from "../worker/worker.js";

const PATIENCE_MS = 2000;
const PING_EVERY_MS = 500;
const MOST_UNANSWERED_ROUNDS = 6;

/** The Redis and the worker that this process has started for itself. */
interface Own {
  redis: PrivateRedis;
  worker: RunningWorker;
  /** Set if the worker serves one command alone. */
  prepared?: PreparedWork;
}

/** A Redis and its workers, as a submitter sees them. A private one differs only in how it was opened. */
export class Cluster {
  readonly dispatcher: Dispatcher;
  readonly requester: Requester;

  /** For how many rounds a ping has gone unanswered. A Redis that hangs still holds its connections. */
  private unansweredRounds = 0;
  private readonly pinging: NodeJS.Timeout;

  constructor(
    readonly server: RedisServer,
    readonly own?: Own,
  ) {
    this.dispatcher = new Dispatcher(server.connect());
    this.requester = new Requester(server, this.dispatcher);

    const onAnswer = (): number => (this.unansweredRounds = 0);
    const ping = (): void => {
      if (this.unansweredRounds++ === 0) this.dispatcher.redis.ping().then(onAnswer, onAnswer);
    };

    this.pinging = setInterval(ping, PING_EVERY_MS).unref();
  }

  /** Set if its one worker is this command's own, which serves no other and is there for as long as the command. */
  get localWork(): PreparedWork | undefined {
    return this.own?.prepared;
  }

  get isUp(): boolean {
    return this.dispatcher.redis.status === "ready" && this.unansweredRounds <= MOST_UNANSWERED_ROUNDS;
  }

  get outage(): string {
    if (this.server.address) return `Redis at ${this.server.address} does not answer.`;

    return this.dispatcher.redis.status === "ready" ? "The private Redis does not answer." : "The private Redis died.";
  }

  /** A private Redis never comes back. Another connection may hear of its end before ours does, so it is asked. */
  async isGoneForGood(): Promise<boolean> {
    return (
      this.own !== undefined &&
      this.dispatcher.redis.ping().then(
        () => false,
        () => true,
      )
    );
  }

  /** Abandons the steps in flight, if the worker is one command's alone. A reply that has arrived is still stored. */
  async stopOwnSteps(): Promise<void> {
    if (this.own?.prepared) await this.own.worker.leave(AbortSignal.abort());
  }

  roster(): Promise<Roster> {
    return Roster.read(this.dispatcher.redis);
  }

  /** Redis commands wait through an outage. This rejects once Redis has been down for two seconds, and the signal, if given, is aborted. */
  async unlessAway<Value>(work: Promise<Value>, signal = AbortSignal.abort(), advice = ""): Promise<Value> {
    const settled = new AbortController();

    const giveUp = async (): Promise<never> => {
      for (let away = 0; away < PATIENCE_MS; away = signal.aborted && !this.isUp ? away + 250 : 0) {
        await sleep(250, undefined, { signal: settled.signal });
      }

      throw new RedisUnreachable(`${this.outage} ${advice}`.trim());
    };

    return Promise.race([work, giveUp()]).finally(() => settled.abort());
  }

  async close(): Promise<void> {
    // Stopping the worker fails if Redis dies meanwhile, and the rest must still be closed.
    await this.own?.worker.leave(AbortSignal.abort()).catch(() => {});
    clearInterval(this.pinging);
    this.requester.close();
    if (this.isUp) await this.dispatcher.close();
    this.dispatcher.redis.disconnect();
    await this.own?.redis.stop();
  }
}

export async function sharedCluster(url: string): Promise<Cluster> {
  return new Cluster(await reachRedis(url));
}

/** Starts a private Redis, and one worker for it in this process. */
export async function privateCluster(
  setUp: Omit<WorkerSetUp, "server" | "name">,
  { notify, signal }: Progress,
  start = startWorker,
): Promise<Cluster> {
  const redis = await startPrivateRedis(setUp.env, notify, signal);

  try {
    const worker = await start({ ...setUp, server: redis, name: workerName() });

    return new Cluster(redis, { redis, worker, prepared: setUp.prepared });
  } catch (error) {
    await redis.stop();
    throw error;
  }
}

export async function withCluster<Value>(
  opening: Promise<Cluster>,
  use: (cluster: Cluster) => Promise<Value>,
): Promise<Value> {
  const cluster = await opening;

  try {
    await cluster.dispatcher.redis.ping();

    return await use(cluster);
  } catch (error) {
    throw isRedisFull(error) ? new TillgreenError(REDIS_IS_FULL) : error;
  } finally {
    await cluster.close();
  }
}
