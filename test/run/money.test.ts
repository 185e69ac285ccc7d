import { parse } from "csv-parse/sync";
import { describe, expect, test } from "vitest";
import { runSettings } from "../../src/commands/settings.js";
import { report, resume, type RunEvent } from "../../src/index.js";
import type { Entry } from "../../src/loop/history.js";
import { next } from "../../src/loop/loop.js";
import { MOST_WAITS } from "../../src/loop/retries.js";
import type { ModelStep } from "../../src/loop/step.js";
import { ask } from "../../src/model/ask.js";
import { openProviders } from "../../src/model/providers/providers.js";
import { TaskTable } from "../../src/task/task-table.js";
import { briefOf } from "../../src/task/task.js";
import { tillgreen } from "../support/cli.js";
import { folderWith, read, rowsOf } from "../support/files.js";
import type { Reply, Request } from "../support/loopback.js";
import {
  answer,
  brokenOff,
  critique,
  draft,
  failure,
  judgement,
  messagesServer,
  text,
} from "../support/messages-server.js";
import { runWith } from "../support/runs.js";
import { addTask, addTasks, loadTasks, proseTask, RIGHT, WRONG } from "../support/tasks.js";

/** Of every scripted reply, at claude-opus-5's prices. */
const A_CALL = { dollars: (100 * 5 + 20 * 25 + 1000 * 0.5) / 1e6, tokens: 1120 };

const accepting = ({ role }: Request): Reply => (role === "judge" ? judgement(5) : answer("a"));

describe("what is counted", () => {
  test("each call, each sample, each role and the run, failed replies included", async () => {
    const replies = [text("{", "max_tokens"), text("junk"), brokenOff([]), draft(WRONG), critique("x"), draft(RIGHT)];
    const script = ({ prompt }: Request) => (prompt.includes("number 0") ? replies.shift()! : text("", "refusal"));
    const { summary, rows, out } = await runWith(script, {}, addTasks(2));

    const broken = A_CALL.dollars - (19 * 25) / 1e6;
    const calls = rowsOf(out, "events.jsonl").flatMap(({ call, index }) => (index === 0 && call ? call : []));
    expect(calls.map(({ cost_usd }) => cost_usd)).toEqual(
      [0, 0, broken, 0, 0, 0].map((cost) => expect.closeTo(cost || A_CALL.dollars, 10)),
    );

    expect(rows).toMatchObject([
      {
        usage: { calls: 6, input_tokens: 600, cache_read_tokens: 6000, output_tokens: 101 },
        cost_usd: expect.closeTo(5 * A_CALL.dollars + broken, 10),
      },
      { usage: { calls: 1 }, cost_usd: A_CALL.dollars },
    ]);
    expect(summary.cost_usd).toBeCloseTo(6 * A_CALL.dollars + broken, 10);
    expect(summary.by_role).toMatchObject({
      generate: { usage: { calls: 6 } },
      critique: { cost_usd: A_CALL.dollars },
    });

    expect(JSON.parse(await report(out, { format: "json" })).results).toEqual(rows);
    expect(parse(await report(out, { format: "csv" }), { columns: true })[1]).toMatchObject({
      calls: "1",
      cost_usd: "0.0015",
    });
  });

  test("one unknown price makes the totals null, and leaves the other role's known", async () => {
    const { summary, row } = await runWith(accepting, { judgeModel: "unheard-of" }, proseTask());

    expect([summary.cost_usd, row.cost_usd, summary.by_role.judge?.cost_usd]).toEqual([null, null, null]);
    expect(summary.by_role.generate?.cost_usd).toBe(A_CALL.dollars);
  });

  test("a price can be given or overridden", async () => {
    const prices = {
      "anthropic/claude-opus-5": { input: 1, output: 2, cache_read: 0 },
      mine: { input: 10, output: 0 },
    };
    const { summary } = await runWith(accepting, { judgeModel: "mine", prices, maxCost: 1 }, proseTask());
    const flagged = await runWith(accepting, { prices: ["claude-opus-5=1,2,cache_read=0.5"] }, proseTask());

    expect(summary.by_role).toMatchObject({ generate: { cost_usd: 0.00014 }, judge: { cost_usd: 0.011 } });
    expect(flagged.summary.cost_usd).toBe(2 * 0.00064);
  });
});

describe("a budget", () => {
  test.each([
    { model: "unheard-of" },
    { judgeModel: "unheard-of" },
    { model: "claude-opus-5-6" },
    { judgeModel: "ollama/m" },
  ])("in dollars is refused where a price is unknown: %j", async (options) => {
    await expect(runWith([], { maxCost: 1, ...options }, proseTask())).rejects.toThrow(
      /^maxCost: the price of .*prices/,
    );
  });

  test.each([
    ["maxCost", A_CALL.dollars, /budget of \$0\.0045 is spent.*--max-cost/],
    ["tokenBudget", A_CALL.tokens, /budget of 3360 tokens is spent.*--token-budget/],
  ])("%s is checked before each call, counts earlier epochs, and can be raised", async (name, each, reason) => {
    const budget = (calls: number) => ({ [name]: Number((calls * each).toFixed(6)) });
    const options = { samples: 4, modelConcurrency: 1, ...budget(3) };
    const { requests, summary, out } = await runWith(accepting, options, proseTask());

    expect(requests).toHaveLength(3);
    expect(summary).toMatchObject({ status: "unfinished", stopped: expect.stringMatching(reason) });

    const server = await messagesServer(accepting);
    const callsAfter = async (more: object) => (await resume(out, { env: server.env, ...more })).usage.calls;

    expect([await callsAfter({}), await callsAfter(budget(5)), await callsAfter({})]).toEqual([3, 5, 5]);

    // One that the very last call uses up has stopped nothing.
    expect(await resume(out, { env: server.env, ...budget(8) })).toMatchObject({ status: "green", stopped: null });
    expect(server.requests).toHaveLength(5);
    expect(rowsOf(out, "results.jsonl").map(({ usage }) => usage.calls)).toEqual([2, 2, 2, 2]);
  });

  test("lets the calls in flight finish, and checks the drafts that were paid for", async () => {
    const held: (() => void)[] = [];
    const together: Reply = (response) => {
      if (held.push(() => draft(RIGHT)(response)) === 4) held.forEach((send, at) => setTimeout(send, 300 * at));
    };
    const { requests, summary, out } = await runWith(
      () => together,
      { maxCost: 0.001, modelConcurrency: 4 },
      addTasks(60),
    );

    expect(requests).toHaveLength(4);
    expect(summary.outcomes).toMatchObject({ solved: 4, cancelled: 56 });
    expect(read(out, "events.jsonl")).not.toContain('"spent"');
  });

  test("on the command line it gives exit status 2, and says how to go on", async () => {
    const { env } = await messagesServer([draft(WRONG), critique("x"), draft(RIGHT)]);
    const cwd = folderWith({ "t.json": JSON.stringify(addTask()) });
    const args = ["run", "t.json", "--out", "r", "--model", "m", "--price", "m=1000,1000", "--max-cost", "2"];

    expect(await tillgreen(args, { cwd, env })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("Its budget of $2 is spent. Resume it with a higher --max-cost."),
    });
    expect((await tillgreen(["resume", "r", "--max-cost", "5"], { cwd, env })).status).toBe(0);
  });

  test("one in dollars cannot be added to a run of unknown cost", async () => {
    const { out } = await runWith(accepting, { model: "unheard-of" }, proseTask());
    const { env } = await messagesServer([]);

    await expect(resume(out, { env, maxCost: 1 })).rejects.toThrow(/price of unheard-of is unknown/);
    expect(read(out, "run.json")).not.toContain("max_cost");
  });
});

describe("a 429", () => {
  const limited = (seconds: number) =>
    failure(429, "rate_limit_error", "Slow down", { "retry-after": String(seconds) });

  test("holds back the samples that did not meet it too", async () => {
    let isFirst = true;
    const script = (request: Request) => (isFirst ? ((isFirst = false), limited(2)) : accepting(request));
    const { requests, summary } = await runWith(script, { samples: 5, modelConcurrency: 1 }, proseTask());

    expect(requests[1]!.at - requests[0]!.at).toBeGreaterThanOrEqual(1990);
    expect(summary.outcomes.solved).toBe(5);
  });

  test("uses up no retry, however many come", async () => {
    const script = [...Array.from({ length: 9 }, () => limited(0)), answer("a"), judgement(5)];

    expect((await runWith(script, {}, proseTask())).row).toMatchObject({ outcome: "solved", attempts: 1 });
  });

  test("does not keep a run from stopping", async () => {
    const stop = new AbortController();
    const onEvent = ({ type }: RunEvent) => type === "step" && setImmediate(() => stop.abort());
    const { summary } = await runWith(
      [limited(60)],
      { signal: stop.signal, onEvent, modelConcurrency: 1, samples: 3 },
      proseTask(),
    );

    expect(summary.outcomes.cancelled).toBe(3);
    expect(summary.seconds).toBeLessThan(20);
  });

  test.each([
    ["alone", limited(0)],
    ["or an outage", failure(529, "overloaded_error", "Overloaded")],
  ])("%s that never ends stops the run, and fails no sample", async (_name, reply) => {
    const { env } = await messagesServer(() => reply);
    const [task] = await loadTasks([proseTask()]);
    const settings = runSettings({}, TaskTable.of([task!]));
    const model = await openProviders(["anthropic"], env);

    const history: Entry[] = [];
    let waited = 0;

    for (;;) {
      const step = next(task!, settings, history) as ModelStep;
      const answered = await ask(model, {
        brief: briefOf(task!),
        step,
        settings,
        choice: { provider: "anthropic", name: "m" },
      });

      waited += step.delay;
      if ("fatal" in answered) break;
      history.push(answered.entry);
    }

    expect(history).toHaveLength(MOST_WAITS);
    expect(waited).toBeGreaterThan(15 * 60);
  });
});
