import type { VNode } from "preact";
import { distinctRatesIn } from "../../report/rates.js";
import type { LeagueRun, LeagueView } from "../../report/views/league.js";
import { useSource } from "../data/source.js";
import { useView } from "../data/use-view.js";
import { many, NOTHING } from "../figures.js";
import { Choice } from "../parts/choice.js";
import { FiguresTable } from "../parts/figures-table.js";
import { Await, Card, Heading, Notice } from "../parts/page.js";
import { RateLine } from "../parts/rate.js";
import { amendQuery, href, type Query } from "../route.js";
import { CostChart } from "./cost-chart.js";
import { Differences } from "./differences.js";
import { GroupsOfRuns } from "./groups.js";
import { RunLink } from "./run-link.js";

const WARNINGS_AT_FIRST = 3;

export function LeaguePage({ ids, query }: { ids: string[]; query: Query }): VNode {
  const source = useSource();
  const above: [string, string][] = source.file ? [] : [["Runs", href(["runs"], { picked: ids.join() })]];

  return (
    <Await asked={useView(() => source.league(ids), [], 10_000)}>
      {(view) => (
        <>
          <Heading title={many(view.runs.length, "run")} above={above} />
          <Warnings warnings={view.warnings} />
          <Standings view={view} query={query} />
        </>
      )}
    </Await>
  );
}

/** There can be some for each pair of runs. */
function Warnings({ warnings }: { warnings: string[] }): VNode {
  const notices = warnings.map((warning) => <Notice key={warning}>{warning}</Notice>);
  const more = notices.slice(WARNINGS_AT_FIRST);

  return (
    <>
      {notices.slice(0, WARNINGS_AT_FIRST)}
      {more.length > 0 && (
        <details class="warnings">
          <summary>{many(more.length, "more warning")}</summary>
          {more}
        </details>
      )}
    </>
  );
}

function Standings({ view, query }: { view: LeagueView; query: Query }): VNode | null {
  const rates = distinctRatesIn(view.runs.map(({ figures }) => figures));
  const rate =
    rates.find(({ name }) => name === query.rate) ?? rates.find(({ name }) => name === "solve_rate") ?? rates[0];
  if (!rate) return null;

  const valueOf = ({ figures }: LeagueRun): number => rate.of(figures)[0] ?? -1;
  const ranked = view.runs.toSorted((a, b) => valueOf(b) - valueOf(a));

  const { runs, differences } = view;
  const areAlike =
    differences.length === (runs.length * (runs.length - 1)) / 2 &&
    differences.every(({ tasks }) => runs.every(({ figures }) => figures.tasks === tasks));

  const choice = (
    <Choice
      label="Rate"
      choices={rates.map(({ title }) => title)}
      chosen={rate.title}
      onChoose={(chosen) => amendQuery({ rate: rates.find(({ title }) => title === chosen)?.name })}
    />
  );

  const rows = ranked.map(({ run, figures }, at) => ({
    key: run.id,
    figures,
    labels: [<RunLink key={run.id} run={run} rank={at + 1} />, run.model ?? NOTHING],
  }));

  return (
    <>
      <div class="pair fluid">
        <Card title="Ranking" note={`by ${rate.title.toLowerCase()}, with 95% intervals`} tools={choice}>
          <ul class="rates">
            {ranked.map(({ run, figures }, at) => {
              const [value, interval] = rate.of(figures);
              return (
                <RateLine key={run.id} name={<RunLink run={run} rank={at + 1} />} rate={value} interval={interval} />
              );
            })}
          </ul>
          {!areAlike && (
            <p class="footnote">These runs are not all over the same finished tasks, so go by the differences below</p>
          )}
        </Card>
        <CostChart ranked={ranked} rate={rate} />
      </div>
      <Card title="Figures" note="with 95% intervals">
        <FiguresTable header={["Run", "Model"]} rows={rows} />
      </Card>
      <GroupsOfRuns runs={ranked} query={query} />
      <Differences
        ranked={ranked}
        differences={differences}
        of={rate.name === "pass_at_1" ? "pass_at_1" : "solve_rate"}
      />
    </>
  );
}
