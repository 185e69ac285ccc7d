import { z } from "zod";
import type { SuiteName } from "../check/suites.js";
import type { Task } from "../task/task.js";
import { type Attempt, attemptsOf, standingOf } from "./attempts.js";
import { mostToolRounds } from "./conversation.js";
import { type History, interimOf, notesOf, type Role, unusableFirstReply } from "./history.js";
import { modelFailure, persistentFault } from "./retries.js";
import { capOf, type Settings } from "./settings.js";
import { checkStep, conversationStep, type Step } from "./step.js";

export const Outcome = z.enum(["solved", "overfit", "unsolved", "errored", "cancelled", "generated"]);
export type Outcome = z.infer<typeof Outcome>;

/** Only a run that checks nothing has samples that are `generated`. */
export const OutcomeCounts = z.object({
  solved: z.number(),
  overfit: z.number(),
  unsolved: z.number(),
  errored: z.number(),
  cancelled: z.number(),
  generated: z.number().optional(),
});
export type OutcomeCounts = z.infer<typeof OutcomeCounts>;

export interface Ending {
  type: "end";
  outcome: Outcome;
  reason?: string;
}

type LoopTask = Pick<Task, "tests" | "holdout" | "rubric" | "research" | "repository">;
type LoopSettings = Pick<
  Settings,
  | "max_attempts"
  | "max_prose_attempts"
  | "max_tokens"
  | "max_tokens_is_cap"
  | "strategy"
  | "bare_drafts"
  | "generate_only"
>;

/** The loop: what a sample's history calls for next. It is pure, so any process can ask at any time. */
export function next(task: LoopTask, settings: LoopSettings, history: History): Step | Ending {
  const attempts = attemptsOf(history);
  const last = attempts.at(-1);
  const mostRounds = mostToolRounds(task);

  const failureOf = (role: Role): string | undefined => modelFailure(interimOf(history, role), mostRounds);
  const ask = (role: Role): Step | Ending =>
    givenUp(history, role) ?? conversationStep(role, settings, history, mostRounds);
  const check = (suite: SuiteName, { draft }: Attempt): Step | Ending =>
    givenUp(history, "check") ?? checkStep(suite, draft, history);

  // If research or the critic comes to nothing, the draft makes do without.
  if (!last && task.research && !notesOf(history) && !failureOf("research")) return ask("research");

  // A retry would be a second sample, which a file of samples could not tell from a first.
  const missed = settings.generate_only ? unusableFirstReply(history) : undefined;
  if (missed) return end("unsolved", missed.message);
  if (last && settings.generate_only) return { type: "end", outcome: "generated" };

  if (last) {
    const standing = standingOf(task, last);

    if (standing === "untested") return check("tests", last);

    if (standing === "unjudged") {
      const failure = failureOf("judge");
      return failure === undefined ? ask("judge") : end("errored", `there is no judgement: ${failure}`);
    }

    // The holdout comes last, so that it runs once and no later prompt can depend on it.
    if (standing === "accepted") {
      if (!task.holdout || last.holdout?.verdict === "passed") return { type: "end", outcome: "solved" };
      if (!last.holdout) return check("holdout", last);

      return end("overfit", `it passed the tests, but on the holdout its verdict is ${last.holdout.verdict}`);
    }

    // No critique follows the last attempt, since nothing would read it.
    if (attempts.length >= capOf(task, settings)) return end("unsolved", whyUnsolved(task, attempts));

    // A judge's feedback is its own critique.
    const needsCritic = standing === "failed" && settings.strategy === "critic";
    if (needsCritic && !last.critique && !failureOf("critique")) return ask("critique");
  }

  const failure = failureOf("generate");
  return failure === undefined ? ask("generate") : end("unsolved", failure);
}

function givenUp(history: History, step: Role | "check"): Ending | undefined {
  const fault = persistentFault(interimOf(history, step));

  return fault === undefined ? undefined : end("errored", fault);
}

function whyUnsolved({ rubric }: LoopTask, attempts: readonly Attempt[]): string {
  if (rubric && attempts.some(({ judgement }) => judgement?.is_acceptable)) {
    return `no attempt that the judge found acceptable reached the min_score of ${rubric.min_score}`;
  }

  const scores = attempts.flatMap(({ judgement }) => judgement?.score ?? []);
  if (scores.length > 0) return `the judge accepted no attempt, and its best score was ${Math.max(...scores)} of 5`;

  return attempts.length === 1 ? "it did not pass" : `none of ${attempts.length} attempts passed`;
}

function end(outcome: Outcome, reason: string): Ending {
  return { type: "end", outcome, reason };
}

export function noOutcomes(): OutcomeCounts {
  return { solved: 0, overfit: 0, unsolved: 0, errored: 0, cancelled: 0 };
}

export function addOutcome(counts: OutcomeCounts, outcome: Outcome, times: number): void {
  counts[outcome] = (counts[outcome] ?? 0) + times;
}
