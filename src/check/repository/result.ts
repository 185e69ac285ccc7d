import { MOST_RESULTS_KEPT } from "../observation.js";
import type { CheckResult } from "../verdict.js";
import { countsOf } from "./baseline.js";
import type { JudgedRun } from "./run.js";
import type { RepositorySuite } from "./suite.js";

/** How many tests every candidate gets, if that is known. */
export function totalOfSuite({ must_pass, swe_bench, baseline, is_repair }: RepositorySuite): number | undefined {
  if (is_repair) return undefined;
  if (must_pass) return must_pass.length + (swe_bench?.must_not_fail.length ?? 0);

  return baseline && Math.max(1, baseline.tests - baseline.skipped);
}

export function resultOf(run: JudgedRun, suite: RepositorySuite, feedback: string): CheckResult {
  const { verdict, tally, deciders, ending } = run;
  const { passed, failed } = tally.counts;
  const total = totalOfSuite(suite);

  const decided = deciders?.filter((decider) => decider.verdict === "passed").length ?? passed;
  const tests = tally.results.map(({ name, verdict: own }) => ({ name, verdict: own }));
  const failures = tests.slice(MOST_RESULTS_KEPT);

  return {
    verdict,
    trust: "shared",
    feedback,
    tests_passed: total === undefined ? passed : verdict === "passed" ? total : Math.min(decided, total - 1),
    tests_total: total ?? passed + failed,
    tests: tests.length > 0 ? [...tests.slice(0, MOST_RESULTS_KEPT - failures.length), ...failures] : undefined,
    counts: tally.total > 0 ? countsOf(tally) : undefined,
    exit_status_only: (verdict === "passed" && tally.total === 0) || undefined,
    seconds: Number(ending.seconds.toFixed(3)),
    memory: ending.memory,
  };
}

/** For a draft that never ran. */
export function refusal(suite: RepositorySuite, feedback: string): CheckResult {
  const tests_total = totalOfSuite(suite) ?? 1;

  return { verdict: "failed", trust: "shared", feedback, tests_passed: 0, tests_total, seconds: 0, memory: 0 };
}
