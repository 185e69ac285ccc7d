import type { TaskSources } from "../../src/task/entries.js";
import { loadTaskSet } from "../../src/task/load.js";
import { readCandidates, type SampleSource } from "../../src/task/samples.js";
import type { Selection } from "../../src/task/selection.js";
import type { LoadedTask } from "../../src/task/task-set.js";
import { TaskTable } from "../../src/task/task-table.js";

export const RIGHT = "def add(a, b):\n    return a + b\n";
export const WRONG = "def add(a, b):\n    return 0\n";

/** A task whose first case fails for WRONG, and whose second passes for both. */
export function addTask(fields: Record<string, unknown> = {}) {
  return {
    id: "add",
    prompt: "Write add(a, b).",
    entry_point: "add",
    tests: {
      cases: [
        { args: [2, 3], returns: 5 },
        { args: [-777, 777], returns: 0 },
      ],
    },
    ...fields,
  };
}

export function addTasks(count: number) {
  return Array.from({ length: count }, (_, index) =>
    addTask({ id: `add-${index}`, prompt: `Write add, number ${index}.` }),
  );
}

/** As much of a task as a draft needs. */
export const F = { language: "python", entry_point: "f" } as const;

export function proseTask(fields: Record<string, unknown> = {}) {
  return {
    id: "tides",
    prompt: "Explain tides.",
    rubric: { criteria: ["It is short", "It names the moon"] },
    ...fields,
  };
}

/** All the tasks at once, which the product never needs. */
export async function loadTasks(sources: TaskSources, selection?: Selection) {
  return [...(await loadTaskSet(sources, { selection })).tasks];
}

export async function loadCandidates(source: SampleSource, all: LoadedTask[], warn: (message: string) => void) {
  return listed(readCandidates(source, { ids: all.map(({ id }) => id), tasks: TaskTable.of(all), nameless: [] }, warn));
}

export async function listed<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const all: Item[] = [];
  for await (const item of items) all.push(item);

  return all;
}
