import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { inWords, many } from "../figures.js";
import { groupingIn } from "../grouping.js";
import { Chip } from "../parts/chip.js";
import { Icon } from "../parts/icon.js";
import { Search } from "../parts/search.js";
import { amendQuery, type Query } from "../route.js";
import { countBy, FILTERS, KINDS, type OpenedRun, standingOf, useSelection } from "./selection.js";

/** Each chip counts the rows that it would show, given the search and the other filters. */
export function Filters({ view, query }: { view: OpenedRun; query: Query }): VNode {
  const { state } = view.run;
  const rows = useSelection(view, { ...query, outcome: undefined, sort: undefined });
  const looser = useSelection(view, { ...query, outcome: undefined, sort: undefined, anywhere: "yes" });

  const counts = useMemo(() => {
    const outcomes = countBy(rows, (row) => standingOf(row, state)).toSorted(([a], [b]) => a.localeCompare(b));
    const kinds = Object.entries(KINDS).map(([kind, is]): [string, number] => [kind, rows.filter(is).length]);

    return new Map([...outcomes, ...kinds.filter(([, count]) => count > 0)]);
  }, [rows, state]);

  // A filter that nothing meets any longer can still be taken off.
  const outcomes = [...new Set([...counts.keys(), query.outcome || []].flat())];
  const filter = (name: string, value?: string): void => amendQuery({ [name]: value, page: undefined });

  return (
    <div class="toolbar">
      <Search label="Search tasks and failures" text={query.search} />
      <Chip word="all" count={rows.length} isPressed={!query.outcome} onPress={() => filter("outcome")} />
      {outcomes.map((outcome) => (
        <Chip
          key={outcome}
          word={outcome}
          count={counts.get(outcome) ?? 0}
          isPressed={outcome === query.outcome}
          onPress={() => filter("outcome", outcome)}
        />
      ))}
      {Object.entries(FILTERS).map(
        ([name, label]) =>
          query[name] && (
            <button key={name} type="button" class="chip" aria-pressed onClick={() => filter(name)}>
              <span class="quiet">{name === "group" ? groupingIn(view.groups, query)?.key : label}</span>{" "}
              {name === "verdict" ? inWords(query[name]) : query[name]}
              <Icon name="cross" />
            </button>
          ),
      )}
      {looser.length > rows.length && (
        <button type="button" class="ghost small" onClick={() => filter("anywhere", "yes")}>
          Add the {many(looser.length - rows.length, "sample")} with that text elsewhere
        </button>
      )}
    </div>
  );
}
