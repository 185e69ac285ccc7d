import { expect, test } from "vitest";
import { check } from "../../src/index.js";
import { folderWith, rowsOf } from "../support/files.js";
import { WHOLE } from "../support/size.js";
import { containers, data, rowsIn } from "./support.js";

const HUMANEVAL = data("humaneval/HumanEval.jsonl.gz");

test("human-eval's own example gives 0.5", async () => {
  const options = { out: folderWith(), timeout: 3 };
  const summary = await check(
    data("humaneval/example_problem.jsonl"),
    data("humaneval/example_samples.jsonl"),
    options,
  );

  expect(summary.pass_at_k).toEqual({ 1: 0.5 });
});

const CODEGEN = "samples/codegen-16b.jsonl";

async function checkCodeGen(samples: Record<string, unknown>[]) {
  const summary = await check(HUMANEVAL, samples, { out: folderWith(), timeout: 3, containers, k: [1, 5, 10] });
  const rows = rowsOf(summary.dir, "results.jsonl");

  return {
    rows: rows.length,
    disagreeing: rows.filter(({ result, input }) => result.split(":")[0] !== input.reference),
    rates: Object.values(summary.pass_at_k).map((rate) => rate?.toFixed(4)),
  };
}

test.runIf(WHOLE)("CodeGen-16B's 1,640 samples agree with the reference harness, row for row", async () => {
  expect(await checkCodeGen(rowsIn(CODEGEN))).toEqual({
    rows: 1640,
    disagreeing: [],
    rates: ["0.2122", "0.3991", "0.4695"],
  });
});

test.skipIf(WHOLE)("CodeGen-16B's samples for every eighth task agree with the reference harness", async () => {
  const samples = rowsIn(CODEGEN).filter(({ task_id }) => task_id.split("/")[1] % 8 === 0);

  expect(await checkCodeGen(samples)).toMatchObject({ rows: 210, disagreeing: [] });
});

test("GPT-4's solutions pass HumanEval, and fail HumanEval+ as the holdout, as in the reference harness", async () => {
  // The slice has every twentieth task, the one whose HumanEval+ test is broken, and all that fail only HumanEval+.
  const samples = rowsIn("samples/gpt-4-reflexion.jsonl").filter(
    ({ reference, reference_plus }, index) =>
      WHOLE || index % 20 === 0 || index === 32 || (reference === "passed" && reference_plus !== "passed"),
  );
  const holdout = data("humaneval-plus/HumanEvalPlus-OriginFmt.jsonl.gz");
  const only = samples.map(({ task_id }) => task_id);
  const summary = await check(HUMANEVAL, samples, { out: folderWith(), timeout: 120, containers, holdout, only });
  const rows = rowsOf(summary.dir, "results.jsonl");

  const disagreeing = rows.filter(
    ({ verdict, passed, input }) =>
      (verdict === "passed") !== (input.reference === "passed") || passed !== (input.reference_plus === "passed"),
  );

  expect(rows).toHaveLength(samples.length);
  expect(disagreeing).toEqual([]);
  expect(summary.outcomes).toMatchObject(WHOLE ? { solved: 137, overfit: 13, unsolved: 14 } : { overfit: 13 });
  expect(summary.warnings).toEqual([expect.stringContaining('"HumanEval/32" cannot be solved')]);
});
