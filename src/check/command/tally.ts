import { MOST_RESULTS_KEPT } from "../observation.js";
import type { TestResult } from "../verdict.js";

const LONGEST_NAME = 200;
export const LONGEST_KEY = 1000;
const MOST_NAMES = 200_000;
export const LONGEST_DETAIL = 1500;

export interface RunnerResult extends TestResult {
  verdict: "passed" | "failed" | "skipped";

  /** Why it failed, in the runner's words. */
  detail: string;
}

/** The results of a test runner. Its size is bounded, whatever the runner is made to say. */
export class Tally {
  readonly counts = { passed: 0, failed: 0, skipped: 0 };
  readonly results: RunnerResult[] = [];

  /** Of every test and error, by its name. Where a name comes twice, the worse counts. */
  readonly verdicts = new Map<string, RunnerResult["verdict"]>();

  /** How many of the failures are no test of their own, but a hook's, a group's or a test's second. */
  besides = 0;

  get total(): number {
    return this.counts.passed + this.counts.failed + this.counts.skipped;
  }

  /** A failure that is no test of its own. */
  addError(name: string, detail: string): void {
    this.add(name, "failed", detail);
    this.besides += 1;
  }

  add(name: string, verdict: RunnerResult["verdict"], detail = ""): void {
    this.counts[verdict] += 1;

    const key = name.slice(0, LONGEST_KEY);
    const earlier = this.verdicts.get(key);
    const isWorse =
      earlier === undefined ? this.verdicts.size < MOST_NAMES : earlier === "passed" || verdict === "failed";
    if (isWorse) this.verdicts.set(key, verdict);

    // A failure is worth keeping even after many passes.
    if (this.results.length < MOST_RESULTS_KEPT || (verdict === "failed" && this.counts.failed <= 20)) {
      this.results.push({ name: name.slice(0, LONGEST_NAME), verdict, detail: detail.trim().slice(0, LONGEST_DETAIL) });
    }
  }
}
