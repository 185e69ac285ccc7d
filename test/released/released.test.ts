// The two promises of docs/compatibility.md. When one of these fails, change the product and never the fixture.
// Only what the docs show is held to, so nothing here depends on how a task or a step is represented inside.

import { cpSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { check, readResults, report, resume, run, validate } from "../../src/index.js";
import { server, sharedRedis, worker } from "../support/cluster.js";
import { folderWith, read, ROOT, rowsOf } from "../support/files.js";
import { namesOffered, routesIn } from "../support/interface.js";
import { messagesServer } from "../support/messages-server.js";
import { edit, PYTHON } from "../support/repos.js";
import { loadTasks } from "../support/tasks.js";

const RELEASED = join(ROOT, "test/fixtures/released/format-1");
const REPLAYED = { double: "unsolved", tides: "solved", add: "solved", calc: "solved" };

function copyOf(name: string, dir = folderWith()): string {
  cpSync(join(RELEASED, "runs", name), dir, { recursive: true });
  return dir;
}

async function outcomesIn(dir: string) {
  const outcomes = [];
  for await (const { task_id, outcome } of readResults(dir)) outcomes.push([task_id, outcome]);

  return outcomes;
}

test("every export, command, flag and route is still offered, and the server opens every run", async () => {
  const runs = folderWith();
  const names = readdirSync(join(RELEASED, "runs"));
  for (const name of names) copyOf(name, join(runs, name));

  const { get } = await server(["--runs", runs]);
  const offered = [...namesOffered(), ...routesIn((await get("/openapi.json")).body)];
  const released = read(RELEASED, "interface.txt").trim().split("\n");

  expect(released.filter((name) => !offered.includes(name))).toEqual([]);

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

  expect(JSON.parse(comparison)).toMatchObject(JSON.parse(read(RELEASED, "comparison.json")));
});

test("a run that was killed in mid-line is finished, and keeps its steps", async () => {
  const dir = copyOf("killed");
  const events = rowsOf(dir, "events.jsonl");

  await resume(dir);
  expect(await outcomesIn(dir)).toEqual(Object.entries(REPLAYED));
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

test("a run folder is still a recording", async () => {
  const { dir } = await run(join(RELEASED, "tasks"), { only: "add", replay: copyOf("loop"), out: folderWith() });

  expect(rowsOf(dir, "results.jsonl")).toMatchObject([
    { outcome: "solved", attempts: 3, citations: [{ title: "Sums" }] },
  ]);
});

test("task files, recordings and samples mean what they did", async () => {
  const tasks = join(RELEASED, "tasks");
  const replayed = await run(tasks, { replay: join(RELEASED, "recording.jsonl"), out: folderWith() });
  const checked = await check(tasks, join(RELEASED, "samples.jsonl"), { only: "{add,calc,double}", out: folderWith() });

  expect(await outcomesIn(replayed.dir)).toEqual(Object.entries(REPLAYED));
  expect(await outcomesIn(checked.dir)).toEqual(await outcomesIn(copyOf("check")));
  expect(await validate(tasks, { only: "add" })).toMatchObject({ flagged: [] });
  expect(await loadTasks([join(RELEASED, "needs-a-build.yaml")])).toHaveLength(1);
});

test("a worker finishes the jobs that were queued, and their run is collected with no step done again", async () => {
  const { url, client, keysOf } = await sharedRedis();
  for (const [command, ...args] of rowsOf(RELEASED, "redis.jsonl")) await client.call(command, ...args);

  const dir = copyOf("queued");
  const { name } = await worker(url, "both");
  const { run: id } = await resume(dir, { redis: url });
  const events = rowsOf(dir, "events.jsonl");

  expect(await outcomesIn(dir)).toEqual(Object.entries(REPLAYED).flatMap((row) => [row, row]));
  expect(events.filter(({ type }) => type === "started")).toHaveLength(1);
  expect(new Set(events.flatMap((event) => event.worker ?? []))).toEqual(
    new Set([expect.stringMatching(/^writer/), name]),
  );
  expect(await keysOf(id)).toEqual([]);
});
