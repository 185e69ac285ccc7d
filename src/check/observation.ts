import { z } from "zod";
import type { Ending, Programs, Role } from "../sandbox/sandbox.js";
import { Tail } from "./streams.js";
import type { TestResult, Verdict } from "./verdict.js";

/** One thing that went wrong. It has room for a failed assertion and its values, and none for other test source. */
export const Failure = z
  .object({
    test: z.string(),
    assertion: z.string(),

    /** The last call to the candidate, and what it returned or raised. */
    call: z.string(),
    returned: z.string(),
    raised: z.string(),
    traceback: z.string(),

    /** What a program was given to read, and what it printed. */
    input: z.string(),
    printed: z.string(),

    /** Instead of `call`, where what it returned may have been changed since. */
    after: z.string(),

    /** What the assertion compared, or the variables that it passed to a function. */
    where: z.string(),
    got: z.string(),
    wanted: z.string(),
    difference: z.string(),

    /** What the tests themselves raised. */
    error: z.string(),

    /** The number of the top-level statement that failed, and that a plain runner would have stopped there. */
    statement: z.int().nullable(),
    ends_program: z.boolean(),
  })
  .partial();
export type Failure = z.infer<typeof Failure>;

/** What the candidate's process says of itself. It can only ever choose between ways to fail. */
export const CandidateNote = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["compile_error", "load_error"]), text: z.string() }),
  z.object({ type: z.literal("loaded") }),
  z.object({ type: z.literal("interrupted"), traceback: z.string() }),
]);
export type CandidateNote = z.infer<typeof CandidateNote>;

/** Room for an adapter's notes and failures, each of which it keeps short. */
export const NOTES_BYTES = 1024 * 1024;

const MOST_FAILURES_KEPT = 20;

export const MOST_RESULTS_KEPT = 1000;

export const LIMIT_VERDICTS = { memory: "memory_limit", output: "output_limit", time: "timeout" } as const;

const OUTPUT_KEPT = 4096;

/** Shorter lines, such as `pass`, say nothing of the tests. */
const SHORTEST_SECRET = 10;

/** What is seen of a check while it runs. Its size is bounded, whatever the candidate does. */
export class Observation {
  readonly output = { candidate: new Tail(OUTPUT_KEPT), tests: new Tail(OUTPUT_KEPT), command: new Tail(OUTPUT_KEPT) };
  readonly failures: Failure[] = [];

  /** Counts of the cases, top-level assertions or test functions. `failed` includes failures that were not kept. */
  passed = 0;
  failed = 0;

  /** Of each `stdio` case, or each test that a command's runner named. */
  results: TestResult[] = [];
  exitStatusOnly = false;
  hasOtherOutput = false;

  /** Set by a kind of test that has its own judge. */
  verdict: Verdict | undefined;
  /** Why the draft was not run at all. */
  refusal: string | undefined;

  /** How far the tests came: to their end, to a message that could not be read, or to neither. */
  progress: "finished" | "broken" | "unfinished" = "unfinished";

  /** The call or assertion that was under way when the check ended early. */
  underWay: Failure | undefined;

  loaded = false;
  loadProblem: { type: "compile_error" | "load_error"; text: string } | undefined;

  /** Where the candidate was when its time ran out. */
  stack = "";

  /** Whether the tests were run again in one process, and what differed if the candidate passed only there. */
  hadSecondRun = false;
  dispute: string | undefined;

  /** Lines that must not reach the feedback in anything that the candidate wrote. They are worked out only if needed. */
  private secrets: () => string[] = () => [];

  /** A candidate that shares the tests' process can print them, and a model must not learn them that way. */
  withholdLines(tests: readonly string[], own: readonly string[], others: readonly string[] = []): void {
    const linesOf = (texts: readonly string[]): string[] =>
      texts.flatMap((text) => text.split("\n").map((line) => line.trim()));

    this.secrets = () => {
      const known = new Set(linesOf(own));

      return [...others, ...linesOf(tests).filter((line) => line.length >= SHORTEST_SECRET && !known.has(line))];
    };
  }

  /** Returns a function that takes those lines out of a text. */
  censor(): (text: string) => string {
    const secrets = [...new Set(this.secrets())].toSorted((a, b) => b.length - a.length);

    return (text) =>
      secrets.reduce(
        (left, line) => (line.length <= left.length ? left.replaceAll(line, "[a line of the tests]") : left),
        text,
      );
  }

  fail(failure: Failure): void {
    this.failed += 1;

    // The assertions after one that a plain runner would have stopped at are only counted, and so stay hidden.
    if (this.failures.length < MOST_FAILURES_KEPT && !this.failures[0]?.ends_program) this.failures.push(failure);
  }

  note(note: CandidateNote): void {
    if (note.type === "loaded") this.loaded = true;
    else if (note.type === "interrupted") this.stack = note.traceback;
    else if (!this.loaded) this.loadProblem = note;
  }

  /** Keeps the end of what is printed, and hands each report to its reader. */
  listener(reports: Partial<Record<Role, { add(bytes: Buffer): void }>>): Programs["onOutput"] {
    return (role, channel, bytes) => (channel === "report" ? reports[role] : this.output[role])?.add(bytes);
  }
}

export interface Observed {
  ending: Ending;
  seen: Observation;
}

/** A pass is what is left when nothing went wrong and the tests say that they reached their end. */
export function verdictOn({ ending, seen }: Observed): Verdict {
  if (seen.verdict) return seen.verdict;

  // We go on after a failed assertion only to count the others, so what happens then changes nothing.
  if (seen.refusal !== undefined || seen.failures[0]?.ends_program) return "failed";

  if (ending.limit) return LIMIT_VERDICTS[ending.limit];
  if (seen.loadProblem) return seen.loadProblem.type === "compile_error" ? "compile_error" : "failed";

  if (!ending.candidate || seen.progress === "unfinished") return "crashed";
  if (seen.progress === "broken" || seen.failed > 0) return "failed";

  return "passed";
}
