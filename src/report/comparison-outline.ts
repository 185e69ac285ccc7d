import type { Summary } from "../record/summary.js";
import { counted, showCounts, showSeconds } from "../record/wording.js";
import { listIds } from "../task/ids.js";
import { type Comparison, type PairedRate, type TaskChange } from "./comparison.js";
import { showSetUp, showSources, spendingFacts, withInterval, type Fact } from "./facts.js";
import type { Outline } from "./outline.js";
import { isWithinNoise } from "./rates.js";

export function outlineOfComparison(comparison: Comparison): Outline {
  const { before, after, tasks, fixed, regressed, left_out, tests_differ, pass_at_1_holdout } = comparison;
  const caps = [before, after].map(({ solved_by_attempt }) => solved_by_attempt.length);

  const side = (summary: Summary): string =>
    `${summary.dir}: ${showCounts(summary.outcomes)} in ${showSeconds(summary.seconds)}` +
    (summary.containers ? ", with reused containers" : "");
  const paired = (rate: PairedRate): string =>
    `${rate.before.toFixed(4)} to ${rate.after.toFixed(4)}, a difference of ${withInterval(rate.difference, rate.interval, true)}` +
    (isWithinNoise(rate) ? ", which is within the noise" : "");

  const warning = (ids: string[], what: string): string[] =>
    ids.length > 0 ? [`${counted(ids.length, "task")} ${what}: ${listIds(ids)}.`] : [];

  const table = (title: string, wanted: TaskChange["change"]): Outline["tables"][number] => ({
    title,
    header: ["Task", "Solved before", "Solved after"],
    count: tasks.filter(({ change }) => change === wanted).length,
    rows: tasks
      .filter(({ change }) => change === wanted)
      .map((task) => [task.task_id, shareOf(task.before), shareOf(task.after)]),
  });

  return {
    title: `Run ${before.run} against run ${after.run}`,
    facts: [
      ["Before", side(before)],
      ["Model before", showSetUp(comparison.settings.before)],
      ["Given before", showSources(comparison.sources.before)],
      ["After", side(after)],
      ["Model after", showSetUp(comparison.settings.after)],
      ["Given after", showSources(comparison.sources.after)],
      ["Compared", `${counted(tasks.length, "task")}: ${fixed.length} fixed, ${regressed.length} regressed`],
      ["Solve rate", paired(comparison.solve_rate)],
      ["pass@1", paired(comparison.pass_at_1)],
      ...(pass_at_1_holdout ? [["pass@1 with holdout", paired(pass_at_1_holdout)] satisfies Fact] : []),
      ...spendingFacts(before, " before"),
      ...spendingFacts(after, " after"),
    ],
    warnings: [
      ...before.warnings.map((text) => `Before: ${text}`),
      ...after.warnings.map((text) => `After: ${text}`),
      ...(caps[0] === caps[1] ? [] : [`The caps on attempts differ: ${caps.join(" and ")}.`]),
      ...warning(left_out.only_before, "left out, being only in the first run"),
      ...warning(left_out.only_after, "left out, being only in the second run"),
      ...warning(left_out.unfinished, "left out, having errored or cancelled samples"),
      ...warning(tests_differ, "had other tests, limits or criteria in the second run"),
    ],
    tables: [table("Fixed", "fixed"), table("Regressed", "regressed")],
  };
}

export function shareOf({ solved, samples }: TaskChange["before"]): string {
  return `${solved} of ${samples}`;
}
