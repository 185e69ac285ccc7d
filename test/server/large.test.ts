import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { until } from "../support/cli.js";
import { server, sharedRedis, worker } from "../support/cluster.js";
import { containersOf } from "../support/docker.js";
import { addTask, RIGHT, WRONG } from "../support/tasks.js";

/** Enough for a body to be read in a thread. */
const PADDING = `\n# ${"x".repeat(300_000)}\n`;

test("other routes answer at once while one case of 15 MB is read and checked", async () => {
  const api = await server();
  const returns = Object.fromEntries(Array.from({ length: 900_000 }, (_, number) => [`k${number}`, number]));
  const task = { prompt: "p", entry_point: "f", tests: { cases: [{ args: [], returns }] } };
  const solution = "def f(): return {f'k{n}': n for n in range(900_000)}";

  const reply = api.post("/v1/check", JSON.stringify({ task, solution, timeout: 60 }));
  const waits = [];

  while ((await Promise.race([reply, sleep(20)])) === undefined) {
    const asked = performance.now();
    expect((await api.get("/healthz")).status).toBe(200);
    waits.push(performance.now() - asked);
  }

  expect((await reply).body).toMatchObject({ passed: true });
  expect(waits.length).toBeGreaterThan(10);
  expect(Math.max(...waits)).toBeLessThan(1000);
});

test.each(["private", "container", "shared"])("a large request is like a small one, on a %s Redis", async (kind) => {
  const url = kind === "shared" ? (await sharedRedis()).url : "none";
  if (kind === "shared") await worker(url, "check");
  const api = await server(["--redis", url], kind === "container" ? { PATH: "/no/redis" } : {});
  const check = async (body: object) => (await api.post("/v1/check", { task: addTask(), ...body })).body;

  expect(await Promise.all([RIGHT, WRONG].map((code) => check({ solution: code + PADDING })))).toMatchObject([
    { verdict: "passed" },
    { verdict: "failed", tests_passed: 1 },
  ]);
  expect(await check({ solution: PADDING, timeout: -1 })).toEqual(await check({ solution: "", timeout: -1 }));
  expect((await api.post("/v1/exec", { code: "print(len(input()))", stdin: "x".repeat(1e6) })).body.stdout).toBe(
    "1000000\n",
  );
});

test("hanging up on a large request ends its container", async () => {
  const api = await server();
  const hangUp = new AbortController();
  const body = JSON.stringify({ code: `import time\ntime.sleep(600)${PADDING}`, timeout: 200 });
  const headers = { "content-type": "application/json" };

  fetch(`${api.url}/v1/exec`, { method: "POST", headers, body, signal: hangUp.signal }).catch(() => {});
  await until(async () => (await containersOf(api.pid)).length > 0);
  hangUp.abort();

  await until(async () => (await containersOf(api.pid)).length === 0);
  expect(api.logs().filter(({ route }) => route === "/v1/exec")).toMatchObject([{ status: 499 }]);
});

test("a test program that is too large to compile is named, and is no fault", async () => {
  const api = await server();
  const code = Array.from({ length: 100_000 }, (_, n) => `assert add(${n}, 0) == ${n}`).join("\n");
  const { status, text } = await api.post("/v1/check", {
    task: addTask({ tests: { code } }),
    solution: RIGHT,
    memory: "128m",
  });

  expect([status, text]).toEqual([400, expect.stringContaining("could not be compiled within the limit on memory")]);
});
