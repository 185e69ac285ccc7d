// The two promises of docs/compatibility.md. When one of these fails, change the product and never the fixture.
// Only what the docs show is held to, so nothing here depends on how a task or a step is represented inside.

import { cpSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { check, readResults, report, resume, run, validate } from "../../src/index.js";
import { server, sharedRedis, worker } from "../support/cluster.js";
import { folderWith, read, ROOT, rowsOf } from "../support/files.js";
import { namesOffered, routesIn } from "../support/interface.js";
import { messagesServer } from "../support/messages-server.js";
import { edit, PYTHON } from "../support/repos.js";
import { loadTasks } from "../support/tasks.js";

const FIXTURES = join(ROOT, "test/fixtures/released");

/** With what each one's recording comes to, and the tasks that its samples are for. */
const FORMATS = [
  {
    format: 1,
    replayed: { double: "unsolved", tides: "solved", add: "solved", calc: "solved" },
    only: "{add,calc,double}",
  },
  { format: 2, replayed: { add: "solved", greet: "solved", pair: "unsolved", cart: "solved" }, only: "*" },
];

async function outcomesIn(dir: string) {
  const outcomes = [];
  for await (const { task_id, outcome } of readResults(dir)) outcomes.push([task_id, outcome]);

  return outcomes;
}

describe.each(FORMATS)("format $format", ({ format, replayed, only }) => {
  const released = join(FIXTURES, `format-${format}`);

  function copyOf(name: string, dir = folderWith()): string {
    cpSync(join(released, "runs", name), dir, { recursive: true });
    return dir;
  }

  test("every export, command, flag and route is still offered, and the server opens every run", async () => {
    const runs = folderWith();
    const names = readdirSync(join(released, "runs"));
    for (const name of names) copyOf(name, join(runs, name));

    const { get } = await server(["--runs", runs]);
    const offered = [...namesOffered(), ...routesIn((await get("/openapi.json")).body)];
    const shown = read(released, "interface.txt").trim().split("\n");

    expect(shown.filter((name) => !offered.includes(name))).toEqual([]);

    for (const name of names) {
      const { id } = JSON.parse(read(runs, name, "run.json"));
      for (const path of [`/v1/runs/${id}`, `/ui/runs/${id}/samples/0`]) expect((await get(path)).status).toBe(200);
    }
  });

  test.each(["loop", "check", "fix"])("the ended run %s gives the rows and totals that it stored", async (name) => {
    const dir = copyOf(name);
    const { dir: _moved, ...summary } = JSON.parse(read(dir, "summary.json"));
    const results = rowsOf(dir, "results.jsonl");

    rmSync(join(dir, "results.jsonl"));
    expect(JSON.parse(await report(dir, { format: "json" }))).toMatchObject({ ...summary, results });
  });

  test("a comparison has the fields that it had", async () => {
    const comparison = await report(copyOf("loop"), { other: copyOf("check"), format: "json" });

    expect(JSON.parse(comparison)).toMatchObject(JSON.parse(read(released, "comparison.json")));
  });

  test("a run that was killed in mid-line is finished, and keeps its steps", async () => {
    const dir = copyOf("killed");
    const events = rowsOf(dir, "events.jsonl");

    await resume(dir);
    expect(await outcomesIn(dir)).toEqual(Object.entries(replayed));
    expect(rowsOf(dir, "events.jsonl").slice(0, events.length)).toEqual(events);
  });

  test("a repair that gave up goes on under a higher cap", async () => {
    const [cwd, dir] = [folderWith(PYTHON.files), copyOf("fix")];
    for (const name of ["run.json", "events.jsonl"]) {
      writeFileSync(join(dir, name), read(dir, name).replaceAll("/project/repo", cwd));
    }
    const { env } = await messagesServer([edit("calc.py", "a * b", "a + b")]);

    expect(await resume(dir, { cwd, env, maxAttempts: 3 })).toMatchObject({ fix: { applied: true } });
    expect(read(cwd, "calc.py")).toContain("a + b");
  });

  test("task files, recordings and samples mean what they did", async () => {
    const tasks = join(released, "tasks");
    const again = await run(tasks, { replay: join(released, "recording.jsonl"), out: folderWith() });
    const checked = await check(tasks, join(released, "samples.jsonl"), { only, out: folderWith() });

    expect(await outcomesIn(again.dir)).toEqual(Object.entries(replayed));
    expect(await outcomesIn(checked.dir)).toEqual(await outcomesIn(copyOf("check")));
    expect(await validate(tasks, { only: "add" })).toMatchObject({ flagged: [] });
  });

  test("a worker finishes the jobs that were queued, and their run is collected with no step done again", async () => {
    const { url, client, keysOf } = await sharedRedis();
    for (const [command, ...args] of rowsOf(released, "redis.jsonl")) {
      await client.call(command, ...args.map((arg: any) => (arg.base64 ? Buffer.from(arg.base64, "base64") : arg)));
    }

    const dir = copyOf("queued");
    const { name } = await worker(url, "both");
    const { run: id } = await resume(dir, { redis: url });
    const events = rowsOf(dir, "events.jsonl");

    expect(await outcomesIn(dir)).toEqual(Object.entries(replayed).flatMap((row) => [row, row]));
    expect(events.filter(({ type }) => type === "started")).toHaveLength(1);
    expect(new Set(events.flatMap((event) => event.worker ?? []))).toEqual(
      new Set([expect.stringMatching(/^writer/), name]),
    );
    expect(await keysOf(id)).toEqual([]);
  });

  test("a run folder is still a recording", async () => {
    const { dir } = await run(join(released, "tasks"), { only: "add", replay: copyOf("loop"), out: folderWith() });
    const { attempts, citations } = rowsOf(copyOf("loop"), "results.jsonl").find(({ task_id }) => task_id === "add");

    expect(rowsOf(dir, "results.jsonl")).toMatchObject([
      { outcome: "solved", attempts, ...(citations && { citations }) },
    ]);
  });
});

test("a task of format 1 that needs an image to be built is still read", async () => {
  expect(await loadTasks([join(FIXTURES, "format-1/needs-a-build.yaml")])).toHaveLength(1);
});
