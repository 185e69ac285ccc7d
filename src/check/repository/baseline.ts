import type { Tally } from "../command/tally.js";
import type { CheckResult } from "../verdict.js";
import type { Baseline } from "./suite.js";

const MOST_NAMED = 10;

export function countsOf({ total, besides, counts }: Tally): NonNullable<CheckResult["counts"]> {
  return { tests: total - besides, skipped: counts.skipped };
}

export function namesWith(verdict: string, { verdicts }: Tally): string[] {
  return [...verdicts].filter(([, other]) => other === verdict).map(([name]) => name);
}

/** A check of format 1 has no `names`. */
export function baselineIn({ counts = { tests: 0, skipped: 0 }, names, tests = [] }: CheckResult): Baseline {
  return {
    ...counts,
    ...(names ?? { failed: tests.filter(({ verdict }) => verdict === "failed").map(({ name }) => name) }),
  };
}

/**
 * Says how a run did less than its baseline, if it did. Skips may grow by as many as there are new tests, since a
 * baseline that stopped early, as at an import error, never saw the tests that skip themselves.
 */
export function shortfall(tally: Tally, before: Baseline): string | undefined {
  const now = countsOf(tally);
  const some = (count: number): string => `${count} ${count === 1 ? "test" : "tests"}`;

  if (now.tests < before.tests) return `It reported ${some(now.tests)}, and at first there were ${before.tests}.`;

  if (now.skipped - before.skipped > now.tests - before.tests) {
    return `It skipped ${some(now.skipped)}, and at first it skipped ${before.skipped}.`;
  }

  const dodged = before.failed.find((name) => tally.verdicts.get(name) === "skipped");

  return dodged && `${dodged} failed at first, and is now skipped.`;
}

/** Where some tests may go on failing: says which of those that passed at first now fail or are gone, if any. */
export function breakage(tally: Tally, { passed = [] }: Baseline): string | undefined {
  // Several tests may have one name, so each pass now is matched with only one pass at first.
  const unmatched = new Map<string, number>();
  for (const name of tally.passes) unmatched.set(name, (unmatched.get(name) ?? 0) + 1);

  const lost: string[] = [];
  for (const name of passed) {
    const count = unmatched.get(name) ?? 0;

    if (count === 0) lost.push(name);
    else unmatched.set(name, count - 1);
  }

  // A name may hold a random value, so one that is gone counts only if fewer tests pass in all.
  const hasFewer = tally.passes.length < passed.length;
  const broken = lost.filter((name) => hasFewer || tally.verdicts.has(name));

  return broken.length > 0 ? `These passed at first, and no longer do: ${listed(broken)}.` : undefined;
}

/** A remark on a pass, if tests have skipped themselves that did not at first. */
export function newlySkipped({ counts }: Tally, before: Baseline | undefined): string {
  const count = before ? counts.skipped - before.skipped : 0;

  return count > 0 ? `Of the tests that the first check never reached, ${count} skipped themselves.` : "";
}

export function listed(names: readonly string[]): string {
  return names.slice(0, MOST_NAMED).join(", ") + (names.length > MOST_NAMED ? ", and more" : "");
}
