import type { Environment } from "../../host/environment.js";
import { findEngine } from "../../sandbox/docker/engine/search.js";
import { connectionInto } from "./container.js";
import { connectionBy } from "./server.js";
import { type RedisServer, redisAt, type RedisWay } from "./shared.js";

/** The same server, for another thread than the one that found or started it. */
export async function redisBy(way: RedisWay, env: Environment): Promise<RedisServer> {
  if ("url" in way) return redisAt(way.url);
  if ("socket" in way) return { way, connect: () => connectionBy({ path: way.socket }) };

  const engine = await findEngine(env);

  return { way, connect: () => connectionInto(engine, way.container) };
}
