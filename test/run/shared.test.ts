import { appendFileSync, cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cancel, check, fix, resume, run, type RunEvent } from "../../src/index.js";
import { start, tillgreen, until } from "../support/cli.js";
import { PASSWORD, sharedRedis, sleeper, worker } from "../support/cluster.js";
import { eventsIn, steadyModel } from "../support/crashes.js";
import { containersOf } from "../support/docker.js";
import { folderWith, jsonl, rowsOf } from "../support/files.js";
import { brokenOff, draft, messagesServer } from "../support/messages-server.js";
import { checkWith, outcomeOf, solutionsTo } from "../support/runs.js";
import { addTask, addTasks, proseTask, RIGHT, WRONG } from "../support/tasks.js";

const ended = (dir: string) => eventsIn(dir).filter(({ type }) => type === "ended").length;
const epochsOf = (dir: string) => eventsIn(dir).filter(({ type }) => type === "started").length;

test("a detached run needs no submitter, and resume collects it", async () => {
  const [redis, { env, requests }] = [await sharedRedis(), await messagesServer(steadyModel)];
  const cwd = folderWith({ "tasks.jsonl": jsonl(addTasks(12)) });

  const detached = await tillgreen(["run", "tasks.jsonl", "--max-attempts", "1", "--redis", redis.url, "--detach"], {
    cwd,
  });
  const id = detached.stdout.trim();

  expect(detached.status).toBe(0);
  expect(detached.stderr).toMatch(/No model worker is alive[^]*No check worker is alive[^]*To collect it/);
  expect(detached.stderr).not.toContain(PASSWORD);

  await worker(redis.url, "both", [], env);
  await until(async () => (await redis.client.xlen(`tillgreen:{${id}}:events`)) === 36);

  expect((await tillgreen(["resume", id], { cwd })).stderr).toContain("This run was left with redis://127.0.0.1:");

  const collected = await tillgreen(["resume", id, "--json"], { cwd, env: { TILLGREEN_REDIS_URL: redis.url } });
  expect([collected.status, JSON.parse(collected.stdout).outcomes]).toMatchObject([1, { solved: 3, unsolved: 9 }]);
  expect([requests.length, await redis.keysOf(id)]).toEqual([12, []]);
});

test("a worker finds the image of a checker in another language", async () => {
  const redis = await sharedRedis();
  await worker(redis.url, "check");

  const code = "process.exit(require('fs').readFileSync(0, 'utf8') % 2 ? 42 : 43)";
  const checker = { language: "javascript", protocol: "kattis", code };
  const task = { id: "odd", prompt: "Print an odd number.", tests: { stdio: [{ output: "1" }], checker } };
  const { verdicts } = await checkWith(task, solutionsTo("odd", ["print(3)", "print(4)"]), { redis: redis.url });

  expect(verdicts).toEqual(["passed", "failed"]);
});

test("a small run is not starved by a huge one", async () => {
  const redis = await sharedRedis();
  await worker(redis.url, "check");

  const many = Array.from({ length: 3000 }, () => sleeper(0));
  const huge = await check(addTask(), many, { redis: redis.url, out: folderWith(), detach: true });
  const small = await check(addTask(), [sleeper(0)], { redis: redis.url, out: folderWith() });
  const { summary } = await cancel(huge.dir, { redis: redis.url });

  expect(small.outcomes.solved).toBe(1);
  expect(summary?.outcomes.cancelled).toBeGreaterThan(2950);
  expect([summary?.stopped, await redis.keysOf(huge.run)]).toEqual(["It was cancelled.", []]);
});

test("cancel, from a host without the folder, ends containers and model calls within seconds", async () => {
  const redis = await sharedRedis();
  let hasHungUp = false;

  const { env, requests } = await messagesServer(({ prompt }) =>
    prompt.includes("number 0")
      ? draft(sleeper(200).solution)
      : (response) => brokenOff([], "hang")(response.on("close", () => (hasHungUp = true))),
  );
  const busy = await worker(redis.url, "both", [], env);
  const out = folderWith();
  const running = run(addTasks(2), { redis: redis.url, out, timeout: 250 });

  await until(
    async () => requests.length === 2 && eventsIn(out).length > 1 && (await containersOf(busy.pid)).length > 0,
  );
  const id = eventsIn(out)[0].run;

  expect(await tillgreen(["cancel", id, "--redis", redis.url], { cwd: folderWith() })).toMatchObject({ status: 0 });
  await expect.poll(async () => [hasHungUp, await containersOf(busy.pid)], { timeout: 5000 }).toEqual([true, []]);

  expect(await running).toMatchObject({ stopped: "It was cancelled.", outcomes: { cancelled: 2 } });
  expect(await redis.keysOf(id)).toEqual([]);
  await expect(cancel(id, { redis: redis.url })).rejects.toThrow("has no run");
});

test("resume with a hint stops a live run, keeps what it had done, and goes on", async () => {
  const redis = await sharedRedis();
  const { env, requests } = await messagesServer(({ prompt }) => draft(prompt.includes("Use plus") ? RIGHT : WRONG));
  await worker(redis.url, "both", [], env);

  const { dir, run: id } = await run(addTask(), { redis: redis.url, out: folderWith(), detach: true, maxAttempts: 1 });
  await until(async () => (await redis.client.xlen(`tillgreen:{${id}}:events`)) === 3);

  await expect(resume(dir, { redis: redis.url, hint: "Use plus" })).rejects.toThrow("no sample is left");
  expect(await redis.client.hget(`tillgreen:{${id}}:state`, "open")).toBe("1");

  const { row } = outcomeOf(await resume(dir, { redis: redis.url, hint: "Use plus", maxAttempts: 2 }));
  expect(row).toMatchObject({ outcome: "solved", attempts: 2, hinted: true });
  expect(requests.filter(({ role }) => role === "generator")).toHaveLength(2);
});

test("a budget holds across workers", async () => {
  const [redis, { env, requests }] = [await sharedRedis(), await messagesServer(steadyModel)];
  await Promise.all([1, 2].map(() => worker(redis.url, "both", ["--model-concurrency", "1"], env)));

  const summary = await run(addTasks(10), { redis: redis.url, out: folderWith(), tokenBudget: 3 * 1120 });

  expect(summary.stopped).toContain("budget");
  expect([3, 4]).toContain(requests.length);
  expect(summary.usage.calls).toBe(requests.length);
});

test("when Redis loses everything, the run goes on from its folder", async () => {
  const redis = await sharedRedis();
  await worker(redis.url, "check");

  const [out, events] = [folderWith(), [] as RunEvent[]];
  const samples = Array.from({ length: 12 }, () => sleeper(0.2));
  const running = check(addTask(), samples, { redis: redis.url, out, onEvent: (event) => events.push(event) });

  await until(() => ended(out) >= 2);
  await redis.client.flushall();

  expect((await running).outcomes.solved).toBe(12);
  expect([ended(out), epochsOf(out)]).toEqual([12, 2]);
  expect(JSON.stringify(events)).toContain("goes on from its folder");
});

test("when Redis tells another story than the folder, the folder's wins", async () => {
  const redis = await sharedRedis();
  const { dir, run: id } = await check(addTask(), [sleeper(0), sleeper(0)], {
    redis: redis.url,
    out: folderWith(),
    detach: true,
  });

  // As after a power cut, Redis lacks an event that the folder has, and gives its number to the next.
  const step = {
    seq: 2,
    type: "step",
    time: new Date().toISOString(),
    index: 0,
    task_id: "add",
    sample: 0,
    attempt: 1,
    seconds: 0,
  };
  const result = { verdict: "failed", trust: "sealed", feedback: "", tests_passed: 0, seconds: 0, memory: 0 };
  appendFileSync(
    join(dir, "events.jsonl"),
    jsonl([{ ...step, entry: { type: "check", suite: "tests", image: "", result } }]),
  );

  await worker(redis.url, "check");
  await until(async () => (await redis.client.xlen(`tillgreen:{${id}}:events`)) === 4);

  const { rows } = outcomeOf(await resume(dir, { redis: redis.url }));
  expect(rows.map(({ outcome }) => outcome)).toEqual(["unsolved", "solved"]);
});

test("Ctrl-C while Redis is away ends the command and loses nothing", async () => {
  const redis = await sharedRedis();
  const cwd = folderWith({ "task.json": JSON.stringify(addTask()), "samples.jsonl": jsonl([sleeper(0)]) });
  const submitter = start(["check", "task.json", "samples.jsonl", "--redis", redis.url, "--out", "out"], { cwd });

  await until(async () => (await redis.client.llen("tillgreen:check:wait")) === 1);
  await redis.kill();
  await until(() => submitter.stderr().includes("The run waits for it."));

  process.kill(submitter.pid, "SIGINT");
  expect(await submitter.ended).toMatchObject({ status: 130, stderr: expect.stringContaining("Once Redis is back") });

  await redis.restart();
  await worker(redis.url, "check");
  await resume(join(cwd, "out"), { redis: redis.url });

  expect(rowsOf(cwd, "out/results.jsonl")).toMatchObject([{ outcome: "solved" }]);
  expect(epochsOf(join(cwd, "out"))).toBe(1);
});

test("a stale copy of a folder cannot take over, a lost one can be discarded, and a lost Redis given up", async () => {
  const redis = await sharedRedis();
  const options = { redis: redis.url, detach: true };
  const [{ dir, run: id }, copy] = [await run(proseTask(), { ...options, out: folderWith() }), folderWith()];

  cpSync(dir, copy, { recursive: true });
  await resume(dir, { ...options, maxAttempts: 9 });
  await expect(resume(copy, options)).rejects.toThrow("another copy of its folder");

  rmSync(dir, { recursive: true });
  await cancel(id, { redis: redis.url, discard: true });
  expect(await redis.keysOf(id)).toEqual([`tillgreen:{${id}}:discarded`]);

  expect((await cancel(copy, { redis: "none" })).summary?.outcomes.cancelled).toBe(1);
});

test("bad tests are found by a worker before anything is spent", async () => {
  const redis = await sharedRedis();
  await worker(redis.url, "check");

  const task = addTask({ tests: { code: "assert add(1, 2) ==" } });
  await expect(run(task, { redis: redis.url, out: folderWith() })).rejects.toThrow("No draft could pass them");
});

test("what cannot travel is refused", async () => {
  const redis = "unix:///no/such.sock";

  await expect(run(proseTask(), { redis, scorer: () => ({ score: 5 }) })).rejects.toThrow("cannot travel");
  await expect(fix("true", { redis, onHost: true })).rejects.toThrow("works on this machine");
  await expect(run(addTask(), { redis, concurrency: 2 })).rejects.toThrow("each worker has its own");
  await expect(run(addTask(), { detach: true })).rejects.toThrow("detach needs a shared Redis");
});

test("a submitter that was away when its run was discarded does not start it again", async () => {
  const redis = await sharedRedis();
  const cwd = folderWith({ "task.json": JSON.stringify(proseTask()) });
  const submitter = start(["run", "task.json", "--redis", redis.url, "--out", "out"], { cwd });

  await until(async () => (await redis.client.llen("tillgreen:model:wait")) === 1);
  process.kill(submitter.pid, "SIGSTOP");
  await cancel(eventsIn(join(cwd, "out"))[0].run, { redis: redis.url, discard: true });
  process.kill(submitter.pid, "SIGCONT");

  expect(await submitter.ended).toMatchObject({ status: 2, stderr: expect.stringContaining("It was cancelled.") });
  expect(epochsOf(join(cwd, "out"))).toBe(1);
});

test("a reply that a full Redis cannot store is kept until it can, and one that nothing can store stops the run", async () => {
  const redis = await sharedRedis();
  let sabotage = (): Promise<unknown> => redis.client.config("SET", "maxmemory", "1");

  const { env, requests } = await messagesServer(
    () => (response) => void sabotage().then(() => draft(RIGHT)(response)),
  );
  await worker(redis.url, "both", [], env);
  const full = await run(addTask(), { redis: redis.url, out: folderWith(), detach: true });

  await until(async () => (await redis.client.info("errorstats")).includes("OOM"));
  await redis.client.config("SET", "maxmemory", "0");
  expect([(await resume(full.dir, { redis: redis.url })).outcomes.solved, requests.length]).toEqual([1, 1]);

  const out = folderWith();
  sabotage = () => redis.client.set(`tillgreen:{${eventsIn(out)[0].run}}:receipts`, "of the wrong type");

  expect((await run(addTask(), { redis: redis.url, out })).stopped).toContain("A step failed unexpectedly");
  expect(requests).toHaveLength(4);
});
