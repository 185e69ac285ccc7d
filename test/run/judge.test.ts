import { describe, expect, test } from "vitest";
import { check, report, resume, run, validate, type Scorer } from "../../src/index.js";
import { SYSTEM_PROMPTS } from "../../src/loop/system-prompts.js";
import { tillgreen } from "../support/cli.js";
import { fileWith, folderWith, jsonl, read } from "../support/files.js";
import type { Reply } from "../support/loopback.js";
import { answer, critique, draft, judgement, messagesServer, text } from "../support/messages-server.js";
import { outcomeOf, rolesOf, runWith } from "../support/runs.js";
import { addTask, proseTask, RIGHT, WRONG } from "../support/tasks.js";

const rubric = { criteria: ["It is short"] };

describe("a rubric alone", () => {
  test("the judge sees the task, the rubric and one draft, and the next draft is told what it said", async () => {
    const script = [answer("draft one"), judgement(2), answer("draft two"), judgement(4)];
    const { requests, row, summary, out } = await runWith(script, { judgeModel: "claude-sonnet-5" }, proseTask());
    const [first, , second, judge] = requests;

    expect(rolesOf(requests)).toBe("gjgj");
    expect(first!.body.output_config.format.schema.required).toEqual(["answer"]);
    expect(first!.body.system[0].text).toBe(SYSTEM_PROMPTS.prose);
    expect(second!.prompt).toMatch(
      /draft one[^]*Score: 2\/5[^]*finding of a 2[^]*feedback on a 2[^]*addresses every point/,
    );

    expect(judge!.body).toMatchObject({ model: "claude-sonnet-5", system: [{ text: SYSTEM_PROMPTS.judge }] });
    expect(judge!.body.output_config.format.schema.required).toEqual([
      "findings",
      "score",
      "is_acceptable",
      "feedback",
    ]);
    expect(judge!.body.messages).toEqual([
      {
        role: "user",
        content:
          "<task>\nExplain tides.\n</task>\n\n<rubric>\n- It is short\n- It names the moon\n</rubric>\n\n<draft>\ndraft two\n</draft>",
      },
    ]);

    expect(row).toMatchObject({
      outcome: "solved",
      trust: "judged",
      verdict: null,
      score: 4,
      attempts: 2,
      code: "draft two",
    });
    expect(row.findings).toEqual([{ criterion: "It is short", finding: "finding of a 4", met: true }]);
    expect(read(out, "solutions/tides.md")).toBe("draft two\n");
    expect(summary).toMatchObject({ solved_by_attempt: [0, 1, 1], pass_at_k: { 1: 0 }, warnings: [] });
  });

  test.each([
    [4, true, undefined, "solved"],
    [3, true, undefined, "unsolved"],
    [5, false, undefined, "unsolved"],
    [4, true, 5, "unsolved"],
    [3, true, 3, "solved"],
  ])("a score of %i, acceptable %s, with min_score %s is %s", async (score, isAcceptable, min_score, outcome) => {
    const task = proseTask({ rubric: { ...rubric, min_score } });
    const { row } = await runWith([answer("a"), judgement(score, isAcceptable)], { maxAttempts: 1 }, task);

    expect(row).toMatchObject({ outcome, score });
  });

  test("at the cap of 3 the best draft is returned as unsolved, and resume can go on with a hint", async () => {
    const script = [2, 3, 1].flatMap((score) => [answer(`scored ${score}`), judgement(score)]);
    const { requests, row, out } = await runWith(script, {}, proseTask());

    expect(requests).toHaveLength(6);
    expect(row).toMatchObject({
      outcome: "unsolved",
      passed: false,
      code: "scored 3",
      score: 3,
      feedback: "feedback on a 3",
    });
    expect(row.file).toBe("solutions/tides.best-attempt.md");
    expect(await report(out)).toMatch(/tides +0 +unsolved +scored 1 of 5 \(rejected\) +feedback on a 1/);

    const server = await messagesServer([answer("last"), judgement(5)]);
    expect((await resume(out, { env: server.env, maxAttempts: 4, hint: "Be bold" })).status).toBe("green");
    expect(server.requests.map(({ prompt }) => prompt.includes("Be bold"))).toEqual([true, false]);
  });

  test.each<[string, Reply]>([
    ["not JSON", text("SCORE: 5")],
    ["without a score", text('{"is_acceptable": true, "feedback": ""}')],
    ["without is_acceptable", text('{"score": 5, "feedback": ""}')],
    ["out of range", judgement(9)],
    ["a fraction", judgement(4.5)],
    ["cut off", text('{"score": 5', "max_tokens")],
    ["a refusal", text("", "refusal")],
  ])("a judgement that is %s is a fault, and resume asks the judge again", async (_name, reply) => {
    const { row, summary, out } = await runWith([answer("a"), reply, reply, reply], {}, proseTask());

    expect(row).toMatchObject({
      outcome: "errored",
      attempts: 1,
      trust: null,
      reason: expect.stringContaining("no judgement"),
    });
    expect(row).not.toHaveProperty("score");
    expect(summary).toMatchObject({ status: "unfinished", pass_at_k: { 1: null } });

    const server = await messagesServer([judgement(5)]);
    expect(await resume(out, { env: server.env })).toMatchObject({ status: "green", pass_at_k: { 1: 1 } });
  });

  test("a judge that accepts what it found wanting is pointed out", async () => {
    const findings = [{ criterion: "It is short", finding: "It is long", met: false }];
    const lax = text(JSON.stringify({ findings, score: 5, is_acceptable: true, feedback: "" }));
    const { summary } = await runWith([answer("a"), lax], {}, proseTask());

    expect(summary.warnings).toEqual(["The judge accepted 1 sample in which it found a criterion unmet."]);
  });

  test("an answer keeps its fences, and needs no Docker", async () => {
    const prose = "Run this:\n\n```python\nprint(1)\n```\n";
    const env = { DOCKER_HOST: `unix://${folderWith()}/none.sock` };
    const { row } = await runWith([answer(prose), judgement(5)], { env }, proseTask());

    expect(row).toMatchObject({ outcome: "solved", code: prose });
  });

  test("--prompt and --criterion need no file, and the answer goes to stdout as text", async () => {
    const { env, requests } = await messagesServer([answer("The moon\u001b[2J pulls."), judgement(3, true)]);
    const args = [
      "run",
      "--prompt",
      "Explain tides.",
      "--criterion",
      "One",
      "Two",
      "--criterion",
      "Three",
      "--min-score",
      "3",
    ];
    const { status, stdout, stderr } = await tillgreen(args, { cwd: folderWith(), env });

    expect({ status, stdout }).toEqual({ status: 0, stdout: "The moon\ufffd[2J pulls.\n" });
    expect(stderr).toContain("Solved on attempt 1, with a score of 3 of 5. The pass is judged.");
    expect(requests[1]!.prompt).toContain("- One\n- Two\n- Three\n");
  });
});

describe("a rubric beside tests", () => {
  test("the judge sees only drafts that passed, and the holdout runs once, on the accepted one", async () => {
    const task = addTask({ rubric, holdout: { cases: [{ args: [98_765, 1], returns: 98_766 }] } });
    const script = [
      draft(WRONG),
      critique("it is 0"),
      draft(RIGHT),
      judgement(2),
      draft(`${RIGHT}# tidy`),
      judgement(5),
    ];
    const { requests, row, entries } = await runWith(script, {}, task);

    expect(rolesOf(requests)).toBe("gcgjgj");
    expect(requests[3]!.prompt).not.toMatch(/it is 0|returned 0|return 0/);
    expect(requests[4]!.prompt).toMatch(/Score: 2\/5[^]*it is 0/);
    expect(entries.flatMap(({ suite }) => suite ?? [])).toEqual(["tests", "tests", "tests", "holdout"]);
    expect(row).toMatchObject({ outcome: "solved", trust: "sealed", score: 5, holdout_verdict: "passed" });
  });

  test("a judge that would pass anything never overrules failed tests", async () => {
    const replies = { generator: draft(WRONG), critic: critique("x"), judge: judgement(5), researcher: text("") };
    const { requests, row } = await runWith(({ role }) => replies[role], { maxAttempts: 2 }, addTask({ rubric }));

    expect(rolesOf(requests)).toBe("gcg");
    expect(row).toMatchObject({ outcome: "unsolved", verdict: "failed" });
  });

  test("a draft that passed and was turned down is better than a later one that failed", async () => {
    const { row } = await runWith([draft(RIGHT), judgement(1), draft(WRONG)], { maxAttempts: 2 }, addTask({ rubric }));

    expect(row).toMatchObject({ outcome: "unsolved", code: RIGHT, score: 1, feedback: "feedback on a 1" });
  });

  test("in one run, each kind of task has its own usual cap", async () => {
    const replay = fileWith(
      "r.jsonl",
      jsonl([
        { task_id: "add", drafts: Array(9).fill(WRONG) },
        {
          task_id: "tides",
          drafts: Array(9).fill("a"),
          judgements: Array.from({ length: 9 }, () => ({ score: 1, is_acceptable: false, feedback: "" })),
        },
      ]),
    );

    const { rows, out } = outcomeOf(await run([addTask(), proseTask()], { out: folderWith(), replay }));
    expect(rows.map(({ attempts }) => attempts)).toEqual([4, 3]);
    expect(outcomeOf(await resume(out, { maxAttempts: 4 })).rows.map(({ attempts }) => attempts)).toEqual([4, 4]);
  });

  test("check and validate, which ask no model, use the tests alone", async () => {
    const samples = [{ task_id: "add", solution: RIGHT }];

    expect(await check(addTask({ rubric }), samples, { out: folderWith() })).toMatchObject({
      outcomes: { solved: 1 },
      warnings: [expect.stringContaining("not the rubric")],
    });
    await expect(check(proseTask({ id: "add" }), samples, { out: folderWith() })).rejects.toThrow(/has only a rubric/);

    expect(await validate([addTask({ rubric, reference: RIGHT }), proseTask()])).toMatchObject({
      tasks: 2,
      flagged: [],
      without_reference: ["tides"],
    });
  });
});

describe("a recording", () => {
  test("a run folder replays its judgements", async () => {
    const { out } = await runWith([answer("a"), judgement(2), answer("b"), judgement(5)], {}, proseTask());
    const { row } = outcomeOf(await run(proseTask(), { out: folderWith(), replay: out }));

    expect(row).toMatchObject({ outcome: "solved", attempts: 2, score: 5, code: "b" });
  });

  test("one without judgements is refused, unless a live judge is named", async () => {
    const replay = fileWith("r.jsonl", jsonl([{ task_id: "tides", drafts: ["ready-made"] }]));

    await expect(runWith([], { replay }, proseTask())).rejects.toThrow(/no "judgements".*judgeModel/);
    expect((await runWith([judgement(5)], { replay, judgeModel: "m" }, proseTask())).row.outcome).toBe("solved");
  });
});

describe("a scorer function", () => {
  const bare = { id: "tides", prompt: "Explain tides." };

  test("takes the judge's place, and needs no rubric", async () => {
    const seen: unknown[] = [];
    const scorer: Scorer = (prose, { taskId, prompt }) => {
      seen.push([prose, taskId, prompt]);
      return prose.length > 5 ? { score: 2, feedback: "Cut it down" } : 5;
    };

    const { requests, row } = await runWith([answer("far too long"), answer("short")], { scorer }, bare);

    expect(seen).toEqual(["far too long", "short"].map((prose) => [prose, "tides", "Explain tides."]));
    expect(requests[1]!.prompt).toMatch(/Score: 2\/5[^]*Cut it down/);
    expect(row).toMatchObject({ outcome: "solved", trust: "judged", score: 5, usage: { calls: 2 } });
  });

  test("what it throws, or returns that is no score, is a fault", async () => {
    const goes = [() => Promise.reject(new Error("canary-down")), () => 0.9, () => 4];
    const { requests, row, entries } = await runWith([answer("a")], { scorer: () => goes.shift()!() }, bare);

    expect(entries.map(({ type }) => type)).toEqual(["draft", "fault", "fault", "judgement"]);
    expect(requests).toHaveLength(1);
    expect(row).toMatchObject({ outcome: "solved", attempts: 1, score: 4 });
  });

  test("one that hangs does not keep a run from stopping, and resume needs one again", async () => {
    const stop = new AbortController();
    const scorer = () => new Promise<number>(() => stop.abort());
    const { row, out } = await runWith([answer("a")], { scorer, signal: stop.signal }, bare);
    const { env } = await messagesServer([]);

    expect(row.outcome).toBe("cancelled");
    await expect(resume(out, { env })).rejects.toThrow("This run was started with a scorer.");
    expect((await resume(out, { env, scorer: () => 5 })).status).toBe("green");
  });
});
