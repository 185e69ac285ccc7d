import type { RunReader } from "../../record/reader.js";
import { compareRuns, type Comparison } from "../comparison.js";
import { outlineOfComparison } from "../comparison-outline.js";
import { totalsOf } from "../scores.js";
import type { Overview } from "./run.js";

export interface ComparisonView extends Pick<Comparison, "solve_rate" | "pass_at_1" | "pass_at_1_holdout"> {
  before: Overview;
  after: Overview;
  compared: number;
  /** The tasks that were fixed or have regressed. */
  changes: Comparison["tasks"];
  warnings: string[];
}

type Side = { reader: RunReader; run: Overview };

export function comparisonViewOf(before: Side, after: Side): ComparisonView {
  const comparison = compareRuns(totalsOf(before.reader), totalsOf(after.reader));
  const { solve_rate, pass_at_1, pass_at_1_holdout, tasks } = comparison;

  return {
    before: before.run,
    after: after.run,
    solve_rate,
    pass_at_1,
    pass_at_1_holdout,
    compared: tasks.length,
    changes: tasks.filter(({ change }) => change !== "same"),
    warnings: outlineOfComparison(comparison).warnings,
  };
}
