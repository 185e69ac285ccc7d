import { existsSync } from "node:fs";
import { join } from "node:path";
import { rowsOf } from "./files.js";
import type { Request } from "./loopback.js";
import { critique, draft } from "./messages-server.js";
import { RIGHT, WRONG } from "./tasks.js";

/** Task n is solved on attempt n % 3 + 1, and every fourth never. The reply depends on the request alone. */
export function steadyModel({ role, prompt }: Request) {
  const number = Number(/number (\d+)/.exec(prompt)![1]);
  const attempt = Number(/# attempt (\d+)/.exec(prompt)?.[1] ?? 0) + 1;
  if (role === "critic") return critique(`cause ${attempt - 1}`);

  return draft(`${number % 4 !== 3 && attempt > number % 3 ? RIGHT : WRONG}# attempt ${attempt}\n`);
}

export function eventsIn(dir: string) {
  return existsSync(join(dir, "events.jsonl")) ? rowsOf(dir, "events.jsonl") : [];
}
