import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { resume, run } from "../../src/index.js";
import { SYSTEM_PROMPTS } from "../../src/loop/system-prompts.js";
import { folderWith, read, rowsOf } from "../support/files.js";
import type { Reply } from "../support/loopback.js";
import { brokenOff, critique, draft, DUMMY_KEY, failure, messagesServer, text } from "../support/messages-server.js";
import { runWith } from "../support/runs.js";
import { addTask, addTasks, RIGHT, WRONG } from "../support/tasks.js";

const atOnce = { "retry-after": "0" };
const failing = failure(500, "api_error", "Oops", atOnce);
const overloaded = failure(529, "overloaded_error", "Overloaded", atOnce);

describe("what the models are sent", () => {
  test("a right first draft takes one call", async () => {
    const { requests, row, summary } = await runWith([draft(RIGHT)]);

    expect(row).toMatchObject({ outcome: "solved", passed: true, attempts: 1, trust: "sealed", code: RIGHT });
    expect(requests).toHaveLength(1);
    expect(requests[0]!.headers.authorization).toBe(`Bearer ${DUMMY_KEY}`);
    expect(requests[0]!.body).toEqual({
      model: "claude-opus-5",
      max_tokens: 16_000,
      stream: true,
      system: [{ type: "text", text: SYSTEM_PROMPTS.generate, cache_control: { type: "ephemeral" } }],
      messages: [{ role: "user", content: expect.stringMatching(/Write add\(a, b\)\.[^]*Entry point: add/) }],
      output_config: {
        format: { type: "json_schema", schema: expect.objectContaining({ required: ["code", "notes"] }) },
      },
    });

    expect(summary.usage).toEqual({
      calls: 1,
      input_tokens: 100,
      output_tokens: 20,
      cache_read_tokens: 1000,
      cache_write_tokens: 0,
      web_searches: 0,
      web_fetches: 0,
    });
    expect(summary.cost_usd).toBeCloseTo((100 * 5 + 20 * 25 + 1000 * 0.5) / 1e6, 10);
  });

  test("a cap of 4 makes 7 calls, and each retry gets every root cause so far", async () => {
    const drafts = [1, 2, 3, 4].map((number) => `def add(a, b):\n    return -${number}  # draft ${number}\n`);
    drafts[1] = `${WRONG}# draft 2\n`;

    const script = drafts.flatMap((code, at) => [draft(code), critique(`cause ${at + 1}`, [`step ${at + 1}`])]);
    const { requests, row, summary, out } = await runWith(script);

    expect(requests.map(({ role }) => role[0]).join("")).toBe("gcgcgcg");

    const last = requests[6]!.prompt;
    for (const wanted of [
      "cause 1",
      "cause 2",
      "cause 3",
      "step 3",
      "# draft 3",
      "add(2, 3) returned -3, expected 5",
    ]) {
      expect(last).toContain(wanted);
    }
    expect(last).not.toMatch(/step [12]|# draft [12]/);

    for (const { role, body, prompt } of requests) {
      expect(body.system).toEqual([
        {
          type: "text",
          text: SYSTEM_PROMPTS[role === "critic" ? "critique" : "generate"],
          cache_control: { type: "ephemeral" },
        },
      ]);
      expect(body.output_config.effort).toBe(role === "critic" ? "medium" : undefined);
      expect(prompt).toContain("Write add(a, b).");
    }
    expect(requests[1]!.prompt).toMatch(/# draft 1[^]*add\(2, 3\) returned -1, expected 5/);

    // The second draft passed one case, and the others none.
    expect(row).toMatchObject({
      outcome: "unsolved",
      attempts: 4,
      code: drafts[1],
      file: "solutions/add.best-attempt.py",
    });
    expect(read(out, row.file)).toBe(drafts[1]);
    expect(summary).toMatchObject({ status: "red", solved_by_attempt: [0, 0, 0, 0], pass_at_k: { 1: 0 } });
  });

  test("no test text is sent beyond the failed assertions, and nothing of the holdout", async () => {
    const code = [
      "# canary-comment",
      "secret = 'canary-variable'",
      "assert add(-31337, 31337) == 0",
      "assert add(2, 3) == 5  # canary-trailing",
      "assert add(424242, 1) == 424243",
    ].join("\n");
    const task = addTask({
      tests: { code },
      holdout: { code: "assert add(98765, 1) == 0" },
      reference: "canary-reference",
    });

    const { requests, row } = await runWith([draft(WRONG), critique("it returns 0"), draft(RIGHT)], {}, task);

    expect(row).toMatchObject({ outcome: "overfit", verdict: "passed", holdout_verdict: "failed" });
    expect(requests).toHaveLength(3);
    expect(JSON.stringify(requests[0])).not.toContain("add(2, 3)");
    expect(requests[1]!.prompt).toContain("assert add(2, 3) == 5");
    expect(JSON.stringify(requests.map(({ body }) => body))).not.toMatch(/canary|31337|424242|98765/);
  });

  test("models, efforts and room follow the options", async () => {
    const options = {
      model: "anthropic/writer",
      criticModel: "reader",
      effort: "low",
      criticEffort: "max",
      maxTokens: 900,
    } as const;
    const { requests, summary } = await runWith([draft(WRONG), critique("x"), draft(RIGHT)], options);

    expect(requests.map(({ body }) => [body.model, body.output_config.effort, body.max_tokens])).toEqual([
      ["writer", "low", 900],
      ["reader", "max", 900],
      ["writer", "low", 900],
    ]);
    expect(summary).toMatchObject({ cost_usd: null, solved_by_attempt: [0, 1, 1, 1], pass_at_k: { 1: 0 } });
  });

  test("requests and replies are recorded verbatim, and the key is not", async () => {
    const { out, requests } = await runWith([draft(RIGHT)]);
    const { call } = rowsOf(out, "events.jsonl").find((event) => event.call);

    expect({ ...call.request, stream: true }).toEqual(requests[0]!.body);
    expect(call.response.content[0]).toEqual({ type: "thinking", thinking: "Let me see.", signature: "c2ln" });

    for (const entry of readdirSync(out, { recursive: true, withFileTypes: true }).filter((found) => found.isFile())) {
      expect(read(entry.parentPath, entry.name)).not.toContain(DUMMY_KEY);
    }
  });
});

describe("a fault is retried, costs no attempt, and is hidden from the model", () => {
  test.each<[string, Reply]>([
    ["a 429", failure(429, "rate_limit_error", "Slow down", atOnce)],
    ["a 529", overloaded],
    ["a 500", failure(500, "api_error", "Oops", atOnce)],
    [
      "an error in mid-stream",
      brokenOff([{ type: "error", error: { type: "overloaded_error", message: "Overloaded" } }]),
    ],
    ["a stream that ends early", brokenOff([])],
    ["a connection that drops", brokenOff([], "drop")],
    ["a page from a proxy", (response) => response.writeHead(200, { "content-type": "text/html" }).end("<html>")],
  ])("%s", async (_name, fault) => {
    const { requests, row, out } = await runWith([fault, draft(RIGHT)]);

    expect(row).toMatchObject({ outcome: "solved", attempts: 1 });
    expect(requests.map(({ body }) => body)).toEqual([requests[0]!.body, requests[0]!.body]);
    expect(rowsOf(out, "events.jsonl").flatMap(({ entry }) => entry?.type ?? [])).toEqual(["fault", "draft", "check"]);
  });

  test("retry-after is honoured", async () => {
    const { requests } = await runWith([
      failure(429, "rate_limit_error", "Later", { "retry-after": "2" }),
      draft(RIGHT),
    ]);

    expect(requests[1]!.at - requests[0]!.at).toBeGreaterThanOrEqual(1990);
  });

  test("the tokens of a broken stream are counted", async () => {
    const { summary } = await runWith([brokenOff([]), draft(RIGHT)]);

    expect(summary.usage).toMatchObject({ calls: 2, input_tokens: 200, output_tokens: 21 });
  });

  test("one that persists is errored, is no miss, and is tried again by resume", async () => {
    const { requests, row, summary, out } = await runWith(Array.from({ length: 9 }, () => failing));

    expect(requests).toHaveLength(6);
    expect(row).toMatchObject({ outcome: "errored", attempts: 0, reason: expect.stringContaining("500 Oops") });
    expect(summary).toMatchObject({ status: "unfinished", pass_at_k: { 1: null } });

    const recovered = await messagesServer([overloaded, draft(RIGHT)]);
    expect(await resume(out, { env: recovered.env })).toMatchObject({ status: "green", usage: { calls: 8 } });
  });
});

describe("a reply that cannot be used", () => {
  const cutOff = text('{"code": "def add(a', "max_tokens");

  test("one that was cut off is retried with more room", async () => {
    const { requests, row, summary } = await runWith([cutOff, cutOff, draft(WRONG), critique("x"), draft(RIGHT)]);

    expect(requests.map(({ body }) => body.max_tokens)).toEqual([16_000, 32_000, 64_000, 16_000, 16_000]);
    expect(row).toMatchObject({ outcome: "solved", attempts: 2 });
    expect(summary.usage.output_tokens).toBe(100);
  });

  test("a max-tokens that was given is never exceeded, and the retry's pass is not the first reply's", async () => {
    const { requests, row, summary, out } = await runWith([cutOff, cutOff, draft(RIGHT)], {
      maxTokens: 512,
      maxAttempts: 1,
    });
    const figures = {
      pass_at_k: { 1: 0 },
      solved_by_attempt: [0, 1],
      first_replies_missed: { cut_off: 1, no_code: 0, malformed: 0 },
    };

    expect(requests.map(({ body }) => body.max_tokens)).toEqual([512, 512, 512]);
    expect(row).toMatchObject({ outcome: "solved", attempts: 1, first_reply: "cut_off" });
    expect(summary).toMatchObject(figures);
    expect(await run(addTask(), { out: folderWith(), replay: out, maxAttempts: 1 })).toMatchObject(figures);
  });

  test("nor is one that resume is given", async () => {
    const { out } = await runWith([failure(401, "authentication_error", "No.")]);
    const { env, requests } = await messagesServer([cutOff, draft(RIGHT)]);

    expect((await resume(out, { env, maxTokens: 300 })).status).toBe("green");
    expect(requests.map(({ body }) => body.max_tokens)).toEqual([300, 300]);
  });

  test.each<[string, Reply, RegExp]>([
    ["cut off", cutOff, /cut off at max_tokens/],
    ["not JSON", text("Here you go!"), /not JSON/],
    ["of the wrong shape", text('{"answer": 1}'), /no code/],
    ["empty", draft("  "), /no code/],
    ["against the schema", text(JSON.stringify({ code: RIGHT, notes: "" }), "schema_enforcement_failed"), /schema/],
    ["beyond the context window", text("{", "model_context_window_exceeded"), /context window/],
    ["a tool call", text("{}", "tool_use"), /tool/],
    ["stopped for a new reason", text("{}", "something_new"), /something_new/],
  ])("three times %s is the model's miss", async (_name, reply, reason) => {
    const { requests, row, summary } = await runWith([reply, reply, reply, draft(RIGHT)]);

    expect(requests).toHaveLength(3);
    expect(row).toMatchObject({ outcome: "unsolved", attempts: 0, code: null, reason: expect.stringMatching(reason) });
    expect(summary).toMatchObject({ status: "red", pass_at_k: { 1: 0 } });
  });

  test("asking for more room than the model has does not stop the run", async () => {
    const { row, summary } = await runWith([cutOff, failure(400, "invalid_request_error", "max_tokens is too large")]);

    expect(row).toMatchObject({ outcome: "unsolved", reason: expect.stringContaining("cut off") });
    expect(summary.stopped).toBeNull();
  });

  test("a refusal is a miss at once, with its reason and its cost", async () => {
    const refusal = text("I", "refusal", { stop_details: { type: "refusal", explanation: "Not this one." } });
    const { requests, row, summary } = await runWith([refusal, draft(RIGHT)]);

    expect(requests).toHaveLength(1);
    expect(row).toMatchObject({ outcome: "unsolved", reason: "the model refused: Not this one." });
    expect(summary).toMatchObject({ pass_at_k: { 1: 0 }, usage: { output_tokens: 20 } });
  });

  test("a prompt that is too long ends its own sample, and not the run", async () => {
    const tooLong = failure(400, "invalid_request_error", "prompt is too long: 2000000 tokens");
    const server = await messagesServer(({ prompt }) => (prompt.includes("number 0") ? tooLong : draft(RIGHT)));

    expect(await run(addTasks(2), { out: folderWith(), env: server.env })).toMatchObject({
      stopped: null,
      outcomes: { solved: 1, unsolved: 1 },
    });
  });

  test("resume forgives faults, but asks nothing again that was answered", async () => {
    const { out } = await runWith([
      draft(WRONG),
      text("", "refusal"),
      cutOff,
      ...Array.from({ length: 6 }, () => failing),
    ]);
    const server = await messagesServer([draft(RIGHT)]);

    expect((await resume(out, { env: server.env })).status).toBe("green");
    expect(server.requests.map(({ role, body }) => [role, body.max_tokens])).toEqual([["generator", 32_000]]);
  });

  test("when the critic refuses, the next draft gets the check's output alone", async () => {
    const { requests, row } = await runWith([draft(WRONG), text("", "refusal"), draft(RIGHT)]);

    expect(row).toMatchObject({ outcome: "solved", attempts: 2 });
    expect(requests[2]!.prompt).toContain("add(2, 3) returned 0, expected 5");
    expect(requests[2]!.prompt).not.toMatch(/fix_plan|root_causes/);
  });

  test("a paused turn is sent back unchanged, with no new user turn", async () => {
    const { requests, row } = await runWith([
      text("So far", "pause_turn"),
      text(JSON.stringify({ code: RIGHT, notes: "" }), "stop_sequence"),
    ]);

    expect(row).toMatchObject({ outcome: "solved", attempts: 1 });
    expect(requests[1]!.body.messages).toEqual([
      requests[0]!.body.messages[0],
      {
        role: "assistant",
        content: [
          { type: "thinking", thinking: "Let me see.", signature: "c2ln" },
          { type: "text", text: "So far" },
        ],
      },
    ]);
  });
});

describe("a reason to stop the run at once", () => {
  test.each<[string, Reply, RegExp]>([
    [
      "a 401",
      failure(401, "authentication_error", `${DUMMY_KEY} is invalid`),
      /refused the API key.*\[the key\].*ANTHROPIC_API_KEY/,
    ],
    [
      "a spend limit",
      failure(429, "rate_limit_error", "Limit", {}, "enforced_spend_limit_reached"),
      /can spend no more/,
    ],
    ["no credit", failure(402, "billing_error", "Pay up"), /can spend no more/],
    ["an empty balance", failure(400, "invalid_request_error", "Your credit balance is too low."), /can spend no more/],
    ["an unknown model", failure(404, "not_found_error", "model: nope"), /--model/],
    ["a bad request", failure(400, "invalid_request_error", "no such effort"), /no such effort.*The task was "add-0"/],
  ])("%s", async (_name, reply, reason) => {
    const server = await messagesServer(() => reply);
    const out = folderWith();
    const summary = await run(addTasks(30), { out, env: server.env, modelConcurrency: 1, effort: "low" });

    expect(server.requests).toHaveLength(1);
    expect(summary).toMatchObject({
      status: "unfinished",
      stopped: expect.stringMatching(reason),
      outcomes: { cancelled: 30 },
    });
    expect(rowsOf(out, "results.jsonl").map(({ task_id }) => task_id)).toEqual(addTasks(30).map(({ id }) => id));
    expect(read(out, "events.jsonl")).not.toContain(DUMMY_KEY);
  });

  test.each([
    [{ tests: { code: "x = 1\nassert add(1" } }, /tests: the tests of "add" do not compile as Python: .*on line 2/],
    [{ tests: { code: "# add some\npass" } }, /are empty/],
    [{ tests: { code: "def check(candidate):\n    assert candidate(1, 2) == 3" } }, /never use the entry point, add/],
    [{ tests: { code: "import pandas\nassert add(1, 2)" } }, /import pandas, which the sandbox does not have/],
    [
      { tests: { code: `add("${"x".repeat(4e6)}")` }, limits: { memory: "32m" } },
      /too large for a memory limit of 32 MiB/,
    ],
    [{ holdout: { code: "assert ad(1, 2) == 3" } }, /holdout: the tests of "add" never use/],
  ])("tests that nothing could pass are refused before any call: %#", async (fields, message) => {
    const server = await messagesServer(() => draft(RIGHT));
    const out = folderWith();

    await expect(run(addTask(fields), { out, env: server.env })).rejects.toThrow(message);
    expect(server.requests).toEqual([]);
    expect(readdirSync(out)).toEqual([]);
  });

  test("no key is reported before anything is written", async () => {
    const dir = folderWith();

    await expect(run(addTask(), { out: join(dir, "run") })).rejects.toThrow(/^ANTHROPIC_API_KEY is not set\. [^\n]+$/);
    expect(readdirSync(dir)).toEqual([]);
  });
});
