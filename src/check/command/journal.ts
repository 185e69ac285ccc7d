import { z } from "zod";
import { jsonIn } from "../../input/text.js";
import type { RunnerResult, Tally } from "./tally.js";

/** What the hooks in sandbox-images/command append to their journal, one to a line. */
const Entry = z.discriminatedUnion("event", [
  z.object({ event: z.literal("expect") }),
  z.object({ event: z.enum(["start", "end"]), runner: z.enum(["pytest", "unittest", "jest", "mocha"]) }),
  z.object({
    event: z.literal("test"),
    name: z.string(),
    verdict: z.enum(["passed", "failed", "skipped"]),
    detail: z.string(),
    file: z.string().max(1000).optional(),
  }),
  z.object({ event: z.literal("error"), name: z.string(), detail: z.string() }),
]);

export const UNFINISHED = "It ended before it had reported.";

/** Whether each failure says why it failed. If not, feedback needs the command's output, which also mentions tests that passed. */
export function haveDetails(failures: readonly RunnerResult[]): boolean {
  return failures.length > 0 && failures.every(({ detail }) => detail !== "" && detail !== UNFINISHED);
}

export function isJournal(report: string): boolean {
  return Entry.safeParse(jsonIn(report.split("\n", 1)[0] ?? "")).success;
}

/** Adds the results in a journal, and a failure for each runner that started and did not end. */
export function readJournal(journal: string, tally: Tally): void {
  const running = new Map<string, number>();

  for (const line of journal.split("\n")) {
    const entry = line.startsWith('{"event"') ? Entry.safeParse(jsonIn(line)).data : undefined;
    if (!entry || entry.event === "expect") continue;

    if (entry.event === "test") tally.add(entry.name, entry.verdict, entry.detail, entry.file);
    else if (entry.event === "error") tally.addError(entry.name, entry.detail);
    else running.set(entry.runner, (running.get(entry.runner) ?? 0) + (entry.event === "start" ? 1 : -1));
  }

  for (const [runner, count] of running) if (count > 0) tally.addError(runner, UNFINISHED);
}
