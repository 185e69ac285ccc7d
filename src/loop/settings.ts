import { z } from "zod";
import type { Task } from "../task/task.js";
import type { Role } from "./history.js";

export const Effort = z.enum(["none", "minimal", "low", "medium", "high", "xhigh", "max"]);
export type Effort = z.infer<typeof Effort>;

/** What a retry is written from: a critique, the check's output alone, or only the task. */
export const Strategy = z.enum(["critic", "feedback", "resample"]);
export type Strategy = z.infer<typeof Strategy>;

/** A new container for each check, or new processes in a scrubbed one. */
export const Containers = z.enum(["fresh", "reused"]);
export type Containers = z.infer<typeof Containers>;

/** Dollars for a million tokens of each kind, and for a thousand searches. One that is left out is unknown. */
export const Price = z.object({
  input: z.number(),
  output: z.number(),
  cache_read: z.number().optional(),
  cache_write: z.number().optional(),
  search: z.number().optional(),
});
export type Price = z.infer<typeof Price>;

/** The provider of a model whose name is given without one. */
export const DEFAULT_PROVIDER = "anthropic";

/** A role may also be played by a recording, the judge's by a function, and the writer's in `fix` by an outside agent. */
const STAND_INS = ["replay", "function", "agent"];

export const ModelChoice = z.object({
  /** One of ../model/providers, or a stand-in. */
  provider: z.string(),
  name: z.string(),
  effort: Effort.optional(),

  /** The user did not ask for that effort, so a model that refuses it goes without. */
  effort_is_default: z.boolean().optional(),
  temperature: z.number().optional(),

  /** These are the generator's alone. */
  top_p: z.number().optional(),
  seed: z.number().optional(),
  stop: z.array(z.string()).optional(),
  extra_body: z.record(z.string(), z.unknown()).optional(),

  /** The user's, in place of the listed one. */
  price: Price.optional(),
});
export type ModelChoice = z.infer<typeof ModelChoice>;

/** A tool as a model is told of it. */
export const ToolDefinition = z.object({
  name: z.string(),
  description: z.string(),
  input_schema: z.record(z.string(), z.unknown()),
});
export type ToolDefinition = z.infer<typeof ToolDefinition>;

/** What `fix` was asked to do besides. A worker never acts on the paths of this machine that are in it. */
export const FixSettings = z.object({
  root: z.string(),
  /** Where it was started within that, if that is a member of a workspace. */
  folder: z.string().optional(),
  protect: z.array(z.string()),
  allow: z.array(z.string()),
  setup: z.string().optional(),
  apt: z.array(z.string()).optional(),
  on_host: z.boolean(),
  dry_run: z.boolean(),

  /** How many characters of the tree a request may hold. */
  context_size: z.number(),
});
export type FixSettings = z.infer<typeof FixSettings>;

/** The folder in which `fix` was started. */
export function startOf({ root, folder }: Pick<FixSettings, "root" | "folder">): string {
  return folder === undefined ? root : `${root}/${folder}`;
}

/** What a run was asked to do. It is stored in the run folder and in Redis, so it holds no secret. */
export const Settings = z.object({
  command: z.enum(["run", "check", "fix"]),
  fix: FixSettings.optional(),
  max_attempts: z.number(),

  /** The cap of tasks without tests, where it is lower than that of the run's other tasks. */
  max_prose_attempts: z.number().optional(),
  strategy: Strategy,

  /** Who plays each role that the run needs. `check` needs none. */
  models: z
    .object({ generate: ModelChoice, critique: ModelChoice.optional(), judge: ModelChoice.optional() })
    .nullable(),
  max_tokens: z.number(),

  /** The user chose `max_tokens`, so no request asks for more. */
  max_tokens_is_cap: z.boolean().optional(),

  /** Drafts of one file are asked for as they are, and not inside JSON. */
  bare_drafts: z.boolean().optional(),

  /** The user's own prompts for the generator. The template is its text. */
  system: z.string().optional(),
  template: z.string().optional(),
  /** The generator is a base model, which continues the prompt. */
  completion: z.boolean().optional(),
  /** A sample ends with its first draft. */
  generate_only: z.boolean().optional(),
  sanitize: z.boolean().optional(),
  stop_at_first_failure: z.boolean().optional(),

  /** Those that were passed to the library. */
  tools: z.array(ToolDefinition).optional(),

  max_cost: z.number().optional(),
  token_budget: z.number().optional(),

  /** The k of pass@k, or null for those of 1, 10 and 100 that there are enough samples for. */
  k: z.array(z.number()).nullable(),
  min_pass_rate: z.number(),

  /** The OCI runtime of its containers, if not the engine's default. */
  runtime: z.string().optional(),

  /** As the user chose. The default is fresh. */
  containers: Containers.optional(),

  /** Null means as many as the machine has cores. */
  concurrency: z.number().nullable(),
  model_concurrency: z.number(),
});
export type Settings = z.infer<typeof Settings>;

export function capOf(
  { tests }: Pick<Task, "tests">,
  { max_attempts, max_prose_attempts }: Pick<Settings, "max_attempts" | "max_prose_attempts">,
): number {
  return tests ? max_attempts : (max_prose_attempts ?? max_attempts);
}

export function choiceFor({ models }: Pick<Settings, "models">, role: Role): ModelChoice | undefined {
  return models?.[role === "research" ? "generate" : role];
}

export function isServed({ provider }: ModelChoice): boolean {
  return !STAND_INS.includes(provider);
}

export function servedModels({ models }: Pick<Settings, "models">): ModelChoice[] {
  return Object.values(models ?? {}).filter((choice) => choice && isServed(choice));
}

/** A model as it is written on the command line. */
export function labelOf({ provider, name }: ModelChoice): string {
  return provider === DEFAULT_PROVIDER || STAND_INS.includes(provider) ? name : `${provider}/${name}`;
}
