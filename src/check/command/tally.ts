import type { TestResult } from "../../loop/verdict.js";
import type { StoredFile } from "../../task/task.js";
import { MOST_RESULTS_KEPT } from "../observation.js";

const LONGEST_NAME = 200;
export const LONGEST_DETAIL = 1500;

export type TestFile = Pick<StoredFile, "path" | "content">;

export interface RunnerResult extends TestResult {
  verdict: "passed" | "failed" | "skipped";

  /** Why it failed, in the runner's words. */
  detail: string;
}

/** The results of a test runner. Its size is bounded, whatever the runner is made to say. */
export class Tally {
  readonly counts = { passed: 0, failed: 0, skipped: 0 };
  readonly results: RunnerResult[] = [];

  /** How many of the failures are no test of their own, but a hook's, a group's or a test's second. */
  besides = 0;

  private readonly files: Map<string, TestFile>;

  constructor(testFiles: readonly TestFile[] = []) {
    this.files = new Map(testFiles.map((file) => [file.path, file]));
  }

  get total(): number {
    return this.counts.passed + this.counts.failed + this.counts.skipped;
  }

  add(name: string, verdict: RunnerResult["verdict"], detail = ""): void {
    // `node --test` counts a file in which no test was run as a test. That is so only if it asserts by itself.
    const file = this.files.get(name.replace(/^(test\.)?(\/work\/)?/, "")) ?? this.files.get(name);

    // Why a whole file failed is in the output, which is shown when there is no detail.
    if (!file) return this.count(name, verdict, detail);

    const isTest = assertsByItself(file);
    if (verdict !== "passed" || isTest) this.count(name, verdict, "");
    if (verdict === "failed" && !isTest) this.besides += 1;
  }

  private count(name: string, verdict: RunnerResult["verdict"], detail: string): void {
    this.counts[verdict] += 1;

    // A failure is worth keeping even after many passes.
    if (this.results.length < MOST_RESULTS_KEPT || (verdict === "failed" && this.counts.failed <= 20)) {
      this.results.push({ name: name.slice(0, LONGEST_NAME), verdict, detail: detail.trim().slice(0, LONGEST_DETAIL) });
    }
  }
}

function assertsByItself({ content }: TestFile): boolean {
  return /\bassert[.(]/.test(content) && !/node:test|\bexports?\b/.test(content);
}
