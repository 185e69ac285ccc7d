import { expect, test } from "vitest";
import { check, run } from "../../src/index.js";
import { fileWith, folderWith, jsonl, rowsOf } from "../support/files.js";
import { WHOLE } from "../support/size.js";
import { containers, data, rowsIn } from "./support.js";

// Every tenth task, and those with a helper, a wrong entry point or a package.
const SCRIPTING = [32, 38, 114, 162, ...Array.from({ length: 17 }, (_, index) => 10 * index)];
// Task 162 needs Boost or OpenSSL in C++, whose image takes long to build.
const COMPILED = [10, 20];

/** Its tests call C's own strlen, and never the solution's. */
const TRUE_OF_ANY = "CPP/23 buggy";

/** Their references pass only by chance. */
const CHANCY = ["Go/95 canonical", "Rust/32 canonical"];

function tasksIn(language: string) {
  const path = `humanevalpack/${language}.jsonl.gz`;

  const slice = ["python", "js"].includes(language) ? SCRIPTING : COMPILED;

  return { file: data(path), rows: rowsIn(path).filter((_, index) => WHOLE || slice.includes(index)) };
}

// Rust's crates take minutes to compile.
test.each(["python", "js", "cpp", "go", "java", ...(WHOLE ? ["rust"] : [])])(
  "%s: every right solution passes, and no buggy one",
  async (language) => {
    const { file, rows } = tasksIn(language);
    const samples = rows.flatMap((row) =>
      ["canonical", "buggy"].map((label) => ({ task_id: row.task_id, completion: row[`${label}_solution`], label })),
    );

    const summary = await check(file, samples, { out: folderWith(), timeout: 3, containers });
    const surprises = rowsOf(summary.dir, "results.jsonl")
      .filter(({ passed, input }) => passed !== (input.label === "canonical"))
      .map(({ task_id, input }) => `${task_id} ${input.label}`)
      .filter((name) => !CHANCY.includes(name));

    expect(summary.outcomes.solved + summary.outcomes.unsolved).toBe(samples.length);
    expect(surprises).toEqual(WHOLE && language === "cpp" ? [TRUE_OF_ANY] : []);
  },
);

test.each(["python", "js"])("%s: the loop gets from a buggy draft to a right one", async (language) => {
  const { file, rows } = tasksIn(language);
  const { task_id, prompt, declaration, buggy_solution, canonical_solution } = rows[1];
  const replay = fileWith(
    "r.jsonl",
    jsonl([{ task_id, drafts: [declaration + buggy_solution, prompt + canonical_solution] }]),
  );

  const summary = await run(file, { out: folderWith(), only: task_id, replay, timeout: 3 });
  expect(summary.solved_by_attempt.slice(0, 2)).toEqual([0, 1]);
});
