import { describe, expect, test } from "vitest";
import { isLiteralProgram } from "../../src/check/code/literal.js";
import { signsIn } from "../../src/check/code/signs.js";
import { classesIn, usageOf } from "../../src/check/code/usage.js";

type Language = "python" | "javascript";

const usageIn = (language: Language, code: string) =>
  usageOf({ language, module: "solution", entry_point: "f" }, [code]);

test.each<[boolean, Language, string]>([
  [
    true,
    "python",
    "METADATA = {'a': 1}\ndef check(c):\n    'doc'\n    assert c([1, -2], k=(3,)) == {'a': None}, f'{c}'\ncheck(f)",
  ],
  [
    true,
    "python",
    "import math\nassert abs(f(1) - 0.5) < 1e-6 # close\nassert math.isclose(f(2), 1, rel_tol=0.1)\nassert f(3) is True",
  ],
  [false, "python", "x = [1]\nassert f(x) == [1]"],
  [false, "python", "x = f(1)\nassert x == 1"],
  [false, "python", "assert f(1) == f(2)"],
  [false, "python", "assert f(f(1)) == 1"],
  [false, "python", "assert f('a') is 'a'"],
  [false, "python", "assert f(1).x == 1"],
  [false, "python", "for n in (1, 2): assert f(n)"],
  [false, "python", "import random\nassert f(1)"],
  [false, "python", "def test_it(tmp_path=f(1)): assert f(1)"],
  [false, "python", "def test_it(capsys): assert f(1)"],
  [false, "python", "assert f(1) == ?"],
  [
    true,
    "javascript",
    "const run = () => {\n  console.assert(JSON.stringify(f([1], { a: null })) === JSON.stringify([2]))\n}\nrun()",
  ],
  [true, "javascript", "const assert = require('node:assert/strict');\nassert.deepEqual(f(undefined), [1n])"],
  [false, "javascript", "const x = [1]\nassert(f(x))"],
  [false, "javascript", "assert.throws(() => f(1))"],
  [false, "javascript", "assert(f(`${globalThis.a}`))"],
])("only literals: %s for %s %j", (wanted, language, code) => {
  expect(isLiteralProgram(language, code)).toBe(wanted);
});

describe("signs that tests need one process", () => {
  test.each<[Language, string, string]>([
    ["python", "from unittest import mock", "patch or mock"],
    ["python", "import solution\nsolution.LIMIT = 1", "patch or mock"],
    ["python", "import time\ntime.time = lambda: 0", "patch or mock"],
    ["python", "from os import environ", "change the process's state"],
    ["python", "from contextlib import redirect_stdout", "capture output"],
    ["python", "def test_it(tmp_path_factory): pass", "share files"],
    ["python", "from concurrent.futures import ThreadPoolExecutor", "use threads"],
    ["python", "import solution as s\nclass A(s.Base): pass", "extend a class"],
    ["javascript", "jest.useFakeTimers()", "patch or mock"],
    ["javascript", "Date.now = () => 0", "patch or mock"],
    ["javascript", "const { Base } = require('./solution')\nclass A extends Base {}", "extend a class"],
  ])("certain: %s %j", (language, code, what) => {
    expect(signsIn(language, usageIn(language, code), []).certain).toContain(what);
  });

  test.each<[Language, string, string]>([
    ["python", "import pandas", "a library's objects"],
    ["python", "cache = f()\nassert cache.fetch(1)", "a returned object"],
    ["python", "import random\nrandom.seed(1)\nassert f() == 3", "random numbers"],
    ["javascript", "const counter = f()\ncounter.add(1)", "a returned object"],
  ])("likely: %s %j", (language, code, what) => {
    expect(signsIn(language, usageIn(language, code), [])).toEqual({ likely: expect.stringContaining(what) });
  });

  test.each<[Language, string]>([
    ["python", "# mock, capsys\nassert f('tmp_path').startswith('threading')"],
    ["python", "import random\nrandom.seed(1)\nassert f(random.random())"],
    [
      "python",
      "import unittest\nclass T(unittest.TestCase):\n    def test_it(self): self.assertEqual(Stack().pop(), 1)",
    ],
    ["python", "from unittest.mock import ANY\nassert f() == [ANY]"],
    ["python", "from solution import f, box\nitem = f()\nitem.size = 1"],
    ["javascript", "const back = jest.fn()\nexpect(f(back).includes(1)).toBe(true)"],
    ["javascript", "import assert from 'node:assert'\nclass Oops extends Error {}\nf().forEach((n) => assert(n))"],
  ])("none: %s %j", (language, code) => {
    expect(signsIn(language, usageIn(language, code), [])).toEqual({});
  });
});

test("a class is a name with a capital that the tests take from the solution", () => {
  const code =
    "import solution as s\nfrom solution import A as B, g\nfrom typing import List\nclass Own: pass\nOwn(Free(s.Inner), List, ValueError)";

  expect(classesIn(usageIn("python", code)).toSorted()).toEqual(["A", "B", "Free", "Inner"]);
});
