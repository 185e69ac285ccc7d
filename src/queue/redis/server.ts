import { Redis, type RedisOptions } from "ioredis";
import type { RedisServer } from "./shared.js";

/** A disposable server that nobody else can reach, and that ends with this process however that ends. */
export interface PrivateRedis extends RedisServer {
  /** A new connection. It never reconnects, since this server does not come back. */
  connect(): Redis;
  stop(): Promise<void>;
}

export type StartRedis = () => Promise<PrivateRedis>;

export const START_TIMEOUT_MS = 15_000;

/** For a server that has no port, and stores nothing. */
export function argumentsFor(folder: string, socket: string): string[] {
  const settings = { port: "0", unixsocket: socket, dir: folder, save: "", "maxmemory-policy": "noeviction" };
  return Object.entries(settings).flatMap(([name, value]) => [`--${name}`, value]);
}

/** Commands report a lost connection themselves. */
export function connectionBy(way: RedisOptions): Redis {
  return new Redis({ ...way, maxRetriesPerRequest: null, retryStrategy: null }).on("error", () => {});
}
