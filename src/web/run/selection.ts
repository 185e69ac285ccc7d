import { useMemo } from "preact/hooks";
import type { Overview, RunView, SampleRow } from "../../report/views/run.js";
import type { Query } from "../route.js";

export const ROWS_A_PAGE = 50;

const byName = new Intl.Collator("en", { numeric: true });

const ORDERS = new Map<string, (a: SampleRow, b: SampleRow) => number>([
  ["task", (a, b) => byName.compare(a.task_id, b.task_id)],
  ["attempts", (a, b) => a.attempts - b.attempts],
  ["time", (a, b) => a.seconds - b.seconds],
  ["tokens", (a, b) => a.tokens - b.tokens],
  ["cost", (a, b) => (a.cost_usd ?? 0) - (b.cost_usd ?? 0)],
]);

/** A sample's outcome, or else where it stands. */
export function standingOf({ outcome, seq }: SampleRow, state: Overview["state"]): string {
  return outcome ?? { running: seq > 0 ? "running" : "waiting", halted: "unfinished", ended: "cancelled" }[state];
}

/** What came of its last check or, for prose, of its judge. */
export function verdictOf({ verdict, score }: SampleRow): string | undefined {
  return verdict ?? (score === undefined ? undefined : `scored_${score}`);
}

/** The rows that a query asks for, in its order. A "-" before the order reverses it. */
export function useSelection({ rows, run: { state } }: RunView, query: Query): SampleRow[] {
  const { search = "", task, outcome, verdict, sort = "" } = query;

  return useMemo(() => {
    const words = search.toLowerCase().split(/\s+/).filter(Boolean);
    const hasWords = ({ task_id, cause }: SampleRow): boolean => {
      const text = `${task_id} ${cause}`.toLowerCase();
      return words.every((word) => text.includes(word));
    };

    const selected = rows.filter(
      (row) =>
        (!task || row.task_id === task) &&
        (!outcome || standingOf(row, state) === outcome) &&
        (!verdict || verdictOf(row) === verdict) &&
        (words.length === 0 || hasWords(row)),
    );

    const order = ORDERS.get(sort.replace(/^-/, ""));
    return order ? selected.toSorted(sort.startsWith("-") ? (a, b) => order(b, a) : order) : selected;
  }, [rows, state, search, task, outcome, verdict, sort]);
}

/** How many rows have each name, the commonest first. */
export function countBy(
  rows: readonly SampleRow[],
  nameOf: (row: SampleRow) => string | undefined,
): [string, number][] {
  const counts = new Map<string, number>();
  for (const name of rows.map(nameOf)) if (name) counts.set(name, (counts.get(name) ?? 0) + 1);
  return [...counts].toSorted((a, b) => b[1] - a[1]);
}
