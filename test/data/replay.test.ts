import { expect, test } from "vitest";
import { tillgreen } from "../support/cli.js";
import { folderWith, rowsOf } from "../support/files.js";
import { containers, data } from "./support.js";

test("DeepSeek Coder's recorded drafts give the reference harness's answers, row for row", async () => {
  const cwd = folderWith();
  const args = ["run", data("replay/tasks.jsonl"), "--replay", data("replay/deepseek.jsonl"), "--out", "out", "--json"];
  const { status, stdout } = await tillgreen([...args, "--containers", containers], { cwd });

  expect(status).toBe(1);
  expect(JSON.parse(stdout).solved_by_attempt).toEqual([139, 140, 143, 143]);
  expect(rowsOf(cwd, "out/results.jsonl")).toMatchObject(rowsOf(data("replay/expected.jsonl")));
  expect(rowsOf(cwd, "out/events.jsonl").filter(({ entry }) => entry?.type === "check")).toHaveLength(185);
});
