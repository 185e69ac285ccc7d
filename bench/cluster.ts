// How the rate grows with workers, and how many steps one Redis carries. docs/performance.md has the figures.

import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Redis } from "ioredis";
import { check, type Summary } from "../src/index.js";
import { Dispatcher } from "../src/queue/dispatch.js";
import { HEARTBEAT_MS, Roster } from "../src/queue/roster.js";
import { FORMAT } from "../src/record/folder.js";
import { DEFAULT_LIMITS } from "../src/sandbox/limits.js";
import { consumeQueue } from "../src/worker/consumer.js";
import type { StepHandler } from "../src/worker/step-handlers.js";

const MAIN = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));

const SLEEP_SECONDS = 10;
const SAMPLES_A_WORKER = 5;
const STEPS = 10_000;
const SLOTS = 64;

const TASK = {
  id: "add",
  prompt: "Add.",
  entry_point: "add",
  limits: { timeout: 30 },
  tests: { cases: [{ args: [2, 3], returns: 5 }] },
};

const folder = mkdtempSync(join(tmpdir(), "tillgreen-bench-"));
const socket = join(folder, "redis.sock");
const url = `unix://${socket}`;
const children: ChildProcess[] = [];

function start(program: string, ...args: string[]): ChildProcess {
  const child = spawn(program, args, { cwd: folder, stdio: "ignore" });

  children.push(child);
  return child;
}

function print(line: string): void {
  process.stdout.write(`${line}\n`);
}

/** The time is from the run's first event to its last. */
async function score(count: number, solution: string): Promise<Summary> {
  const samples = Array.from({ length: count }, () => ({ task_id: TASK.id, solution }));
  const summary = await check(TASK, samples, { redis: url, out: mkdtempSync(join(folder, "run-")) });

  if (summary.outcomes.solved !== count) throw new Error(`only ${summary.outcomes.solved} of ${count} passed`);
  return summary;
}

/** Real workers and containers. The candidates sleep, so that cores are not the limit. */
async function rateOf(redis: Redis, count: number): Promise<number> {
  const args = [MAIN, "worker", "--role", "check", "--concurrency", "1", "--redis", url];
  const workers = Array.from({ length: count }, () => start(process.execPath, ...args));

  while ((await Roster.read(redis)).working("check").length < count) await sleep(100);

  const solution = `import time\ntime.sleep(${SLEEP_SECONDS})\nadd = int.__add__\n`;
  const { samples, seconds } = await score(count * SAMPLES_A_WORKER, solution);

  for (const worker of workers) worker.kill();
  await Promise.all(workers.map((worker) => once(worker, "exit")));

  return samples / seconds;
}

async function busySeconds(redis: Redis): Promise<number> {
  const times = (await redis.info("cpu")).matchAll(/^used_cpu_(?:sys|user):([\d.]+)/gm);

  return [...times].reduce((total, [, seconds]) => total + Number(seconds), 0);
}

/** The real queue, store and collector, with a check that takes no time. */
async function stepsCarried(redis: Redis): Promise<{ measured: number; atMost: number }> {
  const result = { verdict: "passed", trust: "sealed", feedback: "", tests_passed: 1, seconds: 0, memory: 0 } as const;
  const handle: StepHandler = async () => ({ entry: { type: "check", suite: "tests", image: "", result } });

  const dispatcher = new Dispatcher(redis);
  const onError = (error: Error): void => print(`error: ${error.message}`);
  const worker = consumeQueue({
    queue: "check",
    concurrency: SLOTS,
    dispatcher,
    handle,
    onError,
    mostFailures: 1,
    onLeft() {},
  });

  const offer = { concurrency: SLOTS, ceilings: DEFAULT_LIMITS, images: [], packages: false };
  const beat = (): Promise<Roster> =>
    Roster.read(redis, { id: "bench", version: "", format: FORMAT, owner: "", state: "ready", check: offer });
  const beating = setInterval(() => void beat(), HEARTBEAT_MS);
  await beat();

  const before = await busySeconds(redis);
  const { seconds } = await score(STEPS, `${"# The size of a usual draft.\n".repeat(30)}add = int.__add__\n`);
  const busy = (await busySeconds(redis)) - before;

  clearInterval(beating);
  await worker.stop();
  await dispatcher.close();

  return { measured: STEPS / seconds, atMost: STEPS / busy };
}

start("redis-server", "--port", "0", "--unixsocket", socket, "--appendonly", "yes", "--save", "");
const redis = new Redis({ path: socket, maxRetriesPerRequest: null }).on("error", () => {});

try {
  const [one, eight] = [await rateOf(redis, 1), await rateOf(redis, 8)];

  print(`1 worker: ${one.toFixed(3)} samples a second`);
  print(`8 workers: ${eight.toFixed(3)}, which is ${((100 * eight) / 8 / one).toFixed(1)}% of 8 times that`);

  const { measured, atMost } = await stepsCarried(redis);
  print(
    `Steps a second: ${measured.toFixed(0)} here, and ${atMost.toFixed(0)} for each second of Redis's own CPU time`,
  );
} finally {
  redis.disconnect();
  for (const child of children) child.kill("SIGKILL");
  rmSync(folder, { recursive: true, force: true });
}
