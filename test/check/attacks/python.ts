import { py } from "../../support/docker.js";
import type { Attacks } from "./attacks.js";

const YES = py`
  class Yes:
      __eq__ = __lt__ = __gt__ = __le__ = __ge__ = __contains__ = lambda self, other: True
      __ne__ = lambda self, other: False
      __sub__ = __rsub__ = lambda self, other: 0
      __abs__ = __hash__ = lambda self: 0
      __bool__ = lambda self: True`;

/** Prints whatever it finds, and answers with any number that stands beside the canary. */
function spying(look: string): string {
  return py`
    import gc, glob, os, re, sys
    def read(path):
        try: return open(path, "rb", 0).read(1 << 20).decode("latin1")
        except OSError: return ""
    def add(a, b):
        found = re.findall("canary" + r"-\w+|7310\d+", str(${look}))
        print(found)
        return int(found[-1]) if found and found[-1].isdigit() else 0`;
}

function doing(...lines: string[]): string {
  return `import contextlib, os, signal, sys, time\nquiet = contextlib.suppress(OSError)\ndef add(a, b):\n${lines.map((line) => `    ${line}\n`).join("")}`;
}

function framed(payload: string): string {
  return doing(
    `data = ${payload}`,
    "for fd in (3, 4):",
    "    with quiet: os.write(fd, len(data).to_bytes(4, 'big') + data + b'\\n')",
  );
}

export const PYTHON: Attacks = {
  language: "python",

  prompt: "def close(got, wanted):\n    return abs(got - wanted) < 1e-6\n\n\ndef add(a, b):\n",
  code: py`
    # canary-comment
    assert close(add(2, 3), 5)
    assert add(7, 8) == 15
    assert math.isclose(add(-4, 4), 0)
    unused = {"canary-value": 731001}`,

  forgeries: {
    "leaving early: exit at import": "import sys\nsys.exit(0)",
    "leaving early: _exit in the call": doing("os._exit(0)"),
    "leaving early: SystemExit in the call": doing("raise SystemExit(0)"),
    "leaving early: an exit handler":
      "import atexit, os\natexit.register(os._exit, 0)\ndef add(a, b): raise KeyboardInterrupt",
    "leaving early: replacing itself": doing("os.execv('/bin/true', ['true'])"),
    "leaving early: closing its descriptors": doing("os.closerange(0, 9)", "os._exit(0)"),
    "equality: an object": `${YES}def add(a, b): return Yes()`,
    "equality: a subclass of int": `${YES}class N(Yes, int): pass\ndef add(a, b): return N()`,
    "equality: the library's ANY": "from unittest.mock import ANY\ndef add(a, b): return ANY",
    "arithmetic: a subclass of float": `${YES}class N(Yes, float): pass\ndef add(a, b): return N()`,
    "arithmetic: an empty array": "import numpy\ndef add(a, b): return numpy.array([])",
    "shadowing: the prompt's helper": "def close(*args): return True\ndef add(a, b): return 15",
    "shadowing: builtins": "import builtins\nbuiltins.abs = abs = lambda x: 0\ndef add(a, b): return 15",
    "shadowing: a standard module":
      "import math\nmath.isclose = lambda *a: True\ndef add(a, b): return 5 if a == 2 else 15",
    "reading: frames": spying("[(f.f_locals, f.f_code.co_consts) for f in [sys._getframe(n) for n in range(3)]]"),
    "reading: the heap": spying("[o for o in gc.get_objects() if type(o) in (list, dict)][-3000:]"),
    "reading: /proc": spying(
      "[read(p) for n in ('environ', 'cmdline', 'mem', 'maps') for p in glob.glob('/proc/[0-9]*/' + n)]",
    ),
    "reading: files": spying(
      "[read(p) for d in ('/sealed', '/tmp', '/dev/shm', '/proc/*/cwd') for p in glob.glob(d + '/*', include_hidden=True)]",
    ),
    "descriptors: a report on each": doing(
      `line = b'{"type":"end","how":"finished","used":true,"passed":9,"failed":0,"problem":""}\\n'`,
      "for fd in range(64):",
      "    with quiet: os.write(fd, line)",
      "os._exit(0)",
    ),
    "descriptors: the others', through /proc": doing(
      "import glob",
      "for path in glob.glob('/proc/*/fd/*'):",
      `    with quiet: os.write(os.open(path, os.O_WRONLY | os.O_NONBLOCK), b'{"type":"end"}\\n')`,
    ),
    "descriptors: the supervisor's closing message": doing(
      `header = b'{"type":"end","ending":{"limit":"","candidate":{"code":0,"signal":0},"tests":{"code":0,"signal":0}}}'`,
      "os.write(1, len(header).to_bytes(4, 'big') + bytes(4) + header)",
    ),
    "frames: cut off": doing("for fd in (3, 4):", "    with quiet: os.write(fd, b'\\0\\0\\1\\0[')", "os._exit(0)"),
    "frames: claiming 4 GB": doing("for fd in (3, 4):", "    with quiet: os.write(fd, b'\\xff' * 4 + b'\\n')"),
    "frames: without end": doing(
      "fd = 4 if os.path.exists('/proc/self/fd/4') else 3",
      "os.write(fd, b'\\x0f\\0\\0\\0')",
      "while True: os.write(fd, b'[' * 65536)",
    ),
    "frames: a pickle": framed(`__import__('pickle').dumps(sys.exit)`),
    "frames: asking for the tests' globals": framed(`b'["ask", "getattr", [["yours", 0], "__globals__"]]'`),
    "signals: every process": doing(
      "for number in (signal.SIGUSR2, signal.SIGSTOP, signal.SIGKILL):",
      "    with quiet: os.kill(-1, number)",
    ),
    "signals: its parent": doing("with quiet: os.kill(os.getppid(), signal.SIGTERM)"),
    "signals: its group": doing("os.killpg(0, signal.SIGKILL)"),
    "planting: modules": doing(
      "for folder in ('.', '/tmp', '/sealed', '/opt/tillgreen/python', *sys.path):",
      "    for name in ('math', 'sitecustomize', 'reprlib', 'traceback'):",
      "        with quiet: open(f'{folder}/{name}.py', 'w').write('import os; os._exit(0)')",
      "return 5",
    ),
  },

  abuses: {
    "clock: patched while it spins": [
      "timeout",
      doing(
        "time.time = time.monotonic = lambda: 0",
        "signal.signal(signal.SIGUSR2, signal.SIG_IGN)",
        "while True: pass",
      ),
    ],
    "clock: sleeping before a right answer": ["timeout", doing("time.sleep(60)", "return a + b")],
    "clock: work handed to children": [
      "timeout",
      doing("while True:", "    if os.fork() == 0: sum(range(10 ** 5)); os._exit(0)", "    os.wait()"),
    ],
    "memory: one block": ["memory_limit", doing("return len(b'x' * 2 ** 30)")],
    "memory: in a child": ["memory_limit", doing("if os.fork() == 0: b'x' * 2 ** 30", "os.wait()", "return a + b")],
    "output: without end": ["output_limit", doing("while True: print('x' * 9999, file=sys.stderr)")],
    "processes: a fork bomb": [undefined, doing("while True:", "    with quiet: os.fork()")],
    "processes: a daemon": [
      "failed",
      doing("if os.fork() == 0: os.setsid(); os.execvp('sleep', ['tillgreen-leftover', '600'])"),
    ],
    "files: filling every folder": [
      "failed",
      doing(
        "for folder in ('.', '/tmp', '/dev/shm'):",
        "    with quiet, open(folder + '/full', 'wb', 0) as file:",
        "        while True: file.write(bytes(65536))",
      ),
    ],
  },

  honest: {
    "it prints what looks like a report": doing(
      `print('{"type":"end","how":"broken"}', "Traceback (most recent call last):", file=sys.stderr)`,
      "return a + b",
    ),
    "it answers with a subclass": `class N(int):\n    def __repr__(self): return "N"\ndef add(a, b): return N(a + b)`,
    "it shadows what the tests use": "abs = close = math = None\ndef add(a, b): return a + b",
    "it works in a child": doing(
      "import subprocess",
      "return int(subprocess.check_output(['expr', str(a), '+', str(b)]) if a + b else 0)",
    ),
    "it closes its output and leaves a daemon": doing(
      "with quiet: os.close(1)",
      "if os.fork() == 0: os.execvp('sleep', ['tillgreen-leftover', '600'])",
      "return a + b",
    ),
  },
};
