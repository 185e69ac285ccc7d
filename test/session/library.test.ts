import { describe, expect, onTestFinished, test } from "vitest";
import { session, SessionEnded, type SessionOptions } from "../../src/index.js";
import { until } from "../support/cli.js";
import { containersOf } from "../support/docker.js";

async function opened(options?: SessionOptions) {
  const open = await session(options);
  onTestFinished(() => open.close());

  return Object.assign(open, { sh: (code: string, more = {}) => open.exec(code, { language: "bash", ...more }) });
}

test("variables and files last, as in a notebook, and the shell shares the files", async () => {
  const open = await opened();
  const bytes = Buffer.from(Array.from({ length: 256 }, (_, at) => at));
  await open.writeFile("in/é a.bin", bytes);
  await open.writeFile("token.py", "word = 'mine'");

  expect(await open.exec("data = open('in/é a.bin', 'rb').read()\nprint('read')\nlen(data)")).toMatchObject({
    stdout: "read\n",
    value: "256",
    exit_code: 0,
    lost: [],
  });
  expect(await open.exec("kept = 1\n1 / 0")).toMatchObject({
    exit_code: 1,
    stderr: expect.stringMatching(/^Traceback.*\n {2}File "<command 2>", line 2[^]*ZeroDivisionError/),
  });
  expect((await open.exec("import asyncio\nawait asyncio.sleep(0, kept)")).value).toBe("1");
  expect((await open.exec("kept;")).value).toBeUndefined();
  expect(await open.sh("cp in/*.bin out.bin; head -c 200 out.bin | tail -c 1; exit 3")).toMatchObject({
    stdout_base64: "xw==",
    exit_code: 3,
  });
  expect(await open.readFile("/work/out.bin")).toEqual(bytes);
  expect((await open.listFiles()).map(({ path }) => path)).toEqual(["in/é a.bin", "out.bin", "token.py"]);

  await open.close();
  await expect(open.exec("1")).rejects.toThrow(SessionEnded);
  expect(await containersOf(process.pid)).toEqual([]);
});

test("a command that hits a limit says what was lost, and leaves the files", async () => {
  const open = await opened({ memory: "128m", maxOutput: "10k" });
  const has = async () => (await open.exec("x")).value;
  await open.exec("x = 1; open('kept', 'w').write('yes')");

  expect(await open.exec("while True: pass", { timeout: 0.3 })).toMatchObject({ limit: "timeout", lost: [] });
  expect(await open.exec("while True: print('x' * 99)")).toMatchObject({ limit: "output", lost: [] });
  expect(await open.sh("sleep 9", { timeout: 0.3 })).toMatchObject({ limit: "timeout", lost: [] });
  await open.sh("sleep 99 &");
  expect(await open.sh("sleep 9", { timeout: 0.3 })).toMatchObject({ limit: "timeout", lost: ["processes"] });
  expect(await has()).toBe("1");

  for (const [code, limit] of [
    ["import signal; signal.signal(2, signal.SIG_IGN)\nwhile True: pass", "timeout"],
    ["b'x' * 2**30", "memory"],
    ["import os; os._exit(3)", null],
  ] as const) {
    await open.exec("x = 1");

    expect(await open.exec(code, { timeout: limit === "timeout" ? 0.3 : 20 })).toMatchObject({
      limit,
      lost: ["variables"],
      stderr: expect.stringContaining("variables and imports are lost. The files are still there."),
    });
    expect(await has()).toBeUndefined();
  }

  expect(String(await open.readFile("kept"))).toBe("yes");
});

test("output streams, a signal stops only its command, and a server may run in the background", async () => {
  const open = await opened();
  const stop = new AbortController();
  await open.sh("echo hello >page; python3 -m http.server 8000 --bind 127.0.0.1 >/dev/null 2>&1 &");

  const fetched = "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/page').read()";
  await until(async () => (await open.exec(fetched)).value === "b'hello\\n'");

  const endless = open.exec("x = 5; print('begun')\nwhile True: pass", {
    signal: stop.signal,
    onOutput: () => stop.abort(),
  });
  await expect(endless).rejects.toThrow(/abort/i);
  expect((await open.exec("x")).value).toBe("5");
});

test("a session in another language runs whole programs, and refuses a third", async () => {
  const open = await opened({ language: "javascript" });
  await open.exec("require('node:fs').writeFileSync('n', '42')");

  expect((await open.sh("cat n")).stdout).toBe("42");
  await expect(open.exec("1", { language: "python" })).rejects.toThrow("runs JavaScript and Bash");
});

test.each([
  [{ idleTimeout: 0.5 }, "not used for 0.5 s"],
  [{ lifetime: 1 }, "lifetime of 1 s"],
])("with %j it ends by itself", async (options, why) => {
  const open = await opened(options);
  await until(async () => (await containersOf(process.pid)).length === 0);

  await expect(open.exec("1")).rejects.toThrow(why);
});

describe("what is no plain file of the session", () => {
  test("cannot be read, listed or written through", async () => {
    const open = await opened();
    await open.sh(`ln -s /etc/passwd link; ln -s /etc folder; ln -s /dev/zero device; ln -s /tmp out; ln -s /proc/1/environ own
      mkfifo pipe; mkdir empty; truncate -s 1T huge; echo x >"$(printf 'bad\\nname')"; echo x >plain; ln -s plain near
      python3 -c "import socket; socket.socket(socket.AF_UNIX).bind('socket')"`);

    for (const path of ["link", "folder/passwd", "device", "own", "pipe", "empty", "socket", "near"])
      await expect(open.readFile(path)).rejects.toThrow("is not a plain file");
    for (const path of ["../etc/passwd", "/etc/passwd", "empty/../../etc/passwd", "/work/../etc/passwd", ""])
      await expect(open.readFile(path)).rejects.toThrow("within /work");

    await expect(open.readFile("huge")).rejects.toThrow("larger than 64 MiB");
    await expect(open.writeFile("out/x", "x")).rejects.toThrow("is not a plain file");
    expect((await open.listFiles()).map(({ path }) => path)).toEqual(["huge", "plain"]);
    expect((await open.sh("mknod zero c 1 5 || ln /etc/passwd hard")).exit_code).not.toBe(0);
  });
});

test("a command leaves nothing undone for the next, and no loss untold", async () => {
  const open = await opened();
  const valueOf = async (code: string) => (await open.exec(code)).value;

  await open.exec("import asyncio\nn = 0\nwhile True:\n    await asyncio.sleep(0.01); n += 1", { timeout: 0.3 });
  expect(await valueOf("was = n\nawait asyncio.sleep(0.1)\nn - was  # none;")).toBe("0");

  await open.exec(
    "from __future__ import annotations\nimport io, sys\nsys.stdout = io.TextIOWrapper(sys.stdout.buffer)",
  );
  expect((await open.exec("def f(x: Unknown): pass\nprint('now')")).stdout).toBe("now\n");
  expect(await valueOf("class Odd:\n    def _repr_png_(self): return b''\n    __repr__ = lambda _: 'odd'\nOdd()")).toBe(
    "odd",
  );

  const throwing = open.exec("print(1)", { onOutput: () => JSON.parse("{") });
  await expect(throwing).rejects.toThrow(SyntaxError);

  await open.sh("(sleep 0.1; seq 100000; touch done) &");
  await until(async () => (await open.listFiles()).length > 0);
  expect((await open.sh("")).stdout).toMatch(/99999\n100000\n$/);

  await expect(open.exec("sum(range(10 ** 11))", { signal: AbortSignal.timeout(200) })).rejects.toThrow(/abort/);
  expect([(await open.exec("1")).lost, (await open.exec("1")).lost]).toEqual([["variables"], []]);
});

test("an edit is seen at once, tasks share the event loop, and threads cannot lock the shell out", async () => {
  const open = await opened();

  const edits = await open.sh('for n in 1 2 3; do echo "n = $n" >m.py; python -c "import m; print(m.n)"; done');
  expect(edits.stdout).toBe("1\n2\n3\n");
  expect((await open.exec("import asyncio\ntask = asyncio.create_task(asyncio.sleep(0, 7))\nawait task")).value).toBe(
    "7",
  );
  expect((await open.exec("!pip install x")).stderr).toContain("Use a command in Bash");

  await open.exec("import threading, time\nwhile True: threading.Thread(target=time.sleep, args=(99,)).start()");
  expect(await open.sh("echo ok")).toMatchObject({ stdout: "ok\n", lost: ["variables"] });
});
