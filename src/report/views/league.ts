import type { Figures } from "../groups.js";
import { type Difference, differencesAmong } from "../league.js";
import { totalsOf } from "../scores.js";
import type { Group, Groupings } from "./groups.js";
import type { Overview, ReadRun } from "./run.js";

/** A run beside others. No two have the same title. */
export interface GroupedRun {
  run: Overview;
  groups: { key: string; groups: Omit<Group, "task_ids">[] }[];
}

export interface LeagueRun extends GroupedRun {
  figures: Figures;
}

export interface LeagueView {
  runs: LeagueRun[];
  /** Each names its runs by their ids. */
  differences: Difference[];
  warnings: string[];
}

export function leagueViewOf(sides: readonly ReadRun[], groupings: Groupings): LeagueView {
  const all = sides.map((side) => ({ ...groupedRunOf(side, sides, groupings), totals: totalsOf(side.reader) }));

  const { differences, warnings } = differencesAmong(
    all.map(({ run, totals }) => ({ id: run.id, name: run.title, totals })),
  );
  const own = all.flatMap(({ run }) => run.summary.warnings.map((warning) => `${run.title}: ${warning}`));

  return {
    runs: all.map(({ run, groups, totals }) => ({ run, groups, figures: totals.figures })),
    differences,
    warnings: [...warnings, ...own],
  };
}

export function groupedRunOf({ reader, run }: ReadRun, all: readonly ReadRun[], groupings: Groupings): GroupedRun {
  return {
    run: {
      ...run,
      title: titleAmong(
        run,
        all.map((side) => side.run),
      ),
    },
    groups: groupings.viewOf(reader).map(({ key, groups }) => ({
      key,
      groups: groups.map(({ value, figures }) => ({ value, figures })),
    })),
  };
}

/** Runs that were given no folder are called after their tasks, which those that are compared have in common. */
function titleAmong(run: Overview, all: readonly Overview[]): string {
  const namesakes = all.filter((other) => other !== run && other.title === run.title);
  if (namesakes.length === 0) return run.title;

  const isOwnModel = run.model !== null && namesakes.every(({ model }) => model !== run.model);

  return `${isOwnModel ? run.model : run.id} on ${run.title}`;
}
