import { z } from "zod";
import type { Environment } from "../../host/environment.js";
import { words } from "../../input/fields.js";
import type { RunEvent } from "../../record/events.js";
import { writtenLimits } from "../../sandbox/limits.js";
import { callback, declared, option, type OptionsOf } from "./option.js";

export const COMMON_OPTIONS = {
  /** Called with everything that happens. The library itself never prints. */
  onEvent: callback<(event: RunEvent) => void>().transform(
    // A listener gets a copy, since the run goes on using the event.
    (listener) => (event: RunEvent) => listener?.(structuredClone(event)),
  ),
  /** Stops the work cleanly. A run that has begun still resolves, with its unfinished samples `cancelled`. */
  signal: z.instanceof(AbortSignal).optional(),
  /** Overrides for `process.env`, from which PATH and every variable that tillgreen knows are read. */
  env: z
    .custom<Environment>()
    .optional()
    .transform((overrides): Environment => ({ ...process.env, ...overrides })),
};

export const LIMIT_OPTIONS = {
  timeout: declared(writtenLimits.timeout, {
    value: "<time>",
    help: "time limit, such as 3 or 500ms (default: a task's own, or 10s, or 5m in a repository)",
    isSent: true,
  }),
  memory: declared(writtenLimits.memory, {
    value: "<size>",
    help: "memory limit, such as 1g (default: a task's own, or 512m, or 4g in a repository)",
    isSent: true,
  }),
  cpus: declared(writtenLimits.cpus, {
    value: "<n>",
    help: "cores that a program may use (default: a task's own, or 1)",
    isSent: true,
  }),
  maxOutput: declared(writtenLimits.output, {
    value: "<size>",
    help: "output limit, such as 8m (default: a task's own, or 1m)",
    isSent: true,
  }),
  runtime: option(words, {
    value: "<name>",
    help: "the OCI runtime, such as runsc (default: TILLGREEN_RUNTIME, or the engine's)",
  }),
};

export const QUEUE_OPTIONS = {
  redis: option(words, {
    value: "<url>",
    help: "a shared Redis, whose workers do the work (default: TILLGREEN_REDIS_URL, or none)",
  }),
  detach: option(z.boolean(), { help: "print the run's id and return at once; resume collects it" }),
};

export type CommonOptions = OptionsOf<typeof COMMON_OPTIONS>;
