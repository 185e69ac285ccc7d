import { availableParallelism } from "node:os";
import { z } from "zod";
import { type Environment, runtimeIn } from "../../host/environment.js";
import { listOf, words } from "../../input/fields.js";
import { wholeNumber } from "../../input/quantity.js";
import { providersIn } from "../../model/providers/providers.js";
import type { Offer } from "../../queue/policy.js";
import { writtenLimits } from "../../sandbox/limits.js";
import { USUAL_LIFETIME } from "../../session/settings.js";
import { declared, option, reader, withHelp } from "./option.js";
import { CHECK_OPTIONS } from "./check.js";
import { LIMIT_OPTIONS } from "./common.js";
import { RUN_OPTIONS } from "./run.js";

/** What a check worker's operator decides. */
export const CHECK_WORKER_OPTIONS = {
  concurrency: CHECK_OPTIONS.concurrency,
  maxTimeout: declared(writtenLimits.timeout, {
    value: "<time>",
    help: "the most time that a task may ask for (default: 5m)",
  }),
  maxMemory: declared(writtenLimits.memory, { value: "<size>", help: "the most memory (default: 4g)" }),
  maxCpus: declared(writtenLimits.cpus, { value: "<n>", help: "the most cores (default: all)" }),
  maxPids: declared(writtenLimits.pids, { value: "<n>", help: "the most processes (default: 1024)" }),
  maxOutput: declared(writtenLimits.output, { value: "<size>", help: "the most output (default: 64m)" }),
  maxSessions: option(wholeNumber(0, 10_000), { value: "<n>", help: "the most sessions open at once (default: 32)" }),
  maxSessionLifetime: declared(writtenLimits.timeout, {
    value: "<time>",
    help: "the longest that one may last (default: 1h)",
  }),
  allowImage: option(listOf(words), {
    value: "<glob>",
    help: "images that a task may name (default: none but ours)",
    isRepeatable: true,
  }),
  allowPackages: option(z.boolean(), {
    help: "install the packages that a task names, and a repository's dependencies",
  }),
  containers: withHelp(
    CHECK_OPTIONS.containers,
    "with fresh, none is ever reused (default: as a run or a server asks)",
  ),
  runtime: LIMIT_OPTIONS.runtime,
};

/** Shared by `worker` and by `serve`, which has a worker of its own. */
export const WORK_OPTIONS = { ...CHECK_WORKER_OPTIONS, modelConcurrency: RUN_OPTIONS.modelConcurrency };
type WorkOptions = z.output<z.ZodObject<typeof WORK_OPTIONS>>;

export const Role = z.enum(["check", "model", "both"], "must be check, model or both");
export type Role = z.infer<typeof Role>;

export const WORKER_OPTIONS = {
  role: declared(Role, { value: "<role>", help: "check (needs Docker), model (needs the keys) or both" }),
  redis: withHelp(RUN_OPTIONS.redis, "the shared Redis (default: TILLGREEN_REDIS_URL)"),
  name: option(z.string().regex(/^[\w.:@-]{1,100}$/, "must be up to 100 letters, digits and . : @ _ -"), {
    value: "<name>",
    help: "how its name begins in logs and records (default: the host's)",
  }),
  ...WORK_OPTIONS,
};

export const readWorkerOptions = reader(WORKER_OPTIONS);

export function offerOf(role: Role, options: WorkOptions, env: Environment): Offer {
  const check: Offer["check"] = {
    concurrency: options.concurrency ?? availableParallelism(),
    ceilings: {
      timeout: options.maxTimeout ?? 300,
      memory: options.maxMemory ?? 4 * 2 ** 30,
      cpus: options.maxCpus ?? availableParallelism(),
      pids: options.maxPids ?? 1024,
      output: options.maxOutput ?? 64 * 2 ** 20,
    },
    images: options.allowImage ?? [],
    packages: options.allowPackages ?? false,
    containers: options.containers,
    sessions: { most: options.maxSessions ?? 32, lifetime: options.maxSessionLifetime ?? USUAL_LIFETIME },
    runtime: runtimeIn({ ...options, env }),
  };

  // A worker that only asks models has one kind of concurrency, under either name.
  const calls = options.modelConcurrency ?? (role === "model" ? options.concurrency : undefined) ?? 8;
  const model = { concurrency: calls, providers: providersIn(env) };

  return { ...(role !== "model" && { check }), ...(role !== "check" && { model }) };
}
