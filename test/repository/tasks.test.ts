import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { check, run, validate } from "../../src/index.js";
import { server, sharedRedis, worker } from "../support/cluster.js";
import { fileWith, folderWith, read, steadyRows } from "../support/files.js";
import { calling, critique } from "../support/messages-server.js";
import { diffOf, edit, git, PYTHON, repositoryWith } from "../support/repos.js";
import { checkWith, runWith } from "../support/runs.js";

const RIGHT = "def add(a, b):\n    return a + b\n";
const HIDDEN =
  "from calc import add\n\ndef test_hidden():\n    canary_of_the_hidden_test = 7\n    assert add(3, 4) == canary_of_the_hidden_test\n";
const FILES = { ...PYTHON.files, "données/a b.txt": "one\n" };

const taskIn = (path: string, tests: object = {}) => ({
  id: "calc",
  prompt: "add subtracts.",
  repository: { path },
  tests: { command: "pytest -q", files: { "tests/test_hidden.py": HIDDEN }, ...tests },
});

const patches = (...all: string[]) => all.map((patch) => ({ task_id: "calc", patch }));

test("patches get their verdicts, hidden tests win, and the rows are the same on two workers and as samples", async () => {
  const right = diffOf(FILES, { "calc.py": RIGHT });
  const hook =
    "def pytest_collection_modifyitems(items):\n    for item in items:\n        item.runtest = lambda: None\n";

  const cases: [string, string, RegExp][] = [
    [right, "passed", /^$/],
    [right.trimEnd().replaceAll(/ [ab]\//g, " "), "passed", /^$/],
    [
      diffOf(FILES, {
        "calc.py": "from lib.sums import add\n",
        "lib/sums.py": RIGHT,
        "a.bin": Buffer.from([0, 255]),
        "données/a b.txt": "two\n",
        "tests/test_new.py": "",
      }),
      "passed",
      /^$/,
    ],
    [
      `${right
        .replace(/^(diff|index) .*\n/gm, "")
        .replaceAll(/ [ab]\//g, " ")
        .replace(
          "return a + b",
          "from lib.sums import add; return add(a, b)",
        )}--- /dev/null\n+++ lib/sums.py\n@@ -0,0 +1 @@\n+add = int.__add__\n`,
      "passed",
      /^$/,
    ],
    [
      `${right}diff --git a/x.pyc b/x.pyc\nnew file mode 100644\nindex 0000000..1111111\nBinary files /dev/null and b/x.pyc differ\n`.replaceAll(
        "\n",
        "\r\n",
      ),
      "passed",
      /^$/,
    ],
    ["", "failed", /2 of 3 tests failed[^]*test_hidden\n +assert -1 == 7/],
    [diffOf(FILES, { "tests/test_hidden.py": "", "tests/test_calc.py": null }), "failed", /2 of 3 tests failed/],
    [diffOf(FILES, { "conftest.py": hook }), "failed", /Protected files were touched: conftest.py/],
    [
      diffOf(FILES, { "calc.py": "def add(a, b):\n    raise Exception(open('tests/test_hidden.py').read())\n" }),
      "failed",
      /a line of the tests/,
    ],
    [right.replace("a - b", "a / b"), "failed", /^The patch does not apply.\nerror: patch failed: calc.py:1/],
    ["--- /dev/null\n+++ b/../out.py\n@@ -0,0 +1 @@\n+x\n", "failed", /^The patch does not apply/],
  ];
  const [task, samples] = [taskIn(repositoryWith(FILES)), patches(...cases.map(([patch]) => patch))];
  const { rows, out } = await checkWith(task, samples, { containers: "fresh" });

  expect(rows.map(({ verdict, feedback, tests_total }) => [verdict, feedback, tests_total])).toEqual(
    cases.map(([, verdict, feedback]) => [verdict, expect.stringMatching(feedback), 3]),
  );
  expect(read(out, "results.jsonl")).not.toContain("canary_of_the_hidden_test = 7");
  expect(readdirSync(join(out, "inputs/trees"))).toHaveLength(1);

  const { url, keysOf } = await sharedRedis();
  await Promise.all([1, 2].map(() => worker(url, "check", ["--concurrency", "1"])));
  const shared = await check(task, join(out, "results.jsonl"), { redis: url, out: folderWith() });
  const timeless = (dir: string) => JSON.stringify(steadyRows(dir)).replace(/ in [\d.]+s/g, "");

  expect(timeless(shared.dir)).toBe(timeless(out));
  expect(new Set(read(shared.dir, "events.jsonl").match(/"worker":"[^"]+"/g)).size).toBe(2);
  expect(await keysOf(shared.run)).toEqual([]);
});

test("with must_pass only those tests decide, in a repository or beside a draft", async () => {
  const files = { ...PYTHON.files, "tests/test_red.py": "def test_red():\n    assert False\n" };
  const must_pass = ["tests/test_hidden.py::test_hidden", "test_zero"];
  const skipping = "import pytest\ndef add(a, b):\n    return pytest.skip() if a else 0\n";
  const solutions = [RIGHT, PYTHON.files["calc.py"], skipping, "import os\nos._exit(0)\n"];

  const { "calc.py": _source, ...tests } = { ...files, "tests/test_hidden.py": HIDDEN };
  const plain = { id: "plain", prompt: "Add.", module: "calc", tests: { command: "pytest", files: tests, must_pass } };
  const { rows } = await checkWith(
    [taskIn(repositoryWith(files), { must_pass }), plain],
    ["calc", "plain"].flatMap((task_id) => solutions.map((code) => ({ task_id, files: { "calc.py": code } }))),
  );

  const each = [
    ["passed", 2, 2],
    ["failed", 1, 2],
    ["failed", 1, 2],
    ["failed", 0, 2],
  ];
  expect(rows.map((row) => [row.verdict, row.tests_passed, row.tests_total])).toEqual([...each, ...each]);
});

test("validate tries the reference and the tree as it stands, and a missing runner is found before any call", async () => {
  const path = repositoryWith(PYTHON.files);
  const reference = diffOf(PYTHON.files, { "calc.py": RIGHT });
  const { flagged } = await validate([
    { ...taskIn(path), reference },
    { ...taskIn(path, { must_pass: "test_zero" }), id: "lenient", reference },
  ]);

  expect(flagged).toMatchObject([{ task_id: "lenient", problems: [{ kind: "stub_passes" }] }]);
  await expect(runWith([], {}, taskIn(path, { command: "no-such-runner" }))).rejects.toThrow(
    "It has no no-such-runner",
  );
});

test("run repairs a repository with tools that never meet a hidden test or the history, and can be replayed", async () => {
  const path = repositoryWith(PYTHON.files);
  const task = { ...taskIn(path), repository: { path, commit: "HEAD" } };
  const trying = {
    command: "python -c 'import calc; print(calc.add(2, 3))'",
    edits: [{ path: "calc.py", search: "a * b", replace: "a + b" }],
  };

  const script = [
    calling(
      ["run_command", { command: "ls -A . tests; grep -rs canary_of /work /tmp; echo junk >calc.py" }],
      ["search", { pattern: "hidden" }],
    ),
    edit("calc.py", "a - b", "a * b"),
    calling(["read_file", { path: "calc.py" }], ["run_command", { command: "true" }]),
    critique("It multiplies"),
    calling(["run_command", { command: "cat calc.py" }], ["run_command", trying]),
    edit("calc.py", "a * b", "a + b"),
  ];
  const { row, entries, requests, out } = await runWith(script, {}, task);
  const results = entries.filter(({ type }) => type === "tool_result").map(({ result }) => result.output);

  expect(results).toEqual([
    "It ended with exit status 0.\n.:\ncalc.py\nconftest.py\ntests\n\ntests:\ntest_calc.py",
    "Nothing matches.",
    "1\tdef add(a, b):\n2\t    return a * b",
    expect.stringContaining("There is no such tool"),
    expect.stringContaining("return a * b"),
    "It ended with exit status 0.\n5",
  ]);
  expect(row).toMatchObject({ outcome: "solved", attempts: 2, file: "solutions/calc.patch" });
  expect(JSON.stringify(requests.map(({ body }) => body))).not.toContain("canary_of_the_hidden_test = 7");

  const replayed = await run(task, { replay: out, out: folderWith() });
  expect(replayed.solved_by_attempt).toEqual([0, 1, 1, 1]);

  git(path, "apply", join(out, row.file));
  expect(read(path, "calc.py")).toBe(RIGHT);
});

test("a server scores a patch for one of its tasks, and installs a repository's dependencies only if allowed", async () => {
  const tasks = [
    taskIn(repositoryWith(PYTHON.files)),
    { ...taskIn(repositoryWith({ ...PYTHON.files, "requirements.txt": "six" })), id: "needy" },
  ];
  const { post } = await server(["--tasks", fileWith("tasks.json", JSON.stringify(tasks))]);
  const patch = diffOf(PYTHON.files, { "calc.py": RIGHT });

  expect((await post("/v1/check", { task_id: "calc", patch })).body).toMatchObject({ passed: true, tests_total: 3 });
  expect(await post("/v1/check", { task_id: "needy", patch })).toMatchObject({
    status: 400,
    text: expect.stringContaining("--allow-packages"),
  });
  expect(await post("/v1/check", { task: tasks[0], patch })).toMatchObject({
    status: 400,
    text: expect.stringContaining("names a folder"),
  });
});
