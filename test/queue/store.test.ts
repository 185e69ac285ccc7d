import { setTimeout as sleep } from "node:timers/promises";
import { Queue } from "bullmq";
import { afterAll, expect, onTestFinished, test } from "vitest";
import type { Entry } from "../../src/loop/history.js";
import type { Settings } from "../../src/loop/settings.js";
import { NO_USAGE } from "../../src/loop/usage.js";
import type { ModelAnswer } from "../../src/model/model.js";
import { Dispatcher, QUEUE_PREFIX } from "../../src/queue/dispatch.js";
import { prepareRedis } from "../../src/queue/redis/private.js";
import { now } from "../../src/record/events.js";
import { consumeQueue } from "../../src/worker/consumer.js";
import type { StepHandling } from "../../src/worker/handle-step.js";
import { modelHandler, type StepHandler } from "../../src/worker/step-handlers.js";
import { until } from "../support/cli.js";
import { addTask, loadTasks } from "../support/tasks.js";

const server = await (await prepareRedis(process.env, () => {}))();
const redis = server.connect();
const dispatcher = new Dispatcher(redis);
const modelQueue = new Queue("model", { connection: redis, prefix: QUEUE_PREFIX });

afterAll(async () => {
  await Promise.all([dispatcher.close(), modelQueue.close()]);
  redis.disconnect();
  await server.stop();
});

const settings: Settings = {
  command: "run",
  max_attempts: 2,
  strategy: "critic",
  models: null,
  max_tokens: 10,
  k: null,
  min_pass_rate: 1,
  concurrency: 1,
  model_concurrency: 1,
};
const call = { role: "generate", model: "m", usage: NO_USAGE, cost_usd: 1, request: {}, response: {} } as const;
const nothing = { dollars: 0, tokens: 0 };
const declined: Entry = { type: "declined", step: "generate", message: "no" };

async function openRun(samples: number, window: number, changes: Partial<Settings> = {}) {
  await redis.flushall();
  const store = dispatcher.storeOf({ run: "r", epoch: 1 });

  await store.open({ ...settings, ...changes }, 10, window, nothing);
  await store.submit(
    await loadTasks([addTask()]),
    Array.from({ length: samples }, (_, index) => ({ sample: { index, task_id: "add", sample: index }, entries: [] })),
  );

  return store;
}

function step(index: number) {
  return {
    type: "step",
    time: now(),
    index,
    task_id: "add",
    sample: index,
    attempt: 1,
    entry: declined,
    seconds: 0,
    call,
  } as const;
}

/** Each worker has a connection of its own, as one on another host would. */
function work(handle: StepHandler, onDisk?: StepHandling["onDisk"]) {
  const own = new Dispatcher(server.connect());
  const errors: Error[] = [];
  const worker = consumeQueue({
    queue: "model",
    concurrency: 4,
    dispatcher: own,
    handle,
    onDisk,
    mostFailures: 1,
    onLeft() {},
    onError: (error) => errors.push(error),
  });

  onTestFinished(async () => {
    await worker.stop();
    await own.close();
    own.redis.disconnect();

    expect(errors).toEqual([]);
  });
}

test("of two appends at one position one wins, and the loser's spending is still recorded", async () => {
  const store = await openRun(1, 1);
  await store.admit([]);

  expect(await Promise.all([store.append(0, step(0)), store.append(0, step(0))])).toEqual([11, 12]);
  expect((await store.load(0))?.entries).toEqual([declined]);
  expect(await store.eventsAfter(10)).toMatchObject([
    { seq: 11, type: "step" },
    { seq: 12, type: "spent", call: { cost_usd: 1 } },
  ]);

  await store.trim(11);
  expect(await store.eventsAfter(0)).toMatchObject([{ seq: 11 }, { seq: 12 }]);
});

test("nothing is appended to a stopped run or an old epoch", async () => {
  const old = await openRun(1, 1);
  await old.admit([]);
  await old.stop("first");
  await old.stop("second");
  await old.append(0, step(0));

  expect(await old.eventsAfter(0)).toMatchObject([{ type: "stopped", reason: "first" }, { type: "spent" }]);

  const current = dispatcher.storeOf({ run: "r", epoch: 2 });
  await current.open(settings, 12, 1, nothing);
  await current.submit([], [{ sample: { index: 0, task_id: "add", sample: 0 }, entries: [] }]);
  await current.admit([]);
  await old.append(0, step(0));

  expect(await old.load(0)).toBeUndefined();
  expect((await current.load(0))?.entries).toEqual([]);
});

test("the window admits a sample when one ends, and offers it until its job is known to be queued", async () => {
  const store = await openRun(5, 2);

  expect(await store.admit([])).toEqual([0, 1]);
  expect(await store.admit([0])).toEqual([1]);
  expect(await store.admit([], 0), "nobody else repeats that work").toEqual([]);

  const ended = { type: "ended", time: now(), index: 0, task_id: "add", sample: 0, outcome: "solved" } as const;
  await store.finish(ended);
  await store.finish(ended);

  expect(await store.admit([1])).toEqual([2]);
  expect(await store.eventsAfter(0)).toHaveLength(1);
});

test("a job whose worker died after storing its step does no step again, and the run goes on", async () => {
  const store = await openRun(3, 1);
  await dispatcher.admit(store);
  await store.append(0, step(0));

  const performed: number[] = [];
  work(async (_step, { sample }) => (performed.push(sample.index), { entry: declined }));

  await until(async () => (await store.eventsAfter(0)).filter(({ type }) => type === "ended").length === 3);
  expect(performed).toEqual([1, 2]);
  await expect.poll(async () => Object.values(await modelQueue.getJobCounts()).reduce((a, b) => a + b)).toBe(0);
});

test("a paid step does not finish until its reply is on disk", async () => {
  const store = await openRun(1, 1);
  await dispatcher.admit(store);

  let written: (() => void) | undefined;
  work(
    async () => ({ entry: declined, call }),
    (_seq, _store, signal) => new Promise((resolve) => signal.addEventListener("abort", (written = () => resolve()))),
  );
  await until(() => written);
  // By then the worker has seen that the step is no longer wanted.
  await sleep(1200);
  expect(await store.eventsAfter(0)).toMatchObject([{ type: "step" }]);
  expect(await modelQueue.getActiveCount()).toBe(1);

  written?.();
  await until(async () => (await store.eventsAfter(0)).at(-1)?.type === "ended");
});

test("a run stops when every live sample is parked, and a late job parks none", async () => {
  const store = await openRun(2, 2);
  const stops = async () => (await store.eventsAfter(0)).filter(({ type }) => type === "stopped");
  await store.admit([]);

  await store.append(0, step(0));
  await store.park(0, 0, "late");
  await store.park(1, 0, "spent");
  expect(await stops()).toEqual([]);

  await store.finish({ type: "ended", time: now(), index: 0, task_id: "add", sample: 0, outcome: "solved" });
  expect(await stops()).toMatchObject([{ reason: "spent" }]);
});

/** A model at a dollar a call. */
const priced: Partial<Settings> = {
  models: { generate: { provider: "openai", name: "m", price: { input: 1e6, output: 0 } } },
};

function performerThat(answer: () => Promise<ModelAnswer>): StepHandler {
  const spent = { usage: { ...NO_USAGE, input_tokens: 1 }, fallbacks: [], request: {}, response: {} };

  return modelHandler(async () => ({ answer: await answer(), ...spent }), {});
}

test("a budget holds across workers, which overshoot it only by the calls in flight and lose none of those", async () => {
  const store = await openRun(200, 40, { ...priced, max_cost: 30 });
  await dispatcher.admit(store);

  const calls = [0, 0, 0];
  for (const worker of calls.keys()) {
    work(
      performerThat(async () => {
        calls[worker]! += 1;
        await until(() => calls.every(Boolean));
        return { type: "refused", message: "" };
      }),
    );
  }

  await until(async () => (await store.eventsAfter(0)).some(({ type }) => type === "stopped"));
  const events = await store.eventsAfter(0);
  const made = calls.reduce((a, b) => a + b);

  expect(made).toBeGreaterThanOrEqual(30);
  expect(made).toBeLessThan(30 + 3 * 4);
  expect(events.filter(({ type }) => type === "ended")).toHaveLength(made);
  expect(events.at(-1)).toMatchObject({ type: "stopped", reason: expect.stringContaining("--max-cost") });
});

test("a rate limit that one worker meets holds back another, and a shorter one does not cut the wait", async () => {
  const store = await openRun(6, 6, priced);
  const began = Date.now();

  await dispatcher.slowDown(1.5);
  await new Dispatcher(redis).slowDown(0.1);
  await dispatcher.admit(store);

  const times: number[] = [];
  work(performerThat(async () => (times.push(Date.now()), { type: "refused", message: "" })));

  await until(() => times.length === 6);
  expect(Math.min(...times) - began).toBeGreaterThanOrEqual(1490);
});
