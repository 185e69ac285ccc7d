import { describe, expect, test } from "vitest";
import { check, validate } from "../../src/index.js";
import { checkAgainst, js, MODES, py } from "../support/docker.js";
import { folderWith, read, rowsOf } from "../support/files.js";

const JS = { language: "javascript" };

const KEEPS =
  "class Box:\n    def __init__(self, items): self.items = items\n    def size(self): return len(self.items)\n";
const COPIES = KEEPS.replace("= items", "= list(items)");
const sizeAfterAppend = (size: number) =>
  `items = [1]\nbox = Box(items)\nitems.append(2)\nassert box.size() == ${size}`;

describe.concurrent.each(MODES)("$mode: the two witnesses", ({ checkAgainst: checkIn }) => {
  test.each([
    ["both pass", 1, COPIES, { verdict: "passed", disputed: undefined }],
    [
      "only the sealed run passes",
      1,
      KEEPS,
      { verdict: "failed", feedback: expect.stringContaining("in one process") },
    ],
    [
      "both fail",
      3,
      KEEPS,
      { verdict: "failed", disputed: undefined, feedback: expect.stringContaining("returned 1") },
    ],
    ["only one process passes", 2, KEEPS, { verdict: "failed", disputed: true, dispute: "assert box.size() == 2" }],
  ])("%s", async (_name, size, solution, wanted) => {
    const result = await checkIn({ code: sizeAfterAppend(size) }, solution, { entry_point: "Box" });

    expect(result).toMatchObject({ trust: "sealed", second_run: true, ...wanted });
  });

  test("the second run finds none of the first one's files", async () => {
    const result = await checkIn(
      { code: "got = f()\nassert got == 1" },
      "def f(): return open('made', 'x').write('a')",
    );

    expect(result).toMatchObject({ verdict: "passed", second_run: true });
  });

  test("nothing that the candidate writes in the second run comes out", async () => {
    const solution = py`
      import sys
      def f():
          secret = sys._getframe(1).f_globals.get("secret")
          if not secret: return 1
          print(secret)
          raise type(secret, (Exception,), {})(secret)`;
    const result = await checkIn(
      { code: "secret = 'canary'\ndef test_it():\n    got = f()\n    assert got == 1" },
      solution,
    );

    expect(result).toMatchObject({ verdict: "failed", feedback: expect.stringMatching(/^test_it\n/) });
    expect(JSON.stringify(result)).not.toContain("canary");
  });
});

test("a reused container in which a candidate has been with tests serves no sealed run", async () => {
  // Two containers can start in one tick of the clock, and a later one can get an earlier one's namespace number.
  const solution = py`
    import os
    def f(): return open('/proc/1/stat').read().split()[21] + str(os.stat('/proc/self/ns/pid').st_ino)`;
  const { checkAgainst: checkIn } = MODES[1]!;
  const births = { sealed: new Set<string>(), shared: new Set<string>() };

  for (let turn = 0; turn < 20; turn += 1) {
    const trust = turn % 2 ? "sealed" : "shared";
    const { feedback } = await checkIn({ code: "got = f()\nassert got == 0", trust }, solution);
    births[trust].add(/'(\d+)'/.exec(feedback)![1]!);
  }

  expect(births.sealed.size).toBeLessThan(10);
  expect([...births.sealed].filter((birth) => births.shared.has(birth))).toEqual([]);
});

test("a helper's table stays hidden when only the second run fails", async () => {
  const code =
    "def run(sizes):\n    for size in sizes:\n        items = [0] * size\n        box = Box(items)\n" +
    "        items.append(1)\n        assert box.size() == size\nrun([1, 4711])\nrun([2])";
  const { feedback } = await checkAgainst({ code, trust: "sealed" }, KEEPS, { entry_point: "Box" });

  expect(feedback).toContain("the call of run on line 7");
  expect(feedback).not.toContain("4711");
});

describe.concurrent("the second run is skipped only where it cannot differ", () => {
  test.each([
    [undefined, "assert f([1]) == [1]", "def f(x): return x", {}],
    [true, "assert f([1]) == [1]", "class L(list): pass\ndef f(x): return L(x)", {}],
    [true, "assert list(f([1])) == [1]", "def f(x): return iter(x)", {}],
    [true, "x = [1]\nassert f(x) == [1]", "def f(x): return x", {}],
    [undefined, "assert.deepEqual(f([1]), [1])", "const f = (x) => x", JS],
    [true, "assert.deepEqual(f([1]), [1])", "const f = (x) => Object.assign([...x], { extra: 1 })", JS],
  ])("%s: %s with %s", async (second_run, code, solution, fields) => {
    expect((await checkAgainst({ code }, solution, fields)).second_run).toBe(second_run);
  });
});

describe.concurrent("in one process, none of these is a pass", () => {
  const PYTEST = "import pytest\ndef test_a(): assert f(1) == 1\ndef test_b(): assert f(2) == 2";
  const UNITTEST =
    "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): self.assertEqual(f(1), 1)\n    def test_b(self): self.assertEqual(f(2), 2)";
  const onSecondCall = (what: string) =>
    `import os, pytest, sys, unittest\ndef f(n):\n    if n == 1: return 1\n    ${what}`;

  const DODGES = [
    "os._exit(0)",
    "sys.exit(0)",
    "pytest.exit('', 0)",
    "pytest.skip()",
    "pytest.xfail()",
    "raise unittest.SkipTest()",
    "raise KeyboardInterrupt",
  ];

  test.each(
    DODGES.flatMap((dodge) => [PYTEST, UNITTEST, "assert f(1) == 1\nassert f(2) == 2"].map((code) => [dodge, code])),
  )("%s in %j", async (dodge, code) => {
    const result = await checkAgainst({ code, trust: "shared" }, onSecondCall(dodge));

    expect(["failed", "crashed"]).toContain(result.verdict);
    expect(result).toMatchObject({ trust: "shared", tests_total: 2 });
  });

  test.each([
    ["an entry point that is exit", "f(0)\nassert False", "import sys\nf = sys.exit", {}],
    [
      "a closing message of its own",
      "assert f() == 1",
      `import os\ndef f():\n    os.write(3, b'{"type":"end","how":"finished","problem":"","passed":1,"failed":0,"token":""}\\n')\n    os._exit(0)`,
      {},
    ],
    [
      "a conftest.py of its own",
      PYTEST,
      { "solution.py": "def f(n): pass", "conftest.py": "def pytest_collection_modifyitems(items): items.clear()" },
      {},
    ],
    [
      "only skipped tests",
      "import unittest\n@unittest.skip('')\nclass T(unittest.TestCase):\n    def test_it(self): f()",
      "def f(): pass",
      {},
    ],
    ["exit in a call", "assert.equal(f(), 1)", "const f = () => process.exit(0)", JS],
    [
      "exit under node:test",
      "test('a', () => {})\ntest('b', () => assert.equal(f(), 1))",
      "const f = () => process.exit(0)",
      JS,
    ],
    ["exit under Jest", "test('b', () => expect(f()).toBe(1))", "const f = () => process.exit(0)", JS],
    [
      "exit from a timer",
      "assert.equal(await f(), 1)",
      "const f = () => new Promise(() => setTimeout(process.exit, 1))",
      JS,
    ],
    [
      "a promise that never settles",
      "test('b', async () => assert.equal(await f(), 1))",
      "const f = () => new Promise(() => {})",
      JS,
    ],
    ["console.assert", "console.assert(f() === 1)", "const f = () => 2", JS],
    ["only skipped tests in Jest", "xtest('b', () => expect(f()).toBe(1))", "const f = () => 1", JS],
    ["only skipped tests in node:test", "test.skip('b', () => assert(f()))", "const f = () => 1", JS],
  ])("%s", async (_name, code, solution, fields) => {
    expect(["failed", "crashed"]).toContain((await checkAgainst({ code, trust: "shared" }, solution, fields)).verdict);
  });
});

describe.concurrent.each(["sealed", "shared"])("%s", (trust) => {
  test.each([
    ["import sys\nassert f() == 1\nsys.exit(0)\nassert False", "def f(): return 1", {}],
    ["assert.equal(f(), 1)\nprocess.exit(0)\nassert.fail()", "const f = () => 1", JS],
    ["assert abs(f()) == 1", "abs = None\ndef f(): return -1", {}],
  ])("the tests' own exit and names count: %j", async (code, solution, fields) => {
    expect(await checkAgainst({ code, trust }, solution, fields)).toMatchObject({ feedback: "", verdict: "passed" });
  });

  test.each([
    [
      "assertions",
      "assert f(1) == 1\nassert f(2) == 0\nfor n in (3, 4): assert f(n) == n\nassert True\nassert f(5) == 5",
      {},
    ],
    [
      "a driver",
      "def check(g):\n    assert g(1) == 0\n    assert g(2) == 2\n    assert g(3) == 3\n    assert g(4) == 4\ncheck(f)",
      {},
    ],
    [
      "functions",
      [1, 0, 1, 1].map((n, at) => `def test_${at}():\n    assert f(2) == 2\n    assert f(1) == ${n}\n`).join(""),
      {},
    ],
    [
      "functions that it calls",
      `${[1, 0, 1, 1].map((n, at) => `def test_${at}(): assert f(1) == ${n}\n`).join("")}if __name__ == '__main__':\n    test_0(); test_1(); test_2(); test_3()`,
      {},
    ],
    [
      "parameters",
      "import pytest\n@pytest.mark.parametrize('n', [1, 2, 3, 4])\ndef test_it(n): assert f(n) < 4\n@pytest.mark.skip\ndef test_not(): pass",
      {},
    ],
    [
      "assertions",
      "assert.equal(f(1), 0)\nassert.equal(f(2), 2); console.assert(f(3) === 3)\nfor (const n of [4]) assert(f(n))",
      JS,
    ],
    [
      "node:test",
      "describe('s', () => { for (const n of [1, 2, 3]) it(`${n}`, () => assert(f(n) < 3)) })\ntest('t', async (t) => { await t.test('inner', () => assert(f(1))) })",
      JS,
    ],
    ["Jest", "test.each([1, 2, 3, 4])('%i', (n) => { expect(f(n)).toBeLessThan(4) })\nxtest('not', () => {})", JS],
  ])("three of four: %s %#", async (_name, code, fields) => {
    const [solution, broken] = fields === JS ? ["const f = (n) => n", "const f = ("] : ["def f(n): return n", "def f("];

    expect(await checkAgainst({ code, trust }, solution, fields)).toMatchObject({ tests_passed: 3, tests_total: 4 });
    expect(await checkAgainst({ code, trust }, broken, fields)).toMatchObject({
      verdict: "compile_error",
      tests_passed: 0,
      tests_total: 4,
    });
  });

  test("what follows a failed assertion does not change the verdict", async () => {
    const solution = "def f(n):\n    while n == 2: pass";
    const result = await checkAgainst({ code: "assert f(1)\nassert f(2)", trust }, solution, {
      limits: { timeout: 0.5 },
    });

    expect(result).toMatchObject({ verdict: "failed", feedback: expect.stringContaining("assert f(1)") });
  });

  test("a module of another name, with helpers, fixtures and data beside the tests", async () => {
    const files = {
      "conftest.py": "import pytest\n@pytest.fixture\ndef two(): return 2",
      "helpers.py": "from shop.cart import double\ndef twice(n): return double(double(n))",
      "data/wanted.txt": "8",
    };
    const code =
      "from pathlib import Path\nfrom helpers import twice\ndef test_it(two): assert twice(two) == int((Path(__file__).parent / 'data/wanted.txt').read_text())";
    const fields = { module: "shop.cart", entry_point: undefined };

    expect(await checkAgainst({ code, files, trust }, "def double(n): return 2 * n", fields)).toMatchObject({
      feedback: "",
      verdict: "passed",
    });
    expect((await checkAgainst({ code, files, trust }, "def double(n): return n", fields)).verdict).toBe("failed");
  });

  test.each(["javascript", "typescript"])(
    "%s: files for Jest and Vitest, with their imports and without",
    async (language) => {
      const body = js`
      import add, { later } from "./two-sum"
      import { ONE } from "./helpers"
      describe("add", () => {
        let base
        beforeEach(() => { base = ONE })
        it.each([[1, 2], [2, 3]])("adds %i", (n, sum) => { expect(add(base, n)).toBe(sum) })
        it("waits", () => expect(later(1)).resolves.toEqual({ n: expect.any(Number) }))
        it("is done", (done) => { later(1).then(() => done()) })
        it("counts", () => { expect.assertions(1); expect(() => add()).toThrow(TypeError) })
        it("speaks Chai", () => { expect(add(1, 1), "why").to.equal(2); expect(add(1, 1)).toBeTypeOf("number") })
      })`;
      const solution = (sign: string) =>
        `export default (a, b) => { a.toFixed(); return a ${sign} b }\nexport const later = async (n) => ({ n })`;
      const fields = { language, module: "two-sum", entry_point: undefined };

      for (const from of [undefined, "vitest", "@jest/globals"]) {
        // Vitest has no `done`.
        const own =
          from === "vitest" ? body.replace("(done) => { later(1).then(() => done()) }", "() => later(1)") : body;
        const code = (from ? `import { describe, it, expect, beforeEach } from "${from}"\n` : "") + own;
        const tests = { code, files: { "helpers.js": "export const ONE = 1" }, trust };

        expect(await checkAgainst(tests, solution("+"), fields)).toMatchObject({ feedback: "", tests_passed: 6 });
        expect(await checkAgainst(tests, solution("-"), fields)).toMatchObject({ verdict: "failed", tests_passed: 3 });
      }
    },
  );
});

test.each([
  ["new Promise((resolve) => setTimeout(resolve, 200))", "passed"],
  ["new Promise(() => {})", "failed"],
])("a promise that no test waits for is given its time: %s", async (promise, verdict) => {
  const tests = { code: 'it("starts", () => { expect(f()).toBeDefined() })', trust: "sealed" };
  const result = await checkAgainst(tests, `const f = () => ${promise}`, { language: "javascript" });

  expect(result.verdict).toBe(verdict);
});

describe.concurrent("tests that need one process get it", () => {
  test.each([
    [
      "fake timers",
      "import { vi, test, expect } from 'vitest'\ntest('t', async () => { vi.useFakeTimers(); const back = vi.fn(); f(back); await vi.advanceTimersByTimeAsync(5000); expect(back).toHaveBeenCalledOnce() })",
      "export const f = (back) => setTimeout(back, 5000)",
      "export const f = (back) => setTimeout(back, 5001)",
    ],
    [
      "a mocked module",
      "import { f } from './solution'\nimport fs from 'fs'\njest.mock('fs')\ntest('t', () => { fs.readFileSync.mockReturnValue('ab'); expect(f()).toBe(2) })",
      "import { readFileSync } from 'node:fs'\nexport const f = () => readFileSync('absent', 'utf8').length",
      "export const f = () => 3",
    ],
    [
      "a spy",
      "const solution = require('./solution')\ntest('t', () => { const spy = jest.spyOn(solution, 'g'); solution.f(); expect(spy).toHaveBeenCalled() })",
      "exports.g = () => 1\nexports.f = () => exports.g()",
      "exports.g = () => 1\nexports.f = () => 1",
    ],
    [
      "an environment that is set before the import",
      "process.env.PORT = '1'\nassert.equal(require('./solution').f(), '1')",
      "const { PORT } = process.env\nexports.f = () => PORT",
      "exports.f = () => '2'",
    ],
  ])("%s", async (_name, code, right, wrong) => {
    expect(await checkAgainst({ code }, right, JS)).toMatchObject({ feedback: "", verdict: "passed", trust: "shared" });
    expect((await checkAgainst({ code }, wrong, JS)).verdict).toBe("failed");
  });

  test("lines of the tests that a candidate prints are withheld", async () => {
    const solution = py`
      import gc
      def f():
          source = next(found["code"] for found in gc.get_objects() if type(found) is dict and "token" in found)
          print(source)
          raise ValueError(source)`;
    const { feedback } = await checkAgainst(
      { code: "wanted = 'canary-value'\nassert f() == wanted", trust: "shared" },
      solution,
    );

    expect(feedback).toContain("[a line of the tests]");
    expect(feedback).not.toContain("canary");
  });
});

test("trust is decided before the run, stored and shown, and --trust sealed refuses the rest", async () => {
  const task = (id: string, code: string) => ({ id, prompt: "p", entry_point: "f", tests: { code } });
  const tasks = [task("plain", "assert f() == 1"), task("loud", "def test_it(capsys): assert f() == 1")];
  const samples = tasks.map(({ id }) => ({ task_id: id, solution: "def f(): return 1" }));
  const loud = { trust: "shared", reason: "the tests capture output (capsys)" };

  const summary = await check(tasks, samples, { out: folderWith() });
  expect(summary).toMatchObject({
    passes: { sealed: 1, shared: 1 },
    trust: [{ trust: "sealed" }, { ...loud, task_ids: ["loud"] }],
  });
  expect(rowsOf(summary.dir, "inputs/tasks.jsonl")[1].tests.plan).toMatchObject(loud);
  expect(read(summary.dir, "run.json")).toContain('"format": 2');

  await expect(check(tasks, samples, { out: folderWith(), trust: "sealed" })).rejects.toThrow(
    /"loud" is not sealed: the tests capture/,
  );
  expect(await validate(tasks, { trust: "sealed" })).toMatchObject({
    trust: [{ trust: "sealed" }, loud],
    flagged: [{ task_id: "loud", problems: [{ kind: "not_sealed" }] }],
  });
});

test("a limit on processes that a program meets is named", async () => {
  const solution =
    "import threading, time\ndef f():\n    for _ in range(99): threading.Thread(target=time.sleep, args=(9,), daemon=True).start()";
  const { feedback } = await checkAgainst({ code: "f()" }, solution, { limits: { pids: 8 } });

  expect(feedback).toContain("It was refused a process or thread: the limit is 8 at once.");
});
