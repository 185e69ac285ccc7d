import { flagFor, oneOrMore, reader } from "../commands/read-options.js";
import { TillgreenError } from "../errors.js";
import type { Environment } from "../host/environment.js";
import { words } from "../input/fields.js";
import { size, wholeNumber } from "../input/quantity.js";
import { chosenRedis } from "../queue/redis/shared.js";
import { working } from "../worker/options.js";
import { isLoopback } from "./guards.js";

const read = reader({
  ...working,
  port: wholeNumber(0, 65_535).default(8484),
  host: words.transform((host) => host.replace(/^\[(.*)\]$/, "$1")).default("127.0.0.1"),
  allowHost: oneOrMore(words.regex(/^[\w.-]+$/, "must be a name without a scheme or a port")).default([]),
  runs: words.optional(),
  redis: words.optional(),
  maxBody: size("a size from 1k to 256m, such as 16m", 2 ** 10, 2 ** 28).default(2 ** 24),
  maxBacklog: wholeNumber(1, 100_000_000).default(100_000),
  maxWaiting: wholeNumber(1, 100_000).default(256),
});

export type ServeOptions = ReturnType<typeof read> & { token: string | undefined };

/** `redis` is the URL of a shared one, if there is to be one. */
export function readServeOptions(flags: object, env: Environment): ServeOptions {
  const options = read(flags);
  const token = env.TILLGREEN_TOKEN?.trim() || undefined;
  const url = chosenRedis(options.redis, env);

  if (token === undefined && !isLoopback(options.host)) {
    throw new TillgreenError(
      `--host: whoever reaches ${options.host} could run code and spend money. ` +
        "Set TILLGREEN_TOKEN to a long secret first, such as one from: openssl rand -hex 32",
    );
  }

  if (token !== undefined && !/^[ -~]+$/.test(token)) {
    throw new TillgreenError("TILLGREEN_TOKEN holds a character that no header can. Use letters and digits.");
  }

  const stray = url !== undefined && Object.keys(working).find((name) => name in flags && name !== "runtime");
  if (stray) throw new TillgreenError(`${flagFor(stray)}: with a shared Redis, that is for each \`tillgreen worker\`.`);

  return { ...options, token, redis: url };
}
