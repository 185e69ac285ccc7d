import type { TestResult } from "../../loop/verdict.js";
import { MOST_RESULTS_KEPT } from "../observation.js";

const LONGEST_NAME = 200;
export const LONGEST_DETAIL = 1500;

/** What `node --test` calls a file in which no test was run, and counts as a pass. */
const SCRIPT = /^\S+\.[cm]?[jt]s$/;
const TEST_SCRIPT = /[._-](test|spec)\.\w+$|(^|\/)test(-[^/]*)?\.\w+$/;

export interface RunnerResult extends TestResult {
  verdict: "passed" | "failed" | "skipped";

  /** Why it failed or was skipped, in the runner's words. */
  detail: string;
}

/** The results of a test runner. Its size is bounded, whatever the runner is made to say. */
export class Tally {
  readonly counts = { passed: 0, failed: 0, skipped: 0 };
  readonly results: RunnerResult[] = [];

  /** How many of the passes that the runner claimed were only files. */
  emptyScripts = 0;

  get total(): number {
    return this.counts.passed + this.counts.failed + this.counts.skipped;
  }

  add(name: string, verdict: RunnerResult["verdict"], detail = ""): void {
    if (!SCRIPT.test(name) || verdict === "skipped") return this.count(name, verdict, detail);

    // Why a whole file failed is in the output, which is shown when there is no detail.
    if (verdict === "failed") return this.count(name, verdict, "");

    this.emptyScripts += 1;
    if (TEST_SCRIPT.test(name)) this.count(name, "failed", "This file ended before any of its tests had run.");
  }

  private count(name: string, verdict: RunnerResult["verdict"], detail: string): void {
    this.counts[verdict] += 1;

    // A failure is worth keeping even after many passes.
    if (this.results.length < MOST_RESULTS_KEPT || (verdict === "failed" && this.counts.failed <= 20)) {
      this.results.push({ name: name.slice(0, LONGEST_NAME), verdict, detail: detail.trim().slice(0, LONGEST_DETAIL) });
    }
  }
}
