// From the options in options/generation.ts to a run's settings.

import { runsScratchCode } from "../draft/assignment.js";
import { takesSeveralFiles } from "../draft/paths.js";
import { TillgreenError } from "../errors.js";
import type { ModelChoice, Settings } from "../loop/settings.js";
import { problemWithTemplate } from "../loop/template.js";
import type { Provider } from "../model/providers/provider.js";
import { PROVIDERS } from "../model/providers/providers.js";
import type { TaskTable } from "../task/task-table.js";
import { briefOf } from "../task/task.js";
import { readTemplate } from "./options/generation.js";
import type { readRunOptions } from "./options/run.js";

type Options = Partial<ReturnType<typeof readRunOptions>>;
type Name = keyof Options;

/** A base model seldom stops by itself, and has a short context. */
const COMPLETION_TOKENS = 1024;

/** Each of these has the generator asked for code, and not for JSON. */
const BARE: Name[] = ["bareDrafts", "system", "promptTemplate", "completion"];

/** An option, those that make no sense beside it, and why. */
const CONFLICTS: [Name, Name[], string][] = [
  [
    "replay",
    ["topP", "seed", "stop", "extraBody", "system", "promptTemplate", "completion"],
    "a replay asks no generator",
  ],
  ["completion", ["system", "effort", "tools"], "a base model only continues the prompt"],
  ["generateOnly", ["save", "scorer", "judgeModel", "holdout", "trust", "k", "minPassRate"], "nothing is checked"],
];

function isGiven(options: Options, name: Name): boolean {
  return options[name] !== undefined && options[name] !== false;
}

/** A base model cannot be told what went wrong, and neither can one whose drafts are not checked. */
export function withGenerationDefaults(options: Options): Options {
  const { completion, generateOnly, strategy = "resample", maxAttempts = 1 } = options;
  if (!completion && !generateOnly) return options;

  if (strategy !== "resample" || (generateOnly && maxAttempts > 1)) {
    const [option, reason] = generateOnly
      ? ["generateOnly", "nothing is checked"]
      : ["completion", "a base model takes no feedback"];

    throw new TillgreenError(
      (name) =>
        `${name(strategy === "resample" ? "maxAttempts" : "strategy")}: with ${name(option)} ${reason}. Leave it out, and use ${name("samples")} for more goes.`,
    );
  }

  return {
    ...options,
    strategy,
    maxAttempts,
    maxTokens: options.maxTokens ?? (completion ? COMPLETION_TOKENS : undefined),
  };
}

export function generationSettings(options: Options, tasks: TaskTable): Partial<Settings> {
  const template = options.promptTemplate === undefined ? undefined : readTemplate(options.promptTemplate);

  for (const task of template === undefined ? [] : tasks) {
    const problem = problemWithTemplate(template ?? "", briefOf(task));
    if (problem)
      throw new TillgreenError(
        (name) => `${name("promptTemplate")} does not suit ${JSON.stringify(task.id)}: ${problem}.`,
      );
  }

  return {
    bare_drafts: BARE.some((name) => isGiven(options, name)) || undefined,
    system: options.system,
    template,
    completion: options.completion || undefined,
    generate_only: options.generateOnly || undefined,
  };
}

export function samplingFor(
  { topP, seed, stop, extraBody }: Options,
  { takesSampling }: Provider,
): Partial<ModelChoice> {
  return { ...(takesSampling && { top_p: topP, seed }), stop: stop?.length ? stop : undefined, extra_body: extraBody };
}

/** Says so if the generator's provider is not given what the user chose. */
export function warningAboutSampling(options: Options, { models }: Settings): string | undefined {
  const provider = PROVIDERS.get(models?.generate.provider ?? "");

  return provider && !provider.takesSampling && (options.topP ?? options.seed) !== undefined
    ? `${provider.title}'s models take neither top_p nor a seed, so they are asked without.`
    : undefined;
}

export function assertCanGenerate(options: Options, writer: Provider | undefined, tasks: TaskTable): void {
  for (const [option, others, reason] of CONFLICTS) {
    const other = isGiven(options, option) && others.find((name) => isGiven(options, name));
    if (other)
      throw new TillgreenError((name) => `${name(other)}: with ${name(option)} ${reason}. Leave one of them out.`);
  }

  if (options.completion && writer && !writer.hasBaseModels) {
    throw new TillgreenError(
      (name) =>
        `${name("completion")}: ${writer.title} has no base models. Choose openai/NAME or ollama/NAME with ${name("model")}.`,
    );
  }

  const refuseTask = (
    option: Name | undefined,
    isUnfit: Parameters<TaskTable["find"]>[0],
    why: (id: string) => string,
  ): void => {
    const task = option && isGiven(options, option) && tasks.find(isUnfit);
    if (task)
      throw new TillgreenError(
        (name) => `${name(option)}: ${why(JSON.stringify(task.id))}. Leave it out with ${name("only")}.`,
      );
  };

  refuseTask(
    BARE.find((name) => isGiven(options, name)),
    takesSeveralFiles,
    (id) => `a draft of ${id} is several files, which need JSON`,
  );
  refuseTask(
    [...BARE, "generateOnly" as const].find((name) => isGiven(options, name)),
    ({ repository }) => repository,
    (id) => `${id} has a repository, whose writer needs its own prompts and a sandbox`,
  );
  refuseTask("generateOnly", runsScratchCode, (id) => `${id} has run_code, which needs a sandbox`);
}
