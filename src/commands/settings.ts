import { TillgreenError } from "../errors.js";
import { runtimeIn } from "../host/environment.js";
import { DEFAULT_PROVIDER, Effort, labelOf, type ModelChoice, servedModels, type Settings } from "../loop/settings.js";
import { definitionOf } from "../loop/tools.js";
import { providerNamed, PROVIDERS } from "../model/providers/providers.js";
import { TaskTable } from "../task/task-table.js";
import { assertCanGenerate, generationSettings, samplingFor, withGenerationDefaults } from "./generation.js";
import type { NamedModel } from "./options/models.js";
import type { readRunOptions } from "./options/run.js";

type Options = Partial<ReturnType<typeof readRunOptions>>;

const DEFAULT_MODEL: NamedModel = { provider: DEFAULT_PROVIDER, name: "claude-opus-5" };

const USUAL_MAX_TOKENS = 16_000;

/** Thinking spends from max_tokens, and at the two highest efforts it would use up the usual room. */
const MAX_TOKENS_FOR_LONG_THOUGHT = 64_000;

const USUAL_CAP = 4;
const USUAL_CAP_FOR_PROSE = 3;

/** The settings of a run that scores ready-made candidates. */
export function checkSettings(options: Options): Settings {
  const thinksLong = [options.effort, options.criticEffort].some((effort) => effort === "xhigh" || effort === "max");

  return {
    command: "check",
    max_attempts: 1,
    strategy: options.strategy ?? "critic",
    models: null,
    max_tokens: options.maxTokens ?? (thinksLong ? MAX_TOKENS_FOR_LONG_THOUGHT : USUAL_MAX_TOKENS),
    ...(options.maxTokens !== undefined && { max_tokens_is_cap: true }),
    sanitize: options.sanitize || undefined,
    stop_at_first_failure: options.stopAtFirstFailure || undefined,
    k: options.k ?? null,
    min_pass_rate: options.minPassRate ?? 0,
    runtime: runtimeIn(options),
    containers: options.containers,
    concurrency: options.concurrency ?? null,
    model_concurrency: options.modelConcurrency ?? 8,
  };
}

/** It throws if the options do not suit each other, or the tasks. */
export function runSettings(given: Options, tasks: TaskTable): Settings {
  const options = withGenerationDefaults(given);
  const { maxAttempts, tools = [] } = options;
  const hasTests = tasks.find(({ tests }) => tests) !== undefined;
  const isMixed = hasTests && tasks.find(({ tests }) => !tests);

  const settings: Settings = {
    ...checkSettings(options),
    command: "run",
    max_attempts: maxAttempts ?? (hasTests ? USUAL_CAP : USUAL_CAP_FOR_PROSE),
    max_prose_attempts: isMixed && maxAttempts === undefined ? USUAL_CAP_FOR_PROSE : undefined,
    min_pass_rate: options.minPassRate ?? 1,
    models: modelsFor(options, tasks),
    tools:
      tools.length > 0
        ? tools.map(({ name, description, schema }) => definitionOf(name, description, schema))
        : undefined,
    ...generationSettings(options, tasks),
    max_cost: options.maxCost,
    token_budget: options.tokenBudget,
  };

  assertCoherent(settings, options, tasks);
  return settings;
}

/** A role that no task needs has no model, and so needs no key and no price. */
function modelsFor(options: Options, tasks: TaskTable): NonNullable<Settings["models"]> {
  const { replay, model = DEFAULT_MODEL, criticModel = model, judgeModel, scorer, strategy = "critic" } = options;

  const served = (named: NamedModel, effort?: ModelChoice["effort"]): ModelChoice => ({
    ...named,
    effort,
    temperature: providerNamed(named.provider).takesTemperature ? options.temperature : undefined,
    price: options.prices?.findLast((given) => labelOf(given.model) === labelOf(named))?.price,
  });

  const recorded: ModelChoice | undefined = replay === undefined ? undefined : { provider: "replay", name: replay };

  const { criticEffort } = providerNamed(criticModel.provider);
  const critic: ModelChoice =
    options.criticEffort === undefined && criticEffort
      ? { ...served(criticModel, criticEffort), effort_is_default: true }
      : served(criticModel, options.criticEffort);

  const judge: ModelChoice = scorer
    ? { provider: "function", name: "a scorer function" }
    : judgeModel
      ? served(judgeModel)
      : (recorded ?? served(model));

  const needsCritic = strategy === "critic" && tasks.find(({ tests }) => tests) !== undefined;

  return {
    generate: recorded ?? { ...served(model, options.effort), ...samplingFor(options, providerNamed(model.provider)) },
    critique: needsCritic ? (recorded ?? critic) : undefined,
    judge: !options.generateOnly && tasks.find(({ rubric }) => rubric) ? judge : undefined,
  };
}

function assertCoherent(settings: Settings, options: Options, tasks: TaskTable): void {
  const { temperature, scorer, criticModel, judgeModel, prices = [] } = options;
  const writer = PROVIDERS.get(settings.models?.generate.provider ?? "");
  const models = servedModels(settings);

  if (
    temperature !== undefined &&
    (writer?.takesTemperature === false || models.every((model) => model.temperature === undefined))
  ) {
    throw new TillgreenError(
      (name) =>
        `${name("temperature")}: ${writer ? `${writer.title}'s models take no temperature. Use ${name("effort")} instead` : "a replay takes none"}.`,
    );
  }

  for (const model of models) {
    const { title, refusesEfforts = [] } = providerNamed(model.provider);
    if (!model.effort || !refusesEfforts.includes(model.effort)) continue;

    const lowest = Effort.options.find((effort) => !refusesEfforts.includes(effort));
    const option = model === settings.models?.generate ? "effort" : "criticEffort";

    throw new TillgreenError((name) => `${name(option)}: the lowest that ${title}'s models take is ${lowest}.`);
  }

  if (scorer && judgeModel)
    throw new TillgreenError((name) => `${name("judgeModel")}: the scorer takes the judge's place. Pass only one.`);

  assertCanGenerate(options, writer, tasks);

  const researching = tasks.find(({ research }) => research);
  if (researching && writer && !writer.canResearch) {
    throw new TillgreenError(
      (name) =>
        `The task ${JSON.stringify(researching.id)} asks for research, which only Anthropic's models can do. ` +
        `Choose one of those with ${name("model")}, or take "research" out.`,
    );
  }

  const named = [options.model ?? DEFAULT_MODEL, criticModel, judgeModel].flatMap((model) =>
    model ? labelOf(model) : [],
  );
  const stray = prices.find(({ model }) => !named.includes(labelOf(model)));
  if (stray) {
    throw new TillgreenError(
      (name) =>
        `${name("prices")}: ${labelOf(stray.model)} is no model of this run, which uses ${[...new Set(named)].join(" and ")}.`,
    );
  }
}
