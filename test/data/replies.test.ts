import { expect, test } from "vitest";
import { mainCode } from "../../src/draft/draft.js";
import { draftOf } from "../../src/task/task.js";
import { loadCandidates, loadTasks } from "../support/tasks.js";
import { data, rowsIn, textIn } from "./support.js";

const PROGRAM = { language: "python", entry_point: "", kind: "stdio" } as const;

test.each(["samples/codegen-16b.jsonl", "samples/gpt-4-reflexion.jsonl"])("%s is not altered", async (path) => {
  const tasks = await loadTasks([data("humaneval/HumanEval.jsonl.gz")]);
  const candidates = await loadCandidates(data(path), tasks, () => {});

  expect(candidates.map(({ draft }) => mainCode(draft))).toEqual(
    rowsIn(path).map(({ solution, completion }, at) => solution ?? candidates[at]!.task.prompt + completion),
  );
});

test.each([
  ["o1-mini", 874],
  ["qwen2.5-7b-instruct", 1041],
])("the replies of %s give the code that LiveCodeBench took, wherever it found any", (model, count) => {
  const rows: any[] = JSON.parse(textIn(`livecodebench/${model}.eval_all.json.gz`));
  const extracted = rows.filter(({ code_list }) => code_list[0].trim() !== "");

  const differing = extracted.filter(({ starter_code, output_list, code_list }) => {
    const task = starter_code ? ({ ...PROGRAM, entry_point: "Solution", kind: "code" } as const) : PROGRAM;
    return mainCode(draftOf(task, output_list[0])).trim() !== code_list[0].trim();
  });

  expect(extracted).toHaveLength(count);
  expect(differing.map(({ question_id }) => question_id)).toEqual([]);
});

test("each of APPS's programs is chosen, unchanged, between another program and a snippet", () => {
  const programs = rowsIn("apps/apps-train-150.jsonl.gz")
    .flatMap(({ solutions }): string[] => (typeof solutions === "string" ? JSON.parse(solutions) : solutions))
    .filter((code) => !code.includes("class Solution"))
    .map((code) => `${code.replaceAll("\r", "")}\n`);

  const misread = programs.filter((program, at) => {
    const blocks = [programs.at(at - 1), program, "ans += x\n"].map((code) => `\`\`\`python\n${code}\`\`\`\n`);
    return mainCode(draftOf(PROGRAM, blocks.join("Then:\n"))).trim() !== program.trim();
  });

  expect(programs).toHaveLength(2042);
  expect(misread).toEqual([]);
});
