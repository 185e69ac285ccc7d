import type { Settings } from "../loop/settings.js";
import type { readRunOptions } from "./options.js";

type Options = Partial<ReturnType<typeof readRunOptions>>;

const DEFAULT_MODEL = "claude-opus-5";

/** The settings of a run that scores ready-made candidates. */
export function checkSettings(options: Options): Settings {
  return {
    command: "check",
    max_attempts: 1,
    models: null,
    max_tokens: options.maxTokens ?? 16_000,
    k: options.k ?? null,
    min_pass_rate: options.minPassRate ?? 0,
    runtime: runtimeIn(options),
    concurrency: options.concurrency ?? null,
    model_concurrency: options.modelConcurrency ?? 8,
  };
}

export function runtimeIn({ runtime, env }: Pick<Options, "runtime" | "env">): string | undefined {
  return runtime ?? (env?.TILLGREEN_RUNTIME?.trim() || undefined);
}

export function runSettings(options: Options): Settings {
  const { replay, model = DEFAULT_MODEL, criticModel = model, effort, criticEffort = "medium" } = options;

  return {
    ...checkSettings(options),
    command: "run",
    max_attempts: options.maxAttempts ?? 4,
    min_pass_rate: options.minPassRate ?? 1,
    models:
      replay === undefined
        ? {
            generate: { provider: "anthropic", name: model, effort },
            critique: { provider: "anthropic", name: criticModel, effort: criticEffort },
          }
        : { generate: { provider: "replay", name: replay }, critique: { provider: "replay", name: replay } },
  };
}
