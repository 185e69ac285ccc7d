import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { fix, resume } from "../../src/index.js";
import { processesNaming, start, tillgreen, until } from "../support/cli.js";
import { containersOf } from "../support/docker.js";
import { folderWith, read } from "../support/files.js";
import { messagesServer } from "../support/messages-server.js";
import { edit, editing, fixWith, git, NODE, PYTHON, repositoryWith, snapshot } from "../support/repos.js";
import { WHOLE } from "../support/size.js";

const right = edit("calc.py", "a - b", "a + b");
const FIX = ["fix", "--strategy", "feedback"];

describe("the command line", () => {
  test("shows what is protected, puts the diff on stdout, and exits with 0", async () => {
    const cwd = repositoryWith(PYTHON.files);
    const { env } = await messagesServer([right]);
    const { status, stdout, stderr } = await tillgreen([...FIX, "--", "pytest", "-k", "add or zero"], { cwd, env });

    expect(status).toBe(0);
    expect(stdout).toBe(git(cwd, "diff").replace(/^index .*\n/m, ""));
    expect(stderr).toMatch(/3 files .* 2 protected: tests\/, conftest.py\n[^]*Green on attempt 2. It changed 1 file./);
  });

  test("exits with 1 at the cap, and its advice applies the patch from a subfolder too", async () => {
    const top = repositoryWith(
      Object.fromEntries(Object.entries(PYTHON.files).map(([path, text]) => [`sub/${path}`, text])),
    );
    const cwd = join(top, "sub");
    const { env } = await messagesServer([edit("calc.py", "a - b", "a * b")]);
    const { status, stdout, stderr } = await tillgreen([...FIX, "--max-attempts", "2", "--", "pytest"], { cwd, env });

    expect([status, stdout]).toEqual([1, ""]);
    git(cwd, .../To apply it: git (.*)/.exec(stderr)![1]!.split(" "));
    expect(read(cwd, "calc.py")).toContain("a * b");
  });

  test.each([
    [[], "Give the command that should pass"],
    [["pytest", "-x"], "Put -- before the test command"],
    [["--", "pytest", "--max-attempts", "1"], "Put our options before --"],
    [["--agent", "a", "--signals", "--", "true"], "--signals has no use here"],
    [["--agent", "a", "--dry-run", "--", "true"], "--dry-run has no use here"],
    [["--on-host", "--image", "x", "--", "true"], "--image has no use here"],
    [["--apt", "less; id", "--", "true"], "--apt: must be the name of one Debian package"],
    [["--memory", "32m", "--", "true"], "Give --memory 1g or more"],
  ])("fix %j is refused", async (args, message) => {
    const cwd = folderWith({ "large.bin": Buffer.alloc(8 * 2 ** 20) });

    expect(await tillgreen(["fix", ...args], { cwd })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(message),
    });
    expect(readdirSync(cwd)).toEqual(["large.bin"]);
  });
});

describe("the first check", () => {
  test.each([
    "no-such-runner",
    "./calc.py",
    "pytest --no-such-flag",
    "pytest no/such/folder",
    "pytest -k nothing",
    "python -m no_such_runner",
    "python missing.py",
    "python -m unittest tset_calc",
    "python -m unittest --no-such-flag",
    "node missing.js",
    "pytest 'unclosed",
  ])("`%s` cannot start, which is exit 2 with no model called", async (command) => {
    const { env, requests } = await messagesServer([]);
    const { status, stderr } = await tillgreen(["fix", "--", command], { cwd: folderWith(PYTHON.files), env });

    expect(stderr).toContain("The command cannot start");
    expect(stderr).not.toContain("To continue");
    expect([status, requests]).toEqual([2, []]);
  });

  test("nor is a runner that finds no test something to repair", async () => {
    const { summary } = await fixWith(folderWith(NODE.files), "mkdir empty; cd empty; node --test", []);

    expect(summary.stopped).toContain("succeeds but reports no test");
  });

  test("a hang is repaired, and the writer is told where it was", async () => {
    const cwd = folderWith({ ...PYTHON.files, "calc.py": "def add(a, b):\n    while True: pass\n" });
    const script = [edit("calc.py", "while True: pass", "return a + b")];
    const { checks, row } = await fixWith(cwd, PYTHON.command, script, { timeout: 4 });

    expect(checks[0]).toMatchObject({
      verdict: "timeout",
      feedback: expect.stringContaining('"calc.py", line 2 in add'),
    });
    expect(row.outcome).toBe("solved");
  });

  test("so are an import that breaks a conftest, and a script that misspells a command", async () => {
    const broken = folderWith({
      ...PYTHON.files,
      "conftest.py": "import calc\n",
      "calc.py": "import nope\nadd = int.__add__\n",
    });
    expect((await fixWith(broken, PYTHON.command, [edit("calc.py", "import nope\n", "")])).row.outcome).toBe("solved");

    const cwd = folderWith({ "greet.sh": "ehco hi\n", "check.sh": "sh greet.sh\n" });
    const { summary } = await fixWith(cwd, "sh check.sh", [edit("greet.sh", "ehco", "echo")], { allow: "greet.sh" });
    expect(summary).toMatchObject({ status: "green", fix: { exit_status_only: true } });
  });

  test("it runs in a container without .git, ignored files or the host's environment", async () => {
    const cwd = repositoryWith({ ".gitignore": "ignored\n", ignored: "", "main.py": "" });
    writeFileSync(join(cwd, "untracked"), "");

    const command = `[ "$(ls -A | xargs)" = ".gitignore main.py untracked" ] && [ -z "$CANARY" ] && [ -e ${cwd}/untracked ] && [ $PWD = /work ]`;
    expect((await fix(command, { cwd, maxAttempts: 1, env: { CANARY: "1" } })).status).toBe("green");
  });
});

describe("--on-host", () => {
  test("runs a copy with the installed packages, needs no engine, and is labelled", async () => {
    const cwd = repositoryWith({
      ...NODE.files,
      ".gitignore": "node_modules\n",
      "node_modules/one/index.js": "module.exports = 1;",
      "packages/sum/package.json": '{"name":"sum"}',
      "packages/sum/index.js": "module.exports = (a, b) => a - b;",
      "calc.js":
        'import one from "one";\nimport sum from "sum";\nimport { writeFileSync } from "node:fs";\n' +
        'writeFileSync("litter", "");\nexport const add = (a, b) => process.env.ANTHROPIC_API_KEY ?? one * sum(a, b);\n',
    });
    symlinkSync("../packages/sum", join(cwd, "node_modules/sum"));

    const options = { onHost: true, env: { DOCKER_HOST: "unix:///no/such/socket" } };
    const { summary, row, out } = await fixWith(
      cwd,
      "npm test",
      [edit("packages/sum/index.js", "a - b", "a + b")],
      options,
    );

    expect(summary).toMatchObject({
      status: "green",
      fix: { on_host: true },
      warnings: [expect.stringContaining("no container")],
    });
    expect(row.on_host).toBe(true);
    expect(git(cwd, "status", "--porcelain")).toBe(" M packages/sum/index.js\n");
    await expect(resume(out)).rejects.toThrow("give onHost again");
  });

  test.each([
    ["sleep 876.123", "timeout"],
    ["yes 876.123", "output_limit"],
  ])("`%s` is stopped", async (command, verdict) => {
    const timeout = verdict === "timeout" ? "300ms" : 60;
    const { row } = await fixWith(folderWith({ a: "" }), command, [], { onHost: true, timeout, maxAttempts: 1 });

    expect(row.verdict).toBe(verdict);
    expect(processesNaming("876.123")).toEqual([]);
  });
});

describe("an interruption", () => {
  test("at any point leaves the tree as it was or wholly fixed, and nothing running", async () => {
    const files = Array.from({ length: 200 }, (_, n) => ({ path: `lib/part_${n}.py`, content: `N = ${n}\n` }));
    const reply = editing({ edits: [{ path: "calc.py", search: "a - b", replace: "a + b" }], files });
    const { env } = await messagesServer(() => reply);

    const calm = folderWith(PYTHON.files);
    const [before, started] = [snapshot(calm), performance.now()];
    expect((await tillgreen([...FIX, "pytest"], { cwd: calm, env })).status).toBe(0);
    const [after, whole] = [snapshot(calm), performance.now() - started];

    const moments = [
      ...(WHOLE ? [0.1, 0.25, 0.4, 0.55, 0.7, 0.85] : [0.1, 0.4, 0.7]).map((share) => () => sleep(share * whole)),
      (cwd: string) => until(() => existsSync(join(cwd, "lib"))),
    ];
    const ends: boolean[] = [];

    for (const moment of moments) {
      const cwd = folderWith(PYTHON.files);
      const { pid, ended } = start([...FIX, "pytest"], { cwd, env });

      if ((await Promise.race([moment(cwd), ended.then(() => "over")])) !== "over") process.kill(-pid, "SIGINT");
      await ended;

      expect([before, after]).toContainEqual(snapshot(cwd));
      expect(await containersOf(pid)).toEqual([]);
      ends.push(existsSync(join(cwd, "lib")));
    }

    expect([ends[0], ends.at(-1)]).toEqual([false, true]);
  });

  test("by kill -9 takes an agent with it", async () => {
    const cwd = folderWith(PYTHON.files);
    const { pid, ended } = start(["fix", "--agent", "touch begun; sleep $((765 * 1000 + 1))", "pytest"], { cwd });

    await until(() => processesNaming("765001").length > 0);
    process.kill(pid, "SIGKILL");
    await ended;

    await expect.poll(() => processesNaming("765001")).toEqual([]);
  });

  test("by kill -9 loses no reply, and resume applies it", async () => {
    const cwd = folderWith(PYTHON.files);
    const out = join(cwd, "run");
    const { env, requests } = await messagesServer([right]);
    mkdirSync(out);
    const { pid, ended } = start([...FIX, "--out", out, "sleep 1; pytest"], { cwd, env });

    await until(() => existsSync(join(out, "events.jsonl")) && read(out, "events.jsonl").includes('"type":"draft"'));
    process.kill(pid, "SIGKILL");
    await ended;
    expect(read(cwd, "calc.py")).toContain("a - b");

    const { status, stdout } = await tillgreen(["resume", "run"], { cwd, env });
    expect([status, requests.length]).toEqual([0, 1]);
    expect(stdout).toContain("+    return a + b");
    expect(read(cwd, "calc.py")).toContain("a + b");
  });
});
