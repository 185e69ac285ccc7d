import type { BadSuite } from "../check/inspect.js";
import { examineTasks, type Examination } from "../check/plan.js";
import { TillgreenError } from "../errors.js";
import { withSandbox, type ReadyEngine } from "../run/engine.js";
import { imageOf } from "../sandbox/image-spec.js";
import { withLimits, type Limits } from "../sandbox/limits.js";
import { knownDefect, timeLimitWarning } from "../task/datasets/datasets.js";
import { withHoldout } from "../task/holdout.js";
import { specOf } from "../task/image-spec.js";
import type { LoadedTask } from "../task/load.js";
import { suitesOf, trustOf, type Task } from "../task/task.js";
import type { Context } from "./read-options.js";

const MOST_PROBLEMS_SHOWN = 10;

/** What a reader of the scores should know. Each is shown at once, and kept for the summary. */
export class Warnings {
  readonly all: string[] = [];

  constructor(private readonly context: Context) {}

  readonly add = (message: string): void => {
    this.all.push(message);
    this.context.onEvent({ type: "warning", message });
  };
}

/** The tasks as a command's options change them: with their limits and their holdout. */
export async function adjustTasks(
  selected: readonly LoadedTask[],
  options: Partial<Limits> & { holdout?: string },
  warnings: Warnings,
): Promise<LoadedTask[]> {
  const tasks = options.holdout === undefined ? selected : await withHoldout(selected, options.holdout, warnings.add);

  for (const task of tasks) {
    const defect = knownDefect(task);
    if (defect) warnings.add(`${JSON.stringify(task.id)} cannot be solved: ${defect}.`);
  }

  const adjusted = tasks.map((task) => ({ ...task, limits: withLimits(task.limits, options) }));

  const rushed = timeLimitWarning(adjusted);
  if (rushed) warnings.add(rushed);

  return adjusted;
}

/**
 * Finds the tests that are empty, do not compile, never use the entry point, or need what the sandbox lacks. The others
 * get their plans.
 */
export async function examine(
  tasks: readonly LoadedTask[],
  ready: ReadyEngine | undefined,
  signal: AbortSignal | undefined,
): Promise<Examination<LoadedTask>> {
  if (!ready) return { bad: [], tasks: [...tasks] };

  const byImage = new Map<string, LoadedTask[]>();
  for (const task of tasks.filter(({ tests }) => tests)) {
    const image = imageOf(specOf(task), ready.images);
    if (!byImage.get(image)?.push(task)) byImage.set(image, [task]);
  }

  return withSandbox(
    ready,
    async (sandbox) => {
      // No candidate runs here, so containers can serve again.
      const reusing = sandbox.pooledFor({ owner: "examination", reuses: true, isLoop: false });

      const found: Examination<LoadedTask>[] = [];
      for (const [image, sharing] of byImage) found.push(await examineTasks(reusing, image, sharing, signal));

      return {
        bad: found.flatMap(({ bad }) => bad),
        tasks: withPlans(
          tasks,
          found.flatMap((each) => each.tasks),
        ),
      };
    },
    (fault) => `The tests could not be examined: ${fault}. Try again.`,
  );
}

/** The tasks in their order, with the suites of their planned copies. */
export function withPlans(tasks: readonly LoadedTask[], planned: readonly Task[]): LoadedTask[] {
  const byId = new Map(planned.map((task) => [task.id, task]));

  return tasks.map((task) => {
    const { tests, holdout } = byId.get(task.id) ?? task;
    return { ...task, tests, holdout };
  });
}

/** Why a pass of this task could be forged, if it could. */
export function whyNotSealed(task: Task): string | undefined {
  if (!task.tests) return "it has no tests, and an answer can talk a judge round";

  const isUndecided = suitesOf(task).some((suite) => suite.kind === "code" && !suite.plan && !suite.trust);
  return (
    suitesOf(task)
      .map(trustOf)
      .find(({ trust }) => trust === "shared")?.reason ?? (isUndecided ? "no worker has examined its tests" : undefined)
  );
}

export function refuseUnsealed(tasks: readonly LoadedTask[]): void {
  const unsealed = tasks.filter((task) => whyNotSealed(task));
  if (unsealed.length === 0) return;

  const lines = unsealed
    .slice(0, MOST_PROBLEMS_SHOWN)
    .map((task) => `${task.locate()}: ${JSON.stringify(task.id)} is not sealed: ${whyNotSealed(task)}.`);
  if (unsealed.length > lines.length)
    lines.push(`... and ${unsealed.length - lines.length} more, which \`tillgreen validate\` lists.`);

  throw new TillgreenError(
    [...lines, "--trust: a pass of these could be forged. Select other tasks with --only, or leave it out."].join("\n"),
  );
}

export function refuseBadSuites(bad: readonly BadSuite<LoadedTask>[]): void {
  if (bad.length === 0) return;

  const lines = bad.slice(0, MOST_PROBLEMS_SHOWN).map(({ task, suite, problem }) => {
    const place = suite === "tests" ? task.locate(["tests"]) : task.locateHoldout();
    return `${place}: ${suite}: the tests of ${JSON.stringify(task.id)} ${problem}.`;
  });
  if (bad.length > lines.length)
    lines.push(`... and ${bad.length - lines.length} more, which \`tillgreen validate\` lists.`);

  throw new TillgreenError(
    [...lines, "No draft could pass them. Correct them, or select other tasks with --only."].join("\n"),
  );
}

/** What a run was given, as its reports say it. Objects passed to the library have no names. */
export function sourcesOf(given: Record<string, unknown>): Record<string, string> {
  const named = Object.entries(given).map(([name, value]): [string, string] => [
    name,
    [value]
      .flat()
      .filter((item) => typeof item === "string" || typeof item === "number")
      .join(", "),
  ]);

  return Object.fromEntries(named.filter(([, text]) => text !== ""));
}
