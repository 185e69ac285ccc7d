import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { check, report, resume, run, validate } from "../../src/index.js";
import { MAIN, startProgram, tillgreen } from "../support/cli.js";
import { fileWith, folderWith, jsonl, read, rowsOf } from "../support/files.js";
import { critique, draft, messagesServer, text } from "../support/messages-server.js";
import { addTask, addTasks, RIGHT, WRONG } from "../support/tasks.js";

const HARD_CODED = "def add(a, b):\n    return 5 if a == 2 else 0\n";
const HOLDOUT = { cases: [{ args: [10, 20], returns: 30 }] };

test("check scores against a holdout file, unwraps fences, and says which tasks had no samples", async () => {
  const cwd = folderWith({
    "tasks.jsonl": jsonl(addTasks(2)),
    "plus.jsonl": jsonl(addTasks(2).map((task) => ({ ...task, tests: HOLDOUT }))),
    "samples.jsonl": jsonl(
      [`\`\`\`python\n${RIGHT}\`\`\``, HARD_CODED, WRONG].map((solution) => ({
        task_id: "add-1",
        solution,
        model: "=m",
      })),
    ),
  });
  const args = [
    "check",
    "tasks.jsonl",
    "samples.jsonl",
    "--holdout",
    "plus.jsonl",
    "--k",
    "1,3",
    "--out",
    "out",
    "--json",
  ];
  const { status, stdout, stderr } = await tillgreen(args, { cwd });

  expect(status).toBe(0);
  expect(stderr).toContain(
    'warning: There are no samples for 1 of the 2 tasks, so the scores leave them out: "add-0".',
  );
  expect(JSON.parse(stdout)).toMatchObject({
    tasks: 1,
    tasks_without_samples: ["add-0"],
    pass_at_k: { 1: expect.closeTo(2 / 3), 3: 1 },
    pass_at_k_holdout: { 1: expect.closeTo(1 / 3), 3: 1 },
  });
  expect(await report(`${cwd}/out`)).toMatch(
    /Given: +tasks tasks.jsonl; samples samples.jsonl; holdout plus.jsonl; timeout 10 s[^]*1 failed on the holdout[^]*Markdown fence for 1 sample/,
  );
  expect(await report(`${cwd}/out`, { format: "csv" })).toMatch(/,input\.model\r\n[^]*,'=m\r\n/);
  expect(await report(`${cwd}/out`, { other: `${cwd}/out` })).toMatch(/pass@1 with holdout: +0\.3333 to 0\.3333/);
  expect(rowsOf(cwd, "out/results.jsonl")).toMatchObject([
    { outcome: "solved", holdout_verdict: "passed", code: RIGHT, unwrapped: true, result: "passed" },
    { outcome: "overfit", passed: false, verdict: "passed", holdout_verdict: "failed" },
    { outcome: "unsolved", holdout_verdict: null, result: "failed: add(2, 3) returned 0, expected 5" },
  ]);
});

test("uneven samples, and a time limit that is short for EvalPlus, are pointed out", async () => {
  const code = "def assertion(out, exp, atol):\n    assert out == exp\ndef check(c):\n    assertion(c(2, 3), 5, 0)";
  const tasks = [1, 2].map((task_id) => ({ task_id, prompt: "def add(a, b):\n", entry_point: "add", test: code }));
  const samples = [1, 1, 2].map((task_id) => ({ task_id, solution: RIGHT }));

  expect((await check(tasks, samples, { out: folderWith(), timeout: 3 })).warnings).toEqual([
    expect.stringContaining("from 1 to 2 samples"),
    expect.stringContaining("in 3 s. Without --timeout they get 30 s"),
  ]);

  const roomy = await check(tasks, samples, { out: folderWith(), only: "2" });
  expect(roomy.warnings).toEqual([]);
  expect(await report(roomy.dir)).toContain("only 2; timeout 30 s");
});

describe("validate", () => {
  test("flags each kind of unsound task, and only those", async () => {
    const contradicting = { cases: [{ args: [2, 3], returns: 6 }] };
    const slow = `import time\ntime.sleep(2.2)\n${RIGHT}`;

    const validation = await validate([
      addTask({ id: "sound", reference: RIGHT, holdout: HOLDOUT }),
      addTask({ id: "wrong", reference: WRONG }),
      addTask({ id: "wrong-holdout", reference: HARD_CODED, holdout: HOLDOUT }),
      addTask({ id: "weak", reference: RIGHT, tests: { code: "add(1, 2) == 3" } }),
      addTask({ id: "contradictory", holdout: contradicting }),
      addTask({ id: "slow", reference: slow, limits: { timeout: 4 } }),
      addTask({ id: "broken", reference: RIGHT, tests: { code: "assert add(" } }),
    ]);

    expect(validation).toMatchObject({ tasks: 7, without_reference: ["contradictory"] });
    expect(validation.flagged).toMatchObject([
      { task_id: "wrong", problems: [{ kind: "reference_fails", feedback: "add(2, 3) returned 0, expected 5" }] },
      {
        task_id: "wrong-holdout",
        problems: [{ kind: "reference_fails", message: expect.stringContaining("holdout") }],
      },
      { task_id: "weak", problems: [{ kind: "stub_passes" }] },
      {
        task_id: "contradictory",
        problems: [
          { message: "tests.cases[0] wants add(2, 3) to return 5, but holdout.cases[0] wants it to return 6" },
        ],
      },
      { task_id: "slow", problems: [{ kind: "reference_slow" }] },
      { task_id: "broken", problems: [{ kind: "bad_tests" }] },
    ]);
  });

  test("exits 0 or 1, and leaves nothing behind", async () => {
    const [cwd, TMPDIR] = [folderWith(), folderWith()];
    const validating = (task: object) =>
      tillgreen(["validate", fileWith("t.json", JSON.stringify(task))], { cwd, env: { TMPDIR } });

    expect(await validating(addTask({ reference: RIGHT }))).toMatchObject({
      status: 0,
      stderr: expect.stringContaining("1 sound"),
    });
    expect(await validating(addTask({ reference: WRONG }))).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("returned 0"),
    });
    expect([...readdirSync(cwd), ...readdirSync(TMPDIR)]).toEqual([]);
  });
});

describe("resume with a higher cap", () => {
  test("gives only unsolved samples more attempts, with the hint, and carries the totals over", async () => {
    const tasks = ["solved", "overfit", "stuck", "refused"].map((id) =>
      addTask({ id, prompt: `Be ${id}.`, holdout: HOLDOUT }),
    );
    const server = await messagesServer(({ role, prompt }) => {
      if (role === "critic") return critique("it is wrong");
      if (/Be solved|use a plus/.test(prompt)) return draft(RIGHT);

      return prompt.includes("Be refused")
        ? text("", "refusal")
        : draft(prompt.includes("Be overfit") ? HARD_CODED : WRONG);
    });
    const { env } = server;

    const first = await run(tasks, { out: folderWith(), env, maxAttempts: 1 });
    expect(first).toMatchObject({ outcomes: { solved: 1, overfit: 1, unsolved: 2 }, pass_at_k: { 1: 0.5 } });

    await expect(resume(first.dir, { env, hint: "x" })).rejects.toThrow("give a maxAttempts above 1");
    const second = await resume(first.dir, { env, maxAttempts: 3, hint: "use a plus" });

    expect(server.requests.slice(4).map(({ prompt }) => prompt.includes("use a plus"))).toEqual([true, true, true]);
    expect(second).toMatchObject({ solved_by_attempt: [1, 3, 3], pass_at_k: { 1: 0.5 }, usage: { calls: 7 } });
    expect(
      rowsOf(first.dir, "results.jsonl").map(({ outcome, attempts, hinted }) => [outcome, attempts, hinted]),
    ).toEqual([
      ["solved", 1, undefined],
      ["overfit", 1, undefined],
      ["solved", 2, true],
      ["solved", 1, true],
    ]);
    expect(readdirSync(`${first.dir}/solutions`)).toEqual([
      "overfit.best-attempt.py",
      "refused.py",
      "solved.py",
      "stuck.py",
    ]);

    expect(await report(first.dir)).toContain("2 samples had a person's hint");
    expect((await run(tasks, { out: folderWith(), replay: first.dir })).pass_at_k).toEqual({ 1: 0.5 });

    // The cap is kept, and a run with nothing to do needs no key.
    expect((await resume(first.dir)).solved_by_attempt).toEqual([1, 3, 3]);
    await expect(resume(first.dir, { maxAttempts: 2 })).rejects.toThrow("can only be raised");
  });

  test("is refused for a run that only checks", async () => {
    const { dir } = await check(addTask(), [{ task_id: "add", solution: WRONG }], { out: folderWith() });

    await expect(resume(dir, { maxAttempts: 2 })).rejects.toThrow("only checks ready-made samples");
  });
});

test("when the folder can take no more, the run stops paying, says so, and resumes", async () => {
  const cwd = folderWith({ "tasks.jsonl": jsonl(addTasks(20)) });
  const server = await messagesServer(() => draft(RIGHT));

  // A limit on the size of files fails a write halfway, as a full disk does.
  const limited = ["-c", 'ulimit -f 32 && exec "$@"', "sh", process.execPath, MAIN];
  const full = await startProgram(
    "sh",
    [...limited, "run", "tasks.jsonl", "--out", "out", "--model-concurrency", "2"],
    { cwd, env: server.env },
  ).ended;

  expect(full).toMatchObject({ status: 2, stderr: expect.stringMatching(/cannot be written.*tillgreen resume/) });
  expect(read(cwd, "out/events.jsonl").endsWith("\n")).toBe(false);

  expect((await tillgreen(["resume", "out"], { cwd, env: server.env })).status).toBe(0);
  expect(rowsOf(cwd, "out/results.jsonl")).toHaveLength(20);
  expect(server.requests.length).toBeLessThanOrEqual(20 + 2);
});
