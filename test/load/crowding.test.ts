import { availableParallelism } from "node:os";
import { expect, test } from "vitest";
import { check } from "../../src/index.js";
import { folderWith, rowsOf } from "../support/files.js";
import { WHOLE } from "../support/size.js";
import { ENDLESS, needing, TASK } from "../support/timed.js";

test.each(["fresh", "reused"] as const)(
  "%s: at sixteen checks a core, what needs three fifths of its limit passes, and what never ends times out",
  async (containers) => {
    const solutions = [...ENDLESS, ...Array.from({ length: WHOLE ? 100 : 32 }, () => needing(0.6))];
    const samples = solutions.map((solution) => ({ task_id: "a", solution }));

    const { dir } = await check(TASK, samples, {
      out: folderWith(),
      concurrency: 16 * availableParallelism(),
      containers,
    });

    expect(rowsOf(dir, "results.jsonl").map(({ verdict }) => verdict)).toEqual(
      solutions.map((solution) => (ENDLESS.includes(solution) ? "timeout" : "passed")),
    );
  },
);
