import { type Attempt, attemptsOf, standingOf } from "../loop/attempts.js";
import type { History } from "../loop/history.js";
import type { Ending } from "../loop/loop.js";
import { feedbackOn } from "../record/results.js";
import type { Task } from "../task/task.js";
import { causeOf } from "./cause.js";

/** What a line of a table says of a sample. All of it is of one attempt: the last that was checked or judged. */
export interface LastAttempt {
  /** A verdict, such as "timeout", or words such as "failed on the holdout" and "scored 1 of 5 (rejected)". */
  verdict: string;
  /** The start of what was wrong. */
  cause: string;
  tests?: [passed: number, total: number];
}

export function lastAttemptOf(task: Task, history: History, { outcome, reason }: Ending): LastAttempt {
  const last = attemptsOf(history).findLast(({ tests, judgement }) => tests ?? judgement);
  const { tests_passed = 0, tests_total } = last?.tests ?? {};

  return {
    verdict: last ? verdictOn(task, last) : "no verdict",
    cause: causeOf({ outcome, reason, feedback: last ? faultFoundIn(task, last) : "" }),
    tests: tests_total ? [tests_passed, tests_total] : undefined,
  };
}

/** A judge that accepts has something to say too, and that is no fault. */
function faultFoundIn(task: Task, attempt: Attempt): string {
  return feedbackOn(standingOf(task, attempt) === "rejected" ? attempt : { ...attempt, judgement: undefined });
}

/** It is "passed" only if nothing that came after the tests says otherwise. */
export function verdictOn(task: Task, attempt: Attempt): string {
  const { tests, holdout, judgement } = attempt;
  const standing = standingOf(task, attempt);

  if (holdout && holdout.verdict !== "passed") return `${holdout.verdict} on the holdout`;
  if (tests && tests.verdict !== "passed") return tests.verdict;
  if (judgement) return `scored ${judgement.score} of 5 (${standing})`;
  if (standing === "unjudged") return "not judged";

  return task.holdout && !holdout ? "holdout not run" : "passed";
}
