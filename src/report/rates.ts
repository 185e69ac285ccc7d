// The rates that a table of figures has columns for, in a report and in the dashboard.

import type { Interval } from "../record/summary.js";
import type { PairedRate } from "./comparison.js";
import type { Figures } from "./groups.js";

export interface Rate {
  title: string;
  /** For a spreadsheet, or an address. */
  name: string;
  /** The rate is undefined if those figures have no such rate, and null while it is unknown. */
  of: (figures: Figures) => [rate: number | null | undefined, interval: Interval | undefined];
}

export function ratesIn(rows: readonly Figures[]): Rate[] {
  const passAt = (key: "pass_at_k" | "pass_at_k_holdout", title: string, name: string): Rate[] =>
    [...new Set(rows.flatMap((figures) => Object.keys(figures[key] ?? {})))]
      .toSorted((a, b) => Number(a) - Number(b))
      .map((k) => ({
        title: `pass@${k}${title}`,
        name: `pass_at_${k}${name}`,
        of: (figures) => [figures[key]?.[k], figures.intervals[key]?.[k]],
      }));

  return [
    ...passAt("pass_at_k", "", ""),
    ...passAt("pass_at_k_holdout", " with holdout", "_holdout"),
    { title: "Solve rate", name: "solve_rate", of: ({ solve_rate, intervals }) => [solve_rate, intervals.solve_rate] },
  ];
}

/** Without the solve rate where it only repeats another, as it does pass@1 under a cap of one. */
export function distinctRatesIn(rows: readonly Figures[]): Rate[] {
  const all = ratesIn(rows);
  const shown = (rate: Rate): string => JSON.stringify(rows.map((figures) => rate.of(figures)[0]?.toFixed(9)));
  const others = all.slice(0, -1);

  return all.slice(-1).some((last) => others.map(shown).includes(shown(last))) ? others : all;
}

/** Whether the runs could as well be equally good. */
export function isWithinNoise({ interval: [low, high] }: PairedRate): boolean {
  return low <= 0 && high >= 0;
}
