import { expect, test } from "vitest";
import { checkWith } from "../support/runs.js";
import { WHOLE } from "../support/size.js";
import { data, rowsIn } from "./support.js";

const FILE = "bigcodebench/BigCodeBench.jsonl.gz";

// Tasks that need the tests' imports, unittest's older names, tkinter, pip, a network and numpy.
const SLICE = [0, 176, 220, 272, 394, 562, 717, 90];

/** Their tests were written for other versions of Matplotlib and scipy. */
const FAILING = ["BigCodeBench/111", "BigCodeBench/276"];

test("the references pass, and a task that nothing could pass is no miss", { timeout: 1_800_000 }, async () => {
  const only = WHOLE ? undefined : SLICE.map((number) => `BigCodeBench/${number}`);
  const samples = rowsIn(FILE).map(({ task_id, canonical_solution }) => ({ task_id, completion: canonical_solution }));
  const { rows, summary } = await checkWith(data(FILE), samples, { only });

  expect(rows.filter(({ passed }) => !passed).map(({ task_id }) => task_id)).toEqual(WHOLE ? FAILING : []);
  expect(summary.tasks_left_out).toHaveLength(WHOLE ? 25 : 2);
  expect(summary.tasks_left_out).toEqual(
    expect.arrayContaining([
      { task_id: "BigCodeBench/176", reason: expect.stringContaining("no network") },
      { task_id: "BigCodeBench/272", reason: expect.stringContaining("never use the entry point") },
    ]),
  );
});
