import { DID_NOT_BUILD, hollowSuccess } from "../../check/command/results.js";
import type { Tally } from "../../check/command/tally.js";
import { describeExit, describeLimit } from "../../check/feedback.js";
import { LIMIT_VERDICTS } from "../../check/observation.js";
import type { CheckResult, Verdict } from "../../check/verdict.js";
import { counted } from "../../record/wording.js";
import type { Limits } from "../../sandbox/limits.js";
import type { Ending } from "../../sandbox/sandbox.js";

export interface Evidence {
  ending: Ending;
  tally: Tally;
  output: string;
  limits: Limits;
  isKnownRunner: boolean;

  /** The check of the tree as it stood, unless this is it. */
  first: CheckResult | undefined;
}

/** What one run of the command comes to, and a sentence that says why. */
export function verdictOn(evidence: Evidence): { verdict: Verdict; headline: string } {
  const { ending, tally, output, limits, first } = evidence;
  const { limit, candidate } = ending;

  if (limit) return { verdict: LIMIT_VERDICTS[limit], headline: describeLimit(limit, limits) };
  if (!candidate) return { verdict: "crashed", headline: "The command brought its sandbox down, twice." };

  const { failed, skipped } = tally.counts;
  const ended = `The command ended ${describeExit(candidate)}.`;

  if (failed > 0)
    return { verdict: "failed", headline: `${failed} of ${counted(tally.total, "test")} failed. ${ended}` };
  if (candidate.signal !== 0) return { verdict: "crashed", headline: ended };
  if (candidate.code !== 0)
    return { verdict: DID_NOT_BUILD.test(output) ? "compile_error" : "failed", headline: ended };

  const dodge = hollowSuccess(tally, evidence.isKnownRunner) ?? (first && shortfall(tally, first));
  if (dodge) return { verdict: "failed", headline: `${dodge} That is no pass.` };

  const newlySkipped = first?.counts ? skipped - first.counts.skipped : 0;
  const remark = `Of the tests that the first check never reached, ${newlySkipped} skipped themselves.`;

  return { verdict: "passed", headline: newlySkipped > 0 ? remark : "" };
}

export function countsOf({ total, besides, counts }: Tally): NonNullable<CheckResult["counts"]> {
  return { tests: total - besides, skipped: counts.skipped };
}

/** A first check that stopped early, as at an import error, could not tell which of the other tests skip themselves. */
function shortfall(
  tally: Tally,
  { counts: before = { tests: 0, skipped: 0 }, tests = [] }: CheckResult,
): string | undefined {
  const now = countsOf(tally);

  if (now.tests < before.tests)
    return `It reported ${counted(now.tests, "test")}, and at first there were ${before.tests}.`;

  if (now.skipped - before.skipped > now.tests - before.tests) {
    return `It skipped ${counted(now.skipped, "test")}, and at first it skipped ${before.skipped}.`;
  }

  const namesOf = (verdict: string): Set<string> =>
    new Set(tests.filter((test) => test.verdict === verdict).map(({ name }) => name));
  const [failing, skipping] = [namesOf("failed"), namesOf("skipped")];
  const dodged = tally.results.find(
    ({ name, verdict }) => verdict === "skipped" && failing.has(name) && !skipping.has(name),
  );

  return dodged && `${dodged.name} failed at first, and is now skipped.`;
}
