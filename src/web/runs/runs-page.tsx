import type { VNode } from "preact";
import { useState } from "preact/hooks";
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
import { OutcomeBar } from "../parts/outcome-bar.js";
import { Await, Empty, Heading, Notice } from "../parts/page.js";
import { Search } from "../parts/search.js";
import { href, type Query } from "../route.js";

const RUNS_AT_FIRST = 50;

export function RunsPage({ query: { search = "" } }: { query: Query }): VNode {
  const source = useSource();
  const [limit, setLimit] = useState(RUNS_AT_FIRST);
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
              search={search}
              onMore={view.matches > limit ? () => setLimit(4 * limit) : undefined}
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

function RunsTable({ view, search, onMore }: { view: RunsView; search: string; onMore?: () => void }): VNode {
  const [picked, setPicked] = useState<Overview[]>([]);
  const pair = picked.toSorted((a, b) => a.created.localeCompare(b.created)).map(({ id }) => id);

  const toggle = (run: Overview): void =>
    setPicked(pair.includes(run.id) ? picked.filter(({ id }) => id !== run.id) : [...picked.slice(-1), run]);

  return (
    <section class="card" aria-label="Runs">
      <div class="toolbar">
        <Search label="Search runs" text={search} />
        {pair.length === 2 ? (
          <a class="button primary push" href={href(["compare", ...pair])}>
            Compare
          </a>
        ) : (
          <span class="quiet push">Tick two runs to compare them</span>
        )}
      </div>
      <div class="scroller">
        <table class="rows">
          <thead>
            <tr>
              <td />
              <th>Run</th>
              <th>State</th>
              <th class="extra">Model</th>
              <th class="extra">Progress</th>
              <th class="number">Solve rate</th>
              <th class="extra number">Cost</th>
              <th class="extra number">Time</th>
            </tr>
          </thead>
          <tbody>
            {view.runs.map((run) => (
              <RunRow key={run.id} run={run} isPicked={pair.includes(run.id)} onPick={() => toggle(run)} />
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
          {title}
        </a>
        <small>
          {command} · {showDate(created)}
        </small>
      </td>
      <td>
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
