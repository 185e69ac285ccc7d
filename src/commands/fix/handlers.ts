import { checkRepair } from "../../check/repository/repair.js";
import { specOf } from "../../check/containers.js";
import { NO_CONTAINER } from "../../loop/history.js";
import { servedModels, type Settings } from "../../loop/settings.js";
import { toolError } from "../../loop/tools.js";
import type { Model } from "../../model/model.js";
import { openProviders } from "../../model/providers/providers.js";
import { projectFilesOf } from "../../repository/project/plan.js";
import type { Workspace } from "../../repository/workspace.js";
import { type Context, progressOf } from "../../run/context.js";
import { prepareEngine } from "../../run/engine.js";
import { assertPriced } from "../../run/preflight.js";
import type { Task } from "../../task/task.js";
import { standingIn } from "../../worker/check-handler.js";
import type { PreparedWork } from "../../worker/prepared.js";
import { modelHandler, type StepHandler } from "../../worker/step-handlers.js";
import { confirmAgentPass } from "./agent-pass.js";
import { onHost } from "./on-host.js";

/** Finds what a run of `fix` needs in this process. `writer` takes the place of the built-in one. */
export async function prepareRepair(
  workspace: Workspace,
  { task, settings, writer }: { task: Task; settings: Settings; writer?: StepHandler },
  context: Context,
): Promise<PreparedWork> {
  await assertPriced(settings);

  const docker = settings.fix?.on_host
    ? undefined
    : await prepareEngine(context, [specOf(task)], settings.runtime, async ({ locks }) =>
        projectFilesOf(workspace.base, locks),
      );

  return {
    model: writer ?? modelHandler(lazyModel(settings, context), {}),
    docker,
    workspace,
    check(usual = checkerOnHost(workspace, context)) {
      return writer ? confirming(usual, workspace, context) : usual;
    },
  };
}

/** Opens the providers at the first call, so that a command which already passes needs no API key. */
function lazyModel(settings: Settings, context: Context): Model {
  const providers = servedModels(settings).map(({ provider }) => provider);
  let model: Promise<Model> | undefined;

  return async (request, signal) =>
    (await (model ??= openProviders(providers, context.env, progressOf(context).notify)))(request, signal);
}

function checkerOnHost(workspace: Workspace, { env }: Context): StepHandler {
  return async (step, state, signal) => {
    if (step.type === "tool") return { entry: toolError(step.call, "There is no sandbox to run it in.") };

    const { tests: suite, repository = {}, limits } = state.task;
    if (step.type !== "check" || suite?.kind !== "repository")
      throw new TypeError("a step with nothing to check reached the check queue");

    const check = {
      workspace,
      suite,
      repository,
      limits,
      draft: step.draft,
      standing: standingIn(state),
      isOnHost: true,
    };
    const result = await checkRepair(onHost(workspace, env), check, signal);

    return { entry: { type: "check", suite: "tests", result, image: NO_CONTAINER } };
  };
}

function confirming(check: StepHandler, workspace: Workspace, { env }: Context): StepHandler {
  return async (step, state, signal) => {
    const done = await check(step, state, signal);
    const entry = "entry" in done ? done.entry : undefined;

    if (
      step.type === "check" &&
      entry?.type === "check" &&
      entry.result.verdict === "passed" &&
      standingIn(state).first
    ) {
      entry.result = await confirmAgentPass(entry.result, workspace, step.draft, {
        env,
        isOnHost: entry.image === NO_CONTAINER,
      });
    }

    return done;
  };
}
