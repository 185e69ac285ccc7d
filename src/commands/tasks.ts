import { yieldIfBusy } from "../host/timers.js";
import { type Context, progressOf } from "../run/context.js";
import { type LimitOverrides, withLimits } from "../sandbox/limits.js";
import { warningsAbout } from "../task/datasets/datasets.js";
import type { TaskSources } from "../task/entries.js";
import { addHoldout } from "../task/holdout.js";
import { useImagePattern } from "../task/image-pattern.js";
import { loadTaskSet } from "../task/load.js";
import { showCondition } from "../task/metadata.js";
import { Rubric } from "../task/rubric.js";
import type { Selection } from "../task/selection.js";
import { TaskSet } from "../task/task-set.js";

/** What a reader of the scores should know. Each is shown at once, and kept for the summary. */
export class Warnings {
  readonly all: string[] = [];

  constructor(private readonly context: Context) {}

  readonly add = (message: string): void => {
    this.all.push(message);
    this.context.onEvent({ type: "warning", message });
  };
}

/** Loads the tasks that the options select, for `plan` to make something of. The set is closed if that throws. */
export async function withTasks<Plan>(
  sources: TaskSources,
  options: Context & Selection & { usualRubric?: Rubric },
  plan: (set: TaskSet) => Promise<Plan>,
): Promise<Plan> {
  const set = await loadTaskSet(sources, {
    selection: options,
    progress: progressOf(options),
    usualRubric: options.usualRubric,
  });

  try {
    return await plan(set);
  } catch (error) {
    set.close();
    throw error;
  }
}

/** Gives the tasks the limits and the holdout of a command's options. */
export async function adjustTasks(
  set: TaskSet,
  options: Context & LimitOverrides & { holdout?: string; imagePattern?: string },
  warnings: Warnings,
): Promise<void> {
  if (options.holdout !== undefined) await addHoldout(set, options.holdout, progressOf(options), warnings.add);

  set.assertAnyIsLeft();
  set.tasks.change((task) => ({ ...task, limits: withLimits(task.limits, options) }));

  if (options.imagePattern !== undefined) useImagePattern(set.tasks, options.imagePattern);

  const found = new Set<string>();
  for (const task of set.tasks) {
    for (const warning of warningsAbout(task)) found.add(warning);
    await yieldIfBusy();
  }
  for (const warning of found) warnings.add(warning);
}

/** The options that chose a run's tasks, for `sourcesOf`. */
export function selectionOf({
  dataset,
  holdout,
  only,
  exclude,
  where,
  limit,
}: Selection & { holdout?: string }): object {
  return { dataset, holdout, only, exclude, where: where?.map(showCondition), limit };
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
