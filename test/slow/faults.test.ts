import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { recipeFor } from "../../src/sandbox/docker/images/images.js";
import { start } from "../support/cli.js";
import { sharedRedis, worker } from "../support/cluster.js";
import { eventsIn } from "../support/crashes.js";
import { containersOf } from "../support/docker.js";
import { secondEngine } from "../support/engine.js";
import { folderWith, jsonl, rowsOf } from "../support/files.js";
import type { Request } from "../support/loopback.js";
import { critique, draft, messagesServer } from "../support/messages-server.js";
import { WHOLE } from "../support/size.js";
import { addTasks, RIGHT, WRONG } from "../support/tasks.js";

const SAMPLES = WHOLE ? 500 : 340;
const CALLS_A_WORKER = 3;

const soon = <Value>(condition: () => Value) => vi.waitUntil(condition, { timeout: 180_000, interval: 200 });

function questionIn({ role, prompt }: Request) {
  const number = Number(/number (\d+)/.exec(prompt)![1]);

  return {
    number,
    key: `${number} ${role === "critic" ? "critique" : prompt.includes("# first") ? "draft 2" : "draft 1"}`,
  };
}

/** One task in ten needs a second attempt, and half of those fail it too. */
function answerTo(request: Request) {
  const { number, key } = questionIn(request);
  if (request.role === "critic") return critique("It adds nothing.");

  return key.endsWith("1") ? draft(`${number % 10 ? RIGHT : WRONG}# first\n`) : draft(number % 20 ? RIGHT : WRONG);
}

/** What each sample's steps came to. Calls that were lost with a worker are still billed, so bills may differ. */
function outcomeIn(dir: string) {
  const stories = Array.from({ length: SAMPLES }, (): string[] => []);

  for (const { index, entry } of eventsIn(dir)) {
    if (entry && entry.type !== "fault") stories[index]!.push(entry.result?.verdict ?? entry.type);
  }

  return {
    stories,
    rows: rowsOf(dir, "results.jsonl").map((row) => ({ ...row, usage: 0, cost_usd: 0, seconds: 0, memory: 0 })),
  };
}

test("hundreds of samples come out of every kind of fault as they do out of a calm run", async () => {
  const [redis, other] = [await sharedRedis(), await secondEngine([recipeFor("python").tag])];
  let delay = 0;
  const { env, requests } = await messagesServer(
    (request) => (response) => void setTimeout(answerTo(request), delay, response),
  );

  const calls = ["--model-concurrency", String(CALLS_A_WORKER)];
  const startChecker = () => worker(redis.url, "check", [], { DOCKER_HOST: `unix://${other.socket}` });
  const startAsker = () => worker(redis.url, "model", calls, env);
  const [both, checker, asker] = await Promise.all([
    worker(redis.url, "both", calls, env),
    startChecker(),
    startAsker(),
  ]);

  const cwd = folderWith({ "tasks.jsonl": jsonl(addTasks(SAMPLES)) });
  const command = (...args: string[]) => start([...args, "--redis", redis.url], { cwd });
  const submit = (out: string, ...flags: string[]) =>
    command("run", "tasks.jsonl", "--max-attempts", "2", "--out", out, ...flags);

  expect((await submit("calm", "--containers", "reused").ended).status).toBe(1);
  const calmCalls = requests.splice(0).length;

  const dir = join(cwd, "storm");
  const submitter = submit("storm");
  const ended = () => eventsIn(dir).filter(({ type }) => type === "ended").length;

  const afterMore = async (samples: number) => {
    const goal = ended() + samples;
    await soon(() => ended() >= goal);
  };

  /** Stops a worker at a moment when it holds a job of the queue, and returns the keys of all that are in flight. */
  const catchBusy = async (victim: typeof both, queue: string) => {
    for (;;) {
      victim.signal("SIGSTOP");
      const active = (await redis.client.lrange(`tillgreen:${queue}:active`, 0, -1)).map(
        (id) => `tillgreen:${queue}:${id}`,
      );

      // The other worker finishes its own meanwhile.
      await sleep(1500);
      if (active.length > 0 && (await redis.client.exists(active)) > 0) return active;

      victim.signal("SIGCONT");
      await sleep(200);
    }
  };

  const kill = async (victim: typeof both, queue: string) => {
    const active = await catchBusy(victim, queue);
    const died = performance.now() - 1500;

    victim.signal("SIGKILL");
    await soon(async () => (await redis.client.exists(active)) === 0);
    return (performance.now() - died) / 1000;
  };

  await afterMore(10);
  const resumedAfter = [await kill(checker, "check")];
  const replacement = await startChecker();

  delay = 600;
  await afterMore(10);
  resumedAfter.push(await kill(asker, "model"));
  await startAsker();

  await afterMore(10);
  const held = await catchBusy(both, "check");
  await soon(async () => (await redis.client.exists(held)) === 0);
  both.signal("SIGCONT");
  delay = 0;

  await afterMore(10);

  do {
    await other.restart();

    const linesBefore = replacement.logs().length;
    await soon(() => replacement.logs().some(({ verdict }, at) => verdict && at >= linesBefore));
  } while (!replacement.logs().some(({ msg, fault }) => fault ?? msg.includes("during a check")));

  await afterMore(10);
  await redis.kill();
  await sleep(10_000);
  await redis.restart();

  await afterMore(10);
  process.kill(submitter.pid, "SIGKILL");
  await submitter.ended;

  const endedBeforeTheLast = ended();
  expect(endedBeforeTheLast).toBeLessThan(SAMPLES);
  expect((await command("resume", "storm").ended).status).toBe(1);

  const { stories, rows } = outcomeIn(dir);
  expect({ stories, rows }).toEqual(outcomeIn(join(cwd, "calm")));
  expect([rows.length, rows.filter(({ passed }) => passed).length, ended()]).toEqual([
    SAMPLES,
    SAMPLES - SAMPLES / 20,
    SAMPLES,
  ]);

  const stored = eventsIn(dir).filter(({ type, call }) => type === "step" && call);
  const storedAt = new Map(
    stored
      .filter(({ entry }) => entry.type !== "fault")
      .map(({ index, entry, attempt, time }) => [
        `${index} ${entry.type === "draft" ? `draft ${attempt}` : "critique"}`,
        Date.parse(time),
      ]),
  );

  expect(requests.filter((request) => request.at > storedAt.get(questionIn(request).key)!)).toEqual([]);
  expect(storedAt.size).toBe(calmCalls);
  expect(requests.length - calmCalls).toBeLessThanOrEqual(2 * CALLS_A_WORKER);
  expect(Math.max(...resumedAfter)).toBeLessThan(15);

  expect(await redis.keysOf(eventsIn(dir)[0].run)).toEqual([]);
  await expect
    .poll(async () => [...(await containersOf(both.pid)), ...(await other.engine.listContainers({ all: true }))], {
      timeout: 15_000,
    })
    .toEqual([]);

  const faults = eventsIn(dir).filter(({ entry }) => entry?.type === "fault");
  process.stderr.write(
    `${JSON.stringify({ resumedAfter, repeatedCalls: requests.length - calmCalls, faults: faults.map(({ entry }) => entry.message), endedBeforeTheLast })}\n`,
  );
}, 900_000);
