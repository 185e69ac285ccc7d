import type { VNode } from "preact";
import { showCounts, showSeconds } from "../../record/wording.js";
import type { PairedRate } from "../../report/comparison.js";
import { isWithinNoise } from "../../report/rates.js";
import type { Compared } from "../../report/views/comparison.js";
import type { Overview } from "../../report/views/run.js";
import { useSource } from "../data/source.js";
import { useView } from "../data/use-view.js";
import { costOf, many, showCount, showPoints, showShare } from "../figures.js";
import { GroupsOfRuns } from "../league/groups.js";
import { RunBadge } from "../parts/badge.js";
import { Byline } from "../parts/byline.js";
import { Name } from "../parts/name.js";
import { OutcomeBar } from "../parts/outcome-bar.js";
import { Await, Heading, Notice, Tile } from "../parts/page.js";
import { href, type Query } from "../route.js";
import { Changes } from "./changes.js";

export function ComparisonPage({ before, after, query }: { before: string; after: string; query: Query }): VNode {
  const source = useSource();

  const above: [string, string][] = source.file ? [] : [["Runs", href(["runs"], { picked: [before, after].join() })]];
  const swap = !source.file && (
    <a class="button" href={href(["compare", after, before])}>
      Swap
    </a>
  );

  return (
    <Await asked={useView(() => source.comparison(before, after), [], 5000)}>
      {(view) => (
        <>
          <Heading title="Comparison" above={above} actions={swap}>
            {"compared" in view && <span>Paired over the {many(view.compared, "task")} that both runs finished</span>}
          </Heading>
          {("obstacle" in view ? [view.obstacle] : view.warnings).map((warning) => (
            <Notice key={warning}>{warning}</Notice>
          ))}
          <div class="pair">
            <Side name="Before" run={view.before} />
            <Side name="After" run={view.after} />
          </div>
          {"compared" in view && (
            <>
              <Differences view={view} />
              <GroupsOfRuns runs={view.runs} query={query} />
              <Changes changes={view.changes} before={before} after={after} query={query} />
            </>
          )}
        </>
      )}
    </Await>
  );
}

function Differences({ view }: { view: Compared }): VNode {
  const fixed = view.changes.filter(({ change }) => change === "fixed").length;

  return (
    <div class="tiles">
      <Difference label="Solve rate" rate={view.solve_rate} />
      <Difference label="pass@1" rate={view.pass_at_1} />
      {view.pass_at_1_holdout && <Difference label="pass@1 with holdout" rate={view.pass_at_1_holdout} />}
      <Tile label="Tasks" value={`${showCount(fixed)} fixed`}>
        {showCount(view.changes.length - fixed)} regressed
      </Tile>
    </div>
  );
}

function Side({ name, run }: { name: string; run: Overview }): VNode {
  return (
    <section class="card side" aria-label={name}>
      <span class="label">{name}</span>
      <div class="title">
        <h2>
          <a href={href(["runs", run.id])}>
            <Name text={run.title} />
          </a>
        </h2>
        <RunBadge run={run} />
      </div>
      <div class="byline">
        <Byline run={run} />
      </div>
      <OutcomeBar run={run} />
      <span class="quiet">
        {showCounts(run.summary.outcomes)} in {showSeconds(run.summary.seconds)}
        {run.summary.usage.calls > 0 && `, cost ${costOf(run)}`}
      </span>
    </section>
  );
}

function Difference({ label, rate }: { label: string; rate: PairedRate }): VNode {
  const [low, high] = rate.interval;

  return (
    <Tile label={label} value={`${showPoints(rate.difference)} points`}>
      {showShare(rate.before)} to {showShare(rate.after)}. 95% interval {showPoints(low)} to {showPoints(high)}
      {isWithinNoise(rate) && ", so it may be chance"}
    </Tile>
  );
}
