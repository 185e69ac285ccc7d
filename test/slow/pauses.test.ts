import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { MAIN } from "../support/cli.js";
import { folderWith, jsonl, rowsOf } from "../support/files.js";
import { WHOLE } from "../support/size.js";
import { ENDLESS, needing, TASK } from "../support/timed.js";

test("pausing the command at random moments changes no verdict", async () => {
  const text = "1234567\n".repeat(250_000);
  const echo = { id: "b", prompt: "p", tests: { stdio: [1, 2, 3].map(() => ({ input: text, output: text })) } };
  const kinds = [
    ["a", needing(0.3), "passed"],
    ["a", ENDLESS[0], "timeout"],
    ["b", "import sys\nsys.stdout.write(sys.stdin.read())", "passed"],
    ["b", "print(1)", "failed"],
  ];
  const samples = Array.from({ length: 6 }, () => kinds).flat();

  const cwd = folderWith({
    "tasks.jsonl": jsonl([TASK, { ...echo, limits: { timeout: 0.5, output: "8m" } }]),
    "samples.jsonl": jsonl(samples.map(([task_id, solution]) => ({ task_id, solution }))),
  });
  const args = [MAIN, "check", "tasks.jsonl", "samples.jsonl", "--out", "out"];
  const command = spawn(process.execPath, args, { cwd, stdio: "ignore" });
  const ended = once(command, "exit");
  let pauses = 0;

  for (const [running, paused] of fc.sample(fc.tuple(fc.nat(900), fc.nat(WHOLE ? 4000 : 2000)), {
    seed: 15,
    numRuns: 40,
    unbiased: true,
  })) {
    await sleep(running);
    if (!command.kill("SIGSTOP")) break;

    await sleep(++pauses === 12 ? 20_000 : paused);
    command.kill("SIGCONT");
  }

  await ended;
  expect(pauses).toBeGreaterThan(12);
  expect(rowsOf(cwd, "out/results.jsonl").map(({ verdict }) => verdict)).toEqual(
    samples.map(([, , verdict]) => verdict),
  );
});

test("a program that waits for piped input is not charged while the command is paused", async () => {
  const cwd = folderWith({ "count.py": "import sys\nprint('reading', flush=True)\nprint(len(sys.stdin.read()))" });
  const command = spawn(process.execPath, [MAIN, "exec", "count.py", "--timeout", "2"], { cwd });
  const lines = createInterface(command.stdout)[Symbol.asyncIterator]();

  command.stdin.end("x".repeat(20_000_000));
  await lines.next();

  command.kill("SIGSTOP");
  await sleep(5000);
  command.kill("SIGCONT");

  expect((await lines.next()).value).toBe("20000000");
});
