import type { VNode } from "preact";
import type { GroupsView } from "../../report/views/groups.js";
import { groupingIn } from "../grouping.js";
import { GroupsCard } from "../parts/groups-card.js";
import { Name } from "../parts/name.js";
import type { Query } from "../route.js";
import { showSamples } from "./selection.js";

export function Groups({ groups: all, query }: { groups: GroupsView; query: Query }): VNode | null {
  const grouping = groupingIn(all, query);
  if (!grouping) return null;

  const { key: by, groups } = grouping;
  const rows = groups.map(({ value, figures }) => ({
    key: value,
    figures,
    labels: [
      <button key={value} type="button" class="cover" onClick={() => showSamples({ by, group: value })}>
        <Name text={value} />
      </button>,
    ],
  }));

  return <GroupsCard keys={all.map(({ key }) => key)} by={by} rows={rows} />;
}
