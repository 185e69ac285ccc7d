import { reader } from "../commands/options/option.js";
import { SERVE_OPTIONS } from "../commands/options/serve.js";
import { WORK_OPTIONS } from "../commands/options/worker.js";
import { TillgreenError } from "../errors.js";
import type { Environment } from "../host/environment.js";
import { chosenRedis } from "../queue/redis/shared.js";
import { isLoopback } from "./guards.js";

const read = reader(SERVE_OPTIONS);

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

  const needsTasks = !options.tasks && ["dataset", "exclude", "skipBadTasks"].find((key) => key in flags);
  if (needsTasks)
    throw new TillgreenError((name) => `${name(needsTasks)}: that is for the tasks of ${name("tasks")}. Name some.`);

  const forWorkers = Object.keys(WORK_OPTIONS).filter((key) => key !== "runtime" && key !== "containers");
  const stray = url !== undefined && forWorkers.find((key) => key in flags);
  if (stray)
    throw new TillgreenError((name) => `${name(stray)}: with a shared Redis, that is for each \`tillgreen worker\`.`);

  return { ...options, token, redis: url };
}
