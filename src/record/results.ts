import { join } from "node:path";
import { z } from "zod";
import { admit, totalOf } from "../check/suites.js";
import { CheckResult, TestResult, Trust, Verdict } from "../check/verdict.js";
import { mainCode, writtenDraft } from "../draft/draft.js";
import { Extraction } from "../draft/reply/read.js";
import { parseJson } from "../input/exact-json.js";
import { type Attempt, attemptsOf, bestAttempt } from "../loop/attempts.js";
import { hintsOf, type History, NO_CONTAINER, notesOf } from "../loop/history.js";
import { type Ending, Outcome } from "../loop/loop.js";
import { metadataOf } from "../task/metadata.js";
import { Citation } from "../task/research.js";
import { Finding } from "../task/rubric.js";
import type { Task } from "../task/task.js";
import { FILES, locateRun } from "./folder.js";
import { readLines } from "./lines.js";
import { Miss, missOfFirstReply } from "./misses.js";
import { disputedIn, trustOfPass } from "./passes.js";
import type { Sample } from "./samples.js";
import { Bill } from "./spending.js";

/** A line of results.jsonl. But for `seconds` and `memory`, the same candidates give the same rows. */
export const Result = z.object({
  task_id: z.string(),
  sample: z.number(),
  outcome: Outcome,
  passed: z.boolean(),

  /** Of the last check of `tests`. */
  verdict: Verdict.nullable(),
  holdout_verdict: Verdict.nullable(),
  trust: Trust.nullable(),
  attempts: z.number(),

  /** Present if the best attempt is not the one that was checked last: its number, from 1. */
  best_attempt: z.number().optional(),

  /** The solution, the answer or the best attempt, and what was wrong with it. */
  code: z.string().nullable(),
  feedback: z.string(),
  reason: z.string().optional(),

  /** What the judge made of it. */
  score: z.number().optional(),
  findings: z.array(Finding).optional(),

  /** What research cited, if the task asks for research. Null if the drafts had to do without. */
  citations: z.array(Citation).nullish(),

  /** How many drafts were written afresh, because the one before was a repeat. */
  stalls: z.number().optional(),

  /** Present if a model was called. */
  ...Bill.partial().shape,

  /** All of its files, unless it is only the task's main one. */
  files: z.record(z.string(), z.string()).optional(),

  /** How it did in each `stdio` case or test of a command, or that a command gave only its exit status. */
  tests: z.array(TestResult).optional(),
  exit_status_only: z.boolean().optional(),

  /** Of its cases, test functions or top-level assertions. Null if there are no tests, or in a check of format 1. */
  tests_passed: z.number().nullable().default(null),
  tests_total: z.number().nullable().default(null),

  /** Of the last check of `tests`. */
  ...CheckResult.pick({ seconds: true, memory: true }).partial().shape,

  /** Present if its sealed run was followed by one in a single process, and if it passed only there. */
  ...CheckResult.pick({ second_run: true, disputed: true, dispute: true }).shape,

  /** From `fix`: the command ran with no container. */
  on_host: z.boolean().optional(),

  /** Present if that code came in a Markdown fence, and if the sample was given a hint. */
  unwrapped: z.boolean().optional(),
  hinted: z.boolean().optional(),

  /** What else was done to the reply to get that code. */
  extraction: z.array(Extraction).optional(),

  /** Present if the first reply gave no draft, which is a miss in pass@k. */
  first_reply: Miss.optional(),

  /** Where `run` saved the code, a file or a folder, relative to the run folder. */
  file: z.string().optional(),

  /** The task's. */
  metadata: z.unknown().optional(),

  /** From `check`: the verdict as human-eval words it, and the other fields of the sample's row. */
  result: z.string().optional(),
  input: z.record(z.string(), z.unknown()).optional(),
});
export type Result = z.infer<typeof Result>;

export function resultOf(
  task: Task,
  sample: Sample,
  history: History,
  { outcome, reason }: Ending,
  bill: Bill,
): Result {
  const attempts = attemptsOf(history);
  const checked = attempts.findLast(({ tests }) => tests);
  const best = bestAttempt(task, attempts);

  const disputed = outcome === "solved" ? undefined : disputedIn(attempts);

  // A draft's file that clashes with one of the tests' was never checked, so it is no part of the solution.
  const admitted = best && admit(task, task.tests, best.draft);
  const draft = typeof admitted === "object" ? admitted : best?.draft;
  const written = draft && writtenDraft(task, draft);

  const row: Result = {
    task_id: sample.task_id,
    sample: sample.sample,
    outcome,
    passed: outcome === "solved",
    verdict: checked?.tests?.verdict ?? null,
    holdout_verdict: checked?.holdout?.verdict ?? null,
    trust: checked || best?.judgement ? trustOfPass(checked) : null,
    attempts: attempts.length,
    best_attempt: best && best !== (checked ?? attempts.at(-1)) ? attempts.indexOf(best) + 1 : undefined,
    code: draft ? mainCode(draft) : null,
    feedback: best ? feedbackOn(best) : "",
    reason,
    score: best?.judgement?.score,
    findings: best?.judgement?.findings,
    citations: task.research && (notesOf(history)?.citations ?? null),
    stalls: history.filter((entry) => entry.type === "draft" && entry.stall).length || undefined,
    ...(bill.usage.calls > 0 && bill),
    files: typeof written === "object" ? written : undefined,
    tests: best?.tests?.tests,
    exit_status_only: best?.tests?.exit_status_only,
    ...countsOf(task, best?.tests),
    seconds: checked?.tests?.seconds,
    memory: checked?.tests?.memory,
    second_run: best?.tests?.second_run,
    disputed: disputed?.disputed,
    dispute: disputed?.dispute,
    on_host: history.some((entry) => entry.type === "check" && entry.image === NO_CONTAINER) || undefined,
    unwrapped: best?.draft.unwrapped,
    extraction: best?.draft.extraction,
    first_reply: missOfFirstReply(task, history),
    hinted: hintsOf(history).length > 0 || undefined,
    metadata: metadataOf(task),
  };

  return sample.draft && !sample.draft.changes
    ? { ...row, result: inHumanEvalWords(row), input: sample.input ?? {} }
    : row;
}

/** What the tests say of an empty file would not explain why it is empty. */
export function feedbackOn({ draft: { extraction }, tests, holdout, judgement }: Attempt): string {
  const feedback = (holdout?.feedback || tests?.feedback || judgement?.feedback) ?? "";
  if (feedback === "" || !extraction?.includes("no_code")) return feedback;

  return extraction.includes("unfinished_thoughts")
    ? "The reply's thoughts never end, so it holds no answer."
    : "The reply holds no code in the task's language.";
}

/** A sample that was never checked has passed none of its task's tests. */
function countsOf({ tests }: Task, result: CheckResult | undefined): Pick<Result, "tests_passed" | "tests_total"> {
  const total = result ? result.tests_total : tests && totalOf(tests);

  return { tests_passed: total === undefined ? null : (result?.tests_passed ?? 0), tests_total: total ?? null };
}

function inHumanEvalWords({ outcome, verdict, holdout_verdict, feedback, reason }: Result): string {
  if (outcome === "solved") return "passed";
  if (outcome === "errored" || outcome === "cancelled") return `failed: ${outcome}: ${reason}`;
  if ((holdout_verdict ?? verdict) === "timeout") return "timed out";

  return `failed: ${feedback.split("\n", 1)[0]}`;
}

/** The rows of a run, given its id or its folder, in input order. */
export async function* readResults(run: string): AsyncGenerator<Result> {
  for await (const { row } of readLines(join(locateRun(run), FILES.results), Result, 0, parseJson)) yield row;
}
