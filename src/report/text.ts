import { inline } from "../record/wording.js";
import type { Fact } from "./facts.js";
import type { Outline } from "./outline.js";

/** A terminal has no use for thousands of rows. The other formats have them all. */
const MOST_ROWS = 30;

export function asText({ title, facts, warnings, tables }: Outline): string {
  const sections = [
    [inline(title)],
    factLines(facts),
    warnings.map((warning) => `warning: ${inline(warning)}`),
    ...tables.filter(({ count }) => count > 0).map(tableLines),
  ];

  return `${sections
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n")}\n`;
}

export function factLines(facts: readonly Fact[]): string[] {
  return aligned(facts.map(([label, value]) => [`${label}:`, value]));
}

function tableLines({ title, header, count, rows }: Outline["tables"][number]): string[] {
  const shown: string[][] = [];
  for (const row of rows) if (shown.push(row) === MOST_ROWS) break;

  const rest = count > MOST_ROWS ? [`... and ${count - MOST_ROWS} more, which --format csv lists.`] : [];

  return [`${title}:`, ...[...aligned([header, ...shown]), ...rest].map((line) => `  ${line}`)];
}

function aligned(raw: string[][]): string[] {
  const rows = raw.map((row) => row.map(inline));
  const widthOf = (column: number): number => Math.min(40, Math.max(...rows.map((row) => row[column]?.length ?? 0)));

  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widthOf(column)))
      .join("  ")
      .trimEnd(),
  );
}
