import { Redis, type RedisOptions } from "ioredis";
import { codeOf, messageOf, TillgreenError } from "../../errors.js";
import type { Environment } from "../../host/environment.js";

const CONNECT_TIMEOUT_MS = 5000;

/** The first with XTRIM MINID. */
export const OLDEST_REDIS = 6.2;

/** After a failover the old primary still answers, and only a new connection finds the new one. */
const NOT_THE_PRIMARY = /\b(READONLY|UNBLOCKED|LOADING|MASTERDOWN)\b/;
const RECONNECT_AND_SEND_AGAIN = 2;

const FORM =
  "--redis: must be a URL such as redis://:PASSWORD@host:6379, rediss://... for TLS, or unix:///path. " +
  "Percent-encode any of @ / ? # % in the password.";

/** How a server is reached, as plain data. A URL may hold a password. */
export type RedisWay = { url: string } | { socket: string } | { container: string };

export interface RedisServer {
  way: RedisWay;
  /** Where it is, without the password. A private one has no address worth recording. */
  address?: string;
  connect(): Redis;
}

/** Nobody answers there, which may change. */
export class RedisUnreachable extends TillgreenError {}

export const REDIS_IS_FULL =
  "Redis is full. Raise its maxmemory, or collect or cancel the runs that were left with it.";

/** Whether Redis refused a command because it has reached its maxmemory. */
export function isRedisFull(error: unknown): boolean {
  return /\bOOM command not allowed/.test(messageOf(error));
}

/** The URL that --redis gives, or else the variable. Undefined means a private Redis. */
export function chosenRedis(given: string | undefined, env: Environment): string | undefined {
  const url = given ?? (env.TILLGREEN_REDIS_URL?.trim() || "none");

  return url === "none" ? undefined : url;
}

/** Makes sure that a server answers and will do. */
export async function reachRedis(url: string): Promise<RedisServer> {
  const { address, options } = parseRedisUrl(url);
  const probe = new Redis({ ...options, lazyConnect: true, retryStrategy: null, commandTimeout: CONNECT_TIMEOUT_MS });

  let cause: unknown;
  probe.on("error", (error) => (cause ??= error));

  try {
    await probe.connect();

    // A managed server's users may not be allowed this.
    const info = await probe
      .info()
      .catch((error: unknown) => (/^(NOPERM|ERR unknown)/.test(messageOf(error)) ? "" : Promise.reject(error)));

    // A database that does not exist is only reported, and the connection goes on with the first.
    if (cause instanceof Error) throw cause;
    assertSuits(info, address);

    // With no such key this does nothing, but a replica refuses it, and so does a server that is too old.
    await probe.xtrim("tillgreen:probe", "MINID", 0).then(() => probe.xrevrange("tillgreen:probe", "+", "(0-0"));
  } catch (error) {
    throw error instanceof TillgreenError ? error : explain(cause ?? error, address);
  } finally {
    probe.disconnect();
  }

  return redisAt(url);
}

/** Its connections come back by themselves, and commands wait for them. */
export function redisAt(url: string): RedisServer {
  const { address, options } = parseRedisUrl(url);
  const lasting: RedisOptions = {
    maxRetriesPerRequest: null,
    keepAlive: 5000,
    retryStrategy: (tries: number) => Math.min(50 * tries, 1000),
    reconnectOnError: ({ message }: Error) => NOT_THE_PRIMARY.test(message) && RECONNECT_AND_SEND_AGAIN,
  };

  return { way: { url }, address, connect: () => new Redis({ ...options, ...lasting }).on("error", () => {}) };
}

/** No message may quote the URL, since it holds the password. */
function parseRedisUrl(text: string): { address: string; options: RedisOptions } {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || url.search || url.hash) throw new TillgreenError(FORM);

  const common = { connectTimeout: CONNECT_TIMEOUT_MS, disconnectTimeout: 100, enableReadyCheck: false };
  if (url.protocol === "unix:" && !url.host)
    return { address: text, options: { ...common, path: decoded(url.pathname) } };

  const [, db] = /^\/?(\d*)$/.exec(url.pathname) ?? [];
  if (!/^rediss?:$/.test(url.protocol) || !url.hostname || db === undefined) throw new TillgreenError(FORM);

  const host = url.hostname.replace(/^\[|\]$/g, "");

  return {
    address: `${url.protocol}//${url.host}${db ? `/${db}` : ""}`,
    options: {
      ...common,
      host,
      port: Number(url.port || 6379),
      db: Number(db),
      username: decoded(url.username) || undefined,
      password: decoded(url.password) || undefined,

      // Hosted servers are told apart by name, which an address is not.
      tls: url.protocol === "rediss:" ? { servername: /^[\d.]+$|:/.test(host) ? undefined : host } : undefined,
    },
  };
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw new TillgreenError(FORM);
  }
}

function assertSuits(info: string, address: string): void {
  const field = (name: string): string | undefined => new RegExp(`^${name}:(.*)`, "m").exec(info)?.[1]?.trim();

  if (Number.parseFloat(field("redis_version") ?? "") < OLDEST_REDIS) {
    throw new TillgreenError(`Redis at ${address} is version ${field("redis_version")}. Use ${OLDEST_REDIS} or later.`);
  }
  if (field("cluster_enabled") === "1") {
    throw new TillgreenError(`Redis at ${address} is a Redis Cluster. Use a single server.`);
  }
  if ((field("maxmemory_policy") ?? "noeviction") !== "noeviction") {
    throw new TillgreenError(`Redis at ${address} may evict work in flight. Set its maxmemory-policy to noeviction.`);
  }
}

function explain(error: unknown, address: string): TillgreenError {
  const message = messageOf(error);

  if (/WRONGPASS|NOAUTH|invalid password/.test(message)) {
    return new TillgreenError(
      `Redis at ${address} wants a password, or another one. Give it as redis://:PASSWORD@host, best in TILLGREEN_REDIS_URL.`,
    );
  }
  if (/CERT|SELF_SIGNED|UNABLE_TO_VERIFY/.test(codeOf(error) ?? "")) {
    return new TillgreenError(
      `The certificate of Redis at ${address} is not trusted (${message}). Name its authority in NODE_EXTRA_CA_CERTS.`,
    );
  }
  if (/RESP|Protocol error/.test(message))
    return new TillgreenError(`What answers at ${address} is not Redis. Check the port.`);
  if (message.startsWith("READONLY")) {
    return new RedisUnreachable(
      `Redis at ${address} is a replica. Give the primary's address, or wait for its failover.`,
    );
  }
  if (/^ERR (syntax|Invalid stream ID)/.test(message)) {
    return new TillgreenError(`Redis at ${address} is too old. Use ${OLDEST_REDIS} or later.`);
  }
  if (/^(ERR|NOPERM|DENIED) /.test(message)) return new TillgreenError(`Redis at ${address} refuses: ${message}`);

  return new RedisUnreachable(
    `No Redis answers at ${address} (${message || codeOf(error)}). Start it, or check the address and whether it wants rediss://.`,
  );
}
