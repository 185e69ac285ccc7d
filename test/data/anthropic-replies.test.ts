import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { report } from "../../src/index.js";
import { GeneratorReply } from "../../src/loop/replies.js";
import { openProviders } from "../../src/model/providers/providers.js";
import { read, rowsOf } from "../support/files.js";
import { streaming, type Reply } from "../support/loopback.js";
import { answer, eventsOf, failure, judgement, messagesServer, sse } from "../support/messages-server.js";
import { runWith } from "../support/runs.js";
import { proseTask } from "../support/tasks.js";
import { data } from "./support.js";

/** The responses in a file, whichever project's format it is in. A body is a message, an error or a stream's text. */
function responsesIn(file: string): { status: number; body: any }[] {
  const text = read(data("anthropic-replies"), file);

  if (file.endsWith(".sse")) return [{ status: 200, body: text }];
  if (file.endsWith(".chunks.txt")) {
    return [
      {
        status: 200,
        body: sse(
          text
            .trim()
            .split("\n")
            .map((line) => JSON.parse(line)),
        ),
      },
    ];
  }
  if (file.endsWith(".yaml")) {
    return parse(text).interactions.map(({ response }: any) => ({
      status: response.status.code,
      body: response.parsed_body ?? response.body.string,
    }));
  }

  const json = JSON.parse(text);
  return Array.isArray(json)
    ? json.map(({ response }) => ({ status: response.status_code, body: response.body }))
    : [{ status: 200, body: json }];
}

/** A recorded stream is served as it is. A recorded message is served as the stream that it would have been. */
function replyWith({ status, body }: { status: number; body: any }): Reply {
  if (status !== 200) return failure(status, body.error.type, body.error.message);

  return streaming(typeof body === "string" ? body : sse(eventsOf(body)));
}

/** The tokens out and the last text of a response, read without the SDK. */
function factsOf(body: any): { outputTokens: number; lastText: string } {
  if (typeof body !== "string") {
    return { outputTokens: body.usage?.output_tokens ?? 0, lastText: body.content?.at(-1)?.text ?? "" };
  }

  const events = [...body.matchAll(/^data: (.*)$/gm)].map(([, json]) => JSON.parse(json!));
  const last = events.findLast(({ type }) => type === "content_block_start").index;

  return {
    outputTokens: events.findLast(({ type }) => type === "message_delta").usage.output_tokens,
    lastText: events.map(({ index, delta }) => (index === last ? (delta?.text ?? "") : "")).join(""),
  };
}

const UNUSUAL: Record<string, string[]> = {
  "pydantic-ai/test_anthropic_explicit_effort_xhigh_unsupported_model_errors.yaml": ["rejected"],
  "pydantic-ai/test_pause_turn_web_search_vcr.yaml": ["paused", "text"],
  "sdk-python/structured_output_stream.json": ["fault", "fault", "text"],
  "sdk-python/SYNTHETIC/stream-a-refusal.sse": ["refused"],
  "vercel-ai/SYNTHETIC/anthropic-refusal.json": ["refused"],
};

const files = readdirSync(data("anthropic-replies"), { recursive: true, encoding: "utf8" }).filter((name) =>
  /\.(json|yaml|sse|txt)$/.test(name),
);

test("all of the recordings are here", () => {
  expect(files).toEqual(expect.arrayContaining(Object.keys(UNUSUAL)));
  expect(files.length).toBeGreaterThanOrEqual(19);
});

test.each(files)("%s", async (file) => {
  const responses = responsesIn(file);
  const server = await messagesServer(responses.map(replyWith));
  const model = await openProviders(["anthropic"], server.env);
  const request = {
    model: { provider: "anthropic", name: "m", effort: "xhigh" } as const,
    maxTokens: 10,
    room: "chosen" as const,
    system: "s",
    prompt: "p",
    schema: GeneratorReply,
    tools: [],
    mustAnswer: false,
    turns: [],
  };

  for (const [index, { body }] of responses.entries()) {
    const { answer: got, usage } = await model(request);
    const { outputTokens, lastText } = factsOf(body);

    expect(got.type).toBe(UNUSUAL[file]?.[index] ?? "text");
    expect(usage.output_tokens).toBe(outputTokens);
    expect(got.type !== "text" || (lastText !== "" && got.text.endsWith(lastText))).toBe(true);
  }
});

/** Runs the whole loop, with a recording as the replies to its research. */
async function research(file: string) {
  const responses = responsesIn(file);
  const task = proseTask({ research: { allowed_domains: ["example.com"] } });
  const ran = await runWith([...responses.map(replyWith), answer("Done."), judgement(5)], {}, task);
  const events = rowsOf(ran.out, "events.jsonl");

  expect(ran.row.outcome).toBe("solved");
  return { ...ran, events, bodies: responses.map(({ body }) => body) };
}

test("the recorded pause_turn is sent back as it came, and both replies are stored whole and paid for", async () => {
  const { requests, events, bodies, summary } = await research("pydantic-ai/test_pause_turn_web_search_vcr.yaml");
  const [first, second] = requests.map(({ body }) => body);

  expect(second).toEqual({
    ...first,
    messages: [first.messages[0], { role: "assistant", content: bodies[0].content }],
  });
  expect(events.flatMap(({ call }) => (call?.role === "research" ? [call.response.content] : []))).toEqual(
    bodies.map(({ content }) => content),
  );

  expect(summary.by_role.research?.usage).toMatchObject({
    calls: 2,
    web_searches: 15,
    input_tokens: 401_468 + 494_549,
  });
  expect(summary.by_role.research?.cost_usd).toBeCloseTo(((401_468 + 494_549) * 5 + (792 + 1245) * 25) / 1e6 + 0.15, 9);
});

test.each([
  "pydantic-ai/test_pause_turn_web_search_vcr.yaml",
  "sdk-python/web_search_citations.json",
  "vercel-ai/anthropic-web-search-tool.1.json",
])("every citation in %s reaches the draft's prompt, the row and the reports", async (file) => {
  const { bodies, row, requests, out } = await research(file);
  const cited = bodies.flatMap(({ content }) => content.flatMap((block: any) => block.citations ?? []));

  expect(cited.length).toBeGreaterThan(1);
  expect(new Set(row.citations.map(({ url, cited_text }: any) => url + cited_text))).toEqual(
    new Set(cited.map(({ url, cited_text }) => url + cited_text)),
  );

  const formats = ["text", "json", "markdown", "csv", "junit"] as const;
  const texts = [requests.at(-2)!.prompt, ...(await Promise.all(formats.map((format) => report(out, { format }))))];
  for (const text of texts) for (const { url } of cited) expect(text).toContain(url);
});

test("the recorded fetch error is no fault: it is stored and noted, and the task goes on", async () => {
  const { events, bodies, row, requests } = await research("vercel-ai/anthropic-web-fetch-tool.error.json");
  const { entry, call } = events.find(({ type }) => type === "step");

  expect(requests).toHaveLength(3);
  expect(entry.notes.errors).toEqual(["web_fetch: unavailable"]);
  expect(call.response.content).toEqual(bodies[0].content);
  expect(row).toMatchObject({ citations: [], usage: { web_fetches: 1, web_searches: 0 } });
});

test.each([
  "pydantic-ai/test_anthropic_web_fetch_tool_stream.yaml",
  "vercel-ai/anthropic-web-fetch-tool-20260209.1.chunks.txt",
])("what was fetched in the stream %s is stored, and its notes reach the draft", async (file) => {
  const { events, bodies, requests } = await research(file);
  const { content } = events.find(({ call }) => call).call.response;

  expect(content.find(({ name }: any) => name === "web_fetch").input.url).toMatch(/^https:/);
  expect(content.find(({ type }: any) => type === "web_fetch_tool_result").content.type).toBe("web_fetch_result");
  expect(requests[1]!.prompt).toContain(factsOf(bodies[0]).lastText.trim().slice(-60));
});
