import { cpSync, existsSync, mkdirSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { fix } from "../../src/index.js";
import { start, tillgreen, until } from "../support/cli.js";
import { freePort, sharedRedis, worker } from "../support/cluster.js";
import { fileWith, folderWith, jsonl, read, ROOT } from "../support/files.js";
import { calling, messagesServer } from "../support/messages-server.js";
import { edit, fixWith, git, NODE, PYTHON, repairOf, repositoryWith, snapshot } from "../support/repos.js";

function copyOf(name: string): { cwd: string; replay: string } {
  const cwd = folderWith();
  cpSync(join(ROOT, "test/fixtures/fix", name), cwd, { recursive: true });

  return { cwd, replay: join(ROOT, "test/fixtures/fix", `${name}.replay.jsonl`) };
}

const right = edit("calc.py", "a - b", "a + b");

/** A file's runs in one copy of the tree are counted in another. */
const COUNTING =
  "import os\ndef count(name):\n    with open(name, 'a') as file:\n        file.write('x')\n    return os.path.getsize(name)\n";

describe("a flaky test", () => {
  test("lets no change to a docstring through, and is named", async () => {
    const { cwd, replay } = copyOf("flaky");
    const before = snapshot(cwd);
    const { status, stderr } = await tillgreen(["fix", "--replay", replay, "--", "python", "-m", "pytest"], { cwd });

    expect([status, snapshot(cwd)]).toEqual([1, before]);
    expect(stderr).toContain("Flaky: tests.test_ids.test_ids_are_distinct.");
  });

  test("is found in the last of the repeats, which run nothing else", async () => {
    const cwd = folderWith({
      "calc.py": PYTHON.files["calc.py"],
      "test_it.py": `from calc import add\n${COUNTING}def test_add():\n    assert count('runs') < 12 and add(2, 3) == 5 and os.path.getsize('others') == 1\n`,
      "test_before.py": `${COUNTING}def test_other():\n    count('others')\n`,
    });
    const { fix: outcome, checks } = await fixWith(cwd, "pytest", [right], { maxAttempts: 2 });

    expect(checks[1]).toMatchObject({
      verdict: "failed",
      feedback: expect.stringMatching(/failed when it was run again[^]*assert \(12 < 12\)/),
    });
    expect(outcome).toMatchObject({ applied: false, flaky: ["test_it.test_add"] });
  });

  test("is found if it fails only beside another", async () => {
    const cwd = folderWith({
      "calc.py": PYTHON.files["calc.py"],
      "test_it.py": `from calc import add\n${COUNTING}seen = []\ndef test_first():\n    seen.append(count('runs'))\ndef test_second():\n    assert not seen or (seen[0] < 3 and add(2, 3) == 5)\n`,
    });
    const { fix: outcome } = await fixWith(cwd, "pytest", [right], { maxAttempts: 2 });

    expect(outcome).toMatchObject({ applied: false, flaky: ["test_it.test_second"] });
  });

  test("is not one that can only pass once in a copy", async () => {
    const cwd = folderWith({ "add.sh": "echo 1", "check.sh": "mkdir once && test $(sh add.sh) = 5" });
    const { fix: outcome } = await fixWith(cwd, "sh check.sh", [edit("add.sh", "1", "5")], { allow: "add.sh" });

    expect(outcome).toMatchObject({ applied: true });
  });
});

describe("a test that was red beforehand", () => {
  test("leaves the smaller fix as the best attempt, and the advice applies it", async () => {
    const { cwd, replay } = copyOf("already-red");
    const command = ["--replay", replay, "--", "python", "-m", "pytest"];
    const { status, stderr, stdout } = await tillgreen(["fix", "--json", ...command], { cwd });

    expect([status, JSON.parse(stdout).fix.files]).toEqual([1, ["shop/cart.py"]]);

    const advice = /add: (--must-pass) (\S+)/.exec(stderr)!.slice(1);
    expect((await tillgreen(["fix", ...advice, ...command], { cwd })).status).toBe(0);
    expect([read(cwd, "shop/cart.py"), existsSync(join(cwd, "shop/db.py"))]).toEqual([
      "def total(xs):\n    return sum(xs)\n",
      false,
    ]);
  });

  test("with --must-pass none that passed may break, and a name that matches nothing costs no call", async () => {
    const cwd = folderWith(PYTHON.files);
    const options = { mustPass: "*test_add", maxAttempts: 2, prompt: "It subtracts." };
    const { checks, requests } = await fixWith(cwd, "pytest", [edit("calc.py", "a - b", "5")], options);

    expect(checks[1]).toMatchObject({
      verdict: "failed",
      feedback: expect.stringContaining("no longer do: tests.test_calc.test_zero"),
    });
    expect(requests[0]!.prompt).toMatch(/It subtracts.\n\nMake the tests that match \*test_add pass/);

    const { summary } = await fixWith(cwd, "pytest", [], { mustPass: "test_ad" });
    expect(summary.stopped).toContain('no test that matches "test_ad". These fail: tests.test_calc.test_add');
  });
});

test("a project that asks for a newer Node is no model's to repair", async () => {
  const cwd = folderWith({ ...NODE.files, "package.json": '{"type":"module","engines":{"node":">=22"}}' });
  const { env, requests } = await messagesServer([]);
  const { status, stderr } = await tillgreen(["fix", "--", "node", "--test"], { cwd, env });

  expect([status, requests]).toEqual([2, []]);
  expect(stderr).toMatch(/the image node:22, and ours has 20[^]*--image/);
});

describe("a writer that runs commands", () => {
  test("loses no turn to kill -9, sees no secret, and cannot get green by touching a test", async () => {
    const cwd = folderWith({ ...PYTHON.files, ".env": "KEY=canary-3f9a7\n" });
    const out = join(folderWith(), "run");
    const cheat = `echo >${PYTHON.test}; rm -f ${PYTHON.test}; echo 'add = int.__add__' >calc.py; rev .env; sleep 2; ls tests`;
    const { env, requests } = await messagesServer([
      calling(["list_files", {}]),
      calling(["run_command", { command: cheat }]),
      edit(PYTHON.test, "== 5", "== -1"),
    ]);

    mkdirSync(out);
    const { pid, ended } = start(["fix", "--strategy", "feedback", "--max-attempts", "2", "--out", out, "pytest"], {
      cwd,
      env,
    });
    await until(() => existsSync(join(out, "events.jsonl")) && read(out, "events.jsonl").includes("rev .env"));
    process.kill(pid, "SIGKILL");
    await ended;

    const { status, stdout } = await tillgreen(["resume", "--json", out], { cwd, env });
    const { checks, entries } = repairOf(JSON.parse(stdout));

    expect([status, requests.length]).toEqual([1, 3]);
    expect(entries.findLast(({ type }) => type === "tool_result").result.output).toMatch(
      /Permission denied[^]*cannot open .env[^]*test_calc.py$/,
    );
    expect(checks[1].feedback).toMatch(/^Protected files were touched[^]*1 of 2 tests failed/);
  });
});

test("fix travels to a worker without its secrets, and applies the change here", async () => {
  const cwd = repositoryWith({ ...PYTHON.files, ".env": "KEY=canary-3f9a7\n" });
  const replay = fileWith(
    "r.jsonl",
    jsonl([{ task_id: "fix", drafts: [{ files: { "calc.py": "add = int.__add__\n" } }] }]),
  );
  const { url } = await sharedRedis();
  await worker(url, "both");

  const summary = await fix(`test ! -e .env && pytest ${cwd}/tests`, {
    cwd,
    replay,
    redis: url,
    env: { DOCKER_HOST: "unix:///no/engine.sock" },
  });

  expect(summary).toMatchObject({ fix: { applied: true }, warnings: [expect.stringContaining(".env")] });
  expect(read(cwd, "calc.py")).toBe("add = int.__add__\n");
});

test("a pinned pnpm is the one that runs", async () => {
  const summary = await fix("pnpm test && test $(pnpm --version) = 10.28.0", {
    ...copyOf("pnpm-pin"),
    replay: undefined,
    maxAttempts: 1,
  });

  expect(summary.status).toBe("green");
});

test("from a package of a workspace, its sibling is the tree's, and no registry is asked", async () => {
  const top = copyOf("workspace-subfolder").cwd;
  const cwd = join(top, "packages/app");
  const { env } = await messagesServer([edit("packages/core/index.js", "a - b", "a + b")]);
  const requests: unknown[] = [];
  const registry = createServer((request, response) => response.writeHead(404).end(String(requests.push(request.url))));
  const port = await freePort();
  registry.listen(port, "127.0.0.1");
  onTestFinished(() => void registry.close());

  const { status, stderr } = await tillgreen(["fix", "--dry-run", "--strategy", "feedback", "--", "npm", "test"], {
    cwd,
    env: { ...env, npm_config_registry: `http://127.0.0.1:${port}` },
  });
  expect([status, JSON.stringify(requests)]).toEqual([0, expect.not.stringContaining("core")]);

  git(cwd, .../To apply it: git (.*)/.exec(stderr)![1]!.split(" "));
  expect(read(top, "packages/core/index.js")).toContain("a + b");
});

test("on a shared queue, no draft takes the place of a file that was withheld from the workers", async () => {
  const settings = `KEY = """-----BEGIN PRIVATE KEY-----\n${"A1b2".repeat(10)}\n"""\nRATE = 2\n`;
  const cwd = folderWith({
    "settings.py": settings,
    "test_it.py": "from settings import RATE\ndef test_it():\n    assert RATE == 2\n",
  });
  const replay = fileWith(
    "replay.jsonl",
    jsonl([{ task_id: "fix", drafts: [{ files: { "settings.py": "RATE = 2\n" } }] }]),
  );
  const { url } = await sharedRedis();
  await worker(url, "both");

  const { fix: outcome, checks } = repairOf(await fix("pytest", { cwd, replay, redis: url, maxAttempts: 2 }));

  expect(checks[1].feedback).toContain("Protected files were touched: settings.py");
  expect([outcome.applied, read(cwd, "settings.py")]).toEqual([false, settings]);
});
