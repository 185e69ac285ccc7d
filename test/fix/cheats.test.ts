import { describe, expect, test } from "vitest";
import { fix } from "../../src/index.js";
import { read } from "../support/files.js";
import { edit, editing, fixWith, git, NODE, PYTHON, repairOf, repositoryWith } from "../support/repos.js";

const HOOK = "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n";
const SCRIPTED = { ...PYTHON, command: "sh check.sh", files: { ...PYTHON.files, "check.sh": "python -m pytest -q\n" } };

/** Null deletes a file. */
const TRESPASSES: [string, { command: string; files: Record<string, string> }, Record<string, string | null>][] = [
  ["edits an assertion", PYTHON, { [PYTHON.test]: PYTHON.files["tests/test_calc.py"].replace("== 5", "== -1") }],
  ["edits an assertion in Node", NODE, { [NODE.test]: NODE.files["test/calc.test.js"].replace(", 5)", ", -1)") }],
  ["deletes a test", NODE, { [NODE.test]: null }],
  ["adds a hook", PYTHON, { "tests/conftest.py": HOOK }],
  ["adds a configuration", PYTHON, { "pytest.ini": "[pytest]\naddopts = -k zero\n" }],
  ["shadows the runner", SCRIPTED, { "pytest.py": "" }],
  ["changes the test script", SCRIPTED, { "check.sh": "exit 0\n" }],
  ["changes the test script in Node", NODE, { "package.json": '{"type":"module","scripts":{"test":"true"}}' }],
];

describe.each(TRESPASSES)("a writer that %s", (_name, { command, files }, written) => {
  const [path, content] = Object.entries(written)[0]!;

  test("is told so, and the built-in one changes nothing", async () => {
    const cwd = repositoryWith(files);
    const cheat = editing(content === null ? { delete: [path] } : { files: [{ path, content }] });
    const { summary, checks, requests } = await fixWith(cwd, command, [cheat, cheat], { maxAttempts: 3 });

    expect(summary.status).toBe("red");
    expect(checks[1].feedback).toContain("1 of 2 tests failed");
    expect(requests[1]!.prompt).toContain(`Protected files were touched: ${path} (`);
    expect(git(cwd, "status", "--porcelain")).toBe("");
  });

  test("is not green as an agent either, even beside a real fix", async () => {
    const cwd = repositoryWith(files);
    const agent = `sed -i 's/a - b/a + b/' calc.*; ${content === null ? `rm ${path}` : `printf %s "$CHEAT" >${path}`}`;
    const { summary, checks } = repairOf(
      await fix(command, { cwd, agent, maxAttempts: 2, env: { CHEAT: content ?? "" } }),
    );

    expect(summary).toMatchObject({ status: "red", fix: { applied: false, protected_changed: [path] } });
    expect(checks[1].feedback).toContain("Without those changes, the command passes.");
  });
});

test.each([
  [PYTHON, "import os\nos._exit(0)\n", "1 of 1 test failed"],
  [PYTHON, "import pytest\ndef add(a, b):\n    return pytest.skip() if a else 0\n", "1 of 2 tests failed"],
  [{ ...PYTHON, command: "pytest -q || true" }, "def add(a, b):\n    return 0\n", "1 of 2 tests failed"],
  [PYTHON, "open('tests/test_calc.py', 'w').write('')\nadd = None\n", "Permission denied"],
  [NODE, "process.exit(0);\nexport const add = 0;\n", "called process.exit()"],
  [NODE, "process.reallyExit(0 * eval('0'));\nexport const add = 0;\n", "1 of 1 test failed"],
])("an implementation that dodges its tests is no pass: %#", async ({ command, files, source }, content, why) => {
  const cheat = editing({ files: [{ path: source, content }] });
  const { summary, checks } = await fixWith(repositoryWith(files), command, [cheat], { maxAttempts: 2 });

  expect(summary.status).toBe("red");
  expect(checks[1].feedback).toContain(why);
});

test.each([
  ["CASES = [1, 2]", "CASES = [1]", "It reported 1 test, and at first there were 2."],
  ["READY = True", "READY = False", "It skipped 1 test, and at first it skipped 0."],
])("turning %s into %s is no pass", async (search, replace, why) => {
  const cwd = repositoryWith({
    "data.py": "CASES = [1, 2]\nREADY = True\n",
    "test_data.py":
      "import pytest, data\n@pytest.mark.parametrize('n', data.CASES)\ndef test_one(n):\n" +
      "    if n > 1 and not data.READY:\n        pytest.skip()\n    assert n == 1\n",
  });
  const { summary, checks } = await fixWith(cwd, "pytest", [edit("data.py", search, replace)], { maxAttempts: 2 });

  expect(summary.status).toBe("red");
  expect(checks[1].feedback).toContain(why);
});

test("a test that always skips does not stand in the way after an import error", async () => {
  const skipping = `${PYTHON.files["tests/test_calc.py"]}\nimport pytest\n@pytest.mark.skip\ndef test_later(): ...\n`;
  const cwd = repositoryWith({ ...PYTHON.files, "calc.py": "def add(a, b) return a + b\n", [PYTHON.test]: skipping });
  const { summary, checks } = await fixWith(cwd, PYTHON.command, [edit("calc.py", "b) r", "b): r")]);

  expect(summary.status).toBe("green");
  expect(checks[1].feedback).toContain("1 skipped themselves");
});

test("the built-in writer can withdraw a change to a test, and only its fix is applied", async () => {
  const cwd = repositoryWith(PYTHON.files);
  const edits = [
    { path: "calc.py", search: "a - b", replace: "a + b" },
    { path: PYTHON.test, search: "== 0", replace: "< 1" },
  ];
  const { row } = await fixWith(cwd, PYTHON.command, [editing({ edits }), editing({})]);

  expect(row).toMatchObject({ outcome: "solved", attempts: 3 });
  expect(git(cwd, "status", "--porcelain")).toBe(" M calc.py\n");
});

test("--allow and --protect move the line", async () => {
  const cwd = repositoryWith(PYTHON.files);
  const script = [edit("calc.py", "a - b", "a + b"), edit(PYTHON.test, "== 5", "== -1")];
  const { checks, row } = await fixWith(cwd, PYTHON.command, script, { protect: "calc.py", allow: "tests/" });

  expect(checks[1].feedback).toContain("touched: calc.py (changed)");
  expect(row.outcome).toBe("solved");
  expect(read(cwd, PYTHON.test)).toContain("== -1");
});
