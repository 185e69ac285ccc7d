import { isDeepStrictEqual } from "node:util";
import { Suite } from "../check/kinds/kinds.js";
import { callsEntryPoint, runsCommand, runsDraftAsProgram } from "../check/suites.js";
import { moduleOf } from "../draft/paths.js";
import { TillgreenError } from "../errors.js";
import type { Progress } from "../host/progress.js";
import type { Limits } from "../sandbox/limits.js";
import { readTaskEntries, repeatedId, type TaskEntry } from "./entries.js";
import { finder, listIds } from "./ids.js";
import { type LoadedTask, TaskSet } from "./task-set.js";
import { Task } from "./task.js";

/** Gives each task the tests of its namesake in another dataset as its holdout. */
export async function addHoldout(
  set: TaskSet,
  source: string,
  progress: Progress,
  warn: (message: string) => void,
): Promise<void> {
  const ids = [...set.tasks.ids()];
  const spellings = new Set(ids.flatMap((id) => [id, id.replace(/^mbpp\//i, "")]));
  const others = new Map<string, TaskEntry>();

  await readTaskEntries([source], {
    set,
    progress,
    usualRubric: undefined,
    isHoldout: true,
    isWanted: (id) => spellings.has(id) || spellings.has(id.replace(/.*\//, "")),
    onEntry(entry) {
      if (entry.isGuess && entry.error) throw entry.error;

      const earlier = others.get(entry.id);
      const error = earlier && repeatedId(entry, earlier.place);
      others.set(entry.id, error ? { ...entry, error } : entry);
    },
  });

  const find = finder(others.keys());
  const unmatched = ids.filter((id) => find(id) === undefined);

  if (unmatched.length === ids.length) {
    throw new TillgreenError(
      (name) => `${name("holdout")}: ${source} has none of these tasks. It has ${listIds([...others.keys()])}.`,
    );
  }
  if (unmatched.length > 0) {
    warn(`${source} has no holdout for ${unmatched.length} of ${ids.length} tasks: ${listIds(unmatched)}.`);
  }

  for (const task of set.tasks) {
    const { read, error } = others.get(find(task.id) ?? "") ?? {};
    const other = error ? undefined : read?.();
    const misfit = other && misfitOf(other, task);

    if (error) set.refuse(task.id, error);
    else if (misfit) set.refuse(task.id, new TillgreenError(misfit));
    else if (other?.tests) {
      const larger = (name: keyof Limits): number => Math.max(task.limits[name], other.limits[name]);
      const limits = { ...task.limits, timeout: larger("timeout"), memory: larger("memory"), output: larger("output") };
      const places = { ...task.places, holdout: other.places.tests };

      set.tasks.set(task.id, set.store({ ...task, limits, places, holdout: testsOf(other.tests, other, task) }));
    }
  }
}

function misfitOf(other: LoadedTask, task: LoadedTask): string | undefined {
  const [place, name] = [other.places.task, JSON.stringify(task.id)];

  if (!other.tests || !task.tests) {
    return `${(other.tests ? task : other).places.task}: this task has no tests, and a holdout needs them in both files. Add some.`;
  }
  if (
    !isDeepStrictEqual(other.repository?.tree, task.repository?.tree) ||
    other.repository?.workdir !== task.repository?.workdir
  ) {
    return `${place}: this holdout is not for the repository of ${name}. Give both the same.`;
  }
  if (other.language !== task.language && !runsDraftAsProgram(other.tests)) {
    return `${place}: this holdout is in ${other.language}, but ${name} is in ${task.language}. Use a dataset in the same language.`;
  }
  if (runsCommand(other.tests) && !task.writes && !task.repository) {
    return `${place}: this holdout is a command, so ${name} needs "writes". Add that to it.`;
  }
  if (callsEntryPoint(other.tests) && moduleOf(other) !== moduleOf(task)) {
    return `${place}: this holdout imports ${moduleOf(other)}, but the module of ${name} is ${moduleOf(task)}. Give both the same.`;
  }
  if (callsEntryPoint(other.tests) && other.entry_point !== task.entry_point) {
    return (
      `${place}: this holdout calls ${other.entry_point}, but the entry point of ${name} is ` +
      `${task.entry_point || "not given"}. Use a dataset with the same tasks.`
    );
  }

  return undefined;
}

/** Tests may use the helpers of their own prompt. */
function testsOf(tests: Suite, { preamble }: Task, task: Task): Suite {
  return tests.kind === "code" && preamble !== task.preamble ? { ...tests, code: preamble + tests.code } : tests;
}
