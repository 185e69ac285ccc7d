// How fast a session opens and answers, beside llm-sandbox's. docs/performance.md has the figures and the method.

import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { z } from "zod";
import { searchForEngine } from "../src/sandbox/docker/engine/search.js";
import { ensureImage } from "../src/sandbox/docker/images/images.js";
import { installSandboxes } from "./speed/peers.js";
import { median, succeed } from "./speed/process.js";
import { print } from "./speed/race.js";
import { startService } from "./speed/service.js";

const [OPENINGS, COMMANDS] = [21, 500];
const [PEER_OPENINGS, PEER_COMMANDS] = [7, 50];

/** Long enough for the engine to finish with the last container. */
const PAUSE_MS = 1000;

const CHECK = {
  task: { prompt: "Add.", entry_point: "add", tests: { cases: [{ args: [2, 3], returns: 5 }] } },
  solution: "def add(a, b): return a + b",
};

const Times = z.object({ opening: z.array(z.number()), command: z.array(z.number()) });

const search = await searchForEngine(process.env);
if (!search) throw new Error("No Docker engine is running. Start yours, or run `tillgreen setup`.");

const own = Object.entries(process.env).filter(([name]) => !/^(ANTHROPIC|OPENAI|TILLGREEN)_/.test(name));
const env = { ...Object.fromEntries(own), DOCKER_HOST: search.address };
const folder = mkdtempSync(join(tmpdir(), "tillgreen-bench-"));

async function milliseconds(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await work();

  return performance.now() - started;
}

function report(what: string, times: readonly number[]): void {
  const slowest = Math.max(...times).toFixed(1);

  print(`${what.padEnd(58)} ${median(times).toFixed(1).padStart(7)} ms  (${times.length} times, at most ${slowest})`);
}

async function timeOurs(url: string): Promise<void> {
  const post = async <Reply>(path: string, body: object, reply: z.ZodType<Reply>): Promise<Reply> => {
    const headers = { "content-type": "application/json" };
    const response = await fetch(url + path, { method: "POST", headers, body: JSON.stringify(body) });

    return reply.parse(await response.json());
  };

  const open = async (): Promise<string> =>
    `/v1/sessions/${(await post("/v1/sessions", {}, z.object({ id: z.string() }))).id}`;
  const run = (session: string, language: string, code: string): Promise<unknown> =>
    post(`${session}/exec`, { language, code }, z.object({ stdout: z.literal("42\n") }));

  const times = { check: [] as number[], opening: [] as number[], ready: [] as number[] };

  for (let round = 0; round < OPENINGS; round++) {
    await sleep(PAUSE_MS);
    times.check.push(await milliseconds(() => post("/v1/check", CHECK, z.object({ passed: z.literal(true) }))));

    await sleep(PAUSE_MS);
    const started = performance.now();
    const session = await open();
    times.opening.push(performance.now() - started);

    await run(session, "python", "print(6 * 7)");
    times.ready.push(performance.now() - started);
    await fetch(url + session, { method: "DELETE" });
  }

  report("tillgreen: a fresh check", times.check);
  report("tillgreen: opening a session", times.opening);
  report("tillgreen: opening, and a first command", times.ready);

  const session = await open();

  for (const [language, code] of Object.entries({ python: "print(6 * 7)", bash: "echo 42" })) {
    const each: number[] = [];
    while (each.length < COMMANDS) each.push(await milliseconds(() => run(session, language, code)));

    report(`tillgreen: a command in ${language}`, each);
  }
}

try {
  print(`${cpus().length} cores of ${cpus()[0]?.model}`);

  const server = await startService(["serve", "--port", "0"], folder, env);
  await timeOurs(server.url).finally(() => server.stop());

  const image = await ensureImage({ engine: search.engine, env, notify: print }, "python");
  await installSandboxes({ folder, env, image });

  const script = fileURLToPath(new URL("speed/with_llm_sandbox_session.py", import.meta.url));
  const command = [join(folder, "venv/bin/python"), script, image, `${PEER_OPENINGS}`, `${PEER_COMMANDS}`];
  const { stdout } = await succeed(command, { env, cwd: folder });
  const times = Times.parse(JSON.parse(stdout.trim().split("\n").at(-1) ?? ""));

  report("llm-sandbox: opening, and a first command", times.opening);
  report("llm-sandbox: a command", times.command);
} finally {
  rmSync(folder, { recursive: true });
}
