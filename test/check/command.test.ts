import { describe, expect, test } from "vitest";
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

const UNITTEST_FILES = {
  "test_add.py": py`
    from solution import add
    import unittest
    class T(unittest.TestCase):
        def test_small(self): self.assertEqual(add(2, 3), 5)
        def test_large(self): self.assertEqual(add(7, 8), 15)
        @unittest.skip("later")
        def test_later(self): pass
    if __name__ == "__main__": unittest.main()`,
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
    "node --test --test-reporter=dot",
    "NODE_OPTIONS=--no-warnings node --test >/dev/null",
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

  test.each([
    "python -m pytest -qq",
    "python -m pytest -p no:terminal",
    "python -m pytest -p no:junitxml",
    "python -m pytest --junitxml=own.xml && test -s own.xml",
    "python -m pytest -c own.ini && test -s own.xml",
    "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 PYTHONPATH=. pytest",
    "PYTHONPATH=. /usr/bin/pytest",
    "python -m unittest -q -b 2>/dev/null",
    "PYTHONPATH=. python test_add.py",
  ])("%s", async (command) => {
    const tests = { command, files: { ...UNITTEST_FILES, "own.ini": "[pytest]\naddopts = --junitxml=own.xml" } };

    expect(await check(tests, RIGHT)).toMatchObject({ feedback: "", verdict: "passed", tests_passed: 2 });
    expect(await check(tests, WRONG)).toMatchObject({ tests_passed: 1, feedback: expect.stringContaining("5 != 15") });
  });

  test("a test of unittest counts once, however many of its subtests fail", async () => {
    const files = {
      "test_add.py": py`
        import unittest, solution
        class T(unittest.TestCase):
            def test_each(self):
                for n in (1, 2, 3):
                    with self.subTest(n=n): self.assertEqual(solution.add(n, 2), n + 2)`,
    };

    expect(await check({ command: "python -m unittest", files }, WRONG)).toMatchObject({
      tests: [{ name: "test_add.T.test_each", verdict: "failed" }],
      feedback: expect.stringMatching(/n=1.*5 != 3\n.*n=2.*5 != 4/),
    });
  });

  test("a runner that a test starts has no results of the command's", async () => {
    const outer = py`
      import subprocess, sys, solution
      def test_outer():
          assert subprocess.run([sys.executable, "-m", "unittest", "test_add"]).returncode == 1`;
    const tests = { command: "python -m pytest outer.py", files: { ...UNITTEST_FILES, "outer.py": outer } };

    expect(await check(tests, WRONG)).toMatchObject({ feedback: "", tests: [{ name: "outer.test_outer" }] });
  });

  test.each(["./pytest", "cat mocha.txt && ./pytest -o jest", "cd vitest && sh unittest", "PATH=$PWD:$PATH pytest"])(
    "`%s` starts no runner",
    async (command) => {
      const script = '#!/bin/sh\ntest "$(python /work/solution.py)" = 5';
      const files = { pytest: script, "vitest/unittest": script, "mocha.txt": "unittest.main()\nTests: 1 failed" };

      expect(await check({ command, files }, "print(5)")).toMatchObject({ feedback: "", exit_status_only: true });
      expect((await check({ command, files }, "print(4)")).verdict).toBe("failed");
    },
  );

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
      "leaving before unittest.main",
      { command: "python test_add.py", files: UNITTEST_FILES },
      "exit(0)",
      "no test was run",
    ],
    ["the same in a module", { command: "python -m test_add", files: UNITTEST_FILES }, "exit(0)", "no test was run"],
    ["leaving a test of unittest", unittest, "import os\ndef add(a, b): os._exit(0)", "ended before it had reported"],
    [
      "a pytest that only collects",
      { ...PYTEST, command: "python -m pytest --collect-only" },
      RIGHT,
      "no test was run",
    ],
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
      "ended before it had reported",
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
