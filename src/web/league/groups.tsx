import type { VNode } from "preact";
import type { GroupedRun } from "../../report/views/league.js";
import { groupingIn } from "../grouping.js";
import { GroupsCard } from "../parts/groups-card.js";
import { Name } from "../parts/name.js";
import type { Query } from "../route.js";
import { RunLink } from "./run-link.js";

/** The runs of a group stand together. */
export function GroupsOfRuns({ runs, query }: { runs: GroupedRun[]; query: Query }): VNode | null {
  const all = runs.flatMap(({ groups }) => groups);
  const by = groupingIn(all, query)?.key;
  if (by === undefined) return null;

  const rows = runs.flatMap(({ run, groups }, at) =>
    (groups.find(({ key }) => key === by)?.groups ?? []).map(({ value, figures }) => ({
      key: `${run.id} ${value}`,
      value,
      figures,
      labels: [
        <Name key="value" text={value} />,
        <RunLink key="run" run={run} rank={at + 1} query={{ by, group: value }} />,
      ],
    })),
  );
  const values = [...new Set(rows.map(({ value }) => value))];

  const together = rows.toSorted((a, b) => values.indexOf(a.value) - values.indexOf(b.value));

  return <GroupsCard keys={[...new Set(all.map(({ key }) => key))]} by={by} columns={["Run"]} rows={together} />;
}
