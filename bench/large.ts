import { rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Format } from "../src/report/format.js";
import {
  bundled,
  folder,
  inNewFolder,
  measure,
  type Measured,
  print,
  startService,
  writeRows,
} from "./large/measure.js";

// Large inputs under a cap on memory. docs/performance.md has the figures. Arguments choose cases by name.

const MAIN = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const INSTANT = await bundled(fileURLToPath(new URL("large/instant.ts", import.meta.url)));
const MOST_BYTES = 400e6;
const PORT = 18_484;
const SUM = "import sys\nprint(sum(map(int, sys.stdin.read().split())))\n";

/** Ten cases of about this many bytes in all. */
function stdioTask(index: number, bytes: number): object {
  const stdio = Array.from({ length: 10 }, (_, number) => {
    const line = `${index} ${number} 1234567\n`;
    const lines = Math.ceil(bytes / 10 / (line.length + 1));

    return { input: line.repeat(lines), output: String(lines * (index + number + 1_234_567)) };
  });

  return { id: `t${index}`, prompt: "Print the sum.", tests: { stdio } };
}

/** Each is given a tenth of its input and then all of it, and returns the commands that it measured. */
const CASES: Record<string, (share: number) => Promise<Record<string, Measured>>> = {
  /** 2 GB of stdio tasks: half in tasks of 1 MB, and half in tasks of 20 kB. */
  async tasks(share) {
    const [large, small] = [1000 * share, 50_000 * share];
    const ids = Array.from({ length: large + small }, (_, index) => `t${index}`);

    await writeRows("tasks.jsonl", ids.length, (index) => stdioTask(index, index < large ? 1e6 : 2e4));
    await writeRows("samples.jsonl", ids.length, (index) => ({ task_id: ids[index], solution: SUM }));

    return {
      check: await measure([INSTANT, "tasks.jsonl", "samples.jsonl", "run"], ids.length),
      report: await measure([MAIN, "report", "run"]),
    };
  },

  /** One task with 100 MB of cases, in real containers. */
  async task(share) {
    await writeRows("task.json", 1, () => stdioTask(0, 1e8 * share));
    await writeRows("samples.jsonl", 1, () => ({ task_id: "t0", solution: SUM }));

    const local = await measure([MAIN, "check", "task.json", "samples.jsonl", "--out", "run"], 1);
    const socket = join(folder(), "redis.sock");
    const stopRedis = startService("redis-server", ["--port", "0", "--unixsocket", socket, "--save", ""]);
    const stopWorker = startService(process.execPath, [
      MAIN,
      "worker",
      "--role",
      "check",
      "--redis",
      `unix://${socket}`,
    ]);

    try {
      await sleep(3000);
      rmSync(join(folder(), "run"), { recursive: true });

      return {
        local,
        shared: await measure(
          [MAIN, "check", "task.json", "samples.jsonl", "--out", "run", "--redis", `unix://${socket}`],
          1,
        ),
      };
    } finally {
      await stopWorker();
      await stopRedis();
    }
  },

  /** A million samples of 200 tasks, of which every third fails, and a report in each format. */
  async samples(share) {
    const count = 1_000_000 * share;
    await writeRows("tasks.jsonl", 200, (index) => stdioTask(index, 200));
    await writeRows("samples.jsonl", count, (index) => ({
      task_id: `t${index % 200}`,
      solution: `# ${index % 3 === 0 ? "wrong" : "right"} ${index}\n${SUM}`,
      seed: index,
    }));

    const measured: Record<string, Measured> = {
      check: await measure([INSTANT, "tasks.jsonl", "samples.jsonl", "run"], count - Math.ceil(count / 3)),
    };
    for (const format of Format.options) measured[format] = await measure([MAIN, "report", "run", "--format", format]);

    return measured;
  },

  /** 15 MB of cases for /v1/check. The time is the slowest answer of /healthz meanwhile. */
  async body(share) {
    const cases = Array.from({ length: 400_000 * share }, (_, n) => ({ args: [n, 1000], returns: n + 1000 }));
    const task = { prompt: "Add.", entry_point: "add", tests: { cases }, limits: { timeout: 120, memory: "1g" } };
    const body = Buffer.from(JSON.stringify({ task, solution: "add = int.__add__\n" }));
    const url = `http://127.0.0.1:${PORT}`;
    const stop = startService(process.execPath, [MAIN, "serve", "--port", String(PORT)]);

    try {
      while (
        !(await fetch(`${url}/healthz`).then(
          ({ ok }) => ok,
          () => false,
        ))
      )
        await sleep(100);

      const started = performance.now();
      const reply = fetch(`${url}/v1/check`, {
        method: "POST",
        headers: { "content-type": "application/json" },
        body,
      }).then((response) => response.text());
      let slowest = 0;

      while ((await Promise.race([reply, sleep(20)])) === undefined) {
        const asked = performance.now();
        if (!(await fetch(`${url}/healthz`)).ok) throw new Error("/healthz failed");
        slowest = Math.max(slowest, performance.now() - asked);
      }

      if (!(await reply).includes('"passed":true')) throw new Error(await reply);
      if (slowest > 1000) throw new Error(`/healthz took ${slowest} ms`);
      print(`  ${(body.length / 1e6).toFixed(1)} MB: the slowest /healthz took ${slowest.toFixed(0)} ms`);

      return { check: { seconds: (performance.now() - started) / 1000 } };
    } finally {
      await stop();
    }
  },
};

const chosen = process.argv.slice(2);

for (const [name, run] of Object.entries(CASES).filter(([key]) => chosen.length === 0 || chosen.includes(key))) {
  print(name);
  const tenth = await inNewFolder(() => run(0.1));
  const whole = await inNewFolder(() => run(1));

  for (const [command, { seconds, peak }] of Object.entries(whole)) {
    const factor = seconds / (tenth[command]?.seconds ?? NaN);
    const memory = peak === undefined ? "" : `, at most ${(peak / 1e6).toFixed(0)} MB`;

    print(`  ${command}: ${seconds.toFixed(1)} s, which is ${factor.toFixed(1)} times a tenth's${memory}`);
    if (factor > 11 || (name !== "task" && (peak ?? 0) > MOST_BYTES)) process.exitCode = 1;
  }
}
