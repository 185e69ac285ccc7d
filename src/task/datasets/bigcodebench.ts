import { z } from "zod";
import { fieldIn, id, parseFields, words } from "../../input/fields.js";
import type { FileRecord } from "../../input/file-record.js";
import { DEFAULT_LIMITS } from "../../sandbox/limits.js";
import { entryPoint } from "../task-file.js";
import type { Task } from "../task.js";
import type { Dataset } from "./dataset.js";
import { preambleOf } from "./humaneval.js";

const Row = z.object({
  task_id: id,

  // The older layout has `prompt`, and is otherwise HumanEval's.
  complete_prompt: words.optional(),
  prompt: words.optional(),

  entry_point: entryPoint,
  test: words,
  canonical_solution: z.string().optional(),
});

/** What its harness gives a task. */
const SECONDS = 240;

/** There the solution sees what the tests import, and Python 3.10 still has unittest's older names. */
const AS_IN_ITS_HARNESS = `

import solution as _solution, unittest as _unittest
vars(_solution).update({name: value for name, value in globals().items() if name[0] != "_"} | vars(_solution))
for _name in ("assertEqual", "assertNotEqual", "assertAlmostEqual", "assertNotAlmostEqual"):
    setattr(_unittest.TestCase, _name + "s", getattr(_unittest.TestCase, _name))
_unittest.TestCase.assertRegexpMatches = _unittest.TestCase.assertRegex
_unittest.TestCase.assertRaisesRegexp = _unittest.TestCase.assertRaisesRegex
`;

export const bigCodeBench: Dataset = {
  matches: (row) => "test" in row && (String(row.task_id).startsWith("BigCodeBench/") || "libs" in row),
  toTask: readBigCodeBench,
};

/** Its tests patch the solution's modules and share files with it, so they run in its process. */
function readBigCodeBench(record: FileRecord): Task {
  const row = parseFields(Row, record.value, fieldIn(record));
  const prompt = parseFields(words, row.complete_prompt ?? row.prompt, () => fieldIn(record)(["complete_prompt"]));

  return {
    id: row.task_id,
    prompt,
    language: "python",
    entry_point: row.entry_point,
    prompt_is_code: true,
    preamble: preambleOf(prompt, row.entry_point),
    tests: { kind: "code", code: row.test + AS_IN_ITS_HARNESS, trust: "shared", dataset: "BigCodeBench" },
    reference: row.canonical_solution === undefined ? undefined : prompt + row.canonical_solution,
    limits: { ...DEFAULT_LIMITS, timeout: SECONDS },
  };
}
