import { checkDraft } from "../check/check.js";
import { containerSpecOf } from "../check/containers.js";
import type { LatePlans } from "../check/examine.js";
import type { Helpers } from "../check/helpers.js";
import type { Standing } from "../check/kinds/kind.js";
import type { BlobSource } from "../input/blob.js";
import type { Entry } from "../loop/history.js";
import type { Settings } from "../loop/settings.js";
import type { CheckStep } from "../loop/step.js";
import type { SampleState } from "../queue/dispatch.js";
import type { Checkout } from "../repository/workspace.js";
import type { PoolUse } from "../sandbox/docker/pool-policy.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import type { Task } from "../task/task.js";
import { runCommand } from "../writer/run-command.js";
import { Writer } from "../writer/writer.js";
import { runScratch } from "./scratch.js";
import { attemptsIn, type StepHandler } from "./step-handlers.js";
import { commandOf } from "./trees.js";

export function poolUseOf(run: string, { models, containers, fix }: Settings): PoolUse {
  return { owner: run, reuses: containers === "reused", isLoop: models !== null && !fix };
}

/** What a process that does checks has for them. */
export interface Checking extends Required<Helpers> {
  sandbox: Sandbox;
  plans: LatePlans;
  source: BlobSource;
  /** The repository that lives in a task's image. */
  readImage: (task: Task) => Promise<Checkout>;
}

/** It throws as the sandbox does, so it is for use inside `catchingFaults`. */
export function checkHandler(checking: Checking): StepHandler {
  const { sandbox, images, workspaceFor } = checking;

  return async (step, state, signal) => {
    const { task, settings } = state;
    if (step.type === "check") {
      const rules = { stopsAtFailure: settings.stop_at_first_failure, standing: settings.fix && standingIn(state) };

      return { entry: await checkEntry(checking, task, { ...step, ...rules }, signal) };
    }
    if (step.type !== "tool") throw new TypeError("a step with nothing to check reached the check queue");

    const containerSpec = containerSpecOf(task, images);
    if (!task.repository)
      return { entry: await runScratch(sandbox, step, { language: task.language, containerSpec }, signal) };

    const workspace = await workspaceFor(task, commandOf(task));
    const tree = new Writer(task, settings, workspace).treeFor(step.role, attemptsIn(state));

    return { entry: await runCommand(sandbox, step, { workspace, tree, containerSpec }, signal) };
  };
}

export function standingIn(state: SampleState): Standing {
  const attempts = attemptsIn(state);

  return { attempt: attempts.length, cap: state.settings.max_attempts, first: attempts[0]?.tests };
}

export async function checkEntry(
  checking: Checking,
  task: Task,
  { suite: name, ...request }: Omit<CheckStep, "type" | "delay"> & { stopsAtFailure?: boolean; standing?: Standing },
  signal: AbortSignal,
): Promise<Entry> {
  const { sandbox, images, plans, source } = checking;
  const { image } = containerSpecOf(task, images);
  const given = task[name];
  if (!given) throw new TypeError(`the task has no ${name} to check`);

  const suite = await plans.planned(sandbox, image, task, given, signal, checking);
  const result = await checkDraft(sandbox, { ...request, task, suite, image, source, helpers: checking }, signal);

  return { type: "check", suite: name, result, image };
}
