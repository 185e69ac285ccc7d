import type { Tally } from "../../check/command/tally.js";
import type { CheckResult } from "../../check/verdict.js";
import { counted } from "../../record/wording.js";

export function countsOf({ total, besides, counts }: Tally): NonNullable<CheckResult["counts"]> {
  return { tests: total - besides, skipped: counts.skipped };
}

/** A first check that stopped early, as at an import error, could not tell which of the other tests skip themselves. */
export function shortfall(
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

/** A remark on a pass, if tests have skipped themselves that did not at first. */
export function newlySkipped({ counts }: Tally, first: CheckResult | undefined): string {
  const count = first?.counts ? counts.skipped - first.counts.skipped : 0;

  return count > 0 ? `Of the tests that the first check never reached, ${count} skipped themselves.` : "";
}
