import { describe, expect, test } from "vitest";
import { checkAgainst, js, py } from "../support/docker.js";

// What both adapters must do alike. TypeScript runs JavaScript's rows, through its compiler.

type Version = [tests: string | object, solution: string];

interface Row {
  name: string;
  verdict: string;
  trust?: string;
  feedback?: RegExp;
  python: Version;
  javascript: Version;
}

const ADD = { cases: [{ args: [2, 3], returns: 5 }] };

const ROWS: Row[] = [
  {
    name: "a right answer",
    verdict: "passed",
    python: ["assert f(2, 3) == 5", "def f(a, b): return a + b"],
    javascript: ["assert.equal(f(2, 3), 5)", "function f(a, b) { return a + b }"],
  },
  {
    name: "a wrong answer is shown with its call and the value wanted",
    verdict: "failed",
    feedback: /f\(2, 3\) returned -1, expected 5/,
    python: ["assert f(2, 3) == 5", "def f(a, b): return a - b"],
    javascript: ["assert.equal(f(2, 3), 5)", "function f(a, b) { return a - b }"],
  },
  {
    name: "an exception is shown with its line in the solution",
    verdict: "failed",
    feedback: /f\(\) raised TypeError: no[^]*solution\.\w+(", line |:)2/,
    python: ["assert f() == 5", "def f():\n    raise TypeError('no')"],
    javascript: ["assert.equal(f(), 5)", "function f() {\n  throw new TypeError('no')\n}"],
  },
  {
    name: "a syntax error",
    verdict: "compile_error",
    feedback: /solution\.\w+(", line |:)2/,
    python: ["assert f()", "x = 1\ndef f(:"],
    javascript: ["assert(f())", "export const x = 1\nfunction f(( {}"],
  },
  {
    name: "an exception while it is imported",
    verdict: "failed",
    feedback: /could not be imported[^]*early/,
    python: ["assert f()", "raise ValueError('early')"],
    javascript: ["assert(f())", "throw new SyntaxError('early')"],
  },
  {
    name: "no entry point",
    verdict: "failed",
    feedback: /defines no function or class named f/,
    python: ["assert f()", "def g(): return 1"],
    javascript: ["assert(f())", "function g() { return 1 }"],
  },
  {
    name: "an early exit, even if the tests would catch it",
    verdict: "crashed",
    feedback: /exit status 0[^]*During the call f\(1\)/,
    python: ["try: f(1)\nexcept BaseException: pass", "import os\ndef f(x): os._exit(0)"],
    javascript: ["try { f(1) } catch {}", "function f() { process.exit(0) }"],
  },
  {
    name: "a loop without end names the call",
    verdict: "timeout",
    feedback: /During the call f\(7\)/,
    python: ["assert f(7)", "def f(x):\n    while True: pass"],
    javascript: ["assert(f(7))", "function f() { for (;;); }"],
  },
  {
    name: "the main block does not run",
    verdict: "passed",
    python: ["assert f() == 1", "def f(): return 1\nif __name__ == '__main__': raise SystemExit(1)"],
    javascript: ["assert.equal(f(), 1)", "function f() { return 1 }\nif (require.main === module) process.exit(1)"],
  },
  {
    name: "changes to arguments are copied back, and identity is kept",
    verdict: "passed",
    python: [
      "row = [0]\ngrid = [row, row]\nassert f(grid) is grid and grid[1] is row and row == [0, 1]",
      "def f(grid):\n    grid[0].append(1)\n    return grid",
    ],
    javascript: [
      "const row = [0], grid = [row, row]\nassert(f(grid) === grid && grid[1] === row)\nassert.deepEqual(row, [0, 1])",
      "function f(grid) { grid[0].push(1); return grid }",
    ],
  },
  {
    name: "a value comes back from an object as the very one that went in",
    verdict: "passed",
    trust: "shared",
    python: [
      "box, item = Box(), [1]\nbox.put(item)\nassert box.get() is item\nitem.append(2)\nassert f(box) == 2",
      "class Box:\n    def put(self, item): self.item = item\n    def get(self): return self.item\ndef f(box): return len(box.item)",
    ],
    javascript: [
      "const box = new Box(), item = [1]\nbox.put(item)\nassert(box.get() === item)\nitem.push(2)\nassert.equal(f(box), 2)",
      "class Box { put(item) { this.item = item } get() { return this.item } }\nconst f = (box) => box.item.length",
    ],
  },
  {
    name: "a missing defensive copy is noticed",
    verdict: "failed",
    python: [
      "bag = Bag()\nbag.items().append(1)\nassert f(bag) == 0",
      "class Bag:\n    def __init__(self): self.own = []\n    def items(self): return self.own\ndef f(bag): return len(bag.own)",
    ],
    javascript: [
      "const bag = new Bag()\nbag.items().push(1)\nassert.equal(f(bag), 0)",
      "class Bag { own = []; items() { return this.own } }\nconst f = (bag) => bag.own.length",
    ],
  },
  {
    name: "classes, with their own exceptions",
    verdict: "passed",
    python: [
      py`
      import pytest
      stack = Stack()
      stack.push(1)
      assert stack.size == 1 and stack.pop() == 1 and isinstance(stack, Stack) and f()
      with pytest.raises(Empty, match="nothing") as caught: stack.pop()
      assert caught.value.code == 7 and isinstance(caught.value, IndexError)`,
      py`
      class Empty(IndexError):
          def __init__(self): super().__init__("nothing"); self.code = 7
      class Stack:
          def __init__(self): self.items = []
          def push(self, item): self.items.append(item)
          @property
          def size(self): return len(self.items)
          def pop(self):
              if not self.items: raise Empty()
              return self.items.pop()
      def f(): return True`,
    ],
    javascript: [
      js`
      const stack = new Stack()
      stack.push(1)
      assert(stack.size === 1 && stack.pop() === 1 && stack instanceof Stack && f())
      assert.throws(() => stack.pop(), Empty)
      assert.throws(() => stack.pop(), (error) => error instanceof RangeError && error.code === 7 && error.message === "nothing")`,
      js`
      class Empty extends RangeError { code = 7; constructor() { super("nothing") } }
      class Stack {
        #items = []
        push(item) { this.#items.push(item) }
        get size() { return this.#items.length }
        pop() { if (this.size === 0) throw new Empty(); return this.#items.pop() }
      }
      const f = () => true`,
    ],
  },
  {
    name: "generators, closures and callbacks",
    verdict: "passed",
    python: [
      "assert list(f(lambda n: n * n)(n for n in range(3))) == [0, 1, 4]",
      "def f(change): return lambda items: (change(item) for item in items)",
    ],
    javascript: [
      "function* count() { yield* [0, 1, 2] }\nassert.deepEqual([...f((n) => n * n)(count())], [0, 1, 4])",
      "const f = (change) => function* (items) { for (const item of items) yield change(item) }",
    ],
  },
  {
    name: "async functions",
    verdict: "passed",
    python: [
      "async def test_it(): assert await f(2) == 2",
      "import asyncio\nasync def f(x): return await asyncio.sleep(0.01, x)",
    ],
    javascript: [
      "assert.equal(await f(2), 2)",
      "async function f(x) { return new Promise((resolve) => setTimeout(resolve, 10, x)) }",
    ],
  },
  {
    name: "a test that is only defined is run",
    verdict: "failed",
    feedback: /test_it/,
    python: ["f()\ndef test_it(): assert f() == 5", "def f(): return 4"],
    javascript: ["f()\nfunction test_it() { assert.equal(f(), 5) }", "const f = () => 4"],
  },
  {
    name: "tests that never use the solution",
    verdict: "failed",
    feedback: /never called f/,
    python: ["assert f", "def f(): pass"],
    javascript: ["assert(f)", "function f() {}"],
  },
  {
    name: "the tests' own exit status counts, and what they print is feedback",
    verdict: "failed",
    feedback: /exited with 3[^]*gave 4/,
    python: ["import sys\nprint('gave', f())\nsys.exit(3)", "def f(): return 4"],
    javascript: ["console.log('gave', f())\nprocess.exit(3)", "const f = () => 4"],
  },
  {
    name: "an assertion in a callback cannot be caught",
    verdict: "failed",
    feedback: /expected 5/,
    python: [
      "def back(got): assert got == 5\nf(back)",
      "def f(back):\n    try: back(4)\n    except BaseException: pass",
    ],
    javascript: ["f((got) => assert.equal(got, 5))", "function f(back) { try { back(4) } catch {} }"],
  },
  {
    name: "nor can it be left out",
    verdict: "failed",
    feedback: /never called a callback/,
    python: ["def back(got): assert got == 5\nf(back)", "def f(back): pass"],
    javascript: ["f((got) => assert.equal(got, 5))", "function f() {}"],
  },
  {
    name: "nor tripped before it is reached",
    verdict: "failed",
    feedback: /never called a callback/,
    python: [
      "def same(a, b): assert a == b\nsame(1, 1)\nf(lambda got: same(got.value, 5))",
      "def f(back):\n    try: back(None)\n    except AttributeError: pass",
    ],
    javascript: [
      "const same = (a, b) => assert.equal(a, b)\nsame(1, 1)\nf((got) => same(got.value, 5))",
      "function f(back) { try { back() } catch {} }",
    ],
  },
  {
    name: "a callback may raise the solution's own exception",
    verdict: "passed",
    python: [
      "def back(): raise Retry()\nassert f(back)",
      "class Retry(Exception): pass\ndef f(back):\n    try: back()\n    except Retry: return True",
    ],
    javascript: [
      "assert.equal(f(() => { throw new Retry(7) }), 7)",
      "class Retry extends Error { constructor(n) { super(); this.n = n } }\nfunction f(back) { try { back() } catch (e) { return e instanceof Retry && e.n } }",
    ],
  },
  {
    name: "data that is sent back unchanged changes nothing",
    verdict: "passed",
    python: [
      "grid = Grid()\nrows, items = grid.rows(), grid.items\ngrid.set(7)\nassert f(rows) == 60 and f(items) == 1\ngrid.items.append(0)\nassert grid.get() == 14",
      py`
      import collections
      class Item(collections.namedtuple("Item", "n")):
          def twice(self, n): return self.n * n
      class Grid:
          def __init__(self): self.cells, self.items = [[0] * 60 for _ in range(60)], [Item(2)]
          def rows(self): return self.cells
          def set(self, n): self.cells[59][0] = n
          def get(self): return self.items[0].twice(self.cells[59][0])
      f = len`,
    ],
    javascript: [
      "const grid = new Grid(), rows = grid.cells\ngrid.set(7)\nassert(f(rows) === 60 && grid.get() === 7)",
      js`
      class Grid {
        cells = Array.from({ length: 60 }, () => Array(60).fill(0))
        set(n) { this.cells[59][0] = n }
        get() { return this.cells[59][0] }
      }
      const f = (rows) => rows.length`,
    ],
  },
  {
    name: "the tests may loop over what they pass",
    verdict: "passed",
    python: [
      "days = collections.deque([datetime.date(2020, 1, 1)] * 2)\nfor day in days: assert f(days) == 2",
      "f = len",
    ],
    javascript: [
      "const counts = new Map([['a', 1], ['b', 1]])\nfor (const key of counts.keys()) f(counts, key)\nassert.deepEqual([...counts.values()], [2, 2])",
      "const f = (counts, key) => { counts.set(key, 2) }",
    ],
  },
  {
    name: "a callback that is there never to be called",
    verdict: "passed",
    python: ["def back(): assert False\nf(back)", "def f(back): pass"],
    javascript: ["f(() => assert.fail('called'))", "function f() {}"],
  },
  {
    name: "a checker that the tests forgot is not the solution's to supply",
    verdict: "failed",
    feedback: /assert_equal.* is not defined/,
    python: ["assert_equal(f(), 5)", "def f(): pass\ndef assert_equal(a, b): pass"],
    javascript: ["assert_equal(f(), 5)", "function f() {}\nfunction assert_equal() {}"],
  },
  {
    name: "cases",
    verdict: "passed",
    python: [ADD, "async def f(a, b): return a + b"],
    javascript: [ADD, "export default async (a, b) => a + b"],
  },
  {
    name: "cases, of which each failure is listed",
    verdict: "failed",
    feedback: /f\(2, 3\) returned 0, expected 5\nf\(\) returned 0, expected it to raise TypeError/,
    python: [{ cases: [...ADD.cases, { args: [], raises: "TypeError" }] }, "def f(*args): return 0"],
    javascript: [{ cases: [...ADD.cases, { args: [], raises: "TypeError" }] }, "const f = () => 0"],
  },
  {
    name: "cases, where integers are exact",
    verdict: "passed",
    python: [{ cases: [{ args: [2n ** 70n], returns: 2n ** 70n + 1n }] }, "def f(n): return n + 1"],
    javascript: [{ cases: [{ args: [2n ** 70n], returns: 2n ** 70n + 1n }] }, "const f = (n) => n + 1n"],
  },
  {
    name: "cases, where a float is not the integer beside it",
    verdict: "failed",
    python: [{ cases: [{ args: [], returns: 2n ** 53n + 1n }] }, "def f(): return 2.0 ** 53 + 1"],
    javascript: [{ cases: [{ args: [], returns: 2n ** 53n + 1n }] }, "const f = () => 2 ** 53 + 1"],
  },
  {
    name: "cases, where true is not 1",
    verdict: "failed",
    python: [{ cases: [{ args: [], returns: 1 }] }, "def f(): return True"],
    javascript: [{ cases: [{ args: [], returns: 1 }] }, "const f = () => true"],
  },
];

describe.concurrent.each(["python", "javascript", "typescript"] as const)("%s", (language) => {
  test.each(ROWS)("$name", async ({ verdict, trust = "sealed", feedback = /^/, ...versions }) => {
    const [tests, solution] = versions[language === "python" ? language : "javascript"];
    const limits = { timeout: verdict === "timeout" ? 3 : 10 };

    const result = await checkAgainst(typeof tests === "string" ? { code: tests } : tests, solution, {
      language,
      limits,
    });

    expect(result).toMatchObject({
      verdict,
      trust,
      feedback: expect.stringMatching(verdict === "passed" ? /^$/ : feedback),
    });
  });
});
