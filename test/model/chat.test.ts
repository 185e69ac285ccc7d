import { once } from "node:events";
import { createServer, type AddressInfo } from "node:net";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { resume, tool } from "../../src/index.js";
import { SYSTEM_PROMPTS } from "../../src/loop/system-prompts.js";
import { ollamaUrl, openProviders } from "../../src/model/providers.js";
import { CHAT_USAGE, chatServer, deltas, runWithChat, says, turnsDown } from "../support/chat-server.js";
import { read, rowsOf } from "../support/files.js";
import { respondWith, streaming, type Reply, type Request } from "../support/loopback.js";
import { draft, DUMMY_KEY, text } from "../support/messages-server.js";
import { rolesOf, runWith } from "../support/runs.js";
import { addTask, proseTask, RIGHT, WRONG } from "../support/tasks.js";

const GOOD = { findings: [], score: 5, is_acceptable: true, feedback: "" };
const accepting = ({ role }: Request): Reply => says(role === "judge" ? GOOD : { answer: "a" });

describe("what is sent", () => {
  test.each(["openai/org/name:7b", "ollama/org/name:7b"])(
    "%s plays every role, with a schema and no key",
    async (model) => {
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
    },
  );

  test("OpenAI's key goes to openai/ and never to ollama/, and an effort only where it was given", async () => {
    vi.stubEnv("OPENAI_CUSTOM_HEADERS", "x-api-key: canary");
    onTestFinished(() => void vi.unstubAllEnvs());

    const options = { judgeModel: "ollama/m", effort: "high", env: { OPENAI_API_KEY: DUMMY_KEY } } as const;
    const { requests, out } = await runWithChat(accepting, options, proseTask());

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
    const local = await chatServer([says({ root_cause: "a local cause", fix_plan: [] })]);
    const { requests, row } = await runWith([draft(WRONG), draft(RIGHT)], { criticModel: "ollama/m", env: local.env });

    expect(requests[1]!.prompt).toContain("a local cause");
    expect(row.outcome).toBe("solved");
  });

  test("a listed model has its price, with cached tokens counted once", async () => {
    const { summary } = await runWithChat(accepting, { model: "openai/gpt-4o-mini", maxCost: 1 }, proseTask());

    expect(summary.cost_usd).toBeCloseTo((2 * (100 * 0.15 + 200 * 0.075 + 20 * 0.6)) / 1e6, 12);
  });

  test.each([
    [undefined, "http://127.0.0.1:11434/v1"],
    ["0.0.0.0", "http://127.0.0.1:11434/v1"],
    [":9", "http://127.0.0.1:9/v1"],
    ["box:80", "http://box/v1"],
    ["[::]:9", "http://[::1]:9/v1"],
    ["https://box/ollama/", "https://box/ollama/v1"],
    ["http://box:9/v1", "http://box:9/v1"],
  ])("OLLAMA_HOST=%s is %s", (host, url) => {
    expect(ollamaUrl(host)).toBe(url);
  });

  test("a URL with a password is refused without being quoted", async () => {
    await expect(openProviders(["openai"], { OPENAI_BASE_URL: "http://me:canary@127.0.0.1/v1" })).rejects.toThrow(
      /^OPENAI_BASE_URL must be a URL that starts with https:\/\/ or http:\/\/, with no user or password in it\.$/,
    );
  });
});

describe("a server that takes less", () => {
  test.each<[string, Reply]>([
    ["names the format", turnsDown(400, "This response_format type is unavailable now")],
    ["fails on it", turnsDown(500, "Input should be 'text' at body.response_format.type")],
    ["says nothing", respondWith(422, { detail: [] })],
  ])("one that %s is asked for JSON, then in words, and the run remembers", async (_name, rejection) => {
    const script = (request: Request) => (request.body.response_format ? rejection : accepting(request));
    const { requests, summary, entries } = await runWithChat(script, { samples: 3, modelConcurrency: 1 }, proseTask());

    expect(requests.map(({ body }) => body.response_format?.type)).toEqual([
      "json_schema",
      "json_object",
      ...Array(6).fill(undefined),
    ]);
    expect(entries[0]).toMatchObject({
      type: "fault",
      cause: "fallback",
      message: expect.stringContaining("takes no json_schema"),
    });
    expect(summary).toMatchObject({ solved_by_attempt: [3, 3, 3] });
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
    const { out } = await runWithChat([turnsDown(400, "maximum context length is 4096")], {}, proseTask());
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
    expect(summary.warnings).toEqual(["The server reported no usage for 2 calls, whose tokens are estimates."]);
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
    ["a filter", says("", "content_filter"), /refused/],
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
    const { requests, row } = await runWithChat(() => reply, {}, proseTask());

    expect(requests).toHaveLength(1);
    expect(row).toMatchObject({ outcome: "unsolved", reason: expect.stringMatching(reason) });
  });

  test.each<[string, Reply, RegExp]>([
    ["openai/m", turnsDown(401, `Incorrect key: ${DUMMY_KEY}`), /refused access.*\[the key\].*OPENAI_API_KEY/],
    ["openai/m", turnsDown(429, "Quota", { code: "insufficient_quota" }), /can spend no more/],
    ["openai/m", turnsDown(429, "Request too large for m on tokens per min"), /lower --max-tokens/],
    ["openai/m", turnsDown(404, "Not Found"), /no model "m".*ends in \/v1/],
    ["openai/m", turnsDown(400, "maximum context length is 4096, with 16000 in the completion"), /lower --max-tokens/],
    ["openai/m", turnsDown(400, "'temperature' does not support 0.2"), /rejected the request.*temperature/],
    ["ollama/m", turnsDown(404, "model 'm' not found"), /ollama pull/],
    ["ollama/m", turnsDown(400, '"m" does not support thinking'), /rejected the request.*thinking/],
  ])("%s stops the run at once: %#", async (model, reply, reason) => {
    const { requests, summary } = await runWithChat(
      () => reply,
      { model, env: { OPENAI_API_KEY: DUMMY_KEY } },
      proseTask(),
    );

    expect(requests).toHaveLength(1);
    expect(summary.stopped).toMatch(reason);
  });

  test("a request that is turned down in every form stops the run", async () => {
    const { requests, summary } = await runWithChat(() => turnsDown(400, "Bad request"), {}, proseTask());

    expect(requests).toHaveLength(3);
    expect(summary.stopped).toMatch(/rejected the request \(400 Bad request\)/);
  });

  test("a server that is not there is named, with the remedy", async () => {
    const listener = createServer().listen(0, "127.0.0.1");
    await once(listener, "listening");
    const host = `127.0.0.1:${(listener.address() as AddressInfo).port}`;
    await once(listener.close(), "close");

    const model = await openProviders(["ollama"], { OLLAMA_HOST: host });
    const request = { maxTokens: 1, system: "", prompt: "", tools: [], mustAnswer: false, turns: [] };

    expect((await model({ model: { provider: "ollama", name: "m" }, ...request })).answer).toEqual({
      type: "fault",
      message: `Ollama at http://${host} cannot be reached (ECONNREFUSED). Start it with \`ollama serve\`, or correct OLLAMA_HOST`,
    });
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
