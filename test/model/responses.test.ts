import { expect, test } from "vitest";
import { z } from "zod";
import { run, tool, type RunOptions } from "../../src/index.js";
import { turnsDown } from "../support/chat-server.js";
import { folderWith } from "../support/files.js";
import { loopbackServer, respondWith, streaming, type Reply, type Request, type Script } from "../support/loopback.js";
import { DUMMY_KEY, sse } from "../support/messages-server.js";
import { proxyTo } from "../support/proxy.js";
import { outcomeOf } from "../support/runs.js";
import { proseTask } from "../support/tasks.js";

const GOOD = { findings: [], score: 5, is_acceptable: true, feedback: "" };
const usage = {
  input_tokens: 300,
  input_tokens_details: { cached_tokens: 100, cache_write_tokens: 150 },
  output_tokens: 20,
  output_tokens_details: { reasoning_tokens: 15 },
  total_tokens: 320,
};

const message = (text: string, more = {}) => ({
  type: "message",
  id: "msg_1",
  role: "assistant",
  content: [{ type: "output_text", text, annotations: [] }],
  ...more,
});

const begun = { type: "response.created", response: { id: "resp_1", status: "in_progress", output: [], error: null } };

function ending(status: string, more: object): Reply {
  return streaming(
    sse([begun, { type: `response.${status}`, response: { ...begun.response, status, usage, ...more } }]),
  );
}

const saying = (json: unknown) => ending("completed", { output: [message(JSON.stringify(json))] });
const accepting = ({ role }: Request) => saying(role === "judge" ? GOOD : { answer: "a" });
const double = tool({
  name: "double",
  description: "Doubles.",
  schema: z.object({ n: z.number() }),
  run: ({ n }) => 2 * n,
});

/** OpenAI's own host name is led to loopback by a proxy. */
async function runWithResponses(script: Script, options: RunOptions = {}, host = "api.openai.com") {
  const { requests, url } = await loopbackServer(script, ({ input, messages }) => {
    const { content } = input?.[0] ?? messages[1];
    return { shape: content.split("\n").at(-1), prompt: content };
  });

  const env = { OPENAI_API_KEY: DUMMY_KEY, OPENAI_BASE_URL: `http://${host}/v1`, HTTP_PROXY: (await proxyTo(url)).url };
  return { requests, ...outcomeOf(await run(proseTask(), { out: folderWith(), model: "openai/m", env, ...options })) };
}

test("OpenAI's own service is asked by the Responses API, and stores nothing", async () => {
  const { requests, row, summary } = await runWithResponses(accepting, { effort: "none" });

  expect(requests[0]).toMatchObject({ path: "/v1/responses", headers: { authorization: `Bearer ${DUMMY_KEY}` } });
  expect(requests[0]!.body).toEqual({
    model: "m",
    instructions: expect.any(String),
    input: [{ role: "user", content: expect.any(String) }],
    text: {
      format: { type: "json_schema", name: "reply", strict: true, schema: expect.objectContaining({ type: "object" }) },
    },
    max_output_tokens: 16_000,
    reasoning: { effort: "none" },
    store: false,
    stream: true,
  });
  expect(row).toMatchObject({ outcome: "solved", code: "a" });
  expect(summary.usage).toMatchObject({
    input_tokens: 100,
    cache_read_tokens: 200,
    cache_write_tokens: 300,
    output_tokens: 40,
  });
});

test("reasoning and calls go back unchanged, and commentary is not the answer", async () => {
  const output = [
    { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "c2ln" },
    message("Let me try.", { phase: "commentary" }),
    { type: "function_call", id: "fc_1", call_id: "call_1", name: "double", arguments: '{"n":2}' },
  ];
  const last = ending("completed", { output: [message("Now then."), message('{"answer":"4"}')] });
  const { requests, row } = await runWithResponses([ending("completed", { output }), last, saying(GOOD)], {
    tools: [double],
  });

  expect(requests[0]!.body).toMatchObject({
    include: ["reasoning.encrypted_content"],
    tools: [{ type: "function", name: "double", strict: false, parameters: { required: ["n"] } }],
  });
  expect(requests[1]!.body.input.slice(1)).toEqual([
    ...output,
    { type: "function_call_output", call_id: "call_1", output: "4" },
  ]);
  expect(row.code).toBe("4");
});

test("a model with no reasoning, for an account that may not stream, does without both", async () => {
  const script = ({ body, role }: Request) => {
    if (body.include)
      return turnsDown(400, "Encrypted content is not supported with this model.", { param: "include" });
    if (body.stream) return turnsDown(400, "Your organization must be verified to stream this model.");

    const output = [message(JSON.stringify(role === "judge" ? GOOD : { answer: "a" }))];
    return respondWith(200, { status: "completed", output, usage, error: null });
  };
  const { requests, summary } = await runWithResponses(script, { tools: [double] });

  expect(requests).toHaveLength(4);
  expect(summary.status).toBe("green");
  expect(summary.warnings).toEqual([expect.stringContaining("encrypted"), expect.stringContaining("does not stream")]);
});

test("a gateway that asks for the Responses API gets it", async () => {
  const refusal = turnsDown(
    400,
    "Function tools with reasoning_effort are not supported. Please use /v1/responses instead.",
  );
  const script = (request: Request) => (request.body.messages ? refusal : accepting(request));
  const { requests, row } = await runWithResponses(script, { tools: [double], effort: "high" }, "gateway.test");

  expect(requests.map(({ path }) => path)).toEqual(["/v1/chat/completions", "/v1/responses", "/v1/responses"]);
  expect(row.outcome).toBe("solved");
});

test.each<[string, Reply, string]>([
  ["is cut off", ending("incomplete", { incomplete_details: { reason: "max_output_tokens" } }), "unusable"],
  ["fails", ending("failed", { error: { code: "server_error", message: "Oops" } }), "fault"],
  [
    "meets an error",
    streaming(sse([begun, { type: "error", code: "rate_limit_exceeded", message: "Later" }])),
    "fault",
  ],
  ["breaks off", streaming(sse([begun])), "fault"],
  ["is filtered", ending("incomplete", { incomplete_details: { reason: "content_filter" } }), "declined"],
  ["is flagged", ending("failed", { error: { code: "bio_policy", message: "No" } }), "declined"],
  [
    "refuses",
    ending("completed", { output: [message("", { content: [{ type: "refusal", refusal: "No" }] })] }),
    "declined",
  ],
])("a reply that %s is counted, and is no draft", async (_name, reply, type) => {
  const { entries, row, summary } = await runWithResponses([reply, saying({ answer: "a" }), saying(GOOD)]);

  expect(entries[0]!.type).toBe(type);
  expect(row.outcome).toBe(type === "declined" ? "unsolved" : "solved");
  expect(summary.usage.output_tokens).toBeGreaterThan(type === "declined" ? 0 : 40);
});
