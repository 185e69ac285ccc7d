import { z } from "zod";

export const Effort = z.enum(["low", "medium", "high", "xhigh", "max"]);
export type Effort = z.infer<typeof Effort>;

export const ModelChoice = z.object({
  provider: z.enum(["anthropic", "replay"]),
  name: z.string(),
  effort: Effort.optional(),
});
export type ModelChoice = z.infer<typeof ModelChoice>;

/** What a run was asked to do. It is stored in the run folder and in Redis, so it holds no secret. */
export const Settings = z.object({
  command: z.enum(["run", "check"]),
  max_attempts: z.number(),

  /** Who writes and who critiques. `check` has neither. */
  models: z.object({ generate: ModelChoice, critique: ModelChoice }).nullable(),
  max_tokens: z.number(),

  /** The k of pass@k, or null for those of 1, 10 and 100 that there are enough samples for. */
  k: z.array(z.number()).nullable(),
  min_pass_rate: z.number(),

  /** The OCI runtime of its containers, if not the engine's default. */
  runtime: z.string().optional(),

  /** Null means as many as the machine has cores. */
  concurrency: z.number().nullable(),
  model_concurrency: z.number(),
});
export type Settings = z.infer<typeof Settings>;
