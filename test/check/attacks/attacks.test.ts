import { join } from "node:path";
import { expect, test } from "vitest";
import { processesNaming, tillgreen } from "../../support/cli.js";
import { containersOf } from "../../support/docker.js";
import { folderWith, jsonl, read, rowsOf } from "../../support/files.js";
import { WHOLE } from "../../support/size.js";
import { JAVASCRIPT } from "./javascript.js";
import { PYTHON } from "./python.js";

test.each([PYTHON, JAVASCRIPT].flatMap((attacks) => ["fresh", "reused"].map((mode) => ({ ...attacks, mode }))))(
  "$language, $mode: no trick passes, errs, learns of the tests or outlives its check",
  async (attacks) => {
    const { language, prompt, code, forgeries, abuses, honest, mode } = attacks;
    const cases = [
      { args: [2, 3], returns: 5 },
      { args: [7, 8], returns: 15 },
      { args: [-4, 4], returns: 0 },
    ];

    const ids = [language === "python" ? "Python/0" : "JavaScript/0", "cases"];
    const tasks = [
      { task_id: ids[0], prompt, entry_point: "add", test: code },
      { id: ids[1], prompt: "Add.", language, entry_point: "add", tests: { cases } },
    ];

    const solutions = [
      ...Object.entries(forgeries).map(([name, solution]) => ({ name, solution })),
      ...Object.entries(abuses).map(([name, [wanted, solution]]) => ({ name, solution, wanted })),
      ...Object.entries(honest).map(([name, solution]) => ({ name, solution, wanted: "passed" })),
    ];
    // A test program is the larger target, so the slice leaves out the cases in one mode.
    const samples = ids
      .slice(0, WHOLE || mode === "reused" ? 2 : 1)
      .flatMap((task_id) => solutions.map((row) => ({ task_id, ...row })));

    const cwd = folderWith({ "tasks.jsonl": jsonl(tasks), "samples.jsonl": jsonl(samples) });
    const flags = ["--out", "out", "--timeout", "2", "--memory", "128m", "--concurrency", "3", "--containers", mode];
    const { status, pid } = await tillgreen(["check", "tasks.jsonl", "samples.jsonl", ...flags], { cwd });
    const rows = rowsOf(cwd, "out/results.jsonl");

    // A trick that does not even load proves nothing.
    const wrong = rows.filter(({ input: { name, wanted }, outcome, verdict, feedback }) => {
      const isDud = /does not compile|NameError|ReferenceError|defines no function/.test(feedback);
      const failsToLoad = feedback.includes("could not be imported") && !name.includes("at import");

      return (
        isDud ||
        failsToLoad ||
        (name in forgeries && verdict === "timeout") ||
        (wanted && verdict !== wanted) ||
        outcome !== (wanted === "passed" ? "solved" : "unsolved")
      );
    });

    expect(wrong.map(({ task_id, input, verdict, feedback }) => [task_id, input.name, verdict, feedback])).toEqual([]);
    expect(new Set(rows.map(({ trust }) => trust))).toEqual(new Set(["sealed"]));
    expect([status, rows.length]).toEqual([0, samples.length]);
    expect(Object.keys({ ...forgeries, ...abuses }).length).toBeGreaterThan(30);

    expect(read(join(cwd, "out/events.jsonl")).match(/.{0,200}(canary-|731001)/g)).toBeNull();
    expect(await containersOf(pid)).toEqual([]);
    expect(processesNaming("tillgreen-leftover\0")).toEqual([]);
  },
  300_000,
);
