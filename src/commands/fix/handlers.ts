import { attemptsOf } from "../../loop/attempts.js";
import { NO_CONTAINER } from "../../loop/history.js";
import type { Settings } from "../../loop/settings.js";
import { historyOf } from "../../record/samples.js";
import { checkTree } from "../../repository/check/check.js";
import { confirmed } from "../../repository/check/confirm.js";
import { prepareImage } from "../../repository/check/image.js";
import { assertFits, inContainer } from "../../repository/check/in-container.js";
import { onHost } from "../../repository/check/on-host.js";
import type { Workspace } from "../../repository/workspace.js";
import type { Context } from "../../run/context.js";
import { assertPriced } from "../../run/preflight.js";
import type { Sandbox } from "../../sandbox/sandbox.js";
import type { Task } from "../../task/task.js";
import type { PreparedWork } from "../../worker/prepared.js";
import type { StepHandler } from "../../worker/step-handlers.js";

/** Finds what a run of `fix` needs, and says who does its steps. They are done in this process alone. */
export async function prepareRepair(
  workspace: Workspace,
  { task, settings, writer }: { task: Task; settings: Settings; writer: StepHandler },
  context: Context,
): Promise<PreparedWork> {
  await assertPriced(settings);

  if (!workspace.on_host) assertFits(workspace.base, task.limits);
  const docker = workspace.on_host ? undefined : await prepareImage(workspace, task.image, settings.runtime, context);

  return { model: writer, docker, check: (sandbox) => checker(workspace, sandbox, docker?.image ?? NO_CONTAINER) };
}

function checker(workspace: Workspace, sandbox: Sandbox | undefined, image: string): StepHandler {
  return async (step, { task, settings, sample, entries }, signal) => {
    if (step.type !== "check") throw new TypeError("a step with nothing to check reached the check queue");

    const place = sandbox ? inContainer(workspace, sandbox, image, step.vanishedBefore) : onHost(workspace);
    const first = attemptsOf(historyOf(sample, entries))[0]?.tests;
    let result = await checkTree(place, { workspace, draft: step.draft, limits: task.limits, first }, signal);

    if (first && result.verdict === "passed" && settings.models?.generate.provider === "agent") {
      result = await confirmed(result, workspace, step.draft);
    }

    return { entry: { type: "check", suite: "tests", result, image } };
  };
}
