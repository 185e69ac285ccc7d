// The thread that requests.ts starts.

import { flagFor } from "../../commands/options/flag-names.js";
import { messageOf, TillgreenError } from "../../errors.js";
import type { Environment } from "../../host/environment.js";
import type { Log } from "../../host/log.js";
import { offerToParent } from "../../host/thread.js";
import { RedisUnreachable, type RedisWay } from "../../queue/redis/shared.js";
import { redisBy } from "../../queue/redis/way.js";
import { Cluster } from "../../run/cluster.js";
import type { Selection } from "../../task/selection.js";
import { EXCLUDED } from "../../task/task-set.js";
import { type Code, Refusal } from "../refusal.js";
import { Answerer, type RawRequest } from "../requests/answerer.js";
import { Catalogue } from "../requests/catalogue.js";
import { RequestQueue } from "../requests/queue.js";
import { fieldFor } from "../schemas.js";

export interface ThreadSetUp {
  way: RedisWay;
  env: Environment;
  allowsReuse: boolean;
  /** The paths of the operator's tasks, and which of those count. */
  tasks: readonly string[] | undefined;
  selection: Selection;
}

const waiting = new Map<number, AbortController>();
let ready: { setUp: ThreadSetUp; answerer: Answerer } | undefined;
let opening: Promise<RequestQueue> | undefined;

const calls = {
  /** Resolves with what the operator must put right, if anything. */
  async start(setUp: ThreadSetUp): Promise<string | undefined> {
    try {
      ready = { setUp, answerer: new Answerer(setUp.allowsReuse, await loadServed(setUp)) };

      return undefined;
    } catch (error) {
      if (error instanceof TillgreenError) return error.wordedWith(flagFor);
      throw error;
    }
  },

  /** It rejects only for a bug. */
  async answer(
    id: number,
    { sent, ...rest }: Omit<RawRequest, "sent"> & { sent: Uint8Array },
  ): Promise<{ reply: string } | { code: Code; message: string }> {
    if (!ready) throw new TypeError("this thread was not started");

    const abandoned = new AbortController();
    waiting.set(id, abandoned);

    try {
      const request = { ...rest, sent: Buffer.from(sent.buffer, sent.byteOffset, sent.byteLength) };

      return { reply: await ready.answerer.answer(await queueAt(ready.setUp), request, abandoned.signal) };
    } catch (error) {
      const { code, message } = Refusal.of(error, fieldFor);
      if (code === "internal") throw error;

      return { code, message };
    } finally {
      waiting.delete(id);
    }
  },
  abandon: (id: number): void => waiting.get(id)?.abort(new Refusal("hung_up", "Nobody waits for this.")),
};
export type RequestCalls = typeof calls;

const parent = offerToParent<Pick<Log, "info" | "warn">>(calls);

async function loadServed({ tasks, selection }: ThreadSetUp): Promise<Catalogue | undefined> {
  if (!tasks) return undefined;

  const notify = (message: string): void => void parent.info.asEvent(message);
  const served = await Catalogue.load(tasks, { selection, progress: { notify } });
  const bad = served.set.leftOut.filter(({ reason }) => reason !== EXCLUDED);

  if (bad[0]) await parent.warn({ tasks: bad.length, first: bad[0].reason }, "Samples of bad tasks will get an error.");
  await parent.info({ tasks: served.set.tasks.size }, "Requests may name these tasks by id.");

  return served;
}

/** A connection to a private Redis never comes back by itself, so the next request makes a new one. */
async function queueAt({ way, env }: ThreadSetUp): Promise<RequestQueue> {
  const current = (opening ??= redisBy(way, env).then((server) => new RequestQueue(new Cluster(server))));

  try {
    const queue = await current;
    await queue.cluster.unlessAway(queue.cluster.dispatcher.redis.ping());

    return queue;
  } catch (error) {
    if (error instanceof RedisUnreachable) throw error;
    if (opening === current) opening = undefined;
    await current.then(({ cluster }) => cluster.close()).catch(() => {});

    throw new RedisUnreachable(`Redis could not be reached (${messageOf(error)}). Try again soon.`);
  }
}
