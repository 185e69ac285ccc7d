import { expect, test } from "vitest";
import { report } from "../../src/index.js";
import { answer, critique, draft, judgement } from "../support/messages-server.js";
import { rolesOf, runWith } from "../support/runs.js";
import { addTask, proseTask, RIGHT, WRONG } from "../support/tasks.js";

test("feedback retries with the last code and the check's output, and needs no critic's key", async () => {
  const { requests, row } = await runWith([draft(WRONG), draft(RIGHT)], {
    strategy: "feedback",
    criticModel: "openai/m",
  });

  expect(rolesOf(requests)).toBe("gg");
  expect(requests[1]!.prompt).toMatch(/return 0[^]*add\(2, 3\) returned 0, expected 5/);
  expect(row).toMatchObject({ outcome: "solved", attempts: 2 });
});

test("resample asks the same question each time, with tests or a judge, and knows no stalls", async () => {
  const tested = await runWith([draft(WRONG), draft(WRONG), draft(RIGHT)], { strategy: "resample" });
  const judged = await runWith(
    [answer("a"), judgement(1), answer("b"), judgement(5)],
    { strategy: "resample" },
    proseTask(),
  );

  expect(tested.requests.map(({ body }) => body)).toEqual(Array(3).fill(tested.requests[0]!.body));
  expect(tested.row).not.toHaveProperty("stalls");
  expect(judged.requests[2]!.body).toEqual(judged.requests[0]!.body);
});

test("a comparison names both strategies, and what the critic cost", async () => {
  const before = await runWith([draft(WRONG), draft(WRONG)], { strategy: "feedback", maxAttempts: 2 });
  const after = await runWith([draft(WRONG), critique("x"), draft(RIGHT)], { maxAttempts: 2 });
  const text = await report(before.out, { other: after.out });

  expect(text).toMatch(
    /Model before: +claude-opus-5; strategy feedback[^]*Model after: +claude-opus-5; strategy critic/,
  );
  expect(text).toMatch(/Critic calls after: +1, with 1100 tokens in \(1000 from the cache\) and 20 out, \$0\.0015/);
});

test("a task's own system prompts replace ours, each for its role", async () => {
  const system = { generator: "Write tersely.", critic: "Be blunt.", judge: "Be harsh." };
  const task = addTask({ system, rubric: { criteria: ["It is short"] } });
  const { requests } = await runWith([draft(WRONG), critique("x"), draft(RIGHT), judgement(5)], {}, task);

  expect(requests.map(({ body }) => body.system)).toEqual(
    [system.generator, system.critic, system.generator, system.judge].map((text) => [
      { type: "text", text, cache_control: { type: "ephemeral" } },
    ]),
  );
});

test("after a repeat, the next draft starts from the task, the failures and the root causes, and the record says so", async () => {
  const raising = "def add(a, b):\n    return old_helper(a) + b  # canary-old\n";
  const script = [
    [draft(raising), critique("cause 1", ["plan 1"])],
    [draft(`${WRONG}# canary-other`), critique("cause 2", ["plan 2"])],
    [draft(`\n${raising}\n`), critique("cause 3", ["plan 3"])],
    [draft(`${WRONG}# canary-new`), critique("cause 4", ["plan 4"])],
    [draft(RIGHT)],
  ];
  const { requests, row, entries, out } = await runWith(script.flat(), { maxAttempts: 5 });
  const [, second, , afresh, after] = requests.filter(({ role }) => role === "generator").map(({ prompt }) => prompt);

  // The traceback quotes the line, so leaving out the draft alone would not do.
  expect(second!.match(/canary-old/g)).toHaveLength(2);

  expect(afresh).toMatch(
    /Write add\(a, b\)[^]*NameError[^]*returned 0, expected 5[^]*cause 1\n.*cause 2\n.*cause 3[^]*afresh/,
  );
  expect(afresh).not.toMatch(/canary|plan \d|last_attempt/);
  expect(after).toMatch(/canary-new[^]*plan 4/);

  const stalls = entries.filter(({ type }) => type === "draft").map(({ stall }) => stall);
  expect(stalls).toEqual([undefined, undefined, undefined, "attempt 3 repeated attempt 1", undefined]);
  expect(row).toMatchObject({ outcome: "solved", stalls: 1 });
  expect(await report(out)).toMatch(/Stalls: +1 sample repeated a draft/);
});

test("a repeated answer is followed by one that sees the judge's feedback, and not the answer", async () => {
  const script = [answer("canary"), judgement(1), answer("canary"), judgement(2), answer("new"), judgement(5)];
  const { requests, row } = await runWith(script, {}, proseTask());

  expect(requests[4]!.prompt).toMatch(/Score: 2\/5[^]*feedback on a 2[^]*feedback on a 1/);
  expect(requests[4]!.prompt).not.toContain("canary");
  expect(row.stalls).toBe(1);
});
