import { setTimeout as sleep } from "node:timers/promises";
import type { QueueOptions } from "../commands/options.js";
import { flagFor, type Context } from "../commands/read-options.js";
import { TillgreenError } from "../errors.js";
import type { Functions } from "../model/functions.js";
import { Dispatcher } from "../queue/dispatch.js";
import {
  chosenRedis,
  isRedisFull,
  reachRedis,
  REDIS_IS_FULL,
  RedisUnreachable,
  type RedisServer,
} from "../queue/redis/shared.js";
import { Roster } from "../queue/roster.js";

const PATIENCE_MS = 2000;
const PING_EVERY_MS = 500;
const MOST_SILENT_ROUNDS = 6;

/** A shared Redis and its workers, as a submitter sees them. */
export class Cluster {
  readonly dispatcher: Dispatcher;

  /** For how many rounds a ping has gone unanswered. A Redis that hangs still holds its connections. */
  private silence = 0;
  private readonly pinging: NodeJS.Timeout;

  constructor(readonly server: RedisServer) {
    this.dispatcher = new Dispatcher(server.connect());

    const heard = (): number => (this.silence = 0);
    const ping = (): void => {
      if (this.silence++ === 0) this.dispatcher.redis.ping().then(heard, heard);
    };

    this.pinging = setInterval(ping, PING_EVERY_MS).unref();
  }

  get isUp(): boolean {
    return this.dispatcher.redis.status === "ready" && this.silence <= MOST_SILENT_ROUNDS;
  }

  get outage(): string {
    return this.server.address ? `Redis at ${this.server.address} does not answer.` : "The private Redis died.";
  }

  roster(): Promise<Roster> {
    return Roster.read(this.dispatcher.redis);
  }

  /** Commands wait out an outage. This gives up on them if Redis is away, and any signal is aborted. */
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
    clearInterval(this.pinging);
    if (this.isUp) await this.dispatcher.close();
    this.dispatcher.redis.disconnect();
  }
}

export async function withCluster<Value>(url: string, use: (cluster: Cluster) => Promise<Value>): Promise<Value> {
  const cluster = new Cluster(await reachRedis(url));

  try {
    await cluster.dispatcher.redis.ping();
    return await use(cluster);
  } catch (error) {
    throw isRedisFull(error) ? new TillgreenError(REDIS_IS_FULL) : error;
  } finally {
    await cluster.close();
  }
}

type Placing = Pick<Context, "env"> &
  QueueOptions &
  Functions & { concurrency?: number; modelConcurrency?: number; save?: string };

/** The URL of the shared Redis that options ask for, if any. It throws if the rest of them do not suit that choice. */
export function sharedRedisIn(options: Placing): string | undefined {
  const { redis, env, detach, scorer, tools = [] } = options;
  const url = chosenRedis(redis, env);

  if (url === undefined) {
    if (detach) throw new TillgreenError("--detach needs a shared Redis to leave the run with. Give --redis too.");
    return undefined;
  }

  const here = redis === undefined ? "give --redis none, since TILLGREEN_REDIS_URL is set" : "leave --redis out";
  const width = (["concurrency", "modelConcurrency"] as const).find((name) => options[name] !== undefined);

  if (scorer || tools.length > 0) {
    throw new TillgreenError(
      `A scorer and tools are functions, which cannot travel to a worker. To run here, ${here}.`,
    );
  }
  if (width) {
    throw new TillgreenError(`${flagFor(width)}: on a shared Redis each worker has its own. Leave it out, or ${here}.`);
  }
  if (detach && options.save !== undefined) {
    throw new TillgreenError("--save: a detached run has no solution yet. Give it to `tillgreen resume` instead.");
  }

  return url;
}
