import { describe, expect, test } from "vitest";
import { validate } from "../../src/index.js";
import { checkAgainst } from "../support/docker.js";

const JS = { language: "javascript" };

describe.concurrent("tests mean what they do under their own runner", () => {
  const ADD = ["def add(a, b): return a + b", "def add(a, b): return 0"];
  const ZERO = "def test_zero(): assert add(0, 0) == 0\n";
  const COUNTER = "import itertools\nids = itertools.count(1)\ndef add(): return next(ids)";

  test.each([
    [
      "a class inside a class",
      { code: `${ZERO}class TestAdd:\n    class TestOne:\n        def test_it(self): assert add(1, 2) == 3` },
      ADD,
      {},
    ],
    [
      "tests from another file",
      {
        code: `from common import *\n${ZERO}`,
        files: { "common.py": "from solution import add\ndef test_one(): assert add(1, 2) == 3" },
      },
      ADD,
      {},
    ],
    [
      "a conftest.py that prepares for the import",
      {
        code: "from solution import add\ndef test_it(one): assert add(one) == 3",
        files: { "conftest.py": "import os, pytest\nos.environ['N'] = '2'\n@pytest.fixture\ndef one(): return 1" },
      },
      ["import os\nN = int(os.environ['N'])\ndef add(a): return a + N", "def add(a): return a"],
      {},
    ],
    [
      "a runner of their own",
      {
        code:
          "import unittest\nclass T(unittest.TestCase):\n    def test_it(self): self.assertEqual(add(), 1)\n" +
          "unittest.TextTestRunner().run(unittest.defaultTestLoader.loadTestsFromTestCase(T))",
      },
      [COUNTER, "def add(): return 0"],
      {},
    ],
    [
      "the word each in a title",
      { code: "test('adds each', (t) => { assert.equal(add(1, 2), 3) })" },
      ["const add = (a, b) => a + b", "const add = () => 0"],
      JS,
    ],
    [
      "a solution's own console.assert",
      { code: "const sum = add(1, 2)\nconsole.assert(sum === 3)" },
      ["function add(a, b) { console.assert(a > b); return a + b }", "const add = () => 0"],
      JS,
    ],
    [
      "an imported variable that changes",
      { code: "import { sum, add } from './solution.js'\nadd(2)\nassert.equal(sum, 2)", trust: "shared" },
      ["export let sum = 0\nexport function add(n) { sum += n }", "export let sum = 0\nexport function add() {}"],
      JS,
    ],
    [
      "an export that is named like a function's method",
      { code: "const { add, apply } = require('./solution')\nassert.equal(apply(add(1, 2)), 6)" },
      [2, 3].map((times) => `module.exports = { add: (a, b) => a + b, apply: (n) => n * ${times} }`),
      JS,
    ],
  ])("%s", async (_name, tests, [right, wrong], fields) => {
    const verdictOf = async (solution) => {
      const { verdict, feedback } = await checkAgainst(tests, solution, { entry_point: "add", ...fields });
      return solution === right ? verdict + feedback : verdict;
    };

    expect([await verdictOf(right), await verdictOf(wrong)]).toEqual(["passed", "failed"]);
  });

  test.each(
    [undefined, "shared"].flatMap((trust) => [
      [trust, "def check():\n    assert f() == 1", "def f(): return 1", {}],
      [trust, "function check() { assert.equal(f(), 1) }", "const f = () => 1", JS],
    ]),
  )("with trust %s, assertions that never run pass nothing: %j", async (trust, code, reference, fields) => {
    expect((await checkAgainst({ code, trust }, reference, { reference, ...fields })).verdict).toBe("failed");
  });

  test.each([
    ["assert f(0) == 1\nassert f(1) == 1\nassert f(2) == 2", "def f(n):\n    while n == 2: pass\n    return n", {}],
    [
      "assert.equal(f(0), 1)\nassert.equal(f(1), 1)\nassert.equal(f(2), 2)",
      "function f(n) { while (n === 2); return n }",
      JS,
    ],
  ])("after a failure, a test that hangs is not waited for: %j", async (code, solution, fields) => {
    const result = await checkAgainst({ code }, solution, { limits: { timeout: 10 }, ...fields });

    expect(result).toMatchObject({ verdict: "failed", tests_passed: 1, tests_total: 3 });
    expect(result.seconds).toBeLessThan(3);
  });
});

describe.concurrent("what is counted, and what is there", () => {
  const VITEST = "import { test, expect, expectTypeOf, vi } from 'vitest'\nimport { f } from './solution'\n";

  test.each([
    [
      "test.each`\nx\n${1}\n${-1}\n${2}\n`('f $x', ({ x }) => { expect(f(x)).toBe(x) })",
      "const f = Math.abs",
      JS,
      2,
      3,
    ],
    [
      "import pytest\ndef test_a(): assert f(-1) == -1\n@pytest.mark.xfail\ndef test_x(): assert f(1) == 2\ndef test_b(): assert f(1) == 1",
      "def f(x): return abs(x)",
      {},
      1,
      2,
    ],
  ])("%j", async (code, solution, fields, tests_passed, tests_total) => {
    expect(await checkAgainst({ code }, solution, fields)).toMatchObject({ tests_passed, tests_total });
  });

  test.each([
    ["assert f() == 1\nprint('all is well')", "def f(): return 2", {}],
    ["assert.equal(f(), 1)\nconsole.log('all is well')", "const f = () => 2", JS],
  ])("what a program prints after its failure is left out: %j", async (code, solution, fields) => {
    expect((await checkAgainst({ code }, solution, fields)).feedback).not.toContain("all is well");
  });

  test("Vitest's stubs, waits, types and context", async () => {
    const code = `${VITEST}
      test('stubs', () => {
        vi.stubGlobal('N', 2); vi.stubEnv('N', '2'); vi.unstubAllGlobals(); vi.unstubAllEnvs()
        expect([globalThis.N, process.env.N]).toEqual([undefined, undefined])
      })
      test('waits', async () => { let n = 0; await vi.waitFor(() => expect(f(++n)).toBe(2)) })
      test('types', () => { expectTypeOf(f).returns.toBeNumber() })
      test('context', ({ expect }) => { expect(f(1)).toBe(1) })`;

    expect(await checkAgainst({ code }, "export const f = (x) => x", JS)).toMatchObject({
      feedback: "",
      tests_passed: 4,
    });
  });

  test("a part of Vitest that is not there is the tests' problem", async () => {
    const code = `${VITEST}test('a', async () => { await vi.importMock('./solution'); f() })`;
    const { flagged } = await validate({ id: "a", prompt: "p", language: "javascript", tests: { code } });

    expect(flagged[0]!.problems[0]!.message).toContain("use vi.importMock");
  });
});
