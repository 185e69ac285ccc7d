import { labelOf, servedModels, type Settings } from "../loop/settings.js";
import type { Functions } from "../model/functions.js";
import type { Model } from "../model/model.js";
import { hasPrice } from "../model/prices.js";
import { openProviders } from "../model/providers.js";
import { findRedisServer } from "../queue/private-redis.js";
import { TillgreenError } from "../task/errors.js";
import { specOf } from "../task/image-spec.js";
import { needsSandbox, type Task } from "../task/task.js";
import { prepareEngine, type ReadyEngine } from "./engine.js";
import type { Context } from "./options.js";

/** All that a run needs from this machine and this process. */
export interface Machine {
  model: Model;
  functions: Functions;
  redisServer: string;

  /** Missing if no task runs any code. */
  docker: ReadyEngine | undefined;
}

/** Finds what a run needs, quickest first, so that whatever is missing is reported before any work starts. */
export async function prepareMachine(
  settings: Settings,
  tasks: Iterable<Task>,
  context: Context & Functions,
): Promise<Machine> {
  const { env, scorer, tools } = context;

  await assertPriced(settings);
  const model = await openProviders(
    servedModels(settings).map(({ provider }) => provider),
    env,
  );

  const redisServer = findRedisServer(env);
  if (!redisServer) {
    throw new TillgreenError(
      "Neither redis-server nor valkey-server is on PATH. Install one, or run `tillgreen setup`.",
    );
  }

  const specs = [...tasks].filter(needsSandbox).map(specOf);
  const docker = specs.length > 0 ? await prepareEngine(context, specs, settings.runtime) : undefined;

  return { model, functions: { scorer, tools }, redisServer, docker };
}

export async function assertPriced(settings: Settings): Promise<void> {
  for (const model of settings.max_cost === undefined ? [] : servedModels(settings)) {
    if (await hasPrice(model)) continue;

    throw new TillgreenError(
      `--max-cost: the price of ${labelOf(model)} is unknown, in whole or in part, so no budget in dollars can be kept. ` +
        `Use --token-budget, or start the run with --price ${labelOf(model)}=INPUT,OUTPUT in dollars a million tokens.`,
    );
  }
}
