import type { VNode } from "preact";
import { showSeconds } from "../../record/wording.js";
import type { Overview, SampleRow } from "../../report/views/run.js";
import { inWords, NOTHING, showCost, showCount } from "../figures.js";
import { Badge } from "../parts/badge.js";
import { Name } from "../parts/name.js";
import { Empty } from "../parts/page.js";
import { paginate, Pager } from "../parts/pager.js";
import { amendQuery, href, type Query } from "../route.js";
import { Filters } from "./filters.js";
import { NO_FILTER, type OpenedRun, standingOf, useSelection } from "./selection.js";

/** It holds every row and draws one page of them, so its speed hardly depends on their number. */
export function SamplesTable({ view, query }: { view: OpenedRun; query: Query }): VNode {
  const { run } = view;
  const paged = paginate(useSelection(view, query), query);

  return (
    <section class="card samples" aria-label="Samples">
      <Filters view={view} query={query} />
      <div class="scroller">
        <table class="rows">
          <thead>
            <tr>
              <SortingHeader name="Task" query={query} />
              <SortingHeader name="Outcome" query={query} />
              <th>Last verdict</th>
              <th class="wide">What was wrong</th>
              <th class="number">Tests</th>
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
            {paged.shown.map((row) => (
              <Row key={row.index} run={run} row={row} query={query} />
            ))}
          </tbody>
        </table>
      </div>
      {paged.total === 0 && (
        <Empty title="No sample matches">
          <button type="button" onClick={() => amendQuery(NO_FILTER)}>
            Show all samples
          </button>
        </Empty>
      )}
      <Pager paged={paged} />
    </section>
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
          <Name text={row.task_id} />
          {samples > tasks && <span class="quiet"> #{row.sample}</span>}
        </a>
      </td>
      <td>
        <Badge word={standingOf(row, run.state)} />
        {(row.disputed || row.trust === "shared") && <span class="quiet fine"> {row.trust ?? "disputed"}</span>}
      </td>
      <td class="quiet">{inWords(row.verdict)}</td>
      <td class="cause">{row.cause}</td>
      <td class="number">{row.tests?.map(showCount).join(" of ") ?? NOTHING}</td>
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
