// The thread that requests.ts starts.

import { messageOf } from "../../errors.js";
import type { Environment } from "../../host/environment.js";
import { offerToParent } from "../../host/thread.js";
import { RedisUnreachable, type RedisWay } from "../../queue/redis/shared.js";
import { redisBy } from "../../queue/redis/way.js";
import { Cluster } from "../../run/cluster.js";
import { answerRequest, type RequestType } from "../checks.js";
import { type Code, Refusal } from "../refusal.js";
import { fieldFor } from "../schemas.js";

interface Place {
  way: RedisWay;
  env: Environment;
}

const waiting = new Map<number, AbortController>();
let opening: Promise<Cluster> | undefined;

const calls = {
  /** It rejects only for a bug. */
  async answer(
    id: number,
    place: Place,
    type: RequestType,
    { buffer, byteOffset, byteLength }: Uint8Array,
  ): Promise<{ reply: object } | { code: Code; message: string }> {
    const abandoned = new AbortController();
    waiting.set(id, abandoned);

    try {
      const cluster = await clusterAt(place);

      return {
        reply: await answerRequest(cluster, type, Buffer.from(buffer, byteOffset, byteLength), abandoned.signal),
      };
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

offerToParent(calls);

/** A connection to a private Redis never comes back by itself, so the next request makes a new one. */
async function clusterAt({ way, env }: Place): Promise<Cluster> {
  const current = (opening ??= redisBy(way, env).then((server) => new Cluster(server)));

  try {
    const cluster = await current;
    await cluster.unlessAway(cluster.dispatcher.redis.ping());

    return cluster;
  } catch (error) {
    if (error instanceof RedisUnreachable) throw error;
    if (opening === current) opening = undefined;
    await current.then((cluster) => cluster.close()).catch(() => {});

    throw new RedisUnreachable(`Redis could not be reached (${messageOf(error)}). Try again soon.`);
  }
}
