// Tests as people write them, each with a right and a wrong solution. The labels are a model's, and were confirmed with
// plain pytest and Node.

import { describe, expect, test } from "vitest";
import { check } from "../../src/index.js";
import { folderWith, ROOT, rowsOf } from "../support/files.js";
import { WHOLE } from "../support/size.js";

async function checkAll(folder: string, change = (task: any) => task, isTaken = (_id: string, _at: number) => true) {
  const rowsIn = (name: string) => rowsOf(ROOT, `test/fixtures/${folder}/${name}.jsonl`);
  const tasks = rowsIn("tasks").filter(({ id }, at) => isTaken(id, at));
  const samples = rowsIn("samples").filter(({ task_id }) => tasks.some(({ id }) => id === task_id));
  const summary = await check(tasks.map(change), samples, { out: folderWith(), containers: "reused" });
  const rows = rowsOf(summary.dir, "results.jsonl");

  expect(rows).toHaveLength(samples.length);
  return { summary, rows, mistaken: rows.filter(({ passed, input }) => passed !== input.right) };
}

describe("everyday tests", { timeout: 600_000 }, () => {
  test("with their references, every sample gets its right answer", async () => {
    const { summary, rows, mistaken } = await checkAll("everyday");
    const trustOf = (id: string) => rows.find(({ task_id }) => task_id === id).trust;

    expect(mistaken).toEqual([]);
    expect(["defensive-copy", "operator", "js-prompt-wording"].map(trustOf)).toEqual(["sealed", "sealed", "sealed"]);
    expect(["capsys-no-secret", "live-list", "many-calls"].map(trustOf)).toEqual(["shared", "shared", "shared"]);
    expect(summary.passes!.sealed + summary.passes!.shared).toBe(48);

    const totals = new Map(rows.map(({ task_id, tests_total }) => [task_id, tests_total]));
    expect(rows.filter((row) => row.tests_total !== totals.get(row.task_id))).toEqual([]);
    expect(rows.filter((row) => row.passed !== (row.tests_passed === row.tests_total))).toEqual([]);
  });

  test("without them, no wrong one passes, and the few right ones that fail are disputed", async () => {
    const { summary, mistaken } = await checkAll(
      "everyday",
      (task) => ({ ...task, reference: undefined }),
      (id, at) => WHOLE || at % 4 === 0 || id === "live-list",
    );

    expect(mistaken.filter(({ passed, disputed }) => passed || !disputed)).toEqual([]);
    expect(mistaken.map(({ task_id }) => task_id)).toContain("live-list");
    expect(mistaken.length).toBeLessThanOrEqual(5);
    expect(summary.disputed).toBe(mistaken.length);
    expect(summary.warnings.join()).toContain('A "reference" in the task would settle it');
  });
});

test("the habits of contest programs", { timeout: 600_000 }, async () => {
  expect((await checkAll("contest")).mistaken).toEqual([]);
});
