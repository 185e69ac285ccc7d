import { spawn } from "node:child_process";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { check } from "../../src/index.js";
import { MAIN, startProgram } from "../support/cli.js";
import { checkAgainst, engine, image } from "../support/docker.js";
import { folderWith, jsonl, rowsOf } from "../support/files.js";

const ONE = { cases: [{ args: [], returns: 1 }] };
const RIVALS = 3 * availableParallelism();

/** Three busy rivals for each core. The scheduler shares a core by container first, so both kinds are tried. */
const CROWDS = {
  async processes() {
    for (let count = 0; count < RIVALS; count++) {
      const rival = spawn("sh", ["-c", "while :; do :; done"], { detached: true });
      onTestFinished(() => void rival.kill("SIGKILL"));
    }
  },

  async containers() {
    for (let count = 0; count < RIVALS; count++) {
      const Cmd = ["timeout", "300", "sh", "-c", "while :; do :; done"];
      const rival = await engine.createContainer({
        Image: image,
        Cmd,
        NetworkDisabled: true,
        HostConfig: { NetworkMode: "none" },
      });

      onTestFinished(() => rival.remove({ force: true }));
      await rival.start();
    }
  },
};

const LANGUAGES = {
  python: {
    work: "def f():\n    for _ in range(6 * 10 ** 7): pass\n    return 1",
    code: "assert f() == 1",
    sleep: "import time\ndef f(): time.sleep(600)",
    spin: "def f():\n    while True: pass",
  },
  javascript: {
    work: "function f() { let x = 1; for (let i = 0; i < 3e8; i++) x = (x * 31 + i) | 0; return x ? 1 : 1 + x }",
    code: "assert.equal(await f(), 1)",
    sleep: "const f = () => new Promise((resolve) => setTimeout(resolve, 6e5))",
    spin: "function f() { for (;;); }",
  },
};

describe.each(Object.entries(CROWDS))("among busy %s", (_kind, gather) => {
  test.each(Object.entries(LANGUAGES))(
    "%s: what needs 60% of its limit passes, and what never ends does not",
    async (language, { work, code, sleep, spin }) => {
      const alone = await checkAgainst({ code }, work, { language, limits: { timeout: 60 } });
      const fields = { language, limits: { timeout: alone.seconds / 0.6 } };
      await gather();

      const started = performance.now();
      expect(await checkAgainst({ code }, work, fields)).toMatchObject({ feedback: "", verdict: "passed" });

      // By the clock on the wall it would have failed.
      expect((performance.now() - started) / 1000).toBeGreaterThan(fields.limits.timeout);

      expect((await checkAgainst(ONE, work, fields)).verdict).toBe("passed");
      for (const endless of [sleep, spin]) {
        expect((await checkAgainst({ code }, endless, { language, limits: { timeout: 0.5 } })).verdict).toBe("timeout");
      }
    },
  );
});

test.each([
  ["python", "in the solution", "def f(): return len(b'x' * 2 ** 28)"],
  [
    "python",
    "in a child, after which the answer is right",
    "import os\ndef f():\n    if os.fork() == 0: b'x' * 2 ** 28\n    os.wait()\n    return 1",
  ],
  ["javascript", "on the heap", "function f() { for (const all = []; ; ) all.push(Array(1e5).fill(0.5)) }"],
])("%s: a memory kill %s is the memory limit, 50 times out of 50", async (language, _where, solution) => {
  const task = { id: "a", prompt: "p", language, entry_point: "f", tests: ONE, limits: { memory: "64m" } };
  const samples = Array.from({ length: 50 }, () => ({ task_id: "a", solution }));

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
