// Rows of figures, each of a run or of a group, as a table for people and as one for a spreadsheet.

import type { Figures } from "./groups.js";
import { distinctRatesIn, type Rate, ratesIn } from "./rates.js";
import type { Table } from "./table.js";

/** `labels` are the cells that say whose figures they are. */
export interface FiguresRow {
  labels: string[];
  figures: Figures;
}

export function figuresTable(title: string, header: readonly string[], rows: readonly FiguresRow[]): Table {
  const shown = (rate: Rate, { figures }: FiguresRow): string => {
    const [value, interval] = rate.of(figures);
    if (value === undefined) return "";

    return value === null || !interval
      ? "unfinished"
      : `${value.toFixed(4)} (${interval.map((end) => end.toFixed(4)).join(" to ")})`;
  };

  const rates = distinctRatesIn(rows.map(({ figures }) => figures));
  const hasCost = rows.some(({ figures }) => figures.cost_usd !== 0);

  return {
    title: `${title}, with 95% intervals`,
    header: [...header, "Tasks", "Samples", ...rates.map((rate) => rate.title), ...(hasCost ? ["Cost"] : [])],
    count: rows.length,
    isWhole: true,
    rows: rows.map((row) => {
      const { tasks, samples, cost_usd } = row.figures;
      const cost = cost_usd === null ? "unknown" : `$${cost_usd.toFixed(4)}`;

      return [
        ...row.labels,
        String(tasks),
        String(samples),
        ...rates.map((rate) => shown(rate, row)),
        ...(hasCost ? [cost] : []),
      ];
    }),
  };
}

/** The header, and then the rows. */
export function figuresCells(header: readonly string[], rows: readonly FiguresRow[]): unknown[][] {
  const rates = ratesIn(rows.map(({ figures }) => figures));

  return [
    [...header, "tasks", "samples", ...rates.flatMap(({ name }) => [name, `${name}_low`, `${name}_high`]), "cost_usd"],
    ...rows.map(({ labels, figures }) => [
      ...labels,
      figures.tasks,
      figures.samples,
      ...rates.map((rate) => rate.of(figures)).flatMap(([value, interval]) => [value, interval?.[0], interval?.[1]]),
      figures.cost_usd,
    ]),
  ];
}

export function rowsOfGroups(groups: Readonly<Record<string, Figures>> = {}, ...labels: string[]): FiguresRow[] {
  return Object.entries(groups).map(([value, figures]) => ({ labels: [value, ...labels], figures }));
}
