import { expect, test } from "vitest";
import type { Verdict } from "../../src/check/verdict.js";
import { runSettings } from "../../src/commands/settings.js";
import type { Entry } from "../../src/loop/history.js";
import { next } from "../../src/loop/loop.js";
import { Past } from "../../src/record/past.js";
import { RunTally } from "../../src/record/tally.js";
import { factsOf } from "../../src/report/facts.js";
import { TaskTable } from "../../src/task/task-table.js";
import { draftOf } from "../../src/task/task.js";
import { newFolder } from "../support/record.js";
import { addTask, loadTasks, RIGHT } from "../support/tasks.js";

const tasks = await loadTasks([addTask()]);
const task = tasks[0]!;

const unusable = (more = {}): Entry => ({ type: "unusable", step: "generate", cut_off: false, message: "", ...more });
const cutOff = unusable({ cut_off: true });

function attempt(text: string, verdict: Verdict): Entry[] {
  const result = { verdict, trust: "sealed", feedback: "", tests_passed: 0, seconds: 0, memory: 0 } as const;

  return [
    { type: "draft", draft: draftOf(task, text), notes: "" },
    { type: "check", suite: "tests", image: "", result },
  ];
}

async function summaryOf(history: Entry[], outcome: "solved" | "unsolved" | "errored") {
  const folder = await newFolder([{ id: "add", checks: [] }]);
  const tally = new RunTally();
  tally.add(task, history, outcome);

  const summary = tally.summary(folder, new Past(folder.dir), null);
  return { ...summary, facts: Object.fromEntries(factsOf(summary, folder.manifest.settings)) };
}

test.each([
  [cutOff, "cut_off", "1 cut off"],
  [unusable(), "no_code", "1 with no code"],
  [unusable({ misquoted: true }), "malformed", "1 malformed"],
])("a first reply that gave no draft is a miss, whatever follows: %#", async (entry, miss, shown) => {
  expect(await summaryOf([entry, ...attempt(RIGHT, "passed")], "solved")).toMatchObject({
    pass_at_k: { 1: 0 },
    solved_by_attempt: [0, 1],
    first_replies_missed: { [miss]: 1 },
    facts: { "First replies missed": shown },
  });

  expect((await summaryOf([entry], "errored")).pass_at_k).toEqual({ 1: 0 });
});

test("a fault is none, nor is what research or a later reply comes to", async () => {
  const before: Entry[] = [{ type: "fault", step: "generate", message: "down" }, unusable({ step: "research" })];
  const first = await summaryOf([...before, ...attempt(RIGHT, "passed")], "solved");
  const second = await summaryOf(
    [...attempt("def add(:", "compile_error"), cutOff, ...attempt(RIGHT, "passed")],
    "solved",
  );

  expect(first).toMatchObject({ pass_at_k: { 1: 1 }, solved_by_attempt: [1, 1] });
  expect([first.first_replies_missed, second.first_replies_missed]).toEqual([undefined, undefined]);
});

test.each<[string, Verdict]>([
  ["", "failed"],
  [`<think>${RIGHT}`, "failed"],
  ["I cannot help with that.", "compile_error"],
])("the sample %j is counted as holding no code", async (text, verdict) => {
  expect((await summaryOf(attempt(text, verdict), "unsolved")).first_replies_missed).toMatchObject({ no_code: 1 });
});

test("the default room grows after a reply is cut off, and a given one does not", () => {
  expect(next(task, runSettings({}, TaskTable.of(tasks)), [cutOff])).toMatchObject({ maxTokens: 32_000 });
  expect(next(task, runSettings({ maxTokens: 16_000 }, TaskTable.of(tasks)), [cutOff])).toMatchObject({
    maxTokens: 16_000,
  });
});
