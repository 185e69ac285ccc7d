import { outlineOfComparison } from "../comparison-outline.js";
import { compareRuns, type Comparison, whyNotComparable } from "../comparison.js";
import { totalsOf } from "../scores.js";
import type { Groupings } from "./groups.js";
import { type GroupedRun, groupedRunOf } from "./league.js";
import type { Overview, ReadRun } from "./run.js";

export interface Compared extends Pick<Comparison, "solve_rate" | "pass_at_1" | "pass_at_1_holdout"> {
  compared: number;
  /** The tasks that were fixed or have regressed. */
  changes: Comparison["tasks"];
  warnings: string[];
  runs: GroupedRun[];
}

/** `obstacle` says why the runs cannot be compared. */
export type ComparisonView = { before: Overview; after: Overview } & (Compared | { obstacle: string });

export function comparisonViewOf(before: ReadRun, after: ReadRun, groupings: Groupings): ComparisonView {
  const sides = { before: before.run, after: after.run };
  const totals = [totalsOf(before.reader), totalsOf(after.reader)] as const;

  const obstacle = whyNotComparable(...totals);
  if (obstacle) return { ...sides, obstacle };

  const comparison = compareRuns(...totals);
  const { solve_rate, pass_at_1, pass_at_1_holdout, tasks } = comparison;

  return {
    ...sides,
    solve_rate,
    pass_at_1,
    pass_at_1_holdout,
    compared: tasks.length,
    changes: tasks.filter(({ change }) => change !== "same"),
    runs: [before, after].map((side, _at, both) => groupedRunOf(side, both, groupings)),
    warnings: outlineOfComparison(comparison).warnings,
  };
}
