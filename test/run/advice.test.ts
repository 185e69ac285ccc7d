import { expect, test } from "vitest";
import { z } from "zod";
import { report, resume, run, tool } from "../../src/index.js";
import { runWithChat, says, turnsDown } from "../support/chat-server.js";
import { tillgreen } from "../support/cli.js";
import { folderWith } from "../support/files.js";
import type { Reply } from "../support/loopback.js";
import { answer, calling, draft, judgement, messagesServer, text } from "../support/messages-server.js";
import { outcomeOf, runWith } from "../support/runs.js";
import { addTask, proseTask, RIGHT } from "../support/tasks.js";

test("a scorer's misspelt key is a fault that names it, and never a pass", async () => {
  const goes: any[] = [{ score: 5, isAcceptable: false }, undefined, { score: 5, findings: ["bad"] }, 1];
  const { row, entries } = await runWith([answer("a")], { scorer: () => goes.shift(), maxAttempts: 1 }, proseTask());

  expect(entries.slice(1, 4).map(({ message }) => message)).toEqual([
    'the scorer failed: its result.isAcceptable: unknown key. Did you mean "is_acceptable"?',
    expect.stringContaining("its result: must be a whole number from 1 to 5, or {"),
    expect.stringContaining("its result.findings.0: must be a mapping"),
  ]);
  expect(row.outcome).toBe("unsolved");
});

test("more room reopens a sample whose drafts were all cut off, and the same room does not", async () => {
  const cutOff = text('{"answer": "Tid', "max_tokens");
  const { out, row } = await runWith([cutOff, cutOff, cutOff], { maxTokens: 10 }, proseTask());
  const { env, requests } = await messagesServer([answer("a"), judgement(5)]);

  expect(row.outcome).toBe("unsolved");
  expect((await resume(out, { env })).status).toBe("red");
  expect(outcomeOf(await resume(out, { env, maxTokens: 500 })).row.outcome).toBe("solved");
  expect(requests[0]!.body.max_tokens).toBe(500);
});

test("an answer that is acceptable but scores too low says so, and a quoted score counts", async () => {
  const judged = says({ score: "4", is_acceptable: true, feedback: "" });
  const { row, out } = await runWithChat([says({ answer: "a" }), judged], { minScore: 5, maxAttempts: 1 }, proseTask());

  expect(row).toMatchObject({ score: 4, reason: expect.stringContaining("reached the min_score of 5") });
  expect(await report(out)).not.toContain("Given:");
});

test("criteria that lost their quotes are warned of, and a task file among them is refused", async () => {
  const { env } = await messagesServer([answer("a"), judgement(5)]);
  const where = { cwd: folderWith({ "task.yaml": "" }), env };

  const loose = await tillgreen(["run", "--prompt", "p", "--criterion", "It", "is", "short"], where);
  expect(loose.stderr).toContain("Each of 3 words is a criterion of its own.");

  const stray = await tillgreen(["run", "--prompt", "p", "--criterion", "It is short", "task.yaml"], where);
  expect(stray).toMatchObject({ status: 2, stderr: expect.stringContaining('"task.yaml" was given too') });
});

test("a judge's options without a rubric are warned of", async () => {
  const { summary } = await runWith([draft(RIGHT)], { minScore: 5 });

  expect(summary.warnings).toEqual([expect.stringContaining("No task has a rubric")]);
});

test("a web page and a model without tools each get their remedy", async () => {
  const page: Reply = (response) => response.writeHead(200, { "content-type": "text/html" }).end("<html></html>");
  const script = [page, turnsDown(400, "library/smol does not support tools")];
  const { entries, summary } = await runWithChat(script, {}, { ...addTask(), tools: ["run_code"] });

  expect(entries[0].message).toMatch(/sent a web page instead of a reply. Check OPENAI_BASE_URL/);
  expect(summary.stopped).toContain('take "tools" out');
});

test("a tool's Map, Set and bigint reach the model", async () => {
  const result = new Map([["ids", new Set([10n ** 20n])]]);
  const tools = [tool({ name: "look", description: "Looks.", schema: z.object({}), run: () => result })];
  const { entries } = await runWith([calling(["look", {}]), answer("a"), judgement(5)], { tools }, proseTask());

  expect(entries[1].result).toMatchObject({ output: '{"ids":["100000000000000000000"]}', is_error: false });
});

test.each([
  [{ prices: { m: { input: 1 } } }, "prices: output must be a number of dollars"],
  [{ tools: ["run_code"] }, 'write "tools" in the task'],
])("%j is refused with what to do", async (options: any, message) => {
  await expect(run(proseTask(), options)).rejects.toThrow(message);
});
