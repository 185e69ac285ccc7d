import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { showSeconds } from "../../record/wording.js";
import type { Overview, RunView, SampleRow } from "../../report/views/run.js";
import { inWords, NOTHING, showCost, showCount } from "../figures.js";
import { Badge, toneOf } from "../parts/badge.js";
import { Icon } from "../parts/icon.js";
import { Empty } from "../parts/page.js";
import { Search } from "../parts/search.js";
import { amendQuery, href, type Query } from "../route.js";
import { countBy, ROWS_A_PAGE, standingOf, useSelection, verdictOf } from "./selection.js";

const NO_FILTER: Query = {
  search: undefined,
  task: undefined,
  outcome: undefined,
  verdict: undefined,
  page: undefined,
};

/** It holds every row and draws one page of them, so its speed hardly depends on their number. */
export function SamplesTable({ view, query }: { view: RunView; query: Query }): VNode {
  const { run } = view;
  const selected = useSelection(view, query);

  const pages = Math.max(1, Math.ceil(selected.length / ROWS_A_PAGE));
  const page = Math.min(pages, Math.max(1, Math.floor(Number(query.page)) || 1));
  const start = (page - 1) * ROWS_A_PAGE;
  const shown = selected.slice(start, start + ROWS_A_PAGE);
  const turnTo = (number: number): void => amendQuery({ page: number > 1 ? String(number) : undefined });

  return (
    <section class="card samples" aria-label="Samples">
      <Filters view={view} query={query} />
      <div class="scroller">
        <table class="rows">
          <thead>
            <tr>
              <SortingHeader name="Task" query={query} />
              <th>Outcome</th>
              <th>Last verdict</th>
              <th class="wide">What was wrong</th>
              <SortingHeader name="Attempts" query={query} isNumber />
              <SortingHeader name="Time" query={query} isNumber />
              {run.summary.usage.calls > 0 && (
                <>
                  <SortingHeader name="Tokens" query={query} isNumber />
                  <SortingHeader name="Cost" query={query} isNumber />
                </>
              )}
            </tr>
          </thead>
          <tbody>
            {shown.map((row) => (
              <Row key={row.index} run={run} row={row} query={query} />
            ))}
          </tbody>
        </table>
      </div>
      {selected.length === 0 && (
        <Empty title="No sample matches">
          <button type="button" onClick={() => amendQuery(NO_FILTER)}>
            Show all samples
          </button>
        </Empty>
      )}
      <footer>
        <span class="quiet" role="status">
          {showCount(Math.min(start + 1, selected.length))} to {showCount(start + shown.length)} of{" "}
          {showCount(selected.length)}
        </span>
        <button
          type="button"
          class="push"
          aria-label="Previous page"
          data-key="["
          disabled={page === 1}
          onClick={() => turnTo(page - 1)}
        >
          <Icon name="left" />
        </button>
        <button
          type="button"
          aria-label="Next page"
          data-key="]"
          disabled={page === pages}
          onClick={() => turnTo(page + 1)}
        >
          <Icon name="right" />
        </button>
      </footer>
    </section>
  );
}

function Filters({ view: { rows, run }, query }: { view: RunView; query: Query }): VNode {
  const counts = useMemo(() => new Map(countBy(rows, (row) => standingOf(row, run.state))), [rows, run.state]);
  // A filter that nothing meets any longer can still be taken off.
  const outcomes = [...new Set([...counts.keys(), query.outcome ?? []].flat())].toSorted();
  const filter = (name: string, value?: string): void => amendQuery({ [name]: value, page: undefined });

  return (
    <div class="toolbar">
      <Search label="Search tasks and failures" text={query.search} />
      <button type="button" class="chip" aria-pressed={!query.outcome} onClick={() => filter("outcome")}>
        all <span class="quiet">{showCount(rows.length)}</span>
      </button>
      {outcomes.map((outcome) => (
        <button
          key={outcome}
          type="button"
          class="chip"
          aria-pressed={outcome === query.outcome}
          onClick={() => filter("outcome", outcome)}
        >
          <i class={`dot ${toneOf(outcome)}`} />
          {outcome} <span class="quiet">{showCount(counts.get(outcome) ?? 0)}</span>
        </button>
      ))}
      {["verdict", "task"].map(
        (name) =>
          query[name] && (
            <button key={name} type="button" class="chip" aria-pressed onClick={() => filter(name)}>
              <span class="quiet">{name}</span> {name === "task" ? query.task : inWords(query[name])}
              <Icon name="cross" />
            </button>
          ),
      )}
    </div>
  );
}

/** Numbers are sorted largest first, then smallest first, and then left in input order again. */
function SortingHeader({ name, query, isNumber }: { name: string; query: Query; isNumber?: boolean }): VNode {
  const order = name.toLowerCase();
  const turns = isNumber ? [`-${order}`, order] : [order, `-${order}`];
  const direction = query.sort === order ? "ascending" : query.sort === `-${order}` ? "descending" : undefined;

  return (
    <th class={isNumber ? "number" : undefined} aria-sort={direction}>
      <button
        type="button"
        onClick={() => amendQuery({ sort: turns[turns.indexOf(query.sort ?? "") + 1], page: undefined })}
      >
        {name}
      </button>
    </th>
  );
}

function Row({ run, row, query }: { run: Overview; row: SampleRow; query: Query }): VNode {
  const { samples, tasks, usage } = run.summary;

  return (
    <tr>
      <td class="clipped">
        <a class="cover" href={href(["runs", run.id, "samples", row.index], { ...query, page: undefined })} data-stop>
          {row.task_id}
          {samples > tasks && <span class="quiet"> #{row.sample}</span>}
        </a>
      </td>
      <td>
        <Badge word={standingOf(row, run.state)} />
      </td>
      <td class="quiet">{inWords(verdictOf(row) ?? NOTHING)}</td>
      <td class="cause">{row.cause}</td>
      <td class="number">{row.attempts}</td>
      <td class="number">{row.seq > 0 ? showSeconds(row.seconds) : NOTHING}</td>
      {usage.calls > 0 && (
        <>
          <td class="number">{showCount(row.tokens)}</td>
          <td class="number">{showCost(row.cost_usd)}</td>
        </>
      )}
    </tr>
  );
}
