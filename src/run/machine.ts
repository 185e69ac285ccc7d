import { LatePlans } from "../check/plan.js";
import type { Context } from "../commands/read-options.js";
import { TillgreenError } from "../errors.js";
import { labelOf, servedModels, type Settings } from "../loop/settings.js";
import type { Functions } from "../model/functions.js";
import { hasPrice } from "../model/prices.js";
import { openProviders } from "../model/providers/providers.js";
import { prepareRedis } from "../queue/redis/private.js";
import type { StartRedis } from "../queue/redis/server.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import { specOf } from "../task/image-spec.js";
import { needsSandbox, type Task } from "../task/task.js";
import { checkHandler, modelHandler, sandboxed, type StepHandler } from "../worker/step-handlers.js";
import { prepareEngine, type ReadyEngine } from "./engine.js";

/** All that a run needs from this machine and this process. */
export interface Machine {
  startRedis: StartRedis;

  /** Missing if no code is to run in a container. */
  docker: ReadyEngine | undefined;

  /** Who does the steps of each queue, given the run's sandbox if it has one. */
  performers(sandbox: Sandbox | undefined): { model: StepHandler; check?: StepHandler };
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
    (message) => context.onEvent({ type: "notice", message }),
  );

  const specs = [...tasks].filter(needsSandbox).map(specOf);
  const docker = specs.length > 0 ? await prepareEngine(context, specs, settings.runtime) : undefined;

  return {
    startRedis: await redisFor(context),
    docker,
    performers: (sandbox) => ({
      model: modelHandler(model, { scorer, tools }),
      check: sandbox && docker && sandboxed(checkHandler({ sandbox, images: docker.images, plans: new LatePlans() })),
    }),
  };
}

export function redisFor({ env, onEvent, signal }: Context): Promise<StartRedis> {
  return prepareRedis(env, (message) => onEvent({ type: "notice", message }), signal);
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
