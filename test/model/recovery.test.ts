import { describe, expect, onTestFinished, test, vi } from "vitest";
import { run, type RunEvent } from "../../src/index.js";
import { ServerError } from "../../src/model/api-errors.js";
import { openProviders } from "../../src/model/providers/providers.js";
import { chatServer, runWithChat, says, turnsDown } from "../support/chat-server.js";
import { tillgreen } from "../support/cli.js";
import { folderWith, jsonl, rowsOf } from "../support/files.js";
import { respondWith, type Reply, type Request } from "../support/loopback.js";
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
import { addTask, proseTask, RIGHT, WRONG } from "../support/tasks.js";

const GOOD = { findings: [], score: 5, is_acceptable: true, feedback: "" };
const invalid = (message: string) => failure(400, "invalid_request_error", message);
const accepting = ({ role }: Request) =>
  role === "judge" ? judgement(5) : role === "researcher" ? text("Notes") : answer("a");
const proseTasks = (count: number) =>
  Array.from({ length: count }, (_, at) => proseTask({ id: `t${at}`, prompt: `Topic ${at}.` }));

describe("a default that the model refuses", () => {
  const noEffort = invalid("This model does not support the effort parameter.");

  const repairing = (request: Request) => {
    if (request.body.output_config.effort) return noEffort;
    return request.role === "critic" ? critique("a cause") : draft(request.prompt.includes("a cause") ? RIGHT : WRONG);
  };

  test("is left out from then on, with one warning", async () => {
    const said: string[] = [];
    const onEvent = (event: RunEvent) => "message" in event && said.push(event.message);
    const options = { model: "claude-haiku-4-5", samples: 3, modelConcurrency: 1, onEvent };
    const { requests, summary } = await runWith(repairing, options);

    expect(requests.filter(({ body }) => body.output_config.effort)).toHaveLength(1);
    expect(summary.outcomes.solved).toBe(3);
    expect(said).toEqual(["claude-haiku-4-5 takes no effort, so it is asked without one."]);
    expect(summary.warnings).toEqual(said);
  });

  test("is not given up over one error that names nothing", async () => {
    const { requests } = await runWith(
      [invalid("Provider returned error"), text('{"answer": "a"}'), judgement(5)],
      {},
      proseTask(),
    );

    expect(requests.map(({ body }) => "output_config" in body)).toEqual([true, false, true]);
  });

  test("stops the run if the user chose it", async () => {
    const { summary } = await runWith(repairing, { criticEffort: "medium" }, addTask());

    expect(summary.stopped).toMatch(/does not support the effort parameter.*without the effort "medium"/);
  });

  test.each([
    ["web_fetch_20260318 is not supported on this model", [2, 1, 1, 1]],
    ["tools.1: not available", [2, 1, 2, 1, 1]],
  ])("research goes on without web fetch after %j", async (words, tools) => {
    const script = (request: Request) => (request.body.tools?.length === 2 ? invalid(words) : accepting(request));
    const { requests, summary } = await runWith(
      script,
      { samples: 3, modelConcurrency: 1 },
      proseTask({ research: { allowed_domains: ["docs.test"] } }),
    );

    expect(requests.flatMap(({ body }) => body.tools?.length ?? [])).toEqual(tools);
    expect(summary).toMatchObject({
      outcomes: { solved: 3 },
      warnings: expect.arrayContaining([expect.stringContaining("only searches")]),
    });
  });

  test("an older model goes without a schema, and with the room that it has", async () => {
    const script = ({ body, prompt }: Request) => {
      if (body.max_tokens > 8192) return invalid(`max_tokens: ${body.max_tokens} > 8192, which is the maximum allowed`);
      if (body.output_config) return invalid("This model does not support output format.");

      return text(`\`\`\`json\n${JSON.stringify(prompt.includes("is_acceptable") ? GOOD : { answer: "a" })}\n\`\`\``);
    };
    const { requests, row } = await runWith(script, {}, proseTask());

    expect(requests.map(({ body }) => body.max_tokens)).toEqual([16_000, 8192, 8192, 8192]);
    expect(row).toMatchObject({ outcome: "solved", code: "a" });
  });

  test("the highest efforts get room to think, and Anthropic is not sent the lowest", async () => {
    expect((await runWith(accepting, { effort: "xhigh" }, proseTask())).requests[0]!.body.max_tokens).toBe(64_000);
    expect((await runWith(accepting, { effort: "max", maxTokens: 9 }, proseTask())).requests[0]!.body.max_tokens).toBe(
      9,
    );
    await expect(runWith([], { effort: "none" }, proseTask())).rejects.toThrow(/^effort: the lowest/);
  });
});

describe("what concerns one prompt ends its sample as a miss", () => {
  const blocked = { type: "invalid_request_error", message: "Output blocked by content filtering policy" };

  test.each<[string, Reply, string]>([
    ["a filter", invalid(blocked.message), "Output blocked"],
    ["a filter in mid-stream", brokenOff([{ type: "error", error: blocked }]), "Output blocked"],
    ["a code", turnsDown(400, "We've limited access.", { code: "invalid_prompt" }), "limited access"],
    ["moderation", turnsDown(403, "It requires moderation. Your input was flagged."), "was flagged"],
    ["words that we do not know", invalid("Content Exists Risk"), "400 Content Exists Risk"],
  ])("%s, also in the run's first request", async (_name, reply, words) => {
    const script = (request: Request) => (request.prompt.includes("Topic 0") ? reply : accepting(request));
    const { requests, row, summary } = await runWith(script, { modelConcurrency: 1 }, proseTasks(3));

    expect(summary).toMatchObject({ stopped: null, outcomes: { solved: 2, unsolved: 1 }, warnings: [] });
    expect(row.reason).toContain(words);
    expect(requests.at(-1)!.body).toMatchObject({ stream: true, output_config: { format: { type: "json_schema" } } });
  });

  test("but a rejection that does not recur is no miss", async () => {
    const { row } = await runWith(
      [answer("a"), invalid("Provider returned error"), judgement(1), judgement(5)],
      {},
      proseTask(),
    );

    expect(row).toMatchObject({ outcome: "solved", score: 5 });
  });

  test("nor is a filter that is down, or a rejection that follows a reply which was cut off", async () => {
    const down = failure(500, "api_error", "The moderation service timed out", { "retry-after": "0" });
    const afterCutOff = ({ body }: Request) =>
      body.max_tokens === 16_000 ? text("{", "max_tokens") : invalid("Closed");

    expect((await runWith([down, answer("a"), judgement(5)], {}, proseTask())).row.outcome).toBe("solved");
    expect((await runWith(afterCutOff, {}, proseTask())).summary.stopped).toContain("400 Closed");
  });

  test("a filter that stops every prompt stops the run", async () => {
    const { summary } = await runWith(
      () => invalid("Blocked under our content policy"),
      { modelConcurrency: 1 },
      proseTasks(9),
    );

    expect(summary).toMatchObject({ stopped: expect.stringContaining("content policy"), outcomes: { cancelled: 7 } });
  });

  test.each([
    invalid("This workspace is closed"),
    failure(403, "permission_error", "This workspace is closed for breaking our content policy"),
  ])("a rejection of every prompt stops the run, and is nobody's miss: %#", async (reply) => {
    let count = 0;
    const script = (request: Request) => (++count > 3 ? reply : accepting(request));
    const { summary } = await runWith(script, { modelConcurrency: 1 }, proseTasks(6));

    expect(summary).toMatchObject({
      stopped: expect.stringContaining("workspace is closed"),
      outcomes: { unsolved: 0 },
    });
  });
});

describe("an outage holds the queue, and fails no sample", () => {
  test.each<[string, Reply]>([
    ["529", failure(529, "overloaded_error", "Overloaded", { "retry-after": "0" })],
    ["500", failure(500, "api_error", "Oops", { "retry-after": "0" })],
    [
      "504 from a gateway",
      (response) => response.writeHead(504, { "retry-after": "0" }).end("<h1>Gateway Timeout</h1>"),
    ],
  ])("%s", async (_name, reply) => {
    let count = 0;
    const { summary } = await runWith((request) => (++count <= 30 ? reply : accepting(request)), {}, proseTasks(3));

    expect(summary.outcomes).toMatchObject({ solved: 3, errored: 0 });
  });

  test("a server that goes away is waited for by every sample", async () => {
    let count = 0;
    const gone: Reply = (response) => response.destroy();
    const script = (request: Request) => (++count === 2 ? gone : accepting(request));
    const { requests, out } = await runWith(script, { modelConcurrency: 1 }, proseTasks(3));

    expect(rowsOf(out, "events.jsonl").flatMap(({ entry }) => entry?.cause ?? [])).toEqual(["outage"]);
    expect(requests[2]!.at - requests[1]!.at).toBeGreaterThanOrEqual(990);
  });

  test("a failure that only the last sample meets is found to be no outage, and is named", async () => {
    const failing = failure(502, "api_error", "Upstream said no", { "retry-after": "0.2" });
    const { env } = await messagesServer((request) =>
      request.prompt.includes("Topic") ? failing : accepting(request),
    );
    const cwd = folderWith({ "tasks.jsonl": jsonl(proseTasks(2)) });

    expect((await tillgreen(["run", "tasks.jsonl"], { cwd, env })).stderr).toMatch(
      /2 samples errored\..*t0: .*502 Upstream said no/,
    );
  });

  test.each([500, 502])("a %i that only some prompts meet is their samples' fault", async (status) => {
    const failing = failure(status, "api_error", "Oops", { "retry-after": "0" });
    const server = await messagesServer((request) =>
      /Topic [01]/.test(request.prompt) ? failing : accepting(request),
    );

    expect((await run(proseTasks(4), { out: folderWith(), env: server.env })).outcomes).toMatchObject({
      solved: 2,
      errored: 2,
    });
  });
});

test.each<[unknown, string]>([
  [[{ error: { code: 400, message: "Unknown name", status: "INVALID_ARGUMENT" } }], "Unknown name"],
  [{ object: "error", message: "Too long", type: "BadRequestError" }, "Too long"],
  [{ detail: [{ loc: ["body", "seed"], msg: "Not allowed", input: "the prompt" }] }, "body.seed: Not allowed"],
  [{ error: { message: "Provider failed", metadata: { raw: '{"error":"No room"}' } } }, "Provider failed: No room"],
  [{ reason: "odd" }, '{"reason":"odd"}'],
  ["<html><style>p{}</style><h1>Bad\n Gateway</h1></html>", "Bad Gateway"],
  ["", ""],
])("an error's words are found in %j", (body, words) => {
  expect(new ServerError(typeof body === "string" ? body : JSON.stringify(body), 400).words).toBe(words);
});

test("a message shows them", async () => {
  const gemini = respondWith(404, [{ error: { code: 404, message: "models/x is not found for API version v1" } }]);

  expect((await runWithChat([gemini], {}, proseTask())).summary.stopped).toContain("404 models/x is not found for API");
});

test("calls that are silent for a minute get one notice, and are waited for beyond five", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());

  const waiting: Parameters<Reply>[0][] = [];
  const { env } = await chatServer(() => (response) => waiting.push(response));
  const notices: string[] = [];
  const model = await openProviders(["openai"], env, (notice) => notices.push(notice));

  const request = {
    maxTokens: 1,
    room: "chosen",
    system: "",
    prompt: "",
    tools: [],
    mustAnswer: false,
    turns: [],
  } as const;
  const calls = [1, 2].map(() => model({ model: { provider: "openai", name: "m" }, ...request }));
  await vi.waitUntil(() => waiting.length === 2);

  await vi.advanceTimersByTimeAsync(50_000);
  expect(notices).toEqual([]);

  await vi.advanceTimersByTimeAsync(10 * 60_000);
  expect(notices).toEqual([expect.stringMatching(/^openai\/m has sent nothing for a minute/)]);

  waiting.forEach(says("late"));
  expect((await Promise.all(calls)).map((reply) => reply.answer.type)).toEqual(["text", "text"]);
});
