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
