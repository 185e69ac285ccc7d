import type { VNode } from "preact";
import { showCounts, showSeconds } from "../../record/wording.js";
import type { PairedRate } from "../../report/comparison.js";
import type { ComparisonView } from "../../report/views/comparison.js";
import type { Overview } from "../../report/views/run.js";
import { useSource } from "../data/source.js";
import { useView } from "../data/use-view.js";
import { costOf, many, showCount, showShare } from "../figures.js";
import { Badge, RunBadge } from "../parts/badge.js";
import { OutcomeBar } from "../parts/outcome-bar.js";
import { Await, Card, Empty, Heading, Notice, Tile } from "../parts/page.js";
import { href } from "../route.js";
import { Byline } from "../run/run-page.js";

const MOST_CHANGES = 2000;

export function ComparisonPage({ before, after }: { before: string; after: string }): VNode {
  const source = useSource();

  return (
    <Await asked={useView(() => source.comparison(before, after), [], 5000)}>
      {(view) => {
        const fixed = view.changes.filter(({ change }) => change === "fixed").length;
        const swap = (
          <a class="button" href={href(["compare", after, before])}>
            Swap
          </a>
        );

        return (
          <>
            <Heading title="Comparison" above={source.file ? [] : [["Runs", href([])]]} actions={!source.file && swap}>
              <span>Paired over the {many(view.compared, "task")} that both runs finished</span>
            </Heading>
            {view.warnings.map((warning) => (
              <Notice key={warning}>{warning}</Notice>
            ))}
            <div class="pair">
              <Side name="Before" run={view.before} />
              <Side name="After" run={view.after} />
            </div>
            <div class="tiles">
              <Difference label="Solve rate" rate={view.solve_rate} />
              <Difference label="pass@1" rate={view.pass_at_1} />
              {view.pass_at_1_holdout && <Difference label="pass@1 with holdout" rate={view.pass_at_1_holdout} />}
              <Tile label="Tasks" value={`${showCount(fixed)} fixed`}>
                {showCount(view.changes.length - fixed)} regressed
              </Tile>
            </div>
            <Changes view={view} />
          </>
        );
      }}
    </Await>
  );
}

function Side({ name, run }: { name: string; run: Overview }): VNode {
  return (
    <section class="card side" aria-label={name}>
      <span class="label">{name}</span>
      <div class="title">
        <h2>
          <a href={href(["runs", run.id])}>{run.title}</a>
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
  const points = (share: number): string =>
    `${share > 0 ? "+" : share < 0 ? "−" : ""}${Math.abs(100 * share).toFixed(1)}`;
  const [low, high] = rate.interval;

  return (
    <Tile label={label} value={`${points(rate.difference)} points`}>
      {showShare(rate.before)} to {showShare(rate.after)}. 95% interval {points(low)} to {points(high)}
      {low <= 0 && high >= 0 && ", so it may be chance"}
    </Tile>
  );
}

function Changes({ view: { changes, before, after } }: { view: ComparisonView }): VNode {
  const note = changes.length > MOST_CHANGES ? `the first ${showCount(MOST_CHANGES)}; --format csv has all` : undefined;

  return (
    <Card title="Tasks that changed" note={note}>
      {changes.length === 0 ? (
        <Empty title="No task changed">Both runs solved the same share of every task.</Empty>
      ) : (
        <div class="scroller">
          <table class="rows">
            <thead>
              <tr>
                <th>Task</th>
                <th>Change</th>
                <th class="number">Solved before</th>
                <th class="number">Solved after</th>
              </tr>
            </thead>
            <tbody>
              {changes.slice(0, MOST_CHANGES).map(({ task_id: task, change, before: was, after: is }) => (
                <tr key={task}>
                  <td class="clipped strong">{task}</td>
                  <td>
                    <Badge word={change} />
                  </td>
                  <td class="number">
                    <a href={href(["runs", before.id], { task })}>
                      {was.solved} of {was.samples}
                    </a>
                  </td>
                  <td class="number">
                    <a href={href(["runs", after.id], { task })} data-stop>
                      {is.solved} of {is.samples}
                    </a>
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
    </Card>
  );
}
