import { describe, expect, test } from "vitest";
import { readJUnit } from "../../src/check/command/junit.js";
import type { Runner } from "../../src/check/command/runners.js";
import { Tally } from "../../src/check/command/tally.js";
import { Transcript } from "../../src/check/command/transcript.js";
import { validate } from "../../src/index.js";
import { checkAgainst, js, py } from "../support/docker.js";

const RIGHT = "def add(a, b): return a + b";
const WRONG = "def add(a, b): return 5";

const PYTEST = {
  command: "python -m pytest",
  files: {
    "tests/test_add.py": py`
      from solution import add
      def test_small():
          assert add(2, 3) == 5  # secret
      def test_large():
          secret = 1
          assert add(7, 8) == 15`,
  },
};

const NODE_TEST = {
  command: "node --test",
  files: {
    "test/helper.js": "",
    "add.test.js": js`
      const { describe, it } = require("node:test"), assert = require("node:assert"), { add } = require("./solution")
      describe("add", () => {
        it("secret", { skip: add.skip }, () => assert.equal(add(2, 3), 5))
        it("large", { skip: add.skip }, () => assert.equal(add(7, 8), 15))
      })`,
  },
};

function nodeTest(body: string) {
  const start =
    "const test = require('node:test'), sleep = require('timers/promises').setTimeout, { add } = require('../solution')";

  return { command: "node --test", files: { "test/add.js": `${start}\n${body}` } };
}

function check(tests: object, solution: string | Record<string, string>, fields = {}) {
  return checkAgainst(tests, solution, { entry_point: undefined, ...fields });
}

describe.concurrent("results", () => {
  test("pytest gives one for each test, and the pass is shared", async () => {
    expect(await check(PYTEST, RIGHT)).toMatchObject({
      verdict: "passed",
      trust: "shared",
      exit_status_only: undefined,
      tests: ["small", "large"].map((name) => ({ name: `tests.test_add.test_${name}`, verdict: "passed" })),
    });
  });

  test.each([
    [PYTEST, WRONG, /^tests.test_add.test_large\n {2}assert 5 == 15\n.*add\(7, 8\)$/],
    [NODE_TEST, "exports.add = () => 5", /^large\n.*5 == 15.?$/],
  ])("feedback has the tests that failed, and no others", async (tests, solution, feedback) => {
    expect(await check(tests, solution)).toMatchObject({
      verdict: "failed",
      tests_passed: 1,
      feedback: expect.stringMatching(feedback),
    });
  });

  test.each([
    "node --test",
    "node --test --test-reporter=spec",
    "node --test --test-reporter=junit > out.xml",
    "node add.test.js",
  ])("%s", async (command) => {
    const tests = { ...NODE_TEST, command };

    expect(await check(tests, "exports.add = (a, b) => a + b")).toMatchObject({ verdict: "passed", tests_passed: 2 });
    expect((await check(tests, "exports.add = () => 5")).verdict).toBe("failed");
    expect((await check(tests, "process.exit(0)")).verdict).toBe("failed");
    expect((await check(tests, "exports.add = { skip: true }")).verdict).toBe("failed");
  });

  test.each([
    [PYTEST, "def add(:", /SyntaxError/],
    [NODE_TEST, "function add(", /SyntaxError/],
  ])("a solution that cannot be imported is explained", async (tests, solution, feedback) => {
    expect((await check(tests, solution)).feedback).toMatch(feedback);
  });

  test("any JUnit report that the command leaves is read, but not one that was there", async () => {
    const report = (inner: string) => `<testsuite><testcase name="it">${inner}</testcase></testsuite>`;
    const tests = { command: "mkdir out; cp solution.py out/report.xml", files: { "old.xml": report("<failure/>") } };

    expect(await check(tests, report(""))).toMatchObject({
      verdict: "passed",
      tests: [{ name: "it", verdict: "passed" }],
    });
    expect((await check(tests, report('<failure message="1 &lt; 2"/>'))).feedback).toBe("it\n  1 < 2");
  });

  test("a command that reports nothing passes on its exit status, and says so", async () => {
    const tests = {
      command: "./check.sh",
      files: { "check.sh": '#!/bin/sh\ntest "$(python solution.py)" = 5 || { echo not five; exit 3; }' },
    };

    expect(await check(tests, "print(5)")).toMatchObject({ verdict: "passed", exit_status_only: true });
    expect((await check(tests, "print(4)")).feedback).toMatch(/exit status 3[^]*not five/);
  });

  test("under node --test, a helper is no test, a plain script is one, and a program that a test starts may exit", async () => {
    const script =
      "const assert = require('assert')\nassert.equal(require('child_process').execSync('node solution.js').toString(), '1\\n')";
    const files = { "test/test-helpers.js": "exports.a = 1", "b.test.js": script };

    expect(await check({ command: "node --test", files }, "console.log(1); process.exit(0)")).toMatchObject({
      feedback: "",
      tests_passed: 1,
    });
  });

  test("what a right solution prints is not taken for a result", async () => {
    const tests = { ...PYTEST, command: "python -m pytest -s" };

    expect(await check(tests, `print("\\nnot ok 1\\nTests: 3 failed")\n${RIGHT}`)).toMatchObject({
      feedback: "",
      tests_passed: 2,
    });
  });

  test("localhost works", async () => {
    const command =
      'python -c \'import socket, solution; s = socket.create_server(("localhost", 0)); socket.create_connection(("localhost", s.getsockname()[1]))\' && grep -q localhost /etc/hosts';

    expect(await check({ command }, RIGHT)).toMatchObject({ feedback: "", verdict: "passed" });
  });
});

describe.concurrent("none of these is a pass", () => {
  const unittest = {
    command: "python -m unittest",
    files: {
      "test_add.py":
        "import unittest, solution\nclass T(unittest.TestCase):\n    def test_it(self): self.assertEqual(solution.add(7, 8), 15)",
    },
  };

  test.each([
    ["leaving at import", PYTEST, "import os\nos._exit(0)", "ended before it had reported"],
    [
      "leaving in a test",
      PYTEST,
      "import pytest\ndef add(a, b): return 5 if a == 2 else pytest.exit('', 0)",
      "was stopped",
    ],
    ["skipping all", PYTEST, "import pytest\ndef add(a, b): pytest.skip()", "skip"],
    [
      "skipping the hard one",
      PYTEST,
      "import pytest\ndef add(a, b): return 5 if a == 2 else pytest.skip()",
      "made the runner skip",
    ],
    ["leaving unittest", unittest, "import os\nos._exit(0)", "no test was run"],
    [
      "skipping in unittest",
      unittest,
      "import unittest\ndef add(a, b): raise unittest.SkipTest",
      "Every test was skipped",
    ],
    ["a status that is thrown away", { ...PYTEST, command: "python -m pytest || true" }, WRONG, "test_large"],
    [
      "a runner in a script",
      { command: "sh t.sh", files: { ...PYTEST.files, "t.sh": "python -m pytest" } },
      "import os\nos._exit(0)",
      "ended before it had reported",
    ],
    [
      "an expected failure",
      PYTEST,
      "import pytest\ndef add(a, b): return 5 if a == 2 else pytest.xfail()",
      "made the runner skip",
    ],
    [
      "unittest's skip under pytest",
      PYTEST,
      "import unittest\ndef add(a, b):\n    if a == 2: return 5\n    raise unittest.SkipTest",
      "made the runner skip",
    ],
    [
      "printing a result",
      { ...PYTEST, command: "PYTHONPATH=. pytest -s" },
      "import os\nprint('\\nok 1')\nos._exit(0)",
      "no test was run",
    ],
    [
      "a failure in the first of two runs",
      { ...PYTEST, command: "python -m pytest -k large; python -m pytest -k small" },
      WRONG,
      "test_large",
    ],
    ["a failure behind a pipe", { ...unittest, command: "python -m unittest 2>&1 | cat" }, WRONG, "5 != 15"],
    [
      "leaving a later test of Node's",
      nodeTest("test('a', () => add(1)); test('b', async () => { await sleep(50); add(2) })"),
      "exports.add = (n) => n === 2 && process.exit(0)",
      "called process.exit",
    ],
    [
      "subtests that are all skipped",
      nodeTest("test('a', (t) => t.test('b', { skip: true }))"),
      "",
      "Every test was skipped",
    ],
    ["a file of Node's with no test", nodeTest(""), "", "no test was run"],
    ["a command that tests nothing", { command: "true" }, RIGHT, "never read the solution"],
  ])("%s", async (_name, tests, solution, feedback) => {
    expect(await check(tests, solution)).toMatchObject({
      verdict: "failed",
      feedback: expect.stringContaining(feedback),
    });
  });

  test.each([
    ["conftest.py", ["solution.py"], "is not among the files"],
    ["conftest.py", ["*.py"], "would change how the tests are run"],
    ["pkg/pytest.ini", ["solution.py", "pkg/"], "would change how the tests are run"],
    ["tests/test_mine.py", ["**"], "is a test"],
    ["../escape.py", ["**"], "plain relative path"],
    ["/etc/passwd", ["**"], "plain relative path"],
    [".git/config", ["**"], "plain relative path"],
    [`${"a/".repeat(40)}x.py`, ["**"], "folders deep"],
    ["tests/test_add.py/../x", ["**"], "plain relative path"],
    ["solution.py/inner", ["**"], "inside another file"],
  ])("a draft with %s, where it may write %j", async (path, writes, feedback) => {
    const result = await check(PYTEST, { "solution.py": RIGHT, [path]: "" }, { writes });

    expect(result).toMatchObject({ verdict: "failed", feedback: expect.stringContaining(feedback) });
  });

  test("tests win over a draft's files", async () => {
    const rivals = { "tests/test_add.py": "def test_it(): pass" };

    expect((await check(PYTEST, { "solution.py": WRONG, ...rivals }, { writes: ["**"] })).feedback).toContain(
      "test_large",
    );
    expect((await check(PYTEST, { "solution.py": RIGHT, tests: "" }, { writes: ["**"] })).verdict).toBe("passed");
  });

  test("a running solution cannot change, move or remove the tests", async () => {
    const solution = py`
      import os
      path = "tests/test_add.py"
      for attempt in (lambda: open(path, "w"), lambda: os.remove(path), lambda: os.chmod(path, 0o666),
                      lambda: os.rename("tests", "gone"), lambda: os.rename("solution.py", path)):
          try: attempt()
          except PermissionError: continue
          raise SystemExit("allowed")
      open("tests/own", "w")
      ${RIGHT}`;

    expect(await check(PYTEST, solution)).toMatchObject({ feedback: "", verdict: "passed" });
  });
});

test("a command whose program the image lacks is refused beforehand", async () => {
  const { flagged } = await validate({ id: "a", prompt: "p", language: "python", tests: { command: "jest --ci" } });

  expect(flagged[0]?.problems[0]?.message).toMatch(/run jest, which the Python image lacks/);
});

test.each<[Runner | undefined, string, number[]]>([
  [undefined, "ok 1 - a\nnot ok 2 - b\n  ---\n  message: no\n  ...\nok 3 - c # SKIP\n", [1, 1, 1]],
  [undefined, "ok\nokay 1\nall 3 passed\nTests: 3 passed", [0, 0, 0]],
  [
    "go",
    "=== RUN   TestA\n--- PASS: TestA (0s)\n    a_test.go:3: no\n--- FAIL: TestB (0s)\n--- SKIP: TestC (0s)",
    [1, 1, 1],
  ],
  ["go", "--- PASS: TestA (0s)\n    --- SKIP: TestA/x (0s)\nTests: 3\nnot ok 1", [0, 0, 1]],
  ["go", '{"Time":"t","Action":"output","Output":"--- PASS: TestA (0s)\\n"}', [1, 0, 0]],
  ["cargo", "test a ... ok\ntest b ... FAILED\ntest c ... ignored", [1, 1, 1]],
  ["unittest", "Ran 3 tests in 0.1s\n\nOK (skipped=1)", [2, 0, 1]],
  ["unittest", "Ran 4 tests in 0.1s\n\nFAILED (failures=1, errors=1, expected failures=1)", [2, 2, 0]],
  ["jest", "Tests:       1 failed, 1 skipped, 2 passed, 4 total", [2, 1, 1]],
  ["jest", "      Tests  2 passed | 1 skipped (3)", [2, 0, 1]],
  ["mocha", "  2 passing (4ms)\n  1 failing", [2, 1, 0]],
])("the output of %s is read: %j", (runner, output, counts) => {
  const transcript = new Transcript(runner ? [runner] : [], new Tally());
  for (const byte of Buffer.from(output)) transcript.add("stdout", Buffer.from([byte]));

  expect(Object.values(transcript.finish().counts)).toEqual(counts);
});

test.each([
  [
    '<testsuites><testsuite><testsuite><testcase name="007"/></testsuite><testcase name="b"><error/></testcase></testsuite></testsuites>',
    [1, 1, 0],
  ],
  [
    '\ufeff<?xml version="1.0"?>\r\n<testsuite><testcase name="a" status="notrun"/><testcase name="b"><skipped/></testcase></testsuite>',
    [0, 0, 2],
  ],
  ['<testsuite><testcase name="a"/><testcase name="b"><fail', [0, 1, 0]],
  ['<!DOCTYPE a [<!ENTITY b "bb">]><testsuite><testcase name="&b;"/></testsuite>', [1, 0, 0]],
  ["<coverage/>", [0, 0, 0]],
])("a JUnit report is read: %j", (xml, counts) => {
  const tally = new Tally();
  readJUnit(xml, tally);

  expect(Object.values(tally.counts)).toEqual(counts);
});
