import { run, type RunOptions, type Summary } from "../../src/index.js";
import { folderWith, rowsOf } from "./files.js";
import type { Script } from "./loopback.js";
import { messagesServer } from "./messages-server.js";
import { addTask } from "./tasks.js";

/** Runs the real loop, queue and containers, with the real SDK talking to a scripted server. */
export async function runWith(script: Script, options: RunOptions = {}, tasks: Parameters<typeof run>[0] = addTask()) {
  const { requests, env } = await messagesServer(script);
  const summary = await run(tasks, { out: folderWith(), ...options, env: { ...env, ...options.env } });

  return { requests, ...outcomeOf(summary) };
}

export function outcomeOf(summary: Summary) {
  const rows = rowsOf(summary.dir, "results.jsonl");
  const entries = rowsOf(summary.dir, "events.jsonl").flatMap(({ entry }) => entry ?? []);

  return { summary, out: summary.dir, rows, row: rows[0], entries };
}

/** The first letter of each request's role. */
export function rolesOf(requests: { role: string }[]): string {
  return requests.map(({ role }) => role[0]).join("");
}
