import { z } from "zod";
import type { StoredFile, SuiteOf } from "../../task/task.js";
import { jsonIn } from "../../task/text.js";

/** The runners whose results we can read. When one of them reports nothing, no test has run. */
const RUNNERS = [
  ["pytest", /\b(pytest|py\.test)\b/],
  ["unittest", /\bunittest\b/],
  ["node", /\b(node|tsx)\b[^;&|\n]* --test\b|node:test/],
  ["go", /\bgo +test\b/],
  ["cargo", /\bcargo +test\b/],
  ["jest", /\b(jest|vitest)\b/],
  ["mocha", /\bmocha\b/],
] as const;

export type Runner = (typeof RUNNERS)[number][0];

const Scripts = z.object({ scripts: z.record(z.string(), z.string()) });

/** Looks in the command, and in the files that it starts. */
export function runnersOf({ command, files }: SuiteOf<"command">): Runner[] {
  const texts = [command, ...files.flatMap((file) => whatItStarts(file, command))];

  return RUNNERS.flatMap(([name, pattern]) => (texts.some((text) => pattern.test(text)) ? [name] : []));
}

function whatItStarts({ path, content }: StoredFile, command: string): string[] {
  if (path === "package.json" && /\b(npm|yarn|pnpm)\b/.test(command)) {
    const scripts = Object.entries(Scripts.safeParse(jsonIn(content)).data?.scripts ?? {});
    return scripts.flatMap(([name, script]) => (command.includes(name) ? [script] : []));
  }

  if (path === "Makefile") return /\bmake\b/.test(command) ? [content] : [];
  if (!command.includes(path)) return [];

  return path.endsWith(".sh") ? [content] : (content.match(/\b(unittest|pytest)\.main\b|["']node:test["']/g) ?? []);
}
