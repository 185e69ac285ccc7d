import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { resume, tool } from "../../src/index.js";
import { SYSTEM_PROMPTS } from "../../src/loop/system-prompts.js";
import { openProviders } from "../../src/model/providers/providers.js";
import { CHAT_USAGE, chatServer, deltas, runWithChat, says, turnsDown } from "../support/chat-server.js";
import { read, rowsOf } from "../support/files.js";
import { respondWith, streaming, type Reply, type Request } from "../support/loopback.js";
import { draft, DUMMY_KEY, text } from "../support/messages-server.js";
import { ollamaSays, ollamaServer } from "../support/ollama-server.js";
import { rolesOf, runWith } from "../support/runs.js";
import { addTask, proseTask, RIGHT, WRONG } from "../support/tasks.js";

const VLLM_ROOM = "max_tokens=16000 cannot be greater than max_model_len=max_total_tokens=4096.";
const VLLM_CONTEXT =
  "You passed 300 input tokens and requested 16000 output tokens. However, the model's context length is only 16100 tokens";

const GOOD = { findings: [], score: 5, is_acceptable: true, feedback: "" };
const accepting = ({ role }: Request): Reply => says(role === "judge" ? GOOD : { answer: "a" });

describe("what is sent", () => {
  test("a model plays every role, with a schema and no key", async () => {
    const model = "openai/org/name:7b";
    const script = [
      { code: WRONG, notes: "" },
      { root_cause: "it is 0", fix_plan: [] },
      { code: RIGHT, notes: "" },
      GOOD,
    ];
    const task = addTask({ rubric: { criteria: ["One", "Two"] } });
    const { requests, row, summary } = await runWithChat(
      script.map((reply) => says(reply)),
      { model, temperature: 0 },
      task,
    );

    expect(rolesOf(requests)).toBe("gcgj");
    expect(requests[0]).toMatchObject({ path: "/v1/chat/completions" });
    expect(requests[0]!.headers).not.toHaveProperty("authorization");
    expect(requests[0]!.body).toEqual({
      model: "org/name:7b",
      max_tokens: 16_000,
      temperature: 0,
      stream: true,
      stream_options: { include_usage: true },
      messages: [
        { role: "system", content: SYSTEM_PROMPTS.generate },
        {
          role: "user",
          content: expect.stringMatching(/Write add\(a, b\)[^]*JSON object:\n\{"code": "<.*"notes"/),
        },
      ],
      response_format: {
        type: "json_schema",
        json_schema: {
          name: "reply",
          strict: true,
          schema: {
            type: "object",
            properties: expect.anything(),
            required: ["code", "notes"],
            additionalProperties: false,
          },
        },
      },
    });
    expect(requests[1]!.body).not.toHaveProperty("reasoning_effort");
    expect(requests[3]!.body.response_format.json_schema.schema.properties).toMatchObject({
      findings: { minItems: 2, maxItems: 2 },
      score: { enum: [1, 2, 3, 4, 5] },
    });

    expect(row.outcome).toBe("solved");
    expect(summary).toMatchObject({
      cost_usd: null,
      usage: { calls: 4, input_tokens: 400, cache_read_tokens: 800, output_tokens: 80 },
    });
  });

  test("OpenAI's key goes to openai/ and never to ollama/, and an effort only where it was given", async () => {
    vi.stubEnv("OPENAI_CUSTOM_HEADERS", "x-api-key: canary");
    onTestFinished(() => void vi.unstubAllEnvs());

    const local = await ollamaServer([ollamaSays(GOOD)]);
    const env = { OPENAI_API_KEY: DUMMY_KEY, ...local.env };
    const { out, ...hosted } = await runWithChat(
      accepting,
      { judgeModel: "ollama/m", effort: "high", env },
      proseTask(),
    );
    const requests = [...hosted.requests, ...local.requests];

    expect(requests.map(({ headers, body }) => [headers.authorization, body.reasoning_effort])).toEqual([
      [`Bearer ${DUMMY_KEY}`, "high"],
      [undefined, undefined],
    ]);
    expect(requests.map(({ headers }) => headers["x-api-key"])).toEqual(["canary", undefined]);
    expect(read(out, "events.jsonl") + read(out, "run.json")).not.toContain(DUMMY_KEY);
  });

  test("with bareDrafts only the draft has no schema, whoever writes it, and several files are refused", async () => {
    const fenced = (code: string) => `Here:\n\`\`\`python\n${code}\`\`\`\nIt adds.`;
    const local = await runWithChat([says(fenced(WRONG)), says({ root_cause: "x" }), says(fenced(RIGHT))], {
      bareDrafts: true,
    });
    const hosted = await runWith([text(fenced(RIGHT))], { bareDrafts: true });

    expect(local.requests.map(({ body }) => body.response_format?.type)).toEqual([undefined, "json_schema", undefined]);
    expect(local.requests[0]!.prompt).toMatch(/in one Markdown code block\.$/);
    expect(hosted.requests[0]!.body).not.toHaveProperty("output_config");
    expect([local.row.code, hosted.row.code]).toEqual([RIGHT, RIGHT]);

    await expect(runWithChat([], { bareDrafts: true }, addTask({ writes: ["solution.py", "b.py"] }))).rejects.toThrow(
      /several files/,
    );
  });

  test("providers can be mixed", async () => {
    const local = await ollamaServer([ollamaSays({ root_cause: "a local cause", fix_plan: [] })]);
    const { requests, row } = await runWith([draft(WRONG), draft(RIGHT)], { criticModel: "ollama/m", env: local.env });

    expect(requests[1]!.prompt).toContain("a local cause");
    expect(row.outcome).toBe("solved");
  });

  test.each([
    [{ prompt_tokens_details: { cached_tokens: 100, cache_write_tokens: 150 } }, [50, 100, 150, 20]],
    [{ total_tokens: 420, completion_tokens_details: { reasoning_tokens: 100 } }, [300, 0, 0, 120]],
    [{ total_tokens: 320, completion_tokens_details: { reasoning_tokens: 15 } }, [300, 0, 0, 20]],
    [{ completion_tokens_details: { reasoning_tokens: 100 } }, [300, 0, 0, 120]],
  ])("all that is billed is counted once: %j", async (more, counts) => {
    const reply = says({ answer: "a" }, "stop", { prompt_tokens: 300, completion_tokens: 20, ...more });
    const { usage } = (await runWithChat([reply, says(GOOD)], {}, proseTask())).summary.by_role.generate!;

    expect([usage.input_tokens, usage.cache_read_tokens, usage.cache_write_tokens, usage.output_tokens]).toEqual(
      counts,
    );
  });

  test("a listed model has its price, with cached tokens counted once", async () => {
    const { summary } = await runWithChat(accepting, { model: "openai/gpt-4o-mini", maxCost: 1 }, proseTask());

    expect(summary.cost_usd).toBeCloseTo((2 * (100 * 0.15 + 200 * 0.075 + 20 * 0.6)) / 1e6, 12);
  });

  test("a URL with a password is refused without being quoted", async () => {
    await expect(openProviders(["openai"], { OPENAI_BASE_URL: "http://me:canary@127.0.0.1/v1" })).rejects.toThrow(
      /^OPENAI_BASE_URL must be a URL that starts with https:\/\/ or http:\/\/, with no user or password in it\.$/,
    );
  });
});

describe("a server that takes less", () => {
  test.each<[string, Reply, number]>([
    ["names the format", turnsDown(400, "This response_format type is unavailable now"), 1],
    ["fails on it", turnsDown(500, "Input should be 'text' at body.response_format.type"), 2],
    ["has no provider for it", turnsDown(404, "No endpoints found that can handle the requested parameters"), 2],
    ["says nothing", respondWith(422, { detail: [] }), 2],
  ])("one that %s is asked for JSON, then in words, and the run remembers", async (_name, rejection, times) => {
    const script = (request: Request) => (request.body.response_format ? rejection : accepting(request));
    const { requests, summary, entries } = await runWithChat(script, { samples: 3, modelConcurrency: 1 }, proseTask());

    const formats = requests.map(({ body }) => body.response_format?.type);

    expect(formats.slice(0, 3)).toEqual(["json_schema", "json_object", undefined]);
    expect(formats).toHaveLength(6 + 2 * times);
    expect(entries[0]).toMatchObject({
      type: "fault",
      cause: "fallback",
      without: ["schema"],
    });
    expect(summary).toMatchObject({ solved_by_attempt: [3, 3, 3] });
    expect(summary.warnings).toEqual([
      expect.stringMatching(/^openai\/local takes no JSON schema/),
      expect.stringMatching(/^openai\/local has no JSON mode/),
    ]);
  });

  test("many requests turned down at once cost only the schema", async () => {
    const script = (request: Request) =>
      request.body.response_format.type === "json_schema" ? turnsDown(400, "no json_schema") : accepting(request);

    expect((await runWithChat(script, { samples: 8 }, proseTask())).summary.status).toBe("green");
  });

  test("a schema that has worked is not given up over one failure", async () => {
    const script = [says({ answer: "a" }), turnsDown(500, "Unexpected empty grammar stack"), says(GOOD)];
    const { requests } = await runWithChat(script, {}, proseTask());

    expect(requests.map(({ body }) => body.response_format.type)).toEqual(Array(3).fill("json_schema"));
  });

  test("a run that asked for more room than there is resumes with less", async () => {
    const { out } = await runWithChat(
      [turnsDown(400, "maximum context length is 4096")],
      { maxTokens: 4000 },
      proseTask(),
    );
    const { env, requests } = await chatServer(accepting);

    expect((await resume(out, { env, maxTokens: 1000 })).status).toBe("green");
    expect(requests[0]!.body.max_tokens).toBe(1000);
  });

  test("max_tokens and stream_options give way too, and tokens that nobody reports are estimated, with a warning", async () => {
    const script = ({ body, role }: Request) => {
      if (body.max_tokens) return turnsDown(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.");
      if (body.stream_options) return turnsDown(400, "Unknown parameter: stream_options");

      return says(role === "judge" ? GOOD : { answer: "a".repeat(387) }, "stop", null);
    };
    const { requests, summary } = await runWithChat(script, {}, proseTask());

    expect(requests[2]!.body).toMatchObject({
      max_completion_tokens: 16_000,
      response_format: { type: "json_schema" },
    });
    expect(summary.by_role.generate?.usage.output_tokens).toBe(100);
    expect(summary.warnings).toContain("The server reported no usage for 2 calls, whose tokens are estimates.");
  });

  test.each<[string, Reply]>([
    ["vLLM's limit", turnsDown(400, VLLM_ROOM)],
    ["vLLM's context", respondWith(400, { object: "error", message: VLLM_CONTEXT, code: 400 })],
    [
      "SGLang's context",
      turnsDown(400, "Over the maximum context length of 8192: 100 from the input, 16000 for the completion"),
    ],
    ["a rate limit", turnsDown(413, "Request too large for model on tokens per minute")],
    ["words that we do not know", turnsDown(400, "Ungültige Länge")],
  ])("the default room gives way to %s", async (_name, rejection) => {
    const script = (request: Request) => (request.body.max_tokens ? rejection : accepting(request));
    const { requests, summary } = await runWithChat(script, { samples: 3, modelConcurrency: 1 }, proseTask());

    expect(summary).toMatchObject({ outcomes: { solved: 3 }, warnings: [expect.stringContaining("less room")] });
    expect(Object.keys(requests.at(-1)!.body)).toEqual([
      "model",
      "messages",
      "response_format",
      "stream",
      "stream_options",
    ]);
  });

  test("a model with a lower limit gets the most that it takes, and not the server's default", async () => {
    const refusal = turnsDown(400, "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]");
    const { requests } = await runWithChat(
      (request) => (request.body.max_tokens > 8192 ? refusal : accepting(request)),
      {},
      proseTask(),
    );

    expect(requests.map(({ body }) => body.max_tokens)).toEqual([16_000, 8192, 8192]);
  });

  test("one that takes no system prompt finds it in its prompt", async () => {
    const script = [
      turnsDown(400, "Developer instruction is not enabled for this model"),
      says({ answer: "a" }),
      says(GOOD),
    ];
    const { requests } = await runWithChat(script, {}, proseTask());
    const [system, prompt] = requests[0]!.body.messages;

    expect(requests[1]!.body.messages).toEqual([{ role: "user", content: `${system.content}\n\n${prompt.content}` }]);
  });

  test("one prompt that is too long does not cost the others their room", async () => {
    const tooLong = turnsDown(400, "maximum context length is 65536: 80000 in the messages, 16000 in the completion");
    const script = (request: Request) => (request.prompt.includes("huge") ? tooLong : accepting(request));
    const tasks = [proseTask({ id: "a", prompt: "huge" }), proseTask({ id: "b" })];
    const { requests, summary } = await runWithChat(script, { modelConcurrency: 1 }, tasks);

    expect(summary).toMatchObject({ outcomes: { solved: 1, unsolved: 1 }, warnings: [] });
    expect(requests.at(-1)!.body.max_tokens).toBe(16_000);
  });

  test("one that refuses to stream is asked for whole replies", async () => {
    const script = ({ body, role }: Request) =>
      body.stream || body.stream_options
        ? turnsDown(400, "Your organization must be verified to stream this model.", { param: "stream" })
        : respondWith(200, {
            choices: [
              {
                message: { content: JSON.stringify(role === "judge" ? GOOD : { answer: "a" }) },
                finish_reason: "stop",
              },
            ],
            usage: CHAT_USAGE,
          });
    const { requests, summary } = await runWithChat(script, {}, proseTask());

    expect(requests).toHaveLength(3);
    expect(summary).toMatchObject({ status: "green", warnings: [expect.stringContaining("does not stream")] });
  });

  test("one that will not stream is read all the same, and recorded as it answered", async () => {
    const whole = (content: object) => ({
      id: "1",
      object: "chat.completion",
      choices: [
        {
          index: 0,
          message: { role: "assistant", content: JSON.stringify(content), reasoning: "Hm." },
          finish_reason: "stop",
        },
      ],
      usage: CHAT_USAGE,
    });
    const replies = [whole({ answer: "a" }), whole(GOOD)];
    const { out, row } = await runWithChat(
      replies.map((reply) => respondWith(200, reply)),
      {},
      proseTask(),
    );

    expect(row.outcome).toBe("solved");
    expect(rowsOf(out, "events.jsonl").flatMap(({ call }) => call?.response ?? [])).toEqual(replies);
  });

  test("a draft that broke off at a quotation mark is asked for again without JSON", async () => {
    const script = [
      says({ answer: "A mutex (short for " }),
      says('A mutex (short for "mutual exclusion").'),
      says(GOOD),
    ];
    const { requests, row } = await runWithChat(script, {}, proseTask());

    expect(requests[1]!.body).not.toHaveProperty("response_format");
    expect(requests[1]!.prompt).toMatch(/Reply with the answer alone\.$/);
    expect(row).toMatchObject({ attempts: 1, code: 'A mutex (short for "mutual exclusion").' });
  });
});

describe("what goes wrong", () => {
  const atOnce = { "retry-after": "0" };

  test.each<[string, Reply, string]>([
    ["a 500", turnsDown(500, "Oops", {}, atOnce), "fault"],
    ["a context that other requests filled", turnsDown(500, "Context size has been exceeded.", {}, atOnce), "fault"],
    ["a 429", turnsDown(429, "Slow down", {}, atOnce), "fault"],
    ["a stream that breaks off", says('{"answer": "a"}', null), "fault"],
    ["an error in mid-stream", streaming('data: {"error": {"message": "Out of memory"}}\n\n'), "fault"],
    ["an error with status 200", respondWith(200, { error: "Unexpected endpoint" }), "fault"],
    [
      "a page from a proxy",
      (response) => response.writeHead(200, { "content-type": "text/html" }).end("<html>"),
      "fault",
    ],
    ["a reply that is cut off", says("Half of an", "length"), "unusable"],
    ["JSON that the server could not read", turnsDown(400, "Failed", { code: "json_validate_failed" }), "unusable"],
    ["an empty reply", says(""), "unusable"],
  ])("%s is retried and costs no attempt", async (_name, reply, type) => {
    const { entries, row } = await runWithChat([reply, says({ answer: "a" }), says(GOOD)], {}, proseTask());

    expect(entries.map((entry) => entry.type)).toEqual([type, "draft", "judgement"]);
    expect(row).toMatchObject({ outcome: "solved", attempts: 1 });
  });

  test("a server that is loading its model is waited for", async () => {
    const loading = Array.from({ length: 7 }, () => turnsDown(503, "Loading model"));

    expect((await runWithChat([...loading, says({ answer: "a" }), says(GOOD)], {}, proseTask())).row.outcome).toBe(
      "solved",
    );
  });

  test.each<[string, Reply, RegExp]>([
    ["a refusal", deltas([{ refusal: "Not this." }]), /refused: Not this\./],
    ["a filter", says("", "content_filter"), /refused: content_filter/],
    [
      "an overflow in mid-stream",
      streaming('data: {"error": {"message": "Over the context length"}}\n\n'),
      /too large for it \(Over/,
    ],
    [
      "a prompt beyond the context",
      turnsDown(400, "request (18031 tokens) exceeds the available context size"),
      /too large/,
    ],
    [
      "a prompt beyond what the room leaves",
      turnsDown(400, "maximum context length is 32768: 40000 in the messages, 16000 in the completion"),
      /too large/,
    ],
  ])("%s is the sample's miss", async (_name, reply, reason) => {
    const { requests, row } = await runWithChat(() => reply, { maxTokens: 16_000 }, proseTask());

    expect(requests).toHaveLength(1);
    expect(row).toMatchObject({ outcome: "unsolved", reason: expect.stringMatching(reason) });
  });

  test.each<[string, Reply, RegExp]>([
    ["openai/m", turnsDown(401, `Incorrect key: ${DUMMY_KEY}`), /refused the API key.*\[the key\].*OPENAI_API_KEY/],
    ["openai/m", turnsDown(429, "Quota", { code: "insufficient_quota" }), /can spend no more/],
    ["openai/m", turnsDown(429, "Request too large for m on tokens per min"), /lower --max-tokens/],
    ["openai/m", turnsDown(404, "Not Found"), /no model "m".*ends in \/v1/],
    ["openai/m", turnsDown(400, "maximum context length is 4096, with 16000 in the completion"), /lower --max-tokens/],
    ["openai/m", turnsDown(400, "'temperature' does not support 0.2"), /rejected the request.*temperature/],
    ["openai/m", turnsDown(400, VLLM_CONTEXT), /lower --max-tokens/],
    ["openai/m", turnsDown(400, VLLM_ROOM), /lower --max-tokens/],
    ["openai/m", turnsDown(429, "Over budget", { type: "budget_exceeded" }), /can spend no more/],
    [
      "openai/m",
      turnsDown(402, "Needs more credits, or fewer max_tokens"),
      /add credit, or resume with a lower --max-tokens/,
    ],
    [
      "openai/m",
      respondWith(200, { choices: null, base_resp: { status_msg: "insufficient balance" } }),
      /can spend no more/,
    ],
    ["openai/m", turnsDown(402, "Insufficient Balance"), /can spend no more/],
    ["openai/m", turnsDown(403, "Country not supported"), /refused access \(403 Country not supported\)/],
    ["openai/m", respondWith(400, [{ error: { code: 400, message: "API key not valid." } }]), /400 API key not valid/],
  ])("%s stops the run at once: %#", async (model, reply, reason) => {
    const { requests, summary } = await runWithChat(
      () => reply,
      { model, maxTokens: 16_000, temperature: 0.2, env: { OPENAI_API_KEY: DUMMY_KEY } },
      proseTask(),
    );

    expect(requests.filter(({ prompt }) => prompt.includes("tides"))).toHaveLength(1);
    expect(summary.stopped).toMatch(reason);
  });

  test("a request that is turned down in every form stops the run", async () => {
    const { requests, summary } = await runWithChat(() => turnsDown(400, "Bad request"), {}, proseTask());

    expect(Object.keys(requests.at(-1)!.body)).toEqual(["model", "messages", "stream"]);
    expect(requests.at(-1)!.prompt).toContain("only tests the connection");
    expect(summary.stopped).toMatch(/rejected the request \(400 Bad request\)/);
  });
});

describe("tools", () => {
  const double = tool({
    name: "double",
    description: "Doubles.",
    schema: z.object({ n: z.number() }),
    run: ({ n }) => 2 * n,
  });
  const call = (index: number | undefined, id: string | undefined, name: string | undefined, piece: string) => ({
    tool_calls: [{ index, id, function: { name, arguments: piece } }],
  });

  test.each([
    [
      "in pieces",
      [call(0, "a", "double", '{"n"'), call(1, "b", "double", "{oops"), call(0, undefined, undefined, ": 2}")],
    ],
    ["under one index", [call(0, "a", "double", '{"n": 2}'), call(0, "b", "double", "{oops")]],
    ["with no ids", [call(undefined, undefined, "double", '{"n": 2}'), call(undefined, undefined, "double", "{oops")]],
  ])("calls that come %s are each answered", async (_name, pieces) => {
    const script = [deltas(pieces, "tool_calls"), says("It is 4."), says(GOOD)];
    const { requests, row } = await runWithChat(script, { tools: [double] }, proseTask());
    const [first, second] = requests.map(({ body }) => body);
    const [, , { tool_calls }, ...results] = second.messages;

    expect(first.tools).toMatchObject([
      { type: "function", function: { name: "double", parameters: { required: ["n"] } } },
    ]);
    expect(first).not.toHaveProperty("response_format");
    expect({ ...second, messages: second.messages.slice(0, 2) }).toEqual(first);

    expect(tool_calls.map((made: any) => made.function.arguments)).toEqual(['{"n": 2}', "{}"]);
    expect(results).toEqual([
      { role: "tool", tool_call_id: tool_calls[0].id, content: "4" },
      {
        role: "tool",
        tool_call_id: tool_calls[1].id,
        content: expect.stringMatching(/^Error: The input does not fit/),
      },
    ]);
    expect(row).toMatchObject({ outcome: "solved", code: "It is 4." });
  });

  test("whatever else the server put into its turn goes back, unless it refuses that", async () => {
    const extra_content = { google: { thought_signature: "c2ln" } };
    const made = { id: "a", type: "function", function: { name: "double", arguments: '{"n":2}' } };
    const thought = (words: string, more = {}) => ({
      reasoning_content: words,
      reasoning_details: [{ type: "reasoning.text", index: 0, format: "f", text: words, ...more }],
    });
    const sealed = { type: "reasoning.encrypted", index: 0, data: "ZGF0YQ" };
    const asking = deltas([
      thought("Let me "),
      thought("try.", { signature: "s" }),
      { reasoning_content: null, reasoning_details: [sealed], tool_calls: [{ index: 0, ...made, extra_content }] },
    ]);

    const script = [asking, turnsDown(422, "Extra inputs are not permitted"), says("4"), says(GOOD)];
    const { requests, row } = await runWithChat(script, { tools: [double] }, proseTask());

    expect(requests[1]!.body.messages[2]).toEqual({
      role: "assistant",
      content: "",
      reasoning_content: "Let me try.",
      reasoning_details: [
        { type: "reasoning.text", index: 0, format: "f", text: "Let me try.", signature: "s" },
        sealed,
      ],
      tool_calls: [{ ...made, extra_content }],
    });
    expect(requests[2]!.body.messages[2]).toEqual({ role: "assistant", content: "", tool_calls: [made] });
    expect(row.outcome).toBe("solved");
  });

  test("a 404 about tools is not taken for a missing model", async () => {
    const reply = respondWith(404, { error: { message: "No endpoints found that support tool use.", code: 404 } });
    const { summary } = await runWithChat(() => reply, { tools: [double] }, proseTask());

    expect(summary.stopped).toMatch(/support tool use.*take "tools" out/);
  });

  test("a final reply that cannot be read is asked for again under the schema, with the conversation unchanged", async () => {
    const script = [
      deltas([call(0, "a", "double", "{}")]),
      says('{"answer": """a"""}'),
      says({ answer: "a" }),
      says(GOOD),
    ];
    const { requests } = await runWithChat(script, { tools: [double] }, proseTask());

    expect(requests[2]!.body).toEqual({
      ...requests[1]!.body,
      tool_choice: "none",
      response_format: expect.objectContaining({ type: "json_schema" }),
    });
  });
});
