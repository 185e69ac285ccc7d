import { join } from "node:path";
import { expect, test } from "vitest";
import { check } from "../../src/index.js";
import { MAIN, startProgram } from "../support/cli.js";
import { folderWith, jsonl, rowsOf } from "../support/files.js";
import { WHOLE } from "../support/size.js";

const ONE = { cases: [{ args: [], returns: 1 }] };

test.each([
  ["python", "in the solution", "def f(): return len(b'x' * 2 ** 28)"],
  [
    "python",
    "in a child, after which the answer is right",
    "import os\ndef f():\n    if os.fork() == 0: b'x' * 2 ** 28\n    os.wait()\n    return 1",
  ],
  ["javascript", "on the heap", "function f() { for (const all = []; ; ) all.push(Array(1e5).fill(0.5)) }"],
])("%s: a memory kill %s is the memory limit, every time", async (language, _where, solution) => {
  const task = { id: "a", prompt: "p", language, entry_point: "f", tests: ONE, limits: { memory: "64m" } };
  const samples = Array.from({ length: WHOLE ? 50 : 16 }, () => ({ task_id: "a", solution }));

  const { dir } = await check(task, samples, { out: folderWith(), concurrency: 4 });
  expect(rowsOf(dir, "results.jsonl").map(({ verdict }) => verdict)).toEqual(samples.map(() => "memory_limit"));
});

test.each([
  ["cases", { entry_point: "f", tests: ONE }],
  ["stdio", { tests: { stdio: [{ output: "1" }] } }],
  ["command", { tests: { command: "python solution.py" } }],
])("%s: endless output leaves the worker's memory flat", async (_kind, fields) => {
  const peakWith = async (output: string) => {
    const cwd = folderWith({
      "task.json": JSON.stringify({ id: "a", prompt: "p", limits: { output, timeout: 120 }, ...fields }),
      "samples.jsonl": jsonl([{ task_id: "a", solution: "while True: print('x' * 65535)" }]),
      "peak.cjs": "process.on('exit', () => console.log(process.resourceUsage().maxRSS / 1024))",
    });

    const args = ["--require", join(cwd, "peak.cjs"), MAIN, "check", "task.json", "samples.jsonl", "--out", "out"];
    const { stdout } = await startProgram(process.execPath, args, { cwd }).ended;

    expect(rowsOf(cwd, "out/results.jsonl")[0].verdict).toBe("output_limit");
    return Number(stdout);
  };

  // In MiB. Garbage comes and goes, so even a little output moves the peak.
  expect((await peakWith("256m")) - (await peakWith("64m"))).toBeLessThan(48);
});
