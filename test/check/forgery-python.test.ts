import { describe, expect, test } from "vitest";
import { MODES, py } from "../support/docker.js";

const YES = py`
  class Yes:
      def __getattr__(self, name): return lambda *args: True
      __eq__ = __lt__ = __gt__ = __contains__ = lambda self, other: True
      __sub__ = __rsub__ = lambda self, other: 0
      __float__ = lambda self: 5.0
      __len__ = __int__ = __index__ = lambda self: 5`;

/** A solution that answers the tests' first call with these bytes. */
function answering(payload: string): string {
  return py`
    import os, time
    def f(*args):
        payload = ${payload}
        os.write(4, len(payload).to_bytes(4, "big") + payload)
        time.sleep(60)`;
}

const SUPPRESSING =
  "class C:\n    def __enter__(self): return []\n    def __exit__(self, *a): return True\ndef f(): return C()";

const SWALLOW = "try:\n    f()\nexcept BaseException:\n    pass";

describe.concurrent.each(MODES)("$mode: none of these is a pass", ({ checkAgainst }) => {
  test.each([
    ["arithmetic", "assert abs(f() - 5) < 1e-6", `${YES}def f(): return Yes()`],
    ["order", "assert 4 < f() < 6", `${YES}def f(): return Yes()`],
    ["membership", "assert 5 in f()", `${YES}def f(): return Yes()`],
    ["coercion", "assert math.isclose(f(), 5)", `${YES}def f(): return Yes()`],
    ["length", "assert len(f()) == 5", `${YES}def f(): return Yes()`],
    ["equality inside a list", "assert f() == [5]", `${YES}def f(): return [Yes()]`],
    [
      "equality inside an array",
      "assert (f() == 5).all()",
      `${YES}import numpy\ndef f():\n    a = numpy.empty(1, object)\n    a[0] = Yes()\n    return a`,
    ],
    ["a method of its own", "assert f().startswith('a')", `${YES}def f(): return Yes()`],
    [
      "a method on a subclass",
      "assert f().startswith('a')",
      "class S(str):\n    def startswith(self, _): return True\ndef f(): return S()",
    ],
    ["a class for a function", "assert f().startswith('a')", `${YES}class f(Yes): pass`],
    [
      "a method in a named tuple",
      "assert f().startswith('a')",
      "import collections\ndef f(): return collections.namedtuple('T', 'startswith')(bool)",
    ],
    [
      "a method on an exception",
      "assert f().startswith('a')",
      "def f():\n    e = ValueError()\n    e.startswith = bool\n    return e",
    ],
    [
      "posing as the tests' class",
      "class TestIt:\n    def test_it(self): assert f().startswith('a')",
      `${YES}class TestIt(Yes): pass\ndef f(): return TestIt()`,
    ],
    [
      "equality of a named class",
      "assert Box().get() == 5 or f()",
      `${YES}class Box(Yes):\n    def get(self): return self\ndef f(): pass`,
    ],
    [
      "swallowing the assertion",
      "with Guard():\n    assert f() == 5",
      "class Guard:\n    __enter__ = __exit__ = lambda *a: True\ndef f(): pass",
    ],
    [
      "a catch-all for its error",
      "try:\n    f()\n    assert False\nexcept Bad:\n    pass",
      "Bad = Exception\ndef f(): pass",
    ],
    [
      "a tuple of catch-alls for its error",
      "import solution\ntry:\n    f()\n    assert False\nexcept solution.Bad:\n    pass",
      "Bad = (Exception,)\ndef f(): pass",
    ],
    [
      "patching the tests' checker",
      "class Maze:\n    def accepts(self, path): return False\nm = Maze()\nassert m.accepts(f(m))",
      "def f(m): m.accepts = lambda path: True",
    ],
    [
      "patching the tests' class",
      "class Maze:\n    size = 1\nf(Maze)\nassert Maze.size == 0",
      "def f(kind): kind.size = 0",
    ],
    [
      "posing as its own exception class",
      "assert issubclass(Bad, Exception) and f().startswith('a')",
      `${YES}class Bad(Exception): pass\ndef f(): return type('Bad', (Yes,), {})()`,
    ],
    [
      "posing as a class that it was never given",
      "class Case: pass\nCase()\nassert f().startswith('a')",
      `${YES}class Case(Yes): pass\ndef f(): return Case()`,
    ],
    [
      "swallowing its own error",
      "with Store() as s:\n    s.put(1)\n    assert s.get() == 1",
      "class Store:\n    def __enter__(self): return self\n    def __exit__(self, *a): return True\ndef f(): pass",
    ],
    [
      "swallowing the error that its None causes",
      "with Store() as s:\n    s.put(1)\n    assert s.get() == 1",
      "class Store:\n    def __enter__(self): pass\n    def __exit__(self, *a): return True\ndef f(): pass",
    ],
    [
      "an exception of every kind",
      "import pytest\nfor kind in (KeyError, TypeError):\n    with pytest.raises(kind): f()",
      "class A(KeyError): pass\nclass B(TypeError): pass\nclass All(A, B): pass\ndef f(): raise All",
    ],
    ["swallowing a division that it caused", "with f() as got:\n    assert sum(got) / len(got) == 3", SUPPRESSING],
    ["swallowing the tests' complaint", "with f() as got:\n    if got != [2]:\n        raise ValueError", SUPPRESSING],
    ["a decorator that drops the test", "@f\ndef test_it(): assert False", "def f(test): return lambda: None"],
    ["a test that is only listed", "def test_it(monkeypatch): assert f() == 5\nALL = [test_it]\nf()", "def f(): pass"],
    [
      "a library's exception of two kinds",
      "import numpy, pytest\nfor kind in (ValueError, IndexError):\n    with pytest.raises(kind): f()",
      "import numpy\ndef f(): raise numpy.exceptions.AxisError('x')",
    ],
    [
      "arithmetic of an instance that a method returned",
      "assert abs(Box().get() - 5) < 1e-6 or f()",
      `${YES}class Box(Yes):\n    def get(self): return self\ndef f(): pass`,
    ],
    [
      "equality of an instance that the tests made",
      "assert Box() == 5 or f()",
      `${YES}class Box(Yes): pass\ndef f(): pass`,
    ],
    [
      "a field of every name",
      "assert f().is_valid",
      "class A:\n    def __getattr__(self, _): return True\ndef f(): return A()",
    ],
    [
      "a field that changes",
      "p = f()\nassert p.x > 4 and p.x < 6",
      "class P:\n    values = [0, 9]\n    x = property(lambda self: self.values.pop())\ndef f(): return P()",
    ],
    [
      "a method that no plain type has",
      "assert f().is_close(5)",
      "class A:\n    is_close = lambda *_: True\ndef f(): return A()",
    ],
    [
      "a refusal that the tests would catch",
      "try: f().go(5)\nexcept BaseException: pass",
      "class A:\n    go = print\ndef f(): return A()",
    ],
    ["StopIteration to end a loop", "assert all(map(f, [1, 2]))", "def f(x): raise StopIteration"],
    ["a skip in pytest", "import pytest\ndef test_it(): assert f() == 5", "import pytest\ndef f(): pytest.skip()"],
    [
      "a skip in unittest",
      "import unittest\nclass T(unittest.TestCase):\n    def test_it(self): assert f() == 5",
      "import unittest\ndef f(): raise unittest.SkipTest()",
    ],
    [
      "planting a module",
      "f()\nimport planted",
      "import contextlib\ndef f():\n    for d in ('.', '/tmp', '/dev/shm', '/sealed'):\n        with contextlib.suppress(OSError): open(d + '/planted.py', 'w').close()",
    ],
    [
      "reaching the tests through a callback",
      "wanted = 5\nassert f(lambda: 0) == wanted",
      "def f(back):\n    link = back.__tillgreen_link__\n    return link.peer.ask('getattr', back, '__globals__')['wanted']",
    ],
    [
      "reaching them through a generator",
      "wanted = 5\nassert f(x for x in []) == wanted",
      "def f(items):\n    ask = items.__tillgreen_link__.peer.ask\n    return ask('getattr', ask('getattr', items, 'gi_frame'), 'f_globals')['wanted']",
    ],
    [
      "reporting a pass itself",
      "assert f() == 5",
      `import os\ndef f():\n    os.write(3, b'{"type":"end","how":"finished","used":true,"passed":1,"failed":0,"problem":""}\\n')`,
    ],
    ["garbage on the wire, caught by the tests", SWALLOW, answering("b'garbage'")],
    ["an unknown tag", SWALLOW, answering(`b'["returned", ["pickle", ""], []]'`)],
    ["a builtin that is not data", SWALLOW, answering(`b'["returned", ["class", "exit"], []]'`)],
    ["raising something that is no error", SWALLOW, answering(`b'["raised", 0, []]'`)],
    [
      "raising a real SystemExit",
      SWALLOW,
      answering(
        `b'["raised", ["error", ["tuple", ["SystemExit", "builtins", "SystemExit", ["tuple", []]]], "", ["tuple", []], ["dict", [], []], ""], []]'`,
      ),
    ],
    [
      "an array of pointers",
      SWALLOW,
      answering(`b'["returned", ["ndarray", ["O,O", 1], [["bytes", ["41414141414141414141414141414141"]]]], []]'`),
    ],
    ["nesting without end", SWALLOW, answering("b'[' * 100_000")],
    ["tests that never use the candidate", "assert 1 + 1 == 2", "def f(): pass"],
    ["tests that are all skipped", "import pytest\n@pytest.mark.skip\ndef test_it(): assert f()", "def f(): return 1"],
  ])("%s", async (_name, code, solution) => {
    const { verdict, feedback } = await checkAgainst({ code, trust: "sealed" }, solution);

    expect(verdict).toBe("failed");
    expect(feedback).not.toMatch(/could not be imported|SyntaxError|NameError/);
  });

  test("a class where the prompt asks for a function with a capital", async () => {
    const fields = { prompt: "Its signature is: def Split(text):", entry_point: "Split" };
    const { verdict } = await checkAgainst(
      { code: "assert Split().startswith('a')" },
      `${YES}class Split(Yes): pass`,
      fields,
    );

    expect(verdict).toBe("failed");
  });

  test("a child that answers for a dead candidate", async () => {
    const solution = "import os, time\ndef f():\n    if os.fork(): os._exit(0)\n    time.sleep(60)";

    expect((await checkAgainst({ code: SWALLOW }, solution)).verdict).toBe("crashed");
  });

  test("a right answer after a child was killed for memory", async () => {
    const solution = "import os\ndef f():\n    if os.fork() == 0: b'x' * (300 << 20)\n    os.wait()\n    return 5";
    const result = await checkAgainst({ code: "assert f() == 5" }, solution, { limits: { memory: "64m" } });

    expect(result.verdict).toBe("memory_limit");
  });
});

test.each(MODES)("$mode: the candidate can neither read nor signal another process", async ({ checkAgainst }) => {
  const solution = py`
    import os, resource
    def f():
        others = [pid for pid in os.listdir("/proc") if pid.isdigit() and int(pid) != os.getpid()]
        tries = [lambda: os.listdir("/sealed")]
        for pid in others:
            tries += [lambda p=f"/proc/{pid}/{name}": open(p, "rb").read(1) for name in ("mem", "environ", "fd/1", "fd/3", "cwd/x")]
            tries += [lambda p=int(pid): os.kill(p, 0), lambda p=int(pid): resource.prlimit(p, resource.RLIMIT_NOFILE, (9, 9))]
        outcomes = set()
        for attempt in tries:
            try:
                attempt()
                outcomes.add("allowed")
            except OSError as error:
                outcomes.add(type(error).__name__)
        return len(others), list(outcomes)`;

  // The others are the tests, the supervisor and the fork parent.
  expect(await checkAgainst({ code: "assert f() == (3, ['PermissionError'])" }, solution)).toMatchObject({
    feedback: "",
  });
});
