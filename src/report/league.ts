// Any number of runs in one table.

import { basename, relative } from "node:path";
import type { Summary } from "../record/summary.js";
import { compareRuns, type PairedRate, whyNotComparable } from "./comparison.js";
import { showSetUp, withInterval } from "./facts.js";
import { figuresCells, type FiguresRow, figuresTable, rowsOfGroups } from "./figures-table.js";
import type { Groups } from "./groups.js";
import type { Outline } from "./outline.js";
import { isWithinNoise } from "./rates.js";
import type { Totals } from "./scores.js";

/** Two of the runs, over the tasks that both have. */
export interface Difference {
  before: string;
  after: string;
  tasks: number;
  pass_at_1: PairedRate;
  solve_rate: PairedRate;
  within_noise: { pass_at_1: boolean; solve_rate: boolean };
}

export interface League {
  runs: (Summary & Partial<Groups> & Pick<Totals, "sources"> & { model: string })[];
  /** Of each pair that can be compared. */
  differences: Difference[];
  warnings: string[];
}

/** A difference gives its runs' ids, and a warning their names. */
export function differencesAmong(
  all: readonly { id: string; name: string; totals: Totals }[],
): Pick<League, "differences" | "warnings"> {
  const differences: Difference[] = [];
  const warnings: string[] = [];

  for (const [index, before] of all.entries()) {
    for (const after of all.slice(index + 1)) {
      const pair = `${before.name} and ${after.name}`;
      const obstacle = whyNotComparable(before.totals, after.totals);

      if (obstacle) {
        warnings.push(`${pair} are not compared. ${obstacle}`);
        continue;
      }

      const { tasks, pass_at_1, solve_rate, left_out, tests_differ } = compareRuns(before.totals, after.totals);
      const within_noise = { pass_at_1: isWithinNoise(pass_at_1), solve_rate: isWithinNoise(solve_rate) };
      differences.push({
        before: before.id,
        after: after.id,
        tasks: tasks.length,
        pass_at_1,
        solve_rate,
        within_noise,
      });

      if (left_out.only_before.length + left_out.only_after.length > 0)
        warnings.push(`${pair} do not have the same tasks, so their rows are not alike.`);
      if (tests_differ.length > 0)
        warnings.push(`${pair} had other tests, limits or criteria in ${tests_differ.length} of their tasks.`);
    }
  }

  return { differences, warnings };
}

export function leagueOf(all: readonly Totals[]): League {
  const runs = all.map(({ summary, sources, settings, groups }) => ({
    ...summary,
    model: showSetUp(settings),
    sources,
    ...groups,
  }));

  return { runs, ...differencesAmong(all.map((totals) => ({ id: nameOf(totals), name: nameOf(totals), totals }))) };
}

/** By its folder, which the user chose. */
export function nameOf({ summary: { dir } }: Pick<Totals, "summary">): string {
  const path = relative(".", dir);

  return path === "" || path.startsWith("..") ? dir : path;
}

function writerOf({ settings, sources }: Totals): string {
  return settings.models ? (showSetUp(settings).split("; ")[0] ?? "") : basename(sources.samples ?? "");
}

function rowsOfRuns(all: readonly Totals[]): FiguresRow[] {
  return all.map((totals) => ({ labels: [nameOf(totals), writerOf(totals)], figures: totals.figures }));
}

/** The runs of a group stand together. */
function rowsOfAllGroups(all: readonly Totals[]): FiguresRow[] {
  const rows = all.flatMap((totals) => rowsOfGroups(totals.groups?.groups, nameOf(totals)));
  const values = [...new Set(rows.map(({ labels }) => labels[0]))];

  return rows.toSorted((a, b) => values.indexOf(a.labels[0]) - values.indexOf(b.labels[0]));
}

/** The table of the runs' groups, if they have any. */
export function groupTables(all: readonly Totals[]): Outline["tables"] {
  const by = all[0]?.groups?.by;

  return by === undefined ? [] : [figuresTable("Groups", [by, "Run"], rowsOfAllGroups(all))];
}

export function outlineOfLeague(all: readonly Totals[]): Outline {
  const { differences, warnings } = leagueOf(all);
  const shown = (rate: PairedRate): string =>
    withInterval(rate.difference, rate.interval, true).replace("95% interval ", "") +
    (isWithinNoise(rate) ? ", within the noise" : "");
  const hasRetries = differences.some(({ pass_at_1, solve_rate }) => pass_at_1.difference !== solve_rate.difference);

  return {
    title: `${all.length} runs`,
    facts: [],
    warnings: [
      ...warnings,
      ...all.flatMap((totals) => totals.summary.warnings.map((text) => `${nameOf(totals)}: ${text}`)),
    ],
    tables: [
      figuresTable("Runs", ["Run", "Written by"], rowsOfRuns(all)),
      ...groupTables(all),
      {
        title: "Differences over the tasks in common, with 95% intervals",
        header: ["From", "To", "Tasks", "pass@1", ...(hasRetries ? ["Solve rate"] : [])],
        count: differences.length,
        isWhole: true,
        rows: differences.map(({ before, after, tasks, pass_at_1, solve_rate }) => [
          before,
          after,
          String(tasks),
          shown(pass_at_1),
          ...(hasRetries ? [shown(solve_rate)] : []),
        ]),
      },
    ],
  };
}

/** A row for each run, or for each group of each run. */
export function cellsOfLeague(all: readonly Totals[]): unknown[][] {
  const by = all[0]?.groups?.by;

  return by === undefined
    ? figuresCells(["run", "written_by"], rowsOfRuns(all))
    : figuresCells([by, "run"], rowsOfAllGroups(all));
}
