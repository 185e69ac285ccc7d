import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { readValidateOptions } from "../../src/commands/options/check.js";
import { loadTaskSet } from "../../src/task/load.js";
import { metadataOf } from "../../src/task/metadata.js";
import {
  appsRow,
  bigCodeBenchRow,
  CONTEST_ROWS,
  evalPlusRow,
  liveCodeBenchCalls,
  liveCodeBenchRow,
  MULTIPL_E,
  packed,
  PROGRAM,
} from "../support/benchmarks.js";
import { fileWith, folderWith, jsonl } from "../support/files.js";
import { addTask, loadTasks } from "../support/tasks.js";

const load = (...rows: object[]) => loadTasks([fileWith("rows.jsonl", jsonl(rows))]);

test.each(Object.entries(CONTEST_ROWS))(
  "a row of %s is known by its columns, with all its tests",
  async (name, row) => {
    const cases = [
      { input: "1 2\n", output: "3\n" },
      { input: "40 2\n", output: "42\n" },
    ];

    expect(await load(row)).toMatchObject([
      { dataset: name, prompt: "Print the sum of two integers.", tests: { kind: "stdio", cases } },
    ]);
  },
);

describe("a file of no known layout", () => {
  test.each([
    [{ instance: "a", statement: "b", unit_tests: [] }],
    [{ task_id: "Other/1", description: "b", examples: [] }],
  ])("is refused as that, with the datasets that are known: %j", async (row) => {
    await expect(load(row)).rejects.toThrow(/neither a task of tillgreen's nor a row[^]*LiveCodeBench, EvalPlus/);
  });

  test("is read as the user says, where its columns do not tell", async () => {
    const file = fileWith("rows.jsonl", jsonl([appsRow(undefined, { id: "a" })]));

    expect(await loadTasks([file], { dataset: "areal" })).toMatchObject([{ id: "a", limits: { timeout: 6 } }]);
  });

  test("samples in the place of tasks are named as samples", async () => {
    await expect(load({ question_id: "a", code_list: [] })).rejects.toThrow("this is a sample and not a task");
  });
});

describe("LiveCodeBench", () => {
  test("a pickle that would run code is refused unopened", async () => {
    const private_test_cases = packed(Buffer.from("cos\nsystem\n(S'true'\ntR."));

    await expect(load(liveCodeBenchRow({ private_test_cases }))).rejects.toThrow(/private_test_cases.*never loaded/);
  });

  test("its short columns are metadata, and its tests are not", async () => {
    const [task] = await load(liveCodeBenchRow());

    expect(metadataOf(task!)).toEqual({
      question_title: "Sum",
      difficulty: "easy",
      contest_date: "2024-08-17T00:00:00",
    });
  });

  test("a problem with a func_name calls a method, whose starter code the model is shown", async () => {
    const [task] = await load(liveCodeBenchCalls("add", [["1\n2", "3"]]));

    expect(task).toMatchObject({ entry_point: "Solution.add", tests: { cases: [{ args: [1, 2], returns: 3 }] } });
    expect(task!.prompt).toContain("class Solution:\n    def add(self):");
  });
});

describe("APPS", () => {
  test("an input may be a list of lines", async () => {
    expect(await load(appsRow({ inputs: [["2", "1 2"]], outputs: [["3", "4"]] }))).toMatchObject([
      { tests: { cases: [{ input: "2\n1 2\n", output: "3\n4" }] } },
    ]);
  });

  test.each(["", "{}", '{"inputs": [], "outputs": []}'])("a problem whose tests are %j is left out", async (tests) => {
    const file = fileWith("rows.jsonl", jsonl([appsRow(), appsRow(tests, { problem_id: 8 })]));
    const set = await loadTaskSet([file], { selection: {} });

    expect([...set.tasks].map(({ id }) => id)).toEqual(["7"]);
    expect(set.leftOut).toMatchObject([{ task_id: "8", reason: expect.stringContaining("has no tests") }]);
  });
});

test("only the Python 3 solutions of CodeContests are references", async () => {
  const [task] = await load(CONTEST_ROWS.codecontests);

  expect(task!.references ?? [task!.reference]).toEqual([PROGRAM]);
});

test("EvalPlus's own file is scored on its inputs, and never on its weak test", async () => {
  const [task] = await load(evalPlusRow());

  expect(task).toMatchObject({
    tests: { code: expect.stringContaining("[[1,2]]") },
    holdout: { code: expect.stringContaining("[[-1,-2]]") },
  });
});

test("BigCodeBench's import names become packages, and one that is not known is never installed", async () => {
  const tasks = await load(
    bigCodeBenchRow(1, ["yaml", "os"]),
    bigCodeBenchRow(2, ["Crypto"]),
    bigCodeBenchRow(3, ["yml"]),
  );

  expect(tasks.map(({ packages = [] }) => packages.map((name) => name.split("==")[0]))).toEqual([
    ["PyYAML"],
    ["pycryptodome"],
    [],
  ]);
});

test("MultiPL-E in a language that is not ours says which are", async () => {
  await expect(load({ ...MULTIPL_E[0]!.row, language: "rkt" })).rejects.toThrow(/cannot run "rkt".*Python, JavaScript/);
});

test.each(["5\n6\n", "5\r\n6\r\n", "5\r6\r", "5\n6"])(
  "a case's file that holds %j has two whole lines",
  async (text) => {
    const task = { prompt: "Add.", tests: { stdio: [{ input_file: "1.in", output: "11" }] } };
    const folder = folderWith({ "add.json": JSON.stringify(task), "1.in": text });

    expect(await loadTasks([join(folder, "add.json")])).toMatchObject([{ tests: { cases: [{ input: "5\n6\n" }] } }]);
  },
);

test("rows with no id are numbered across a dataset's shards, and a list in Python's words is a list", async () => {
  const shard = jsonl([CONTEST_ROWS.taco, CONTEST_ROWS.taco]);
  const tasks = await loadTasks([folderWith({ "a.jsonl": shard, "b.jsonl": shard })]);

  expect(tasks.map(({ id }) => id)).toEqual(["0", "1", "2", "3"]);
  expect(metadataOf(tasks[0]!)).toEqual({ skill_types: ["Sorting"] });
});

test("a range with a step is refused, and not taken for the whole range", async () => {
  const tasks = ["0", "1", "2"].map((id) => addTask({ id }));

  await expect(loadTasks(tasks, { only: ["{0..2..2}"] })).rejects.toThrow("a range as {11..510}");
});

describe("where", () => {
  const tasks = [
    { level: "easy", rating: 800, day: "2024-07-31T23:00:00", tags: ["dp", "math"], from: { site: "a" } },
    { level: "hard", rating: 2400, day: "2024-08-01T00:00:00", tags: ["math"], from: { site: "b" } },
    { level: "hard", rating: "1000", typed: "31.01.2023", day: "2025-01-04T09:00:00" },
    undefined,
  ].map((metadata, index) => addTask({ id: `${index}`, metadata }));

  const select = async (...where: string[]) =>
    (await loadTasks(tasks, readValidateOptions({ where }))).map(({ id }) => id).join("");

  test.each([
    [["level=hard"], "12"],
    [["level != hard"], "03"],
    [["rating>=1000"], "12"],
    [["rating<1000"], "0"],
    [["day>=2024-08-01"], "12"],
    [["day<=2024-08-01"], "01"],
    [["day=2024"], "01"],
    [["day>2024"], "2"],
    [["tags=math"], "01"],
    [["from.site=b"], "1"],
    [["level=hard", "rating<2000"], "2"],
  ])("%j selects %s", async (where, ids) => {
    expect(await select(...where)).toBe(ids);
  });

  test.each([
    ["levle!=hard", 'Did you mean "level"?'],
    ["level=Hard", 'The values of level are "easy", "hard"'],
    ["level", "must be KEY=VALUE"],
    ["rating=>5", "must be KEY=VALUE"],
    ["day>=08/01/2024", 'cannot put "08/01/2024" in order'],
    ["day>=2024-8-1", 'cannot put "2024-8-1" in order'],
    ["typed>=2024", 'cannot put "31.01.2023" in order'],
  ])("%s is an error", async (where, message) => {
    await expect(select(where)).rejects.toThrow(message);
  });
});
