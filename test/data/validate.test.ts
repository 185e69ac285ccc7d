import { expect, test } from "vitest";
import { validate } from "../../src/index.js";
import { WHOLE } from "../support/size.js";
import { loadTasks } from "../support/tasks.js";
import { data } from "./support.js";

// Slices that hold the tasks which ask the most of a sealed check. docs/agreement.md gives the whole runs.
test.each([
  ["humaneval/HumanEval.jsonl.gz", "HumanEval/{0,10,32,33,38,50,115,163}", 8, []],
  [
    "humaneval-plus/HumanEvalPlus-OriginFmt.jsonl.gz",
    `HumanEval/{2,32,130${WHOLE ? ",15,83,139" : ""}}`,
    WHOLE ? 6 : 3,
    ["HumanEval/32"],
  ],
  ["mbpp/mbpp.jsonl", "{1,2,56,126,367,596,601,737,787,794,798,927}", 12, []],
  ["mbpp/sanitized-mbpp.json", "{2,56,82,126,596,737,787,794,798}", 9, []],
])("the references of %s pass, sealed", async (file, only, tasks, flagged) => {
  const validation = await validate(data(file), { only, timeout: 120 });

  expect(validation).toMatchObject({ tasks, without_reference: [] });
  expect(validation.flagged.map(({ task_id }) => task_id)).toEqual(flagged);
});

test.each([
  ["mbpp/mbpp.jsonl", 974],
  ["mbpp/sanitized-mbpp.json", 427],
])("every prompt of %s gives its function's signature, and none of its tests", async (file, count) => {
  const tasks = await loadTasks([data(file)]);
  const signature = /Its signature is:\n\ndef\s+(\w+)\s*\([^\n]*\)\s*:(\n\nThe tests also use|$)/;

  expect(tasks).toHaveLength(count);
  expect(tasks.filter(({ prompt, entry_point }) => signature.exec(prompt)?.[1] !== entry_point)).toEqual([]);
  expect(tasks.filter(({ prompt }) => prompt.includes("assert "))).toEqual([]);
});
