import type { VNode } from "preact";
import type { GroupsView } from "../../report/views/groups.js";
import { groupingIn } from "../grouping.js";
import { Choice } from "../parts/choice.js";
import { FiguresTable } from "../parts/figures-table.js";
import { Name } from "../parts/name.js";
import { Card } from "../parts/page.js";
import { amendQuery, type Query } from "../route.js";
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

  const keys = (
    <Choice
      label="Key of the metadata"
      choices={all.map(({ key }) => key)}
      chosen={by}
      onChoose={(key) => amendQuery({ by: key, group: undefined })}
    />
  );

  return (
    <Card title="By metadata" note="with 95% intervals" tools={keys}>
      <div class="capped">
        <FiguresTable header={[by]} rows={rows} />
      </div>
    </Card>
  );
}
