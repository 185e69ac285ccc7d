import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { checkDraft } from "../../src/check/check.js";
import { exec, TillgreenError } from "../../src/index.js";
import { openSandbox } from "../../src/sandbox/docker/docker-sandbox.js";
import { engineAt } from "../../src/sandbox/docker/engine/engine.js";
import { restrictedContainer } from "../../src/sandbox/docker/restrictions.js";
import { OWNER_LABEL, ownerLabels, remove, sweep } from "../../src/sandbox/docker/sweep.js";
import { DEFAULT_LIMITS } from "../../src/sandbox/limits.js";
import { draftOf } from "../../src/task/task.js";
import { until } from "../support/cli.js";
import { containersOf, engine, image, py, sandbox } from "../support/docker.js";
import { addTask, loadTasks } from "../support/tasks.js";

async function printedBy(code: string, options = {}) {
  const result = await exec({ code }, options);
  expect(result).toMatchObject({ stderr: "", exit_code: 0 });

  return JSON.parse(result.stdout);
}

describe("restrictions, as seen from inside", () => {
  test("no privileges, none of the host's environment, and no stray descriptors", async () => {
    process.env.HOST_SECRET = "canary";

    const seen = await printedBy(py`
      import json, os, resource
      status = dict(line.split(":\t", 1) for line in open("/proc/self/status").read().splitlines())
      init = dict(line.split(":\t", 1) for line in open("/proc/1/status").read().splitlines())
      print(json.dumps({
          **{key: status[key].split() for key in ("Uid", "Groups", "CapEff", "CapPrm", "NoNewPrivs", "Seccomp")},
          "supervisor": init["CapEff"],
          "env": sorted(os.environ),
          "oom": open("/proc/self/oom_score_adj").read(),
          "descriptors": [fd for fd in range(64) if os.path.exists(f"/proc/self/fd/{fd}")],
          "stdin": os.readlink("/proc/self/fd/0"),
          "files": resource.getrlimit(resource.RLIMIT_NOFILE),
      }))`);

    expect(seen).toEqual({
      Uid: ["61001", "61001", "61001", "61001"],
      Groups: [],
      CapEff: ["0000000000000000"],
      CapPrm: ["0000000000000000"],
      NoNewPrivs: ["1"],
      Seccomp: ["2"],
      supervisor: "00000000000000e0",
      env: [
        "HOME",
        "LANG",
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "PATH",
        "PWD",
        "PYTHONHASHSEED",
        "PYTHONINTMAXSTRDIGITS",
        "PYTHONPATH",
        "TMPDIR",
        "USER",
      ],
      oom: "1000\n",
      descriptors: [0, 1, 2],
      stdin: "/dev/null",
      files: [1024, 1024],
    });
  });

  test("the root is read-only, and the writable mounts hold under half of the memory", async () => {
    const seen = await printedBy(
      py`
      import json, os
      mounts = ("/work", "/tmp", "/sealed", "/dev/shm")
      print(json.dumps({
          "read_only": bool(os.statvfs("/").f_flag & os.ST_RDONLY),
          "bytes": sum(os.statvfs(m).f_blocks * os.statvfs(m).f_frsize for m in mounts),
          "writable": [m for m in (*mounts, "/", "/dev", "/var/tmp", "/opt/tillgreen") if os.access(m, os.W_OK)],
      }))`,
      { memory: "100m" },
    );

    expect(seen).toMatchObject({ read_only: true, writable: ["/work", "/tmp", "/dev/shm"] });
    expect(seen.bytes).toBeLessThan(50 * 1024 * 1024);
  });

  test("a listener on the host's loopback cannot be reached, although the sandbox's own loopback works", async () => {
    let connections = 0;
    const server = createServer((socket) => (connections++, socket.destroy())).listen(0, "127.0.0.1");
    await once(server, "listening");
    onTestFinished(() => void server.close());

    const seen = await printedBy(py`
      import json, socket
      own = socket.create_server(("127.0.0.1", 0))
      reach = lambda port: socket.socket().connect_ex(("127.0.0.1", port)) == 0
      print(json.dumps([reach(${(server.address() as AddressInfo).port}), reach(own.getsockname()[1]), socket.if_nameindex()]))`);

    expect(seen).toEqual([false, true, [[1, "lo"]]]);
    expect(connections).toBe(0);
  });

  test("the process limit holds, and the supervisor survives it", async () => {
    const started = await printedBy(py`
      import os, time
      count = 0
      try:
          while count < 500:
              if os.fork() == 0:
                  time.sleep(60)
              count += 1
      except BlockingIOError:
          time.sleep(0.3)
      print(count)`);

    expect(started).toBeGreaterThanOrEqual(DEFAULT_LIMITS.pids - 1);
    expect(started).toBeLessThan(DEFAULT_LIMITS.pids + 16);
  });

  test("the CPU limit holds", async () => {
    const share = await printedBy(
      "import time\nstart = time.time()\nwhile time.process_time() < 0.4: pass\nprint(0.4 / (time.time() - start))",
      { cpus: 0.25 },
    );

    expect(share).toBeLessThan(0.4);
  });
});

describe("limits", () => {
  test.each([
    ["timeout", "while True: pass"],
    ["timeout", "import time; time.sleep(60)"],
    ["timeout", "import os, signal; os.kill(os.getpid(), signal.SIGSTOP)"],
    ["memory", "b'x' * (200 << 20)"],
    ["output", "while True: print('x' * 999)"],
  ])("%s: %s", async (limit, code) => {
    const result = await exec({ code }, { timeout: 1, memory: "64m" });

    expect(result).toMatchObject({ limit, exit_code: 124 });
    expect(result.stdout.length).toBeLessThanOrEqual(DEFAULT_LIMITS.output);
    expect(result.seconds).toBeLessThan(1.5);
  });

  test("a program too large for the sandbox gets a verdict and not a fault", async () => {
    expect(await exec({ code: `# ${"x".repeat(8_000_000)}` }, { memory: "32m" })).toMatchObject({ limit: "memory" });
  });
});

describe("faults", async () => {
  const task = (await loadTasks([addTask()]))[0]!;
  const request = { task, suite: task.tests!, draft: draftOf(task, "import time\ntime.sleep(60)"), image };

  async function killingTheContainer(vanishedBefore: boolean, signal: string) {
    await sandbox.close();
    const checking = checkDraft(sandbox, { ...request, vanishedBefore });
    checking.catch(() => {});

    const running = await until(async () => (await containersOf(process.pid)).find(({ State }) => State === "running"));
    const users = async () => (await engine.getContainer(running.Id).top()).Processes.map(([user]: string[]) => user);
    await until(async () => (await users()).includes("61001"));
    const container = engine.getContainer(running.Id);
    await (signal === "remove" ? container.remove({ force: true }) : container.kill({ signal }));

    return checking;
  }

  test.each(["SIGKILL", "SIGTERM"])("one that somebody else ends by %s is a fault every time", async (signal) => {
    await expect(killingTheContainer(true, signal)).rejects.toMatchObject({ name: "SandboxFault", vanished: false });
  });

  test("so is one that somebody else removes", async () => {
    await expect(killingTheContainer(true, "remove")).rejects.toMatchObject({ name: "SandboxFault", vanished: false });
  });

  test("one whose supervisor dies by itself is a fault the first time, and the candidate's crash the second", async () => {
    await expect(killingTheContainer(false, "SIGABRT")).rejects.toMatchObject({ name: "SandboxFault", vanished: true });
    await expect(killingTheContainer(true, "SIGABRT")).resolves.toMatchObject({ verdict: "crashed" });
  });

  test("an engine that is down is a fault, and never the candidate's", async () => {
    const down = openSandbox(engineAt("unix:///nonexistent/docker.sock"));

    await expect(checkDraft(down, { ...request, vanishedBefore: true })).rejects.toMatchObject({
      name: "SandboxFault",
      vanished: false,
    });
    await down.close();
  });

  test("a failure on the host's side is a fault too, however often it happens", async () => {
    const candidate = { argv: ["echo"], env: [], files: [], reportBytes: 0 };
    const onOutput = () => {
      throw new Error("a bug of ours");
    };

    await expect(sandbox.execute({ image, limits: DEFAULT_LIMITS, candidate, onOutput })).rejects.toMatchObject({
      name: "SandboxFault",
      vanished: false,
    });
  });

  test("a missing image is a reason to stop", async () => {
    await expect(checkDraft(sandbox, { ...request, image: "tillgreen/absent:0" })).rejects.toThrow(TillgreenError);
  });
});

test("the sweep removes the containers of dead owners, and no others", async () => {
  const [place, pid, birth] = ownerLabels()[OWNER_LABEL]!.split("/");
  const owners = {
    live: `${place}/${pid}/${birth}`,
    elsewhere: `another-host/${pid}/1`,
    pidReused: `${place}/${pid}/1`,
    dead: `${place}/${2 ** 22 + 1}/1`,
  };

  const ids = new Map<string, string>();
  for (const [name, owner] of Object.entries(owners)) {
    const { id } = await engine.createContainer(
      restrictedContainer({ image, limits: DEFAULT_LIMITS }, { [OWNER_LABEL]: owner }),
    );
    ids.set(id, name);
    onTestFinished(async () => {
      await remove(engine, id);
    });
  }

  await sweep(engine);

  // Another process's sweep may have got to one first, and still be removing it.
  await expect
    .poll(async () => (await engine.listContainers({ all: true })).flatMap(({ Id }) => ids.get(Id) ?? []).toSorted())
    .toEqual(["elsewhere", "live"]);
});
