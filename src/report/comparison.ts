import { TillgreenError } from "../errors.js";
import { mean, pairedInterval } from "../record/statistics.js";
import type { Summary } from "../record/summary.js";
import type { TaskCounts } from "../record/tally.js";
import type { Groups } from "./groups.js";
import type { Totals } from "./scores.js";

export interface TaskChange {
  task_id: string;

  /** "fixed" if a larger share of the task's samples is solved, and "regressed" if a smaller. */
  change: "fixed" | "regressed" | "same";
  before: { solved: number; samples: number };
  after: { solved: number; samples: number };
}

/** Means over the tasks that were compared, and a 95% interval for their difference. */
export interface PairedRate {
  before: number;
  after: number;
  difference: number;
  interval: [number, number];
}

export interface Comparison {
  before: Summary & Partial<Groups>;
  after: Summary & Partial<Groups>;
  sources: Record<"before" | "after", Totals["sources"]>;
  settings: Record<"before" | "after", Totals["settings"]>;

  solve_rate: PairedRate;
  pass_at_1: PairedRate;

  /** Null unless both runs have a holdout. */
  pass_at_1_holdout: PairedRate | null;
  fixed: string[];
  regressed: string[];

  /** The tasks that were compared: those that both runs have, with no sample errored or cancelled. */
  tasks: TaskChange[];
  left_out: { only_before: string[]; only_after: string[]; unfinished: string[] };

  /** Compared tasks whose tests, limits or rubrics differ between the runs. */
  tests_differ: string[];
}

export function whyNotComparable(before: Totals, after: Totals): string | undefined {
  const shared = [...before.counts].filter(([id]) => after.counts.has(id));
  const [first, second] = [before, after].map(({ counts }) => JSON.stringify(counts.keys().next().value));

  if (shared.length === 0) {
    return `These runs have no task in common, so there is nothing to compare. The first has ids such as ${first}, and the second such as ${second}.`;
  }
  if (before.settings.generate_only || after.settings.generate_only) {
    return "One of these runs only generated its samples. Score them with `tillgreen check` first.";
  }

  return shared.every(([id, { solved }]) => Number.isNaN(solved + (after.counts.get(id)?.solved ?? 0)))
    ? "No task is finished in both runs. Finish them with `tillgreen resume` first."
    : undefined;
}

export function compareRuns(before: Totals, after: Totals): Comparison {
  const obstacle = whyNotComparable(before, after);
  if (obstacle) throw new TillgreenError(obstacle);

  const shared = [...before.counts].flatMap(([id, earlier]) => {
    const later = after.counts.get(id);
    return later ? [{ id, earlier, later, isFinished: !Number.isNaN(earlier.solved + later.solved) }] : [];
  });

  const pairs = shared.filter(({ isFinished }) => isFinished);

  const paired = (count: "solved" | "firstPassed" | "firstPassedBoth"): PairedRate => {
    const rate = (counts: TaskCounts): number => counts[count] / counts.samples;
    const differences = pairs.map(({ earlier, later }) => rate(later) - rate(earlier));

    return {
      before: mean(pairs.map(({ earlier }) => rate(earlier))),
      after: mean(pairs.map(({ later }) => rate(later))),
      difference: mean(differences),
      interval: pairedInterval(differences),
    };
  };

  const tasks = pairs.map(({ id, earlier, later }) => changeOf(id, earlier, later));
  const idsOf = (change: TaskChange["change"]): string[] =>
    tasks.filter((task) => task.change === change).map(({ task_id }) => task_id);

  return {
    before: { ...before.summary, ...before.groups },
    after: { ...after.summary, ...after.groups },
    sources: { before: before.sources, after: after.sources },
    settings: { before: before.settings, after: after.settings },
    solve_rate: paired("solved"),
    pass_at_1: paired("firstPassed"),
    pass_at_1_holdout: before.summary.pass_at_k_holdout && after.summary.pass_at_k_holdout && paired("firstPassedBoth"),
    fixed: idsOf("fixed"),
    regressed: idsOf("regressed"),
    tasks,
    left_out: {
      only_before: [...before.counts.keys()].filter((id) => !after.counts.has(id)),
      only_after: [...after.counts.keys()].filter((id) => !before.counts.has(id)),
      unfinished: shared.filter(({ isFinished }) => !isFinished).map(({ id }) => id),
    },
    tests_differ: pairs.map(({ id }) => id).filter((id) => before.fingerprints.get(id) !== after.fingerprints.get(id)),
  };
}

function changeOf(task_id: string, earlier: TaskCounts, later: TaskCounts): TaskChange {
  const gain = later.solved * earlier.samples - earlier.solved * later.samples;

  return {
    task_id,
    change: gain > 0 ? "fixed" : gain < 0 ? "regressed" : "same",
    before: { solved: earlier.solved, samples: earlier.samples },
    after: { solved: later.solved, samples: later.samples },
  };
}
