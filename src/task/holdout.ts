import { moduleOf } from "../draft/paths.js";
import { TillgreenError } from "../errors.js";
import { finder, listIds } from "./ids.js";
import { loadTasks, type LoadedTask } from "./load.js";
import { callsEntryPoint, type Suite, type Task } from "./task.js";

/** Gives each task the tests of its namesake in another dataset as its holdout. */
export async function withHoldout(
  tasks: readonly LoadedTask[],
  source: string,
  warn: (message: string) => void,
): Promise<LoadedTask[]> {
  const others = await loadTasks([source]);
  const find = finder(others);

  const unmatched = tasks.filter(({ id }) => !find(id));
  if (unmatched.length === tasks.length) {
    throw new TillgreenError(`--holdout: ${source} has none of these tasks. It has ${listIds(others)}.`);
  }
  if (unmatched.length > 0) {
    warn(`${source} has no holdout for ${unmatched.length} of ${tasks.length} tasks: ${listIds(unmatched)}.`);
  }

  return tasks.map((task) => {
    const other = find(task.id);
    if (!other) return task;

    if (!other.tests || !task.tests) {
      throw new TillgreenError(
        `${(other.tests ? task : other).locate()}: this task has no tests, and --holdout needs them in both files. ` +
          "Add some, or leave it out with --only.",
      );
    }

    if (other.language !== task.language && other.tests.kind !== "stdio") {
      throw new TillgreenError(
        `${other.locate()}: this holdout is in ${other.language}, but ${JSON.stringify(task.id)} is in ${task.language}. ` +
          "Use a dataset in the same language.",
      );
    }

    if (other.tests.kind === "command" && !task.writes) {
      throw new TillgreenError(
        `${other.locate()}: this holdout is a command, so ${JSON.stringify(task.id)} needs "writes". Add that to it.`,
      );
    }

    if (callsEntryPoint(other.tests) && moduleOf(other) !== moduleOf(task)) {
      throw new TillgreenError(
        `${other.locate()}: this holdout imports ${moduleOf(other)}, but the module of ${JSON.stringify(task.id)} is ` +
          `${moduleOf(task)}. Give both the same.`,
      );
    }

    if (callsEntryPoint(other.tests) && other.entry_point !== task.entry_point) {
      throw new TillgreenError(
        `${other.locate()}: this holdout calls ${other.entry_point}, but the entry point of ${JSON.stringify(task.id)} is ` +
          `${task.entry_point || "not given"}. Use a dataset with the same tasks, or leave this one out with --only.`,
      );
    }

    const limits = { ...task.limits, timeout: Math.max(task.limits.timeout, other.limits.timeout) };
    return {
      ...task,
      limits,
      holdout: testsOf(other.tests, other, task),
      locateHoldout: () => other.locate(["tests"]),
    };
  });
}

/** Tests may use the helpers of their own prompt. */
function testsOf(tests: Suite, { preamble }: Task, task: Task): Suite {
  return tests.kind === "code" && preamble !== task.preamble ? { ...tests, code: preamble + tests.code } : tests;
}
