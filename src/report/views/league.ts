import type { Figures } from "../groups.js";
import { differencesAmong, type Difference } from "../league.js";
import { totalsOf } from "../scores.js";
import { type Group, groupsViewOf } from "./groups.js";
import type { Overview, ReadRun } from "./run.js";

export interface LeagueRun {
  run: Overview;
  figures: Figures;
  groups: { key: string; groups: Omit<Group, "task_ids">[] }[];
}

export interface LeagueView {
  runs: LeagueRun[];
  /** Each names its runs by their ids. */
  differences: Difference[];
  warnings: string[];
}

export function leagueViewOf(sides: readonly ReadRun[], by?: string): LeagueView {
  const all = sides.map(({ reader, run }) => ({ reader, run, totals: totalsOf(reader) }));
  const { differences, warnings } = differencesAmong(
    all.map(({ run, totals }) => ({ id: run.id, name: run.title, totals })),
  );

  return {
    runs: all.map(({ reader, run, totals }) => ({
      run,
      figures: totals.figures,
      groups: groupsViewOf(reader, by).map(({ key, groups }) => ({
        key,
        groups: groups.map(({ value, figures }) => ({ value, figures })),
      })),
    })),
    differences,
    warnings,
  };
}
