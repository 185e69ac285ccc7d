// One green run proves little where a test fails only now and then. So `fix` runs again what had failed.

import { testsMeantBy } from "../command/must-pass.js";
import type { Standing } from "../kinds/kind.js";
import { namesWith } from "./baseline.js";
import type { TreeCopy, TreePlace, TreeTrial } from "./in-container.js";
import { type JudgedRun, type Rules, runAndJudge } from "./run.js";

const LEAST_REPEATS = 11;

/** The time allowed for repeats that only look for a flaky test, and are not needed to confirm a fix. */
const SEARCH_SECONDS = 20;

/** If this attempt fails too, or an earlier one that is the last, its failing tests are repeated to find flaky ones. */
const LATEST_SEARCH = 5;

/** The names go into an environment variable. */
const LONGEST_NAMES = 20_000;

export interface Confirmed {
  run: JudgedRun;
  /** A repeat that failed, though `run` passed. */
  relapse?: JudgedRun;
  flaky: string[];
  /** For a first run that failed. */
  failedAlone?: string[];
}

/**
 * A test that fails half the time gets through one attempt with a chance of 1 in 2 to this power. Later attempts get
 * more repeats, so that over any number of them those chances add up to less than 1 in 1,000.
 */
export function repeatsFor(draftNumber: number): number {
  return LEAST_REPEATS + Math.ceil(2 * Math.log2(Math.max(1, draftNumber)));
}

/** Runs a draft of `fix`, and repeats what its result calls for. */
export async function runWithRepeats(
  place: TreePlace,
  trial: TreeTrial,
  rules: Rules,
  { attempt, cap, first }: Standing,
  signal?: AbortSignal,
): Promise<Confirmed> {
  // Code that did not compile failed for certain.
  const needsRepeats = first ? first.verdict !== "compile_error" : cap > 1;
  const times = needsRepeats ? repeatsFor(attempt - 1) : 0;

  const judge = (copy: TreeCopy, repeated?: readonly string[]): Promise<JudgedRun> =>
    runAndJudge(copy, rules, signal, repeated);

  const timeBudgetAfter = (run: JudgedRun): (() => boolean) => (first ? () => true : searchBudgetAfter(run));

  const found = await place(trial, async (copy): Promise<Confirmed & { isDoubtful?: boolean }> => {
    const run = await judge(copy);

    if (run.verdict === "failed" && !first && needsRepeats) {
      return { run, flaky: [], failedAlone: await failingAlone(run, (names) => judge(copy, names)) };
    }

    if (run.verdict !== "passed") {
      const isToSearch = first && attempt === Math.min(cap, LATEST_SEARCH) && run.verdict === "failed";

      return { run, flaky: isToSearch ? await flakyAmongFailures(run, (names) => judge(copy, names)) : [] };
    }

    const watched = toRepeat(run, rules);
    const hasHeld = (repeat: JudgedRun): boolean =>
      watched.length > 0
        ? !repeat.ending.limit && watched.every((name) => repeat.tally.verdicts.get(name) === "passed")
        : repeat.verdict === "passed";

    for (let count = 0, hasTime = timeBudgetAfter(run); count < times && hasTime(); count++) {
      const repeat = await judge(copy, watched);
      if (!hasHeld(repeat)) return { ...relapsed(run, repeat), isDoubtful: count === 0 };
    }

    return { run, flaky: [] };
  });
  if (!found.isDoubtful) return found;

  // Some tests pass only once in the same copy, or only beside the others. So now each repeat is a whole check.
  for (let count = 0, hasTime = timeBudgetAfter(found.run); count < times && (count === 0 || hasTime()); count++) {
    const repeat = await place(trial, judge);
    if (repeat.verdict !== "passed") return relapsed(found.run, repeat);
  }

  return { run: found.run, flaky: [] };
}

/** Repeating a test without the others shows nothing if it fails only beside them. */
async function failingAlone(run: JudgedRun, repeat: (names: string[]) => Promise<JudgedRun>): Promise<string[]> {
  const failed = repeatableFailures(run);
  if (failed.length === 0) return [];

  return namesWith("failed", (await repeat(failed)).tally);
}

/** The tests that failed at first. It is empty if they alone do not account for that failure, and then all is repeated. */
function toRepeat({ tally }: JudgedRun, { baseline, suite: { must_pass } }: Rules): string[] {
  const meant = must_pass && new Set(must_pass.flatMap((name) => testsMeantBy(name, tally)));
  const passedBefore = new Set(baseline?.passed);
  const names = meant ? [...meant].filter((name) => !passedBefore.has(name)) : (baseline?.failed ?? []);
  const failedAlone = new Set(baseline?.failed_alone);

  return names.every((name) => tally.verdicts.get(name) === "passed" && failedAlone.has(name)) && canBeNamed(names)
    ? names
    : [];
}

/** The tests that failed. It is empty if they cannot be run again by name, or if something besides a test failed too. */
function repeatableFailures({ tally }: JudgedRun): string[] {
  const failed = namesWith("failed", tally);

  return tally.besides === 0 && canBeNamed(failed) ? failed : [];
}

function canBeNamed(names: readonly string[]): boolean {
  return names.join("\n").length <= LONGEST_NAMES && !names.some((name) => /^$|[\n\0]/.test(name));
}

function relapsed(run: JudgedRun, relapse: JudgedRun): Confirmed {
  const flaky = namesWith("failed", relapse.tally).filter((name) => run.tally.verdicts.get(name) === "passed");

  return { run, relapse, flaky };
}

/** A test may fail only beside the others, so the repeats are compared only with each other. */
async function flakyAmongFailures(run: JudgedRun, repeat: (names: string[]) => Promise<JudgedRun>): Promise<string[]> {
  const failed = repeatableFailures(run);
  if (failed.length === 0) return [];

  const seen = new Map(failed.map((name) => [name, new Set<string | undefined>()]));
  const mixed = (): string[] => failed.filter((name) => seen.get(name)?.has("passed") && seen.get(name)?.has("failed"));

  for (
    let count = 0, hasTime = searchBudgetAfter(run);
    count < LEAST_REPEATS && mixed().length === 0 && hasTime();
    count++
  ) {
    const { tally, ending } = await repeat(failed);
    if (ending.limit) break;

    for (const name of failed) seen.get(name)?.add(tally.verdicts.get(name));
  }

  return mixed();
}

/** Returns a function that says whether there is still time for another run as long as this one. */
function searchBudgetAfter({ ending }: JudgedRun): () => boolean {
  const deadline = performance.now() + 1000 * (SEARCH_SECONDS - ending.seconds);

  return () => performance.now() < deadline;
}
