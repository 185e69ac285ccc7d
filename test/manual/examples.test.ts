// The manual's examples, run as they are written. Only the models are scripted.

import { mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { check, run } from "../../src/index.js";
import { MAIN, startProgram } from "../support/cli.js";
import { eventsInStream, server } from "../support/cluster.js";
import { fileWith, folderWith, jsonl, read, ROOT, rowsOf } from "../support/files.js";
import type { Request } from "../support/loopback.js";
import { allBlocks, blocksIn } from "../support/manual.js";
import { answer, calling, draft, judgement, messagesServer } from "../support/messages-server.js";
import { ollamaSays, ollamaServer } from "../support/ollama-server.js";
import { edit, PYTHON } from "../support/repos.js";
import { addTask, RIGHT, WRONG } from "../support/tasks.js";

const PARSER = rowsOf(ROOT, "examples/parse-duration.replay.jsonl")[0].drafts.at(-1);
const STRLEN = {
  task_id: "HumanEval/23",
  prompt: "def strlen(string):\n",
  entry_point: "strlen",
  canonical_solution: "    return len(string)\n",
  test: "def check(candidate):\n    assert candidate('ab') == 2\n",
};

function replyTo({ role, prompt, body }: Request) {
  const shape = body.output_config.format.schema.properties;

  if (role === "judge") return judgement(5);
  if (shape.edits) return edit("calc.py", "a - b", "a + b");
  if (body.tools && body.messages.length === 1) return calling([body.tools[0].name, { table: "orders" }]);
  return shape.answer ? answer("In short.") : draft(prompt.includes("parse_duration") ? PARSER : RIGHT);
}

/** A folder in which tillgreen is installed and on PATH. */
async function projectWith(files: Record<string, string | Buffer>) {
  const cwd = folderWith(files);
  mkdirSync(join(cwd, "node_modules/.bin"), { recursive: true });
  symlinkSync(ROOT, join(cwd, "node_modules/tillgreen"));
  symlinkSync(join(ROOT, "node_modules/zod"), join(cwd, "node_modules/zod"));
  symlinkSync(MAIN, join(cwd, "node_modules/.bin/tillgreen"));

  const anthropic = await messagesServer(replyTo);
  const local = await ollamaServer(() => ollamaSays({ code: PARSER, notes: "" }));

  return { cwd, env: { ...anthropic.env, ...local.env, PATH: `${cwd}/node_modules/.bin:${process.env.PATH}` } };
}

const timeless = (text: string) => text.replace(/[\d.]+ m?s$/gm, "TIME").replace(/: +/g, ": ");

test.each([0, 1, 2])("the README's example %i prints what it shows, from the repository's own files", async (at) => {
  const command = blocksIn("README.md", "sh")[at + 1]!.replace("npm start --", "tillgreen");
  const project = await projectWith({});
  for (const name of ["demo", "examples"]) symlinkSync(join(ROOT, name), join(project.cwd, name));

  const { status, stdout, stderr } = await startProgram("sh", ["-c", command], project).ended;

  expect(status).toBe(0);
  for (const piece of timeless(blocksIn("README.md", "")[at]!).split("...\n")) {
    expect(timeless(stdout + stderr)).toContain(piece);
  }
});

test("`npm start` runs the README's first example", () => {
  expect(read(ROOT, "scripts/start.sh")).toContain(blocksIn("README.md", "sh")[1]!.replace("npm start --", "main.js"));
});

test("the tutorial goes from an empty folder to what it shows", async () => {
  const blocks = (language: string) => blocksIn("docs/tutorial.md", language);
  const [samples, replay] = blocks("json");
  const project = await projectWith({
    "slug.yaml": blocks("yaml")[0]!,
    "samples.jsonl": samples!,
    "slug.replay.jsonl": replay!,
  });

  const { status, stdout, stderr } = await startProgram("sh", ["-e", "-c", blocks("sh").join("")], project).ended;

  expect({ status, stderr }).toMatchObject({ status: 0 });
  for (const shown of blocks("")) expect(timeless(stderr)).toContain(timeless(shown));
  expect(stdout).toContain("--two---spaces-");
  expect(read(project.cwd, "both.html")).toContain('id="stories-1-0"');
});

test("the README's commands work one after another", async () => {
  const project = await projectWith({
    ...PYTHON.files,
    ".gitignore": "node_modules\nruns\n*.html\n",
  });
  const script = blocksIn("README.md", "sh").at(-1)!;
  const { status, stdout, stderr } = await startProgram("sh", ["-e", "-c", script], project).ended;

  expect({ status, stderr }).toMatchObject({ status: 0 });
  expect(stdout).toMatch(/^In short\.\n.*^\+ {4}return a \+ b\n/ms);
  expect(read(project.cwd, "both.html")).toContain('id="stories-1-0"');
});

test("the requests in docs/http.md get their answers", async () => {
  const { env } = await ollamaServer(
    [WRONG, "It is 0.", WRONG, "It still is.", RIGHT].map((text, at) =>
      ollamaSays(at % 2 === 0 ? { code: text, notes: "" } : { root_cause: text, fix_plan: [] }),
    ),
  );
  const { url, cwd, events } = await server([], env);

  const lines = blocksIn("docs/http.md", "sh").join("").replaceAll("http://127.0.0.1:8484", url).split("\n");
  const variables = lines.filter((line) => /^\w+=/.test(line)).join("\n");
  const answers: string[] = [];
  let id = "ID";

  for (const line of lines.filter((some) => some.startsWith("curl"))) {
    const script = `${variables}\n${line.replace("/ID/", `/${id}/`)}`;
    const { stdout } = await startProgram("sh", ["-c", script], { cwd, env: { no_proxy: "*" } }).ended;

    answers.push(stdout);
    id = /^\{"id":"([^"]+)"/.exec(stdout)?.[1] ?? id;
  }

  expect(answers.map((text) => (text.startsWith("{") ? JSON.parse(text) : eventsInStream(text).at(-1)))).toMatchObject([
    { stdout: "42\n" },
    { passed: true },
    { id },
    { event: "finished" },
    { id },
  ]);
  expect((await events(id)).at(-2)?.data).toMatchObject({ outcome: "solved" });
});

test("the requests in docs/sessions.md get their answers", async () => {
  const { url, cwd } = await server();
  const script = blocksIn("docs/sessions.md", "sh")[0]!.replace("http://127.0.0.1:8484", url);
  const { stdout } = await startProgram("sh", ["-e", "-c", script], { cwd, env: { no_proxy: "*" } }).ended;

  expect(stdout).toMatch(
    /^\{"stdout":"2 numbers.txt\\n"[^]*event: stdout[^]*event: result.*\n.*"42\\n"[^]*\n1 41\n\{"files"/,
  );
});

test.each(allBlocks("js"))("a program in %s succeeds, and ends by itself", async (_page, code) => {
  const project = await projectWith({ "example.mjs": code });
  const { status, stdout, stderr } = await startProgram(process.execPath, ["example.mjs"], project).ended;
  expect({ status, stderr }).toMatchObject({ status: 0 });

  const runs = join(project.cwd, ".tillgreen/runs");
  const result = code.includes("exec(") ? stdout : read(runs, readdirSync(runs)[0]!, "summary.json");
  expect(result).toMatch(/^42\n|"status": "green"/);
});

test("its recording is replayed, and its samples are scored", async () => {
  const replay = fileWith("add.jsonl", blocksIn("docs/tasks.md", "json")[0]!);
  const task = fileWith("add.yaml", blocksIn("docs/tasks.md", "yaml")[0]!);
  expect((await run(task, { replay, out: folderWith() })).solved_by_attempt).toEqual([0, 1, 1, 1]);

  const samples = fileWith(
    "samples.jsonl",
    blocksIn("docs/evaluation.md", "json")[0]!.replace("...", "add = lambda a, b: a + b"),
  );
  const tasks = [fileWith("HumanEval.jsonl", jsonl([STRLEN])), addTask({ writes: ["solution.py", "sums.py"] })];
  expect((await check(tasks, samples, { out: folderWith() })).outcomes.solved).toBe(3);
});
