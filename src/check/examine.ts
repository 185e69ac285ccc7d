import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { MIB } from "../input/quantity.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import { containerSpecIn } from "./containers.js";
import type { Helpers } from "./helpers.js";
import { kindOf, KINDS, Suite } from "./kinds/kinds.js";
import { Checkable, namedSuitesOf, SuiteName, suitesOf } from "./suites.js";

// What is settled about a task's tests before any candidate runs.

/** Tests that no candidate could pass. `problem` completes "the tests ...". */
export const BadSuite = z.object({
  id: z.string(),
  suite: SuiteName,
  problem: z.string(),
  missing: z.string().optional(),
});
export type BadSuite = z.infer<typeof BadSuite>;

/** The suites that do not fit their task's limits. Finding them needs no sandbox. */
export function oversizedSuites(task: Checkable): BadSuite[] {
  return namedSuitesOf(task).flatMap(([name, suite]) => {
    const problem = kindOf(suite).problemWithSize(suite, task);

    return problem ? [{ id: task.id, suite: name, problem }] : [];
  });
}

function isExamined(suite: Suite): boolean {
  const kind = kindOf(suite);

  return kind.examine !== undefined && (kind.needsExamining?.(suite) ?? true);
}

export function needsExamining(task: Checkable): boolean {
  return suitesOf(task).some((suite) => isExamined(suite));
}

/** Finds the bad tests of tasks that share an image, and gives the others their plans. It throws as the sandbox does. */
export async function examineTasks<Owner extends Checkable>(
  sandbox: Sandbox,
  image: string,
  given: readonly Owner[],
  signal?: AbortSignal,
  helpers?: Helpers,
): Promise<{ bad: BadSuite[]; tasks: Owner[] }> {
  const tasks = given.map((task) => ({ ...task }));
  const bad: BadSuite[] = [];
  const all = tasks.flatMap((task) =>
    namedSuitesOf(task).map(([name, suite]) => ({
      task,
      name,
      suite,
      helpers,
      containerSpec: containerSpecIn(image, task),
    })),
  );

  for (const [kindName, kind] of KINDS) {
    const suites = all.filter(({ suite }) => suite.kind === kindName);
    const examined = (await kind.examine?.(sandbox, suites, signal)) ?? [];

    for (const [index, { task, name }] of suites.entries()) {
      const found = examined[index];

      if (found && "problem" in found) bad.push({ id: task.id, suite: name, ...found });
      else if (found) task[name] = found.suite;
    }
  }

  return { bad, tasks };
}

/**
 * Plans the suites that arrive without one: from a request, from a run that no worker could examine, and from a run of
 * format 1. The last few are remembered, since the same tests tend to come again.
 */
export class LatePlans {
  private readonly suites = new LRUCache<string, Suite>({ max: 1000, maxSize: 32 * MIB });

  async planned(
    sandbox: Sandbox,
    image: string,
    task: Checkable,
    suite: Suite,
    signal?: AbortSignal,
    helpers?: Helpers,
  ): Promise<Suite> {
    const plan = kindOf(suite).latePlanner?.({ task, suite, helpers, containerSpec: containerSpecIn(image, task) });
    if (!plan) return suite;

    const json = JSON.stringify([image, task, suite]);
    const key = createHash("sha256").update(json).digest("hex");
    const planned = this.suites.get(key) ?? (await plan(sandbox, signal));
    this.suites.set(key, planned, { size: json.length });

    return planned;
  }
}
