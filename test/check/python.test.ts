import { describe, expect, test } from "vitest";
import { checkTask, expectPass, py } from "../support/docker.js";

describe.concurrent("honest programs pass", () => {
  test("values keep their meaning in both directions", async () => {
    const code = py`
      import array, datetime as dt, math, pathlib, uuid, numpy as np
      from collections import *
      from decimal import Decimal
      from fractions import Fraction

      for value in [
          None, True, 0, -1, 2**53, -(7**9000), 1.0, -0.0, 0.1, math.inf, 1e300, 2 + 3j, "", "é\ud83d\ude00\0", b"\xff",
          bytearray(b"a"), (), (1, [2]), {1, (2, 3)}, frozenset("a"), {1: 2, "1": 3, (4,): None, "__proto__": 5},
          range(1, 9, 2), slice(1, None), deque([1], 3), OrderedDict(b=1, a=2), Counter("aab"), defaultdict(list, a=[1]),
          ChainMap({1: 2}, {}), Decimal("1.10"), Fraction(1, 3), dt.date(2020, 1, 2), dt.datetime(2020, 1, 2, 3, tzinfo=dt.UTC),
          dt.timedelta(1, 2), dt.time(1), array.array("i", [1]), {1: 2}.keys(), {1: 2}.items(), int, ValueError,
          UserList([1]), UserDict(a=1), pathlib.Path("a/b"), pathlib.PurePosixPath("c"), uuid.UUID(int=1), [1, 2.0, -0.0, math.inf, 2**53 - 1] * 20, (1, 2**53 + 1) * 40, [1, True] * 40, ["a", None] * 40, np.float32(0.1), np.int8(3), np.True_, np.str_("a"),
      ]:
          back = f(value)
          assert type(back) is type(value) and back == value, type(value)
          assert isinstance(value, int) or repr(back) == repr(value)

      assert math.isnan(f(math.nan))
      assert f(namedtuple("Point", "x y")(1, 2)).y == 2

      for matrix in [np.arange(6).reshape(2, 3).T, np.array(["ab"]), np.array([1, None]), np.zeros((0, 2))]:
          back = f(matrix.copy())
          assert back.dtype == matrix.dtype and np.array_equal(back, matrix)`;

    await expectPass(code, "import copy\ndef f(x): return copy.deepcopy(x) if 'dict_' not in type(x).__name__ else x");
  });

  test("regex matches", async () => {
    const code = py`
      import re
      for how, groups in [("search", ("b", None)), ("fullmatch", ("b", "c"))]:
          match = f(how)
          assert isinstance(match, re.Match) and match.groups() == groups and match["first"] == "b"`;

    await expectPass(code, `import re\ndef f(how): return getattr(re, how)("a?(?P<first>b)(c)??", "abc")`);
  });

  test("changes to arguments are copied back, and identity is kept", async () => {
    const code = py`
      import numpy as np
      row = [0]
      grid, table, seen, vector = [row, row], {"a": 1}, set(), np.zeros(2)
      assert f(grid, table, seen, vector) is grid
      assert grid[0] is row and row == [0, 1] and grid[2] is grid
      assert table == {"a": True} and table["a"] is True and seen == {3} and list(vector) == [1, 1]`;
    const solution = py`
      def f(grid, table, seen, vector):
          assert grid[0] is grid[1]
          grid[0].append(1); grid.append(grid); table["a"] = True; seen.add(3); vector += 1
          return grid`;

    await expectPass(code, solution);
  });

  test("iterators, closures, callbacks and coroutines", async () => {
    const code = py`
      import asyncio, itertools
      assert list(itertools.islice(f(lambda n: n * n, itertools.count()), 3)) == [0, 1, 4]
      assert list(f(str, iter([]))) == []
      assert adder(1)(b=2) == 3
      assert asyncio.run(later(4)) == 4

      class Boom(Exception): pass
      def explode(_): raise Boom("now")
      try:
          next(f(explode, [1]))
          assert False
      except Boom as error:
          assert str(error) == "now"`;
    const solution = py`
      import asyncio
      def f(function, items): return (function(item) for item in items)
      def adder(a): return lambda b: a + b
      async def later(x):
          await asyncio.sleep(0)
          return x`;

    await expectPass(code, solution);
  });

  test("classes that the tests name, also those that extend a plain type", async () => {
    const code = py`
      import pytest
      cache = Cache(2)
      cache.put("a", 1)
      cache.size = 5
      assert cache.size == 5 and "a" in cache and cache["a"] == 1 and list(cache) == ["a"] and cache == {"a": 1}
      assert isinstance(cache, Cache) and not isinstance(cache, Vector)
      assert Vector(1) + Vector(2) == Vector(3) != Vector(4) and str(-Vector(1)) == "<-1>" and len({Vector(1), Vector(1)}) == 1
      with pytest.raises(Missing, match="nope") as caught:
          cache.fetch("nope")
      assert caught.value.code == 404 and isinstance(caught.value, LookupError)`;
    const solution = py`
      from collections import OrderedDict
      from dataclasses import dataclass
      class Missing(LookupError):
          def __init__(self, key):
              super().__init__(key)
              self.code = 404
      class Cache(OrderedDict):
          def __init__(self, size):
              super().__init__()
              self.size = size
          def put(self, key, value): self[key] = value
          def fetch(self, key): raise Missing(key)
      @dataclass(frozen=True)
      class Vector:
          x: int
          def __add__(self, other): return Vector(self.x + other.x)
          def __neg__(self): return Vector(-self.x)
          def __str__(self): return f"<{self.x}>"`;

    await expectPass(code, solution, { entry_point: "Cache" });
  });

  test("exceptions keep their details, and their class if a library defines it", async () => {
    const code = py`
      import decimal, json, pytest, queue
      for how, kind in [("json", json.JSONDecodeError), ("decimal", decimal.InvalidOperation), ("queue", queue.Empty),
                        ("both", AppError), ("both", ValueError)]:
          with pytest.raises(kind):
              f(how)
      with pytest.raises(ConnectionError, match="^boom$"):
          f("connection")
      with pytest.raises(FileNotFoundError) as caught:
          f("file")
      assert (caught.value.errno, caught.value.filename) == (2, "absent")`;
    const solution = py`
      import decimal, json, queue
      class AppError(Exception): pass
      class Bad(AppError, ValueError): pass
      def f(how):
          if how == "json": json.loads("{")
          if how == "decimal": decimal.Decimal("x")
          if how == "queue": queue.Queue().get_nowait()
          if how == "file": open("absent")
          raise Bad() if how == "both" else ConnectionError("boom")`;

    await expectPass(code, solution);
  });

  test("context managers, decorators, async callbacks and aliases of the module", async () => {
    const code = py`
      import array, asyncio, collections, solution as s
      with s.opened(3) as value:
          assert value == 3
      with Quiet():
          raise KeyError
      with Quiet():
          1 / 0

      @f
      def square(n): return n * n
      assert square(3) == 9 and square.__name__ == "square"

      async def job(): return await asyncio.sleep(0, 7)
      assert asyncio.run(s.call(job)) == 7

      for items in (array.array("i", [1]), collections.UserList([1])):
          s.grow(items)
          assert list(items) == [1, 2]`;
    const solution = py`
      import contextlib, functools
      f = functools.lru_cache
      @contextlib.contextmanager
      def opened(value): yield value
      class Impl:
          def __enter__(self): pass
          def __exit__(self, *error): return True
      Quiet = Impl
      async def call(job): return await job()
      def grow(items): items.append(2)`;

    await expectPass(code, solution);
  });

  test("the prompt's classes are the same classes on both sides", async () => {
    const prompt = py`
      import dataclasses, enum
      class Turn(enum.Enum):
          LEFT = 1
      @dataclasses.dataclass
      class Point:
          x: int
      def f(point, turn):`;
    const tests = "def check(c):\n    assert c(Point(1), Turn.LEFT) == (Point(-1), Turn.LEFT)";
    const solution =
      "def f(p, turn):\n    assert isinstance(p, Point) and turn is Turn.LEFT\n    return Point(-p.x), turn";
    const task = { task_id: "p", prompt, entry_point: "f", test: tests };

    expect((await checkTask(task, solution)).feedback).toBe("");
    expect((await checkTask(task, solution.replace("-p.x", "p.x"))).verdict).toBe("failed");
  });

  test("a linked list whose class the tests define", async () => {
    const node = "class Node:\n    def __init__(self, value, next=None): self.value, self.next = value, next\n";
    const code = `${node}head = f(Node(1, Node(2)))\nassert (head.value, head.next.value, head.next.next.value) == (0, 2, 1)`;
    const solution = `${node}def f(head):\n    second = head.next\n    second.next, head.next = head, None\n    return Node(0, second)`;

    await expectPass(code, solution);
  });

  test("names go to the tests, the builtins and the standard modules before the candidate", async () => {
    const code = "from solution import f, extra\nassert f() == math.floor(abs(-1.5)) == helper() == extra";
    const solution = "abs = math = None\nextra = 1\ndef helper(): return 1\ndef f(): return 1";

    await expectPass(code, solution);
  });

  test.each([
    ["an entry point that shadows a builtin", "assert sum(1, 2) == 3", "def sum(a, b): return a + b", "sum"],
    [
      "a loop over its own tests",
      "def test_a(): assert f() == 1\nfor test in [test_a]: test()\ntest_b = test_a",
      "import itertools\nf = itertools.count(1).__next__",
      "f",
    ],
    [
      "other things named like tests",
      "import functools, pytest, unittest\nfrom numpy import *\ntest_case = unittest.TestCase()\ntest_key = len\ntest_fn = functools.partial(f)\ndef test_it(): assert test_fn(1)",
      "def f(x): return x",
      "f",
    ],
    [
      "a callback named like a test",
      "def test_boom(): raise ValueError\nassert f(test_boom)",
      "def f(call):\n    try: call()\n    except ValueError: return True",
      "f",
    ],
    [
      "a test under the solution's decorator",
      "@f\ndef test_it(): assert True",
      "def f(test): return lambda: test()",
      "f",
    ],
    ["localhost", "assert f() == '127.0.0.1'", "import socket\ndef f(): return socket.gethostbyname('localhost')", "f"],
    [
      "a helper that is named like a test",
      "def test_case(n): assert f(n) == n\ndef test_all(): test_case(1)",
      "f = abs",
      "f",
    ],
    [
      "the same under pytest",
      "import pytest\ndef test_case(n): assert f(n) == n\ndef test_all(): test_case(1)",
      "f = abs",
      "f",
    ],
    ["an entry point that is a builtin", "assert f('3') == 3", "f = int", "f"],
    ["a large result", "assert len(f()) == 60_000_000", "def f(): return 'x' * 60_000_000", "f"],
    [
      "a pool of processes",
      "assert f() == [1, 2]",
      "import multiprocessing as m\ndef f():\n    with m.Pool(2) as p: return p.map(abs, [-1, -2])",
      "f",
    ],
    [
      "a thread that never ends",
      "assert f() == 1",
      "import threading, time\nthreading.Thread(target=time.sleep, args=(99,)).start()\ndef f(): return 1",
      "f",
    ],
    [
      "writing to /dev/stdout and /tmp",
      "assert f() == 2",
      "def f(): return open('/dev/stdout', 'w').write('a') + open('/tmp/a', 'w').write('b')",
      "f",
    ],
  ])("%s", async (_name, code, solution, entryPoint) => {
    await expectPass(code, solution, { entry_point: entryPoint });
  });
});

test.each(["fork", "spawn", "forkserver"])("a solution can use multiprocessing by %s", async (method) => {
  const solution = py`
    import multiprocessing
    def double(n): return 2 * n
    def f():
        with multiprocessing.get_context("${method}").Pool(1) as pool:
            return pool.map(double, [1, 2])`;

  await expectPass("assert f() == [2, 4]", solution);
});
