import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { MAIN, processesNaming, startProgram, tillgreen } from "../support/cli.js";
import { containersOf } from "../support/docker.js";
import { folderWith, jsonl, read, ROOT, rowsOf } from "../support/files.js";
import { addTask, addTasks, RIGHT, WRONG } from "../support/tasks.js";

test("every row of the cases gets an expected verdict, and nothing is left behind", async () => {
  const cases = join(ROOT, "test/fixtures/cases");
  const [cwd, tmp] = [folderWith(), folderWith()];
  const args = ["check", join(cases, "tasks.yaml"), join(cases, "samples.jsonl"), "--out", "out", "--json"];

  const { status, stdout, pid } = await tillgreen(args, { cwd, env: { TMPDIR: tmp } });
  const rows = rowsOf(cwd, "out/results.jsonl");

  expect(status).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({ samples: 45, outcomes: { errored: 0, cancelled: 0 } });
  expect(rows.map(({ input }) => input.case)).toEqual(rowsOf(cases, "samples.jsonl").map((row) => row.case));
  expect(rows.filter(({ verdict, input }) => !input.expect.includes(verdict))).toEqual([]);
  expect(read(cwd, "out/events.jsonl")).not.toContain("canary-5f1c");

  expect(await containersOf(pid)).toEqual([]);
  expect(processesNaming(tmp)).toEqual([]);
  expect(readdirSync(tmp)).toEqual([]);
});

test("npm start shows a failure, its root cause and a pass, and never calls a model", async () => {
  const env = { ANTHROPIC_API_KEY: "dummy", ANTHROPIC_BASE_URL: "http://127.0.0.1:1" };
  const { status, stderr } = await startProgram("npm", ["start"], { cwd: ROOT, env }).ended;

  expect(status).toBe(0);
  expect(stderr).toMatch(/scripted[^]*attempt 1 +check +failed[^]*parse_duration\('120'\) returned 0, expected 120/);
  expect(stderr).toMatch(
    /Root cause: [^]*attempt 2 +check +passed +\d[^]*npm start -- run examples\/parse-duration.yaml\n$/,
  );
  expect(read(ROOT, /^Solution: (.*)$/m.exec(stderr)![1]!)).toContain("def parse_duration");
});

test("init writes a task that runs as it says, and never overwrites", async () => {
  const cwd = folderWith();
  const { stderr } = await tillgreen(["init"], { cwd });
  const suggested = /no model: +tillgreen (.*)/.exec(stderr)![1]!.split(" ");

  expect(await tillgreen([...suggested, "--save", "answer.py"], { cwd })).toMatchObject({ status: 0, stdout: "" });
  expect(read(cwd, "answer.py")).toContain("raise ValueError");
  expect(await tillgreen(["init"], { cwd })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("left as it is"),
  });
});

test("at the cap the exit status is 1, and a candidate's escapes do not reach the terminal", async () => {
  const drafts = [`print("\\x1b[2J")\n${WRONG}`, WRONG, RIGHT];
  const cwd = folderWith({
    "t.json": JSON.stringify(addTask({ id: "a\u001b]0;x\u0007" })),
    "r.jsonl": jsonl([{ task_id: "a\u001b]0;x\u0007", drafts, critiques: ["\u001b[31m\u009b"] }]),
  });
  const { status, stderr } = await tillgreen(["run", "t.json", "--replay", "r.jsonl", "--max-attempts", "2"], { cwd });

  expect(status).toBe(1);
  expect(stderr).toMatch(/unsolved: none of 2 attempts passed\nBest attempt: .*best-attempt\.py/);
  expect(stderr.replaceAll("\n", "")).not.toMatch(/\p{Cc}/u);
});

test("in a terminal, many tasks get a bar with counts and the time left", async () => {
  const tasks = addTasks(8);
  const cwd = folderWith({
    "t.jsonl": jsonl(tasks),
    "r.jsonl": jsonl(tasks.map(({ id }) => ({ task_id: id, drafts: [RIGHT] }))),
  });
  const line = `stty cols 100; "$NODE" "$MAIN" run t.jsonl --replay r.jsonl --concurrency 1`;

  const { stdout } = await startProgram("script", ["-qec", line, "/dev/null"], {
    cwd,
    env: { NODE: process.execPath, MAIN },
  }).ended;

  expect(stdout).toMatch(/█+░+ \d\/8 {2}\d solved {2}[\d.]+ s left/);
  expect(stdout).toMatch(/Solved by attempt: +8, 8, 8, 8/);
});

describe("a mistake gets exit 2 and a message, before anything starts", () => {
  test.each([
    [["run", "bad.yaml"], 'bad.yaml:2: promt: unknown key. Did you mean "prompt"?'],
    [["run", "t.json"], "ANTHROPIC_API_KEY is not set."],
    [["run", "t.json", "--max-attempts", "0"], "--max-attempts: must be a whole number from 1"],
    [["run", "t.json", "--max-attempt", "2"], "Did you mean --max-attempts?"],
    [["run", "t.json", "--timeout", "-1"], "--timeout: must be a time"],
    [["run", "t.json", "--effort", "hard"], "--effort: must be one of none, minimal, low, medium, high, xhigh, max."],
    [["run", "t.json", "--temperature", "0"], "--temperature: Anthropic's models take no temperature."],
    [["run", "t.json", "--model", "google/gemini"], "--model: must be PROVIDER/NAME"],
    [["run", "t.json", "--model", "openai/"], "--model: must be PROVIDER/NAME"],
    [["run", "t.json", "--model", "openai/gpt"], "OPENAI_API_KEY is not set."],
    [["run", "t.json", "--strategy", "best"], "--strategy: must be one of critic, feedback, resample."],
    [["run", "t.json", "--max-cost", "0"], "--max-cost: must be a number of dollars above 0"],
    [["run", "t.json", "--price", "5,25"], "--price: must be MODEL=INPUT,OUTPUT"],
    [["run", "t.json", "--price", "m=5,25,cached=1"], '--price: unknown key. Did you mean "cache_read"?'],
    [["run", "t.json", "--price", "opus=5,25"], "--price: opus is no model of this run, which uses claude-opus-5."],
    [["run", "--prompt", "Explain"], "Say what a judge should look for with --criterion"],
    [["run", "t.json", "--criterion", "Short"], "--criterion goes with --prompt."],
    [["run", "--prompt", "Explain", "it", "--criterion", "Short"], "Put the prompt in quotes."],
    [["run"], "Name a task file."],
    [["run", "t.json", "--k", "1,5"], "--k: pass@5 needs 5 samples"],
    [["run", "t.json", "--out", "."], "--out: . is not empty."],
    [["run", "t.json", "--out", "t.json"], "a file is in the way"],
    [["check", "t.json", "absent.jsonl"], "absent.jsonl: there is no such file."],
    [["exec", "t.py", "--memory", "1"], "--memory: must be a size"],
    [["resume", "nothing"], 'There is no run "nothing".'],
    [["rnu"], "Did you mean run?"],
  ])("%j", async (args, message) => {
    const cwd = folderWith({ "t.json": JSON.stringify(addTask()), "bad.yaml": "id: x\npromt: p\n" });
    const { status, stdout, stderr } = await tillgreen(args, { cwd });

    expect({ status, stdout }).toEqual({ status: 2, stdout: "" });
    expect(stderr).toContain(message);
    expect(stderr).not.toContain("    at ");
    expect(existsSync(join(cwd, ".tillgreen"))).toBe(false);
  });

  test("also when the engine is missing", async () => {
    const cwd = folderWith({
      "t.json": JSON.stringify(addTask()),
      "s.jsonl": jsonl([{ task_id: "add", solution: RIGHT }]),
    });
    const env = { DOCKER_HOST: `unix://${cwd}/none.sock` };

    expect(await tillgreen(["check", "t.json", "s.jsonl"], { cwd, env })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("No Docker engine answers at DOCKER_HOST"),
    });
  });
});

describe("exec", () => {
  test("passes on stdin, the output byte for byte, and the exit status", async () => {
    const program =
      "import sys\nsys.stdout.buffer.write(sys.stdin.buffer.read()[::-1])\nprint('done', file=sys.stderr)\nsys.exit(7)";
    const stdin = Buffer.from(Array.from({ length: 700_000 }, (_, index) => index % 251));
    const result = await tillgreen(["exec", "p.py"], { cwd: folderWith({ "p.py": program }), stdin });

    expect(result).toMatchObject({ status: 7, stderr: "done\n" });
    expect(result.bytes.equals(stdin.toReversed())).toBe(true);
  });

  test("gives 124 at a limit, which --json names", async () => {
    const cwd = folderWith({ "p.py": "print('before')\nwhile True: pass" });
    const { status, stdout } = await tillgreen(["exec", "p.py", "--timeout", "500ms", "--json"], { cwd });

    expect(status).toBe(124);
    expect(JSON.parse(stdout)).toEqual({
      stdout: "before\n",
      stderr: "",
      exit_code: 124,
      limit: "timeout",
      seconds: expect.closeTo(0.6, 0),
      memory: expect.toSatisfy((bytes) => bytes > 1e6),
    });
  });

  test("gives 125 if the program could not be run", async () => {
    expect((await tillgreen(["exec", "absent.py"], { cwd: folderWith() })).status).toBe(125);
  });
});
