import { availableParallelism } from "node:os";
import { z } from "zod";
import { oneOrMore, reader } from "../commands/read-options.js";
import { runtimeIn } from "../commands/settings.js";
import type { Environment } from "../host/environment.js";
import { words } from "../input/fields.js";
import { wholeNumber } from "../input/quantity.js";
import { providersIn, type Offer } from "../queue/policy.js";
import { writtenLimits } from "../sandbox/limits.js";

/** What a check worker's operator decides. */
export const checking = {
  concurrency: wholeNumber(1, 1024).optional(),
  maxTimeout: writtenLimits.timeout,
  maxMemory: writtenLimits.memory,
  maxCpus: writtenLimits.cpus,
  maxPids: writtenLimits.pids,
  maxOutput: writtenLimits.output,
  allowImage: oneOrMore(words).optional(),
  allowPackages: z.boolean().optional(),
  runtime: words.optional(),
};

export const working = { ...checking, modelConcurrency: checking.concurrency };
export type Working = z.output<z.ZodObject<typeof working>>;

export const Role = z.enum(["check", "model", "both"], "must be check, model or both");
export type Role = z.infer<typeof Role>;

export const readWorkerOptions = reader({
  ...working,
  role: Role,
  redis: words.optional(),
  name: z
    .string()
    .regex(/^[\w.:@-]{1,100}$/, "must be up to 100 letters, digits and . : @ _ -")
    .optional(),
});

export function offerOf(role: Role, options: Working, env: Environment): Offer {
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
    runtime: runtimeIn({ ...options, env }),
  };

  // A worker that only asks models has one kind of concurrency, under either name.
  const calls = options.modelConcurrency ?? (role === "model" ? options.concurrency : undefined) ?? 8;
  const model = { concurrency: calls, providers: providersIn(env) };

  return { ...(role !== "model" && { check }), ...(role !== "check" && { model }) };
}
