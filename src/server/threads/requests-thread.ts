// The thread that requests.ts starts.

import type { Environment } from "../../host/environment.js";
import { offerToParent } from "../../host/thread.js";
import type { RedisWay } from "../../queue/redis/shared.js";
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
      await cluster.unlessAway(cluster.dispatcher.redis.ping());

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

function clusterAt({ way, env }: Place): Promise<Cluster> {
  opening ??= redisBy(way, env).then((server) => new Cluster(server));
  opening.catch(() => (opening = undefined));

  return opening;
}
