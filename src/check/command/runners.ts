import type { Invocation, ReadFile } from "./invocation.js";

/** The runners whose results we can read. When one of them reports nothing, no test has run. */
const RUNNERS = [
  ["pytest", /\b(pytest|py\.test)\b/],
  ["unittest", /\bunittest\b|\b(manage\.py|django-admin) +test\b/],
  ["node", /\b(node|tsx)\b[^;&|\n]* --test\b|node:test/],
  ["go", /\bgo +test\b/],
  ["cargo", /\bcargo +test\b/],
  ["jest", /\b(jest|vitest)\b|\b(react-scripts|craco) +test\b/],
  ["mocha", /\bmocha\b/],
] as const;

export type Runner = (typeof RUNNERS)[number][0];

/** Looks in the command, and in the files that it starts. */
export function runnersOf({ commands, files }: Invocation, read: ReadFile): Runner[] {
  const started = files.flatMap((path) => read(path)?.match(/\b(unittest|pytest)\.main\b|["']node:test["']/g) ?? []);
  const texts = [...commands, ...started];

  return RUNNERS.flatMap(([name, pattern]) => (texts.some((text) => pattern.test(text)) ? [name] : []));
}
