import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { check, readResults, report, resume, run, type RunEvent } from "../../src/index.js";
import { RunStore } from "../../src/queue/store.js";
import { readFolder } from "../../src/record/inputs.js";
import { Uploaded } from "../../src/run/uploaded.js";
import { tillgreen } from "../support/cli.js";
import { server, sharedRedis, worker } from "../support/cluster.js";
import { fileWith, folderWith, jsonl, read, rowsOf } from "../support/files.js";
import { addTask, listed, RIGHT } from "../support/tasks.js";

const SUM = "import sys\nprint(sum(map(int, sys.stdin.read().split())))\n";

/** Its cases take about 3 MB, which is several pieces in Redis. */
function sums(id: string, digit: number) {
  return {
    id,
    prompt: "Sum.",
    tests: { stdio: [1, 2, 3].map((n) => ({ input: `${digit} `.repeat(250_000 * n), output: digit * 250_000 * n })) },
  };
}

const many = addTask({ tests: { cases: Array.from({ length: 6000 }, (_, n) => ({ args: [n, 1], returns: n + 1 })) } });
const SAMPLES = [
  { task_id: "sum", solution: SUM },
  { task_id: "sum", solution: "print(250000)" },
  { task_id: "add", solution: RIGHT },
  { task_id: "add", solution: RIGHT.replace("a + b", "a + b + (a == 5999)") },
];
const PASSED = [3, 1, 6000, 5999];

test("cases that are stored apart are all run: here, and by a worker after a detached start", async () => {
  const { url, keysOf } = await sharedRedis();
  const tasks = [sums("sum", 1), many];
  const here = await check(tasks, SAMPLES, { out: folderWith() });
  const left = await check(tasks, SAMPLES, { out: folderWith(), redis: url, detach: true });
  await worker(url, "check");
  const there = await resume(left.dir, { redis: url });

  for (const { dir } of [here, there]) {
    expect(rowsOf(dir, "results.jsonl").map((row) => row.tests_passed)).toEqual(PASSED);
    expect(read(dir, "inputs/tasks.jsonl").length).toBeLessThan(2000);
  }
  expect(await keysOf(there.run)).toEqual([]);
  expect(JSON.parse(await report(here.dir, { other: there.dir, format: "json" })).tests_differ).toEqual([]);
});

test("and for a request that waits", async () => {
  const { post } = await server();
  const replies = await Promise.all(
    SAMPLES.map(({ task_id, solution }) =>
      post("/v1/check", { task: task_id === "add" ? many : sums("sum", 1), solution }),
    ),
  );

  expect(replies.map(({ body }) => body.tests_passed)).toEqual(PASSED);
});

test("a run folder whose cases were changed gives no verdict", async () => {
  const controller = new AbortController();
  const onEvent = ({ type }: RunEvent) => type === "started" && controller.abort();
  const { dir } = await check(sums("sum", 1), SAMPLES.slice(0, 1), {
    out: folderWith(),
    signal: controller.signal,
    onEvent,
  });
  const [name] = readdirSync(join(dir, "inputs/cases"));
  writeFileSync(join(dir, "inputs/cases", name!), read(dir, "inputs/cases", name!).replace("250000", "250001"));

  await expect(resume(dir)).rejects.toThrow("changed after being stored");
});

test("Redis gives up the cases of tasks that have ended, and gets them again for a later sample", async () => {
  const { url, client } = await sharedRedis();
  const folder = (
    await check(
      [1, 2, 3, 4, 5, 6, 7, 8].map((digit) => sums(`t${digit}`, digit)),
      [1, 2, 3, 4, 5, 6, 7, 8].map((digit) => ({ task_id: `t${digit}`, solution: SUM })),
      { out: folderWith(), redis: url, detach: true },
    )
  ).dir;
  await client.flushall();

  const stored = await readFolder(folder);
  const store = new RunStore(client, { run: "r", epoch: 1 });
  await store.open(stored.manifest.settings, 0, 1, { dollars: 0, tokens: 0 });
  const uploaded = new Uploaded(stored, store);

  for (const task of stored.tasks) await uploaded.add(task);
  expect(await client.hlen(store.blobsKey)).toBe(8 * 3);

  await uploaded.keepOnly(["t8"]);
  expect(await client.hlen(store.blobsKey)).toBe(3);
  expect(await uploaded.add(stored.tasks.get("t1")!)).toBeGreaterThan(0);
  expect(await client.hlen(store.blobsKey)).toBe(6);
});

test("a sample's large integers are exact in rows and in every report that has them", async () => {
  const samples = fileWith(
    "s.jsonl",
    `{"task_id": "add", "solution": ${JSON.stringify(RIGHT)}, "seed": 9007199254740993, "more": [-18446744073709551617]}\n`,
  );
  const { dir } = await check(addTask(), samples, { out: folderWith() });

  expect((await listed(readResults(dir)))[0]!.input).toEqual({
    seed: 9_007_199_254_740_993n,
    more: [-18_446_744_073_709_551_617n],
  });
  for (const text of [
    read(dir, "results.jsonl"),
    await report(dir, { format: "json" }),
    await report(dir, { format: "csv" }),
  ]) {
    expect(text).toMatch(/[^"]9007199254740993[^"][^]*-18446744073709551617/);
  }

  const [, packed] = /id="stories-0-0"[^>]*>([^<]*)/.exec(await report(dir, { format: "html" }))!;
  expect(gunzipSync(Buffer.from(packed!, "base64")).toString()).toMatch(/9007199254740993[^]*-18446744073709551617/);
});

test("bad and excluded tasks are left out with their samples, and the summary lists them", async () => {
  const cwd = folderWith({
    "t.jsonl": jsonl([
      addTask(),
      addTask({ id: "typo", promt: "" }),
      addTask({ id: "broken", tests: { code: "assert add(" } }),
      addTask({ id: "other" }),
    ]),
    "s.jsonl": jsonl(["typo", "add", "broken", "other"].map((task_id) => ({ task_id, solution: RIGHT }))),
  });
  const refused = await tillgreen(["check", "t.jsonl", "s.jsonl"], { cwd });
  const { status, stdout, stderr } = await tillgreen(
    ["check", "t.jsonl", "s.jsonl", "--skip-bad-tasks", "--exclude", "other", "--json"],
    { cwd },
  );

  expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining("use --exclude or --skip-bad-tasks") });
  expect(status).toBe(0);
  expect(stderr).toMatch(/Skipped as bad: +2 tasks: "typo", "broken"/);
  expect(JSON.parse(stdout)).toMatchObject({
    samples: 1,
    outcomes: { solved: 1 },
    tasks_left_out: [
      { task_id: "other", reason: "excluded" },
      { task_id: "typo", reason: expect.stringContaining("t.jsonl:2: promt: unknown key") },
      { task_id: "broken", reason: expect.stringContaining("t.jsonl:3: tests:") },
    ],
  });
});

test("a task that is skipped for its tests needs no recording and no samples, and JUnit lists it", async () => {
  const tasks = [addTask(), addTask({ id: "broken", tests: { code: "assert add(" } })];
  const replay = fileWith("r.jsonl", jsonl([{ task_id: "add", drafts: [RIGHT] }]));
  const options = () => ({ out: folderWith(), skipBadTasks: true });
  const { dir, outcomes } = await run(tasks, { ...options(), replay });

  expect(outcomes.solved).toBe(1);
  expect(await report(dir, { format: "junit" })).toMatch(/tests="2".* skipped="1"[^]*name="broken">\s*<skipped/);
  await expect(run([...tasks, addTask({ id: "b" })], { ...options(), replay })).rejects.toThrow(
    'drafts for the task "b"',
  );

  const samples = ["add", "add", "broken"].map((task_id) => ({ task_id, solution: RIGHT }));
  expect((await check(tasks, samples, { ...options(), k: [2] })).pass_at_k).toEqual({ 2: 1 });
  await expect(check(tasks, samples, { ...options(), k: [3] })).rejects.toThrow('"add" has 2');
});
