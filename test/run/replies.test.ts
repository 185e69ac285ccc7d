import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { check, run } from "../../src/index.js";
import { fileWith, folderWith, jsonl } from "../support/files.js";
import { outcomeOf } from "../support/runs.js";
import { addTask, RIGHT } from "../support/tasks.js";

const fixture = (name: string) => fileURLToPath(new URL(`../fixtures/replies/${name}.jsonl`, import.meta.url));

test("replies as chat and reasoning models give them pass if their answer is right", async () => {
  const { rows, summary } = outcomeOf(await check(fixture("tasks"), fixture("samples"), { out: folderWith() }));
  const rowOf = (name: string) => rows.find(({ input }) => input.case === name);

  expect(rows).toHaveLength(21);
  expect(rows.filter(({ passed, input }) => passed !== input.right)).toEqual([]);

  expect(rowOf("a helper in an earlier block")).toMatchObject({
    unwrapped: true,
    extraction: ["chose_block", "joined_blocks"],
  });
  expect(rowOf("a fence inside a docstring")).not.toHaveProperty("extraction");
  expect(rowOf("thoughts that never end")).toMatchObject({
    first_reply: "no_code",
    feedback: expect.stringContaining("thoughts never end"),
  });
  expect(summary.first_replies_missed).toEqual({ cut_off: 0, no_code: 1, malformed: 0 });
});

test("a run's drafts are replayed as they were checked", async () => {
  // A second reading would take the tildes for a fence.
  const code = `${RIGHT}~~~\n`;
  const replay = fileWith("r.jsonl", jsonl([{ task_id: "add", drafts: [`\`\`\`python\n${code}\`\`\``] }]));

  const first = outcomeOf(await run(addTask(), { out: folderWith(), replay, maxAttempts: 1 }));
  const second = outcomeOf(await run(addTask(), { out: folderWith(), replay: first.out, maxAttempts: 1 }));

  expect([first.row.code, second.row.code]).toEqual([code, code]);
});
