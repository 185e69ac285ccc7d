import type { VNode } from "preact";
import { showSeconds } from "../../record/wording.js";
import type { Overview, RunsView } from "../../report/views/run.js";
import { useSource } from "../data/source.js";
import { useView } from "../data/use-view.js";
import {
  costOf,
  decidedIn,
  finishedIn,
  many,
  NOTHING,
  showCount,
  showDate,
  showShare,
  solveRateOf,
} from "../figures.js";
import { RunBadge } from "../parts/badge.js";
import { Name } from "../parts/name.js";
import { OutcomeBar } from "../parts/outcome-bar.js";
import { Await, Empty, Heading, Notice } from "../parts/page.js";
import { Search } from "../parts/search.js";
import { amendQuery, href, type Query } from "../route.js";

const RUNS_AT_FIRST = 50;
const MOST_RUNS = 1_000_000;

export function RunsPage({ query }: { query: Query }): VNode {
  const { search = "" } = query;
  const source = useSource();
  const limit = Math.min(MOST_RUNS, Math.max(RUNS_AT_FIRST, Math.floor(Number(query.limit)) || 0));
  const asked = useView(async () => ({ ...(await source.runs(search, limit)), search }), [search, limit], 1500);

  return (
    <Await asked={asked}>
      {(view) => (
        <>
          <Heading title="Runs">{view.matches > 0 && <span>{many(view.matches, "run")}, newest first</span>}</Heading>
          {view.passedOver.map(({ name, problem }) => (
            <Notice key={name}>
              The run in {name} is not shown. {problem}
            </Notice>
          ))}
          {view.matches === 0 && view.search === "" ? (
            <NoRuns folder={view.folder} />
          ) : (
            <RunsTable
              view={view}
              query={query}
              onMore={view.matches > limit ? () => amendQuery({ limit: String(4 * limit) }) : undefined}
            />
          )}
        </>
      )}
    </Await>
  );
}

function NoRuns({ folder }: { folder: string | undefined }): VNode {
  return (
    <div class="card">
      <Empty title="No runs yet">
        <p>
          {folder ? (
            <>
              Put one in <code>{folder}</code>
            </>
          ) : (
            "Start one in the folder where this server was started"
          )}
          , and it appears here as it goes.
        </p>
        <pre>
          tillgreen init{"\n"}tillgreen run parse-duration.yaml --replay parse-duration.replay.jsonl
          {folder && ` \\\n  --out ${folder}/first`}
        </pre>
        <p>
          For runs that are kept elsewhere, start the server with <code>--runs DIR</code>.
        </p>
      </Empty>
    </div>
  );
}

interface RunsTableProps {
  view: RunsView;
  query: Query;
  onMore?: () => void;
}

/** The ticks are in the address, so that Back keeps them. */
function RunsTable({ view, query, onMore }: RunsTableProps): VNode {
  const picked = query.picked?.split(",").filter(Boolean) ?? [];
  const pick = (ids: string[]): void => amendQuery({ picked: ids.join() });

  // A ticked run may be off the page. Its id begins with its time too, though only to the second.
  const created = new Map(view.runs.map((run) => [run.id, run.created]));
  const oldestFirst = picked.toSorted((a, b) =>
    created.has(a) && created.has(b) ? `${created.get(a)}`.localeCompare(`${created.get(b)}`) : a.localeCompare(b),
  );

  const toggle = ({ id }: Overview): void =>
    pick(picked.includes(id) ? picked.filter((each) => each !== id) : [...picked, id]);
  const isAllPicked = view.runs.length > 0 && view.runs.every(({ id }) => picked.includes(id));
  const toggleAll = (): void => pick(isAllPicked ? [] : [...new Set([...picked, ...created.keys()])]);

  return (
    <section class="card" aria-label="Runs">
      <div class="toolbar">
        <Search label="Search runs" text={query.search} />
        <span class="quiet push">Tick two or more runs to compare them</span>
      </div>
      <div class="scroller">
        <table class="rows">
          <thead>
            <tr>
              <td class="pick">
                <input type="checkbox" aria-label="Tick all" checked={isAllPicked} onChange={toggleAll} />
              </td>
              <th>Run</th>
              <th class="extra">State</th>
              <th class="extra">Model</th>
              <th class="extra">Progress</th>
              <th class="number">Solve rate</th>
              <th class="extra number">Cost</th>
              <th class="extra number">Time</th>
            </tr>
          </thead>
          <tbody>
            {view.runs.map((run) => (
              <RunRow key={run.id} run={run} isPicked={picked.includes(run.id)} onPick={() => toggle(run)} />
            ))}
          </tbody>
        </table>
      </div>
      {view.matches === 0 && <Empty title="No run matches">Try part of its folder, id, model or files.</Empty>}
      {onMore && (
        <footer>
          <button type="button" onClick={onMore}>
            Show older runs
          </button>
        </footer>
      )}
      {picked.length > 0 && (
        <footer class="pinned">
          <span>{many(picked.length, "run")} ticked</span>
          <button type="button" class="push" onClick={() => pick([])}>
            Clear
          </button>
          {picked.length > 1 && (
            <a class="button primary" href={href(["compare", ...oldestFirst])}>
              Compare
            </a>
          )}
        </footer>
      )}
    </section>
  );
}

function RunRow({ run, isPicked, onPick }: { run: Overview; isPicked: boolean; onPick: () => void }): VNode {
  const { id, title, command, created, model, summary } = run;

  return (
    <tr>
      <td class="pick">
        <input type="checkbox" aria-label={`Compare ${title}`} checked={isPicked} onChange={onPick} />
      </td>
      <td class="clipped">
        <a class="cover" href={href(["runs", id])} data-stop>
          <Name text={title} />
        </a>
        <small>
          {command} · {showDate(created)}
        </small>
        <span class="narrow">
          <RunBadge run={run} />
        </span>
      </td>
      <td class="extra">
        <RunBadge run={run} />
      </td>
      <td class="extra clipped quiet">{model ?? NOTHING}</td>
      <td class="extra progress">
        <OutcomeBar run={run} />
        <small>
          {showCount(finishedIn(run))} of {many(summary.samples, "sample")}
        </small>
      </td>
      <td class="number">
        <span class="strong">{showShare(solveRateOf(run))}</span>
        {decidedIn(run) > 0 && decidedIn(run) < summary.samples && <small>so far</small>}
      </td>
      <td class="extra number">{costOf(run)}</td>
      <td class="extra number">{showSeconds(summary.seconds)}</td>
    </tr>
  );
}
