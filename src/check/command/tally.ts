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

  /** The name of each test that passed. Tests in different packages or groups may have the same. */
  readonly passes: string[] = [];

  /** The tests in each file, where a runner's names leave that out. */
  readonly files = new Map<string, string[]>();

  /** How many of the failures are not tests: a hook's, a group's, or the second failure of one test. */
  besides = 0;

  get total(): number {
    return this.counts.passed + this.counts.failed + this.counts.skipped;
  }

  /** A failure that is no test of its own. */
  addError(name: string, detail: string): void {
    this.add(name, "failed", detail);
    this.besides += 1;
  }

  add(name: string, verdict: RunnerResult["verdict"], detail = "", file?: string): void {
    this.counts[verdict] += 1;

    const key = name.slice(0, LONGEST_KEY);
    const earlier = this.verdicts.get(key);
    const isWorse =
      earlier === undefined ? this.verdicts.size < MOST_NAMES : earlier === "passed" || verdict === "failed";
    if (isWorse) this.verdicts.set(key, verdict);
    if (verdict === "passed" && this.passes.length < MOST_NAMES) this.passes.push(key);

    if (file !== undefined && this.total <= MOST_NAMES) {
      if (!this.files.has(file)) this.files.set(file, []);
      this.files.get(file)?.push(key);
    }

    // A failure is worth keeping even after many passes.
    if (this.results.length < MOST_RESULTS_KEPT || (verdict === "failed" && this.counts.failed <= 20)) {
      this.results.push({ name: name.slice(0, LONGEST_NAME), verdict, detail: detail.trim().slice(0, LONGEST_DETAIL) });
    }
  }
}
