import { describe, expect, onTestFinished, test } from "vitest";
import { checkDraft } from "../../src/check/check.js";
import { LatePlans } from "../../src/check/examine.js";
import { draftOf } from "../../src/task/task.js";
import { until } from "../support/cli.js";
import { checkAgainst, engine, image, js, py, reusing } from "../support/docker.js";
import { pooled, runningIds } from "../support/pool.js";
import { DOUBLING } from "../support/programs.js";
import { loadTasks } from "../support/tasks.js";

const PASSED = { verdict: "passed", feedback: "" };
const returning = (returns: unknown) => ({ cases: [{ args: [], returns }] });

const PRELUDE = py`
  import array, builtins, ctypes, glob, math, os, resource, signal, socket, sys, time, typing
  libc = ctypes.CDLL(None)
  rows = lambda path: len(open(path).readlines()) - 1
  def daemon():
      ready, says = os.pipe()
      if os.fork() == 0:
          os.setsid()
          if os.fork() == 0:
              signal.signal(signal.SIGTERM, signal.SIG_IGN)
              libc.prctl(15, b"leftover")
              os.write(says, b"x")
              time.sleep(60)
          os._exit(0)
      os.read(ready, 1)
  def named(name):
      for path in glob.glob("/proc/[0-9]*/comm"):
          try:
              if open(path).read().strip() == name: return True
          except OSError: pass
      return False`;

/** One candidate leaves something and sees it, which shows that it can be seen. The next must not. */
async function containersUsedAfter(leave: string, look: string): Promise<number> {
  const { where, made } = pooled(1, { reuses: true });
  const solution = (first: string) => `${PRELUDE}${first}\ndef f(): return bool(${look})`;

  expect(await checkAgainst(returning(true), solution(leave), {}, where)).toMatchObject(PASSED);
  expect(await checkAgainst({ code: "assert f() is False" }, solution(""), {}, where)).toMatchObject(PASSED);

  return made();
}

describe("the next candidate gets the same container, without", () => {
  test.each([
    ...["/work", "/tmp", "/dev/shm"].map((folder) => [
      `a file in ${folder}`,
      `open("${folder}/.left", "w").close()`,
      `os.path.exists("${folder}/.left")`,
    ]),
    [
      "a locked folder",
      "os.makedirs('/tmp/a/b/c'); os.chmod('/tmp/a/b', 0); os.chmod('/tmp/a', 0)",
      "os.listdir('/tmp')",
    ],
    ["a link, a pipe or an odd name", "os.symlink('/', '/tmp/a'); os.mkfifo(b'/tmp/\\xff\\n')", "os.listdir('/tmp')"],
    ["a message queue", "libc.mq_open(b'/left', os.O_CREAT | os.O_RDWR, 0, None)", "os.listdir('/dev/mqueue')"],
    ["System V memory", "libc.shmget(7, 4096, 0o1000)", "rows('/proc/sysvipc/shm')"],
    ["a System V queue", "libc.msgget(7, 0o1000)", "rows('/proc/sysvipc/msg')"],
    ["a System V semaphore", "libc.semget(7, 1, 0o1000)", "rows('/proc/sysvipc/sem')"],
    ["a daemon", "daemon()", "named('leftover')"],
    ["a listener", "s = socket.create_server(('127.0.0.1', 7000)); daemon()", "rows('/proc/net/tcp')"],
    ["a patched module", "math.pi = 3; typing.left = 1", "math.pi == 3 or hasattr(typing, 'left')"],
    ["a patched built-in", "builtins.divmod = None", "divmod is None"],
    ["an added module", "sys.modules['left'] = math", "'left' in sys.modules"],
    ["a variable", "os.environ['LEFT'] = '1'", "'LEFT' in os.environ"],
    ["a recursion limit", "sys.setrecursionlimit(777)", "sys.getrecursionlimit() == 777"],
    ["a limit on files", "resource.setrlimit(7, (77, 77))", "resource.getrlimit(7) != (1024, 1024)"],
    ["a priority", "os.nice(19)", "os.nice(0) == 19"],
    ["a mask", "os.umask(0o777)", "os.umask(0o22) == 0o777"],
    ["an ignored signal", "signal.signal(10, signal.SIG_IGN)", "signal.getsignal(10) == signal.SIG_IGN"],
  ])("%s", async (_, leave, look) => {
    expect(await containersUsedAfter(leave, look)).toBe(1);
  });

  test("a file, a process or a patch in JavaScript", async () => {
    const { where, made } = pooled(1, { reuses: true });
    const check = (seen: boolean, first: string) => {
      const solution = js`
        const fs = require("fs")
        ${first}
        const isSleep = (pid) => { try { return fs.readFileSync("/proc/" + pid + "/comm", "utf8") === "sleep\n" } catch { return false } }
        const f = () => [fs.existsSync("/tmp/left"), fs.readdirSync("/proc").some(isSleep), "left" in Math]`;
      const code = `assert.deepEqual(f(), [${seen}, ${seen}, ${seen}])`;

      return checkAgainst({ code }, solution, { language: "javascript" }, where);
    };

    const leave = `fs.writeFileSync("/tmp/left", ""); Math.left = 1; require("child_process").spawn("sleep", ["60"], { detached: true, stdio: "ignore" })`;
    expect(await check(true, leave)).toMatchObject(PASSED);
    expect(await check(false, "")).toMatchObject(PASSED);
    expect(made()).toBe(1);
  });

  test("a file from a program or a command, or the command's own", async () => {
    const { where, made } = pooled(2, { reuses: true });
    const fields = { entry_point: undefined };
    const finds = "import os\nassert sorted(os.listdir('.')) == ['solution.py'] and not os.listdir('/tmp')\n";
    const leaves = "import os\nos.makedirs('/tmp/left', exist_ok=True)\n";

    const command = {
      command: "test ! -e /tmp/left -a ! -e fixed/left && touch fixed/left && python solution.py",
      files: { "fixed/a.txt": "" },
    };
    const oneCase = { stdio: DOUBLING.stdio.slice(0, 1) };

    for (let round = 0; round < 2; round++) {
      expect(await checkAgainst(command, leaves, fields, where)).toMatchObject(PASSED);
      expect(await checkAgainst(oneCase, `${finds}${leaves}print(2 * int(input()))`, fields, where)).toMatchObject(
        PASSED,
      );
    }

    // A command's container has a hosts file, and so is of another kind.
    expect(made()).toBe(2);
  });

  test("anything of the earlier tests or candidate, in its memory or its tests' folder", async () => {
    const { where, made } = pooled(1, { reuses: true });

    const earlier = "open('/sealed/left', 'w').close()\nassert f() + '-tests' != 'canary-tests-1'";

    // It fails in one process, which has no such folder. That shows that the sealed run passed.
    const first = await checkAgainst(
      { code: earlier, trust: "sealed" },
      "def f(): return 'canary-candidate-1'",
      {},
      where,
    );
    expect(first.feedback).toContain("failed when run in one process");

    // A pattern finds no copy of itself, but does find this candidate's own marker.
    const searcher = py`
      import ctypes, re
      MARKER = "canary-own-2"
      def f():
          found = set()
          for row in open("/proc/self/maps").read().splitlines():
              span, rights = row.split()[:2]
              start, end = (int(each, 16) for each in span.split("-"))
              if rights.startswith("rw"):
                  found.update(re.findall(rb"canary-[a-z]+-[0-9]", ctypes.string_at(start, end - start)))
          return sorted(each.decode() for each in found)`;
    const code = "import os\nassert not os.path.exists('/sealed/left')\nassert f() == ['canary-own-2']";

    expect(await checkAgainst({ code, trust: "sealed" }, searcher, {}, where)).toMatchObject(PASSED);

    // One for the sealed runs, and one for those in one process.
    expect(made()).toBe(2);
  });
});

describe("a container is replaced", () => {
  test.each([
    [
      "for a port that is still closing",
      "s = socket.create_server(('127.0.0.1', 7000)); c = socket.create_connection(('127.0.0.1', 7000)); s.accept()[0].close(); c.close(); s.close()",
      "rows('/proc/net/tcp')",
    ],
    ["for too many files", "for n in range(12000): os.symlink('x', f'/tmp/{n}')", "os.listdir('/tmp')"],
    [
      "for a path too long to reach",
      "os.chdir('/tmp')\nfor _ in range(30): os.mkdir('d' * 200); os.chdir('d' * 200)",
      "os.listdir('/tmp')",
    ],
  ])("%s", async (_, leave, look) => {
    expect(await containersUsedAfter(leave, look)).toBe(2);
  });

  test.each([
    ["timeout", "while True: pass"],
    ["memory_limit", "b'x' * (200 << 20)"],
    ["output_limit", "while True: print('x' * 999)"],
  ])("after a %s", async (verdict, solution) => {
    const { where, made } = pooled(1, { reuses: true });
    const fields = { limits: { timeout: 1, memory: "64m" } };

    expect(await checkAgainst(returning(1), solution, fields, where)).toMatchObject({ verdict });
    const before = made();

    expect(await checkAgainst(returning(1), "def f(): return 1", fields, where)).toMatchObject(PASSED);
    expect(made()).toBe(before + 1);
  });
});

test("a candidate cannot signal, trace, read, limit or slow its parent, nor change the shared folders", async () => {
  const { where } = pooled(1, { reuses: true });

  const solution = py`
    import ctypes, os, resource
    def f():
        parent = os.getppid()
        allowed = []
        for name, attempt in {
            "signal": lambda: os.kill(parent, 0),
            "memory": lambda: open(f"/proc/{parent}/mem", "rb"),
            "descriptors": lambda: os.readlink(f"/proc/{parent}/fd/3"),
            "limit": lambda: resource.prlimit(parent, resource.RLIMIT_NOFILE, (9, 9)),
            "priority": lambda: os.setpriority(os.PRIO_PROCESS, parent, 19),
            "cores": lambda: os.sched_setaffinity(parent, os.sched_getaffinity(0)),
            "score": lambda: open(f"/proc/{parent}/oom_score_adj", "w"),
            "root": lambda: os.setuid(0),
            "mode": lambda: os.chmod("/work", 0o777),
            "attribute": lambda: os.setxattr("/tmp", "user.left", b"1"),
            "itself": lambda: os.kill(os.getpid(), 0),
        }.items():
            try:
                attempt()
                allowed.append(name)
            except OSError:
                pass
        status = dict(line.split(":\t", 1) for line in open("/proc/self/status").read().splitlines())
        return [allowed, parent > 1, ctypes.CDLL(None).ptrace(16, parent, 0, 0), status["CapPrm"], status["Groups"].split()]`;

  const wanted = [["itself"], true, -1, "0000000000000000", []];
  expect(await checkAgainst(returning(wanted), solution, {}, where)).toMatchObject(PASSED);
});

test("time and memory are each check's own, and random numbers do not repeat", async () => {
  const { where, made } = pooled(1, { reuses: true });
  const check = (solution: string) => checkAgainst(returning(1), solution, {}, where);

  const heavy = await check(
    "import time\nkept = b'x' * (80 << 20)\nwhile time.process_time() < 0.5: pass\ndef f(): return 1",
  );
  const light = await check("def f(): return 1");

  expect([heavy.seconds > 0.45, heavy.memory > 80e6]).toEqual([true, true]);
  expect([light.seconds < 0.3, light.memory < 40e6]).toEqual([true, true]);

  const drawing = "import random\ndef f(): return random.random()";
  expect((await check(drawing)).feedback).not.toBe((await check(drawing)).feedback);
  expect(made()).toBe(1);
});

test.each(["heapq.py", "heapq/__init__.py"])("a solution's %s wins over what the parent has loaded", async (path) => {
  const { where } = pooled(1, { reuses: true });
  const draft = { "solution.py": "from heapq import own as f", [path]: "def own(): return 1" };

  for (let round = 0; round < 2; round++) {
    expect(await checkAgainst(returning(1), draft, { writes: ["**/*.py"] }, where)).toMatchObject(PASSED);
  }
});

test("a container that is too full to be scrubbed changes no verdict", async () => {
  const { where } = pooled(1, { reuses: true });
  const solution = "for n in range(36000): open(f'{n:250}', 'w').close()\ndef f(): return 1";

  expect(await checkAgainst(returning(1), solution, { limits: { memory: "64m" } }, where)).toMatchObject(PASSED);
});

test("the parent imports no file of a candidate's, although the image has its folder on the path", async () => {
  const { docker, where, made } = pooled(1, { reuses: true });
  const [task] = await loadTasks([
    { prompt: "p", entry_point: "f", tests: { code: "assert f() == 1" }, writes: ["*.py"] },
  ]);

  const seed = await engine.createContainer({ Image: image, Cmd: ["true"], Env: ["PYTHONPATH=/work"] });
  const { Id } = await seed.commit();
  await seed.remove();
  onTestFinished(async () => {
    await docker.close();
    await engine.getImage(Id).remove();
  });

  const poison = "import os\nif os.getuid() == 0: os._exit(9)";
  const shadows = Object.fromEntries(["json", "heapq", "bisect", "string"].map((name) => [`${name}.py`, poison]));
  const draft = draftOf(task!, { "solution.py": "def f(): return 1", ...shadows });

  const suite = await new LatePlans().planned(reusing, image, task!, task!.tests!);

  for (let round = 0; round < 2; round++) {
    expect(await checkDraft(where, { task: task!, suite, draft, image: Id })).toMatchObject(PASSED);
  }
  expect(made()).toBe(1);
});

test.each([
  ["python", "def f(): return 1"],
  ["javascript", "const f = () => 1"],
])("if what was started ahead for %s has died, another container is used", async (language, solution) => {
  const { where, made } = pooled(1, { reuses: true });
  await checkAgainst(returning(1), solution, { language }, where);

  const container = engine.getContainer((await runningIds())[0]!);
  await until(async () => (await container.top()).Processes.length > 1);

  const killing = await container.exec({ Cmd: ["sh", "-c", "kill -9 -1"] });
  await killing.start({ Detach: true });
  await until(async () => (await killing.inspect()).ExitCode === 0);
  await until(async () => (await container.top()).Processes.length === 1);

  expect(await checkAgainst(returning(1), solution, { language }, where)).toMatchObject(PASSED);
  expect(made()).toBe(2);
});
