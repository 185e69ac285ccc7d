import { chmodSync, existsSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { fix, report, resume } from "../../src/index.js";
import { fileWith, folderWith, jsonl, read } from "../support/files.js";
import { respondWith } from "../support/loopback.js";
import { calling, critique, messagesServer } from "../support/messages-server.js";
import { ollamaSays, ollamaServer } from "../support/ollama-server.js";
import { edit, editing, fixWith, git, NODE, PYTHON, repairOf, repositoryWith, snapshot } from "../support/repos.js";
import { rolesOf } from "../support/runs.js";

const right = edit("calc.py", "a - b", "a + b");

describe.each([PYTHON, NODE])("the built-in writer, with $command", ({ command, files, source, test: testFile }) => {
  test("repairs the tree over two attempts, with a critic, and commits nothing", async () => {
    const cwd = repositoryWith(files);
    const head = git(cwd, "rev-parse", "HEAD");
    const script = [
      critique("It subtracts"),
      edit(source, "a - b", "a * b"),
      critique("It multiplies"),
      edit(source, "a * b", "a + b"),
    ];
    const { requests, row, summary, checks, out } = await fixWith(cwd, command, script, { strategy: "critic" });

    expect(rolesOf(requests)).toBe("cgcg");
    expect(requests[1]!.prompt).toContain(`Path: "${testFile}" (protected)`);
    expect(requests[1]!.prompt).toMatch(/return a - b[^]*1 of 2 tests failed[^]*It subtracts/);
    expect(requests[3]!.prompt).toMatch(/return a \* b[^]*<changes_already_made>[^]*It subtracts[^]*It multiplies/);

    expect(checks.map(({ verdict }) => verdict)).toEqual(["failed", "failed", "passed"]);
    expect(row).toMatchObject({ outcome: "solved", attempts: 3, trust: "shared" });
    expect(summary).toMatchObject({
      status: "green",
      fix: { applied: true, files: [source], exit_status_only: false },
    });
    expect(JSON.parse(await report(out, { format: "json" })).fix).toEqual(summary.fix);

    expect(git(cwd, "status", "--porcelain")).toBe(` M ${source}\n`);
    expect(read(cwd, source)).toContain("a + b");
    expect([git(cwd, "rev-parse", "HEAD"), git(cwd, "stash", "list")]).toEqual([head, ""]);
  });

  test("a green tree needs no model and no key, also outside git", async () => {
    const cwd = folderWith({ ...files, [source]: (files as any)[source].replace("a - b", "a + b") });
    const summary = await fix(command, { cwd });

    expect(summary).toMatchObject({ status: "green", usage: { calls: 0 }, fix: { applied: false, patch: null } });
  });
});

test("at the cap the tree is untouched, and the best attempt is a patch that applies", async () => {
  const cwd = repositoryWith(PYTHON.files);
  const before = snapshot(cwd);
  const script = [edit("calc.py", "a - b", "a * b"), edit("calc.py", "a * b", "None")];
  const { summary, fix: left, out } = await fixWith(cwd, PYTHON.command, script, { maxAttempts: 3 });

  expect(summary.status).toBe("red");
  expect(left).toMatchObject({ applied: false, patch: "solutions/fix.best-attempt.patch" });
  expect(snapshot(cwd)).toEqual(before);

  git(cwd, "apply", join(out, left.patch!));
  expect(read(cwd, "calc.py")).toContain("a * b");
});

test("a higher cap resumes it from the tree that was stored", async () => {
  const cwd = repositoryWith(PYTHON.files);
  const { out } = await fixWith(cwd, PYTHON.command, [], { maxAttempts: 1, out: folderWith() });
  const { env, requests } = await messagesServer([right]);

  await expect(resume(out, { env })).rejects.toThrow(`This run repairs ${cwd}`);
  expect(await resume(out, { env, cwd, maxAttempts: 2, hint: "Try a plus" })).toMatchObject({ fix: { applied: true } });
  expect(requests[0]!.prompt).toContain("Try a plus");
  expect(read(cwd, "calc.py")).toContain("a + b");
});

test("a dry run applies nothing, and its folder replays", async () => {
  const cwd = repositoryWith(PYTHON.files);
  const { summary, out } = await fixWith(cwd, PYTHON.command, [right], { dryRun: true });

  expect(summary).toMatchObject({ status: "green", fix: { applied: false, patch: "solutions/fix.patch" } });
  expect(git(cwd, "status", "--porcelain")).toBe("");

  expect((await fix(PYTHON.command, { cwd, replay: out })).fix.applied).toBe(true);
});

test("a recording of whole files is a writer too", async () => {
  const cwd = folderWith(PYTHON.files);
  const recording = (drafts: unknown[]) => fileWith("r.jsonl", jsonl([{ task_id: "fix", drafts }]));

  await expect(fix(PYTHON.command, { cwd, replay: recording(["code"]) })).rejects.toThrow('"files"');

  const replay = recording([{ files: { "calc.py": "add = lambda a, b: a + b\n" } }]);
  expect((await fix(PYTHON.command, { cwd, replay })).fix.files).toEqual(["calc.py"]);
});

test("a file that the user changed meanwhile is kept, and nothing is applied", async () => {
  const cwd = repositoryWith({ ...PYTHON.files, "notes.md": "old" });
  const reply = editing({
    edits: [{ path: "calc.py", search: "a - b", replace: "a + b" }],
    files: [{ path: "new.py", content: "x = 1\n" }],
  });

  const { summary } = await fixWith(cwd, PYTHON.command, () => {
    writeFileSync(join(cwd, "calc.py"), "mine");
    return reply;
  });

  expect(summary).toMatchObject({ status: "red", fix: { applied: false, conflicts: ["calc.py"] } });
  expect([read(cwd, "calc.py"), existsSync(join(cwd, "new.py"))]).toEqual(["mine", false]);
});

test("modes, line ends, links, binary files and the user's other edits survive", async () => {
  const cwd = repositoryWith({
    ...PYTHON.files,
    "calc.py": "\ufeffdef add(a, b):\r\n    return a - b\r\n",
    "data.bin": Buffer.from([0, 255, 13, 10]),
    "tests/test_tree.py":
      "import os\ndef test_tree():\n    assert open('it\\'s a link', 'rb').read() == bytes([0, 255, 13, 10])\n" +
      "    assert os.access('calc.py', os.X_OK) and os.path.islink(\"it's a link\")\n" +
      "    assert sorted(os.listdir()) == ['.gitignore', 'calc.py', 'conftest.py', 'data.bin', \"it's a link\", 'tests']\n",
    ".gitignore": "build/\n",
  });
  chmodSync(join(cwd, "calc.py"), 0o750);
  symlinkSync("data.bin", join(cwd, "it's a link"));
  const before = snapshot(cwd);

  await fixWith(cwd, PYTHON.command, () => {
    writeFileSync(join(cwd, ".gitignore"), "dist/\n");
    return edit("calc.py", "b):\n    return a - b", "b):\n    c = a + b\n    return c");
  });

  expect(snapshot(cwd)).toEqual({
    ...before,
    ".gitignore": before[".gitignore"]!.replace("build", "dist"),
    "calc.py": "100750 \xef\xbb\xbfdef add(a, b):\r\n    c = a + b\r\n    return c\r\n",
  });
});

test("it can read and search for more, but no ignored file or secret ever reaches it", async () => {
  const outside = fileWith("outside.txt", "canary-outside");
  const cwd = repositoryWith({
    ...PYTHON.files,
    ".gitignore": "local.py\n",
    "local.py": "canary_ignored = 1",
    ".env": "HOST=localhost\nAPI_TOKEN=canary-3f9a7\n",
    "deploy/id_rsa": "canary-key",
    "docs/guide.md": "Sums use a plus.",
    "tests/test_env.py": "def test_env():\n    from calc import add\n    assert add(1, 1), open('.env').read()\n",
  });
  symlinkSync(outside, join(cwd, "link.txt"));

  const paths = ["docs/guide.md", ".env", "local.py", "link.txt", outside, "deploy/id_rsa", ".git/config"];
  const reads = paths.map((path): [string, unknown] => ["read_file", { path }]);
  const script = [calling(...reads, ["search", { pattern: "canary" }], ["search", { pattern: "a plus" }]), right];
  const { requests, entries, row } = await fixWith(cwd, PYTHON.command, script);
  const results = entries.filter(({ type }) => type === "tool_result").map(({ result }) => result);

  expect(results.map(({ is_error }) => is_error)).toEqual([false, true, true, true, true, true, true, false, false]);
  expect(results.slice(-2).map(({ output }) => output)).toEqual([
    "Nothing matches.",
    "docs/guide.md:1: Sums use a plus.",
  ]);
  expect(requests[0]!.prompt).toContain("[secret withheld]");
  expect(JSON.stringify(requests.map(({ body }) => body))).not.toMatch(/canary[-_]/);
  expect(row.outcome).toBe("solved");
});

test("an edit that does not fit is explained, and costs no attempt", async () => {
  const cwd = repositoryWith(PYTHON.files);
  const { requests, row } = await fixWith(cwd, PYTHON.command, [edit("calc.py", "\treturn a - b", "x"), right]);

  expect(requests[1]!.body.messages.at(-1).content).toMatch(
    /calc.py does not contain .*The nearest is "    return a - b"/,
  );
  expect(row).toMatchObject({ outcome: "solved", attempts: 2 });
});

test("after a repeat it starts again from the tree as it stood", async () => {
  const cwd = repositoryWith(PYTHON.files);
  const script = [edit("calc.py", "a - b", "a * b"), edit("calc.py", "a * b", "a * b  "), right];
  const { requests, row } = await fixWith(cwd, PYTHON.command, script);

  expect(requests[2]!.prompt).toContain("have been undone");
  expect(row).toMatchObject({ outcome: "solved", stalls: 1 });
});

test("a local model that takes no tools does without", async () => {
  const cwd = repositoryWith(PYTHON.files);
  const reply = ollamaSays({ files: [{ path: "./calc.py", content: "def add(a, b):\n    return a + b\n" }] });
  const { env, requests } = await ollamaServer([respondWith(400, { error: "smol does not support tools" }), reply]);
  const { row } = repairOf(await fix(PYTHON.command, { cwd, env, model: "ollama/smol", strategy: "feedback" }));

  expect(requests.map(({ body }) => "tools" in body)).toEqual([true, false]);
  expect(row.outcome).toBe("solved");
});
