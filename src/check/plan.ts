// What is settled about a task's tests before any candidate runs.

import { createHash } from "node:crypto";
import { availableParallelism } from "node:os";
import { draftOf } from "../draft/draft.js";
import { SuiteName } from "../loop/history.js";
import { needsHostsFile } from "../sandbox/image-spec.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import { specOf } from "../task/image-spec.js";
import type { Suite, Task, TestPlan } from "../task/task.js";
import { checkDraft } from "./check.js";
import { planCode, type Outline } from "./code/plan.js";
import { inspectTests, outlineOf, type BadSuite } from "./inspect.js";

const PLANS_REMEMBERED = 1000;

/** Tests that have a problem are run all the same, and then show it. */
const UNREADABLE = { reason: "its tests have a problem", tests: [], literal: false, classes: [], methods: null };

export interface Examination<Owner extends Task> {
  bad: BadSuite<Owner>[];

  /** In their order. Each suite that needs a plan has one, unless it is bad. */
  tasks: Owner[];
}

/** Finds the bad tests of tasks that share an image, and plans the others. It throws as the sandbox does. */
export async function examineTasks<Owner extends Task>(
  sandbox: Sandbox,
  image: string,
  given: readonly Owner[],
  signal?: AbortSignal,
): Promise<Examination<Owner>> {
  const { bad, outlines } = await inspectTests(sandbox, image, given, signal);
  const tasks = [...given];
  const queue = given.entries();

  const planEach = async (): Promise<void> => {
    for (const [index, task] of queue) {
      const planned = { ...task };

      for (const name of SuiteName.options) {
        const suite = task[name];
        if (!suite || bad.some((found) => found.task === task && found.suite === name)) continue;

        planned[name] = await withPlan(sandbox, image, { task, suite, outline: outlines.get(suite) }, signal);
      }
      tasks[index] = planned;
    }
  };

  const settled = await Promise.allSettled(Array.from({ length: availableParallelism() }, planEach));
  for (const each of settled) if (each.status === "rejected") throw each.reason;

  return { bad, tasks };
}

/**
 * Plans the suites that arrive without one: from a request, from a run that no worker could examine, and from a run of
 * format 1. The last few are remembered, since the same tests tend to come again.
 */
export class LatePlans {
  private readonly plans = new Map<string, TestPlan>();

  async planned(sandbox: Sandbox, image: string, task: Task, suite: Suite, signal?: AbortSignal): Promise<Suite> {
    if (suite.kind !== "code" || suite.plan) return suite;

    const key = createHash("sha256")
      .update(JSON.stringify([image, task, suite]))
      .digest("hex");

    if (!this.plans.has(key)) {
      const outline = await outlineOf(sandbox, image, task, suite, signal);
      const planned = await withPlan(sandbox, image, { task, suite, outline }, signal);

      this.plans.set(
        key,
        (planned.kind === "code" && planned.plan) || { ...UNREADABLE, trust: suite.trust ?? "sealed" },
      );
    }

    const plan = this.plans.get(key);
    for (const oldest of this.plans.keys()) if (this.plans.size > PLANS_REMEMBERED) this.plans.delete(oldest);

    return { ...suite, plan };
  }
}

async function withPlan(
  sandbox: Sandbox,
  image: string,
  { task, suite, outline }: { task: Task; suite: Suite; outline: Outline | undefined },
  signal: AbortSignal | undefined,
): Promise<Suite> {
  if (suite.kind === "code" && outline) {
    const containerSpec = { image, limits: task.limits, hostsFile: needsHostsFile(specOf(task)) };

    return { ...suite, plan: await planCode(sandbox, { task, suite, containerSpec }, outline, signal) };
  }

  // A runner does not report the tests that it could not load, so only a right solution shows how many there are.
  if (suite.kind === "command" && task.reference !== undefined) {
    const result = await checkDraft(sandbox, { task, suite, image, draft: draftOf(task, task.reference) }, signal);

    return result.verdict === "passed" ? { ...suite, total: result.tests_total } : suite;
  }

  return suite;
}
