import { useMemo } from "preact/hooks";
import type { GroupsView } from "../../report/views/groups.js";
import type { Overview, RunView, SampleRow } from "../../report/views/run.js";
import { groupingIn } from "../grouping.js";
import { amendQuery, type Query } from "../route.js";
import { searched } from "../search.js";

export type OpenedRun = RunView & { groups: GroupsView };

/** The values of `outcome` that are no outcomes, but pick out some of the samples that have one. */
export const KINDS: Record<string, (row: SampleRow) => boolean> = {
  repaired: ({ solvedOn = 1 }) => solvedOn > 1,
  disputed: ({ disputed }) => disputed === true,
};

/** The filters that a chart or a card sets, with the words that their chips begin with. */
export const FILTERS = {
  task: "task",
  verdict: "verdict",
  attempt: "solved on attempt",
  trust: "trust",
  group: "group",
};

export const NO_FILTER: Query = Object.fromEntries(
  [...Object.keys(FILTERS), "search", "anywhere", "outcome", "page"].map((name) => [name, undefined]),
);

const byName = new Intl.Collator("en", { numeric: true });

const ORDERS = new Map<string, (a: SampleRow, b: SampleRow) => number>([
  ["task", (a, b) => byName.compare(a.task_id, b.task_id)],
  ["outcome", (a, b) => Number(a.outcome === "solved") - Number(b.outcome === "solved")],
  ["attempts", (a, b) => a.attempts - b.attempts],
  ["time", (a, b) => a.seconds - b.seconds],
  ["tokens", (a, b) => a.tokens - b.tokens],
  ["cost", (a, b) => (a.cost_usd ?? 0) - (b.cost_usd ?? 0)],
]);

/** A sample's outcome, or else where it stands. */
export function standingOf({ outcome, seq }: SampleRow, state: Overview["state"]): string {
  return outcome ?? { running: seq > 0 ? "running" : "waiting", halted: "unfinished", ended: "cancelled" }[state];
}

export function hasOutcome(row: SampleRow, outcome: string, state: Overview["state"]): boolean {
  return Object.hasOwn(KINDS, outcome) ? KINDS[outcome]?.(row) === true : standingOf(row, state) === outcome;
}

/** The rows that a query asks for, in its order. A "-" before the order reverses it. */
export function useSelection({ rows, groups, run: { state } }: OpenedRun, query: Query): readonly SampleRow[] {
  const { search, anywhere, task, outcome, verdict, attempt, trust, by, group, sort = "" } = query;

  return useMemo(() => {
    const members = new Set(groupingIn(groups, { by })?.groups.find(({ value }) => value === group)?.task_ids);
    const [first = 0, last = first] = attempt?.split("-").map(Number) ?? [];

    const selected = searched(rows, search, Boolean(anywhere)).filter(
      (row) =>
        (!task || row.task_id === task) &&
        (!outcome || hasOutcome(row, outcome, state)) &&
        (!verdict || row.verdict === verdict) &&
        (!attempt || (row.solvedOn !== undefined && row.solvedOn >= first && row.solvedOn <= last)) &&
        (!trust || row.trust === trust) &&
        (!group || members.has(row.task_id)),
    );

    const order = ORDERS.get(sort.replace(/^-/, ""));
    return order ? selected.toSorted(sort.startsWith("-") ? (a, b) => order(b, a) : order) : selected;
  }, [rows, groups, state, search, anywhere, task, outcome, verdict, attempt, trust, by, group, sort]);
}

/** For a click on a figure of the whole run: the table then has just the samples behind it, and is in sight. */
export function showSamples(filter: Query): void {
  amendQuery({ ...NO_FILTER, ...filter });
  if (Object.values(filter).every(Boolean)) document.querySelector(".samples")?.scrollIntoView();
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
