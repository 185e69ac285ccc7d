import { expect, test } from "vitest";
import { report, resume, run } from "../../src/index.js";
import { SYSTEM_PROMPTS } from "../../src/loop/system-prompts.js";
import { folderWith, rowsOf } from "../support/files.js";
import {
  answer,
  blocks,
  critique,
  draft,
  failure,
  judgement,
  messagesServer,
  USAGE,
} from "../support/messages-server.js";
import { outcomeOf, rolesOf, runWith } from "../support/runs.js";
import { addTask, proseTask, RIGHT, WRONG } from "../support/tasks.js";

const research = { allowed_domains: ["docs.example.org", "example.com/guide"], max_uses: 2 };

function fetched(id: string, url: string, title: string) {
  const content = { type: "document", title, source: { type: "text", media_type: "text/plain", data: "..." } };

  return [
    { type: "server_tool_use", id, name: "web_fetch", input: { url } },
    { type: "web_fetch_tool_result", tool_use_id: id, content: { type: "web_fetch_result", url, content } },
  ];
}

const found = { url: "https://docs.example.org/a", title: "Page A", cited_text: "Sums commute." };
const BEFORE_PAUSE = [
  { type: "thinking", thinking: "I will look.", signature: "c2ln" },
  ...fetched("s1", "https://docs.example.org/b", "Page B"),
  { type: "text", text: "Order does not matter.", citations: [{ type: "web_search_result_location", ...found }] },
  { type: "server_tool_use", id: "s2", name: "web_search", input: { query: "add" } },
];
const AFTER_PAUSE = [
  {
    type: "web_search_tool_result",
    tool_use_id: "s2",
    content: { type: "web_search_tool_result_error", error_code: "max_uses_exceeded" },
  },
  ...fetched("s3", "https://docs.example.org/c", "Page C"),
  { type: "a_block_of_the_future", anything: [1] },
  {
    type: "text",
    text: "Use the plus sign.",
    citations: [
      { type: "char_location", cited_text: "a + b", document_index: 1, document_title: "Page C" },
      { type: "page_location", cited_text: "plus", document_index: 0, document_title: "Page B" },
      { type: "char_location", cited_text: "lost", document_index: 0, document_title: "Page Z" },
    ],
  },
];

const paused = blocks(BEFORE_PAUSE, "pause_turn", { usage: { ...USAGE, server_tool_use: { web_search_requests: 3 } } });
const finished = blocks(AFTER_PAUSE);

test("research is a conversation of its own, with pinned tools, that is only appended to", async () => {
  const script = [paused, finished, draft(WRONG), critique("x"), draft(RIGHT)];
  const { requests, out, entries } = await runWith(script, {}, addTask({ research }));
  const [first, second] = requests.map(({ body }) => body);

  expect(rolesOf(requests)).toBe("rrgcg");
  expect(first).toEqual({
    model: "claude-opus-5",
    max_tokens: 16_000,
    stream: true,
    cache_control: { type: "ephemeral" },
    system: [{ type: "text", text: SYSTEM_PROMPTS.research, cache_control: { type: "ephemeral" } }],
    messages: [{ role: "user", content: expect.stringContaining("Write add(a, b).") }],
    tools: [
      { type: "web_search_20260318", name: "web_search", ...research, allowed_callers: ["direct"] },
      {
        type: "web_fetch_20260318",
        name: "web_fetch",
        ...research,
        allowed_callers: ["direct"],
        citations: { enabled: true },
        max_content_tokens: 20_000,
      },
    ],
  });
  expect(second).toEqual({ ...first, messages: [...first.messages, { role: "assistant", content: BEFORE_PAUSE }] });

  const stored = rowsOf(out, "events.jsonl").flatMap(({ call }) => call?.response ?? []);
  expect(stored.slice(0, 2).map(({ content }) => content)).toEqual([BEFORE_PAUSE, AFTER_PAUSE]);
  expect(entries[1].notes.errors).toEqual(["web_search: max_uses_exceeded"]);

  for (const { body, prompt } of [requests[2]!, requests[4]!]) {
    expect(body).not.toHaveProperty("tools");
    expect(prompt).toMatch(
      /<research>\nOrder does not matter\. \[1\][^]*plus sign\. \[2\][^]*\[2\] Page C https:\S+\/c/,
    );
  }
});

test("citations of searches and of fetched pages reach the row, every report and a replay, and searches are paid for", async () => {
  const task = proseTask({ research: { allowed_domains: "docs.example.org" } });
  const { row, out, requests } = await runWith([paused, finished, answer("a"), judgement(5)], {}, task);

  expect(requests[0]!.body.tools).toMatchObject(
    [1, 2].map(() => ({ allowed_domains: ["docs.example.org"], max_uses: 5 })),
  );
  expect(requests[3]!.prompt).not.toContain("plus sign");

  expect(row.citations).toEqual([
    found,
    { url: "https://docs.example.org/c", title: "Page C", cited_text: "a + b" },
    { url: "https://docs.example.org/b", title: "Page B", cited_text: "plus" },
    { url: null, title: "Page Z", cited_text: "lost" },
  ]);
  for (const format of ["text", "json", "markdown", "csv", "junit"] as const) {
    expect(await report(out, { format })).toMatch(/docs\.example\.org\/a[^]*docs\.example\.org\/c/);
  }

  expect(row.usage.web_searches).toBe(3);
  expect(row.cost_usd).toBeCloseTo(4 * 0.0015 + 3 * 0.01, 10);
  expect(outcomeOf(await run(task, { out: folderWith(), replay: out })).row.citations).toEqual(row.citations);
});

test("pauses are bounded, and a draft that then does without research says so", async () => {
  const script = ({ role }: { role: string }) => (role === "researcher" ? paused : draft(RIGHT));
  const { requests, row, summary } = await runWith(script, {}, addTask({ research }));

  expect(rolesOf(requests)).toBe("rrrrrrg");
  expect(row).toMatchObject({ outcome: "solved", citations: null });
  expect(summary.warnings).toEqual([expect.stringContaining("Research came to nothing for 1 sample")]);
});

test("a run that stops in mid-conversation goes on from the pause", async () => {
  const { out } = await runWith([paused, failure(401, "authentication_error", "no")], {}, addTask({ research }));
  const { env, requests } = await messagesServer([finished, draft(RIGHT)]);

  expect((await resume(out, { env })).status).toBe("green");
  expect(requests[0]!.body.messages[1]).toEqual({ role: "assistant", content: BEFORE_PAUSE });
});

test("no text of a task is in any role's system prompt", async () => {
  const task = addTask({
    prompt: "canary-prompt",
    rubric: { criteria: ["canary-criterion"] },
    research: { allowed_domains: ["canary.example"] },
    tools: ["run_code"],
  });
  const { requests } = await runWith(
    [finished, draft(WRONG), critique("canary"), draft(RIGHT), judgement(5)],
    {},
    task,
  );

  expect(rolesOf(requests)).toBe("rgcgj");
  expect(requests.filter(({ prompt }) => prompt.includes("canary-prompt"))).toHaveLength(5);
  expect(JSON.stringify(requests.map(({ body }) => body.system))).not.toContain("canary");
});

test("research with another provider's generator is refused before any call", async () => {
  await expect(runWith([], { model: "ollama/m" }, addTask({ research }))).rejects.toThrow(/only Anthropic's models/);
});
