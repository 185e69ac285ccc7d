import type { CheckResult } from "../check/verdict.js";
import { isPatch, mainCode, type Draft } from "../draft/draft.js";
import type { Critique } from "../task/recording.js";
import { accepts, type Judgement } from "../task/rubric.js";
import type { Task } from "../task/task.js";
import type { History } from "./history.js";

export interface Attempt {
  draft: Draft;
  tests?: CheckResult;
  holdout?: CheckResult;
  critique?: Critique;
  judgement?: Judgement;
}

export function attemptsOf(history: History): Attempt[] {
  const attempts: Attempt[] = [];

  for (const entry of history) {
    const last = attempts.at(-1);

    if (entry.type === "draft") attempts.push({ draft: entry.draft });
    if (entry.type === "check" && last) last[entry.suite] = entry.result;
    if (entry.type === "critique" && last) last.critique = entry.critique;
    if (entry.type === "judgement" && last) last.judgement = entry.judgement;
  }

  return attempts;
}

/** How an attempt stands with the tests and then the judge, who never overrules them. */
export function standingOf(
  task: Pick<Task, "tests" | "rubric">,
  { tests, judgement }: Attempt,
): "untested" | "failed" | "unjudged" | "rejected" | "accepted" {
  if (task.tests && !tests) return "untested";
  if (tests && tests.verdict !== "passed") return "failed";

  if (!task.rubric) return "accepted";
  if (!judgement) return "unjudged";

  return accepts(task.rubric, judgement) ? "accepted" : "rejected";
}

/** The accepted attempt, or else the one that passed the most tests, then has the highest score, then is the smaller patch, then came last. */
export function bestAttempt(task: Pick<Task, "tests" | "rubric">, attempts: readonly Attempt[]): Attempt | undefined {
  // Format 1 counted assertions and gave no total. Its counts compare only with each other.
  const hasTotal = attempts.map(({ tests }) => tests && tests.tests_total !== undefined);
  const isMixed = hasTotal.includes(true) && hasTotal.includes(false);

  const passes = ({ tests }: Attempt): number => {
    if (tests?.verdict === "passed") return Number.MAX_SAFE_INTEGER;

    return !tests ? -1 : isMixed && tests.tests_total === undefined ? 0 : tests.tests_passed;
  };
  const score = ({ judgement }: Attempt): number => judgement?.score ?? 0;
  const size = ({ draft }: Attempt): number => (isPatch(draft) ? mainCode(draft).length : 0);

  // A tree that nobody changed is no attempt at a fix.
  const written = attempts.filter(({ draft }) => !draft.changes || mainCode(draft) !== "");

  return (
    attempts.find((attempt) => standingOf(task, attempt) === "accepted") ??
    (written.length > 0 ? written : attempts)
      .toSorted((a, b) => passes(a) - passes(b) || score(a) - score(b) || size(b) - size(a))
      .at(-1)
  );
}

/** If the last draft repeats an earlier one, a sentence that says so. */
export function stallIn(attempts: readonly Attempt[]): string | undefined {
  const drafts = attempts.map(({ draft }) => normalized(draft));
  const first = drafts.indexOf(drafts.at(-1) ?? "");

  return first < drafts.length - 1 ? `attempt ${drafts.length} repeated attempt ${first + 1}` : undefined;
}

/** A draft without its blank lines, the spaces that end a line, and the order of its files. */
function normalized({ files }: Draft): string {
  const linesOf = (content: string): string[] =>
    content
      .split("\n")
      .map((line) => line.trimEnd())
      .filter(Boolean);

  return files
    .map(({ path, content }) => JSON.stringify([path, linesOf(content)]))
    .toSorted()
    .join();
}
