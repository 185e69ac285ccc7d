import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { check, exec, run, validate } from "../../src/index.js";
import { EXAMPLES, runExample } from "../support/examples.js";
import { fileWith, folderWith, jsonl, read, ROOT, rowsOf } from "../support/files.js";
import { critique, messagesServer, text } from "../support/messages-server.js";
import { loadTasks } from "../support/tasks.js";

test.each(Object.entries(EXAMPLES.quick))(
  "examples/%s.yaml is solved on its second attempt, %s",
  async (name, trust) => {
    expect(await runExample(name)).toMatchObject({ outcome: "solved", attempts: 2, trust });
  },
);

test("every example is run by a test, and there is one of each kind", async () => {
  const tasks = await loadTasks([join(ROOT, "examples")]);

  expect(tasks.map(({ id }) => id).toSorted()).toEqual(Object.keys({ ...EXAMPLES.quick, ...EXAMPLES.slow }).toSorted());
  expect(new Set(tasks.map(({ tests }) => tests?.kind ?? "prose"))).toEqual(
    new Set(["cases", "code", "stdio", "command", "prose"]),
  );
});

test("a draft of several files is saved as a folder, and replayed from its run", async () => {
  const save = join(folderWith(), "saved");
  const { dir, file, files } = await runExample("inventory", { save });

  expect(Object.keys(files)).toEqual(["inventory/stock.py", "inventory/errors.py"]);
  for (const folder of [join(dir, file), save])
    expect(read(folder, "inventory/errors.py")).toBe(files["inventory/errors.py"]);

  expect(await runExample("inventory", { replay: dir })).toMatchObject({ attempts: 2, files });
});

test("what the tests' files stood in the way of is never saved", async () => {
  const save = folderWith({ "test_a.py": "import a\ndef test_it(): assert a.one == 1" });
  const task = { id: "t", prompt: "p", writes: ["a.py", "lib/"], tests: { command: "pytest", files: save } };
  const replay = fileWith(
    "r.jsonl",
    jsonl([{ task_id: "t", drafts: [{ "a.py": "one = 1", "test_a.py": "# gutted" }] }]),
  );

  await run(task, { out: folderWith(), replay, save });
  expect([read(save, "a.py"), read(save, "test_a.py")]).toEqual(["one = 1\n", expect.stringContaining("test_it")]);
});

test("a draft with too many folders for its sandbox gets a verdict", async () => {
  const files = Object.fromEntries(Array.from({ length: 999 }, (_, index) => [`${index}/${"a/".repeat(30)}x.py`, ""]));
  const task = { id: "t", prompt: "p", writes: ["**"], tests: { command: "true" }, limits: { memory: "32m" } };

  const { dir } = await check(task, [{ task_id: "t", files }], { out: folderWith() });
  expect(rowsOf(dir, "results.jsonl")[0].verdict).toBe("memory_limit");
});

test("exec may be given the program's own folder", async () => {
  const folder = folderWith({ "app.py": "import main\nprint(main.WORD)", "main.py": "WORD = 'word'" });

  expect((await exec(join(folder, "app.py"), { files: [folder] })).stdout).toBe("word\n");
});

test("a model is asked for files, is told which it may write, and cannot write elsewhere", async () => {
  const reply = (files: Record<string, string>) =>
    text(JSON.stringify({ files: Object.entries(files).map(([path, content]) => ({ path, content })), notes: "" }));

  const server = await messagesServer([
    reply({ "a.py": "from b import one", "../../escaped.py": "" }),
    critique("It wrote outside."),
    reply({ "a.py": "from b import one", "b.py": "one = 1" }),
  ]);
  const tests = { command: "pytest", files: { "test_a.py": "import a\ndef test_secret(): assert a.one == 1" } };
  const task = { id: "t", prompt: "Define one.", writes: ["a.py", "b.py"], tests };

  const parent = folderWith();
  const { dir } = await run(task, { out: join(parent, "out"), env: server.env });
  const [first, second] = server.requests.map(({ body }) => body);

  expect(rowsOf(dir, "results.jsonl")[0]).toMatchObject({ outcome: "solved", attempts: 2, file: "solutions/t" });
  expect(first.output_config.format.schema.required).toEqual(["files", "notes"]);
  expect(first.messages[0].content).toContain("a.py, b.py");
  expect(second.messages[0].content).toMatch(/Path: "a.py"[^]*was not run[^]*escaped/);
  expect(JSON.stringify(server.requests)).not.toContain("test_secret");

  // The same draft as a best attempt.
  const unsolved = await run(task, { out: join(parent, "best"), replay: dir, maxAttempts: 1 });
  expect(existsSync(join(unsolved.dir, "escaped.py"))).toBe(false);
  expect(readdirSync(parent).toSorted()).toEqual(["best", "out"]);
});

test("a folder of test files may hold binary files and JSON, which is not taken for a task", async () => {
  const folder = folderWith({
    "a/data.json": '{"not": "a task"}',
    "a/blob.bin": Buffer.from([255, 0, 254]),
    "a/test_it.py": "import solution\ndef test_it(): assert open('blob.bin', 'rb').read() == solution.BYTES",
    "b.yaml": "prompt: p\nreference: BYTES = bytes([255, 0, 254])\ntests: { command: python -m pytest, files: a }",
  });

  expect(await validate(folder)).toMatchObject({ tasks: 1, flagged: [], without_reference: [] });
});

test("validate finds what is wrong with stdio tests", async () => {
  const tasks = [
    { tests: { stdio: [{ input: "1", output: "1" }] }, holdout: { stdio: [{ input: "1", output: "2" }] } },
    { tests: { stdio: [{ input: "1", output: "" }] } },
    { tests: { stdio: [{ output: "long" }] }, limits: { output: 2 } },
  ].map((task, id) => ({ id, prompt: "p", ...task }));

  expect((await validate(tasks)).flagged.map(({ problems }) => problems[0]?.kind)).toEqual([
    "contradiction",
    "stub_passes",
    "bad_tests",
  ]);
});

test("exec takes text in any language with files and arguments, and says when it does not compile", async () => {
  const code = "const fs = require('fs'); console.log(process.argv[2], fs.readFileSync('in/data')[0])";
  const options = { args: ["-x"], files: { "in/data": new Uint8Array([255]) } };

  expect(await exec({ code, language: "javascript" }, options)).toMatchObject({ stdout: "-x 255\n", exit_code: 0 });
  expect(await exec({ code: "let x: = 1", language: "typescript" })).toMatchObject({
    exit_code: 125,
    compile_error: true,
    stderr: expect.stringContaining("main.ts:1"),
  });
  await expect(exec({ code }, { files: { "../out": "" } })).rejects.toThrow("plain relative path");
});

test("a Node program's output is whole although it exits at once", async () => {
  const code = "console.log('x'.repeat(900000)); process.exit(0)";

  expect((await exec({ code, language: "javascript" })).stdout).toHaveLength(900_001);
});

test("a runtime that the engine lacks is an error, and one that it has is used", async () => {
  await expect(exec({ code: "" }, { env: { TILLGREEN_RUNTIME: "absent" } })).rejects.toThrow(
    /no runtime called absent, only .*runc/,
  );

  const { dir } = await runExample("parse-duration", { runtime: "runc" });
  expect(JSON.parse(read(dir, "run.json")).settings.runtime).toBe("runc");
});
