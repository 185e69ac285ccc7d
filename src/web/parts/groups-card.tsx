import type { VNode } from "preact";
import { amendQuery } from "../route.js";
import { Choice } from "./choice.js";
import { type FiguresRow, FiguresTable } from "./figures-table.js";
import { Card } from "./page.js";

interface GroupsCardProps {
  /** The keys of the metadata that can be chosen, and the one that the rows are for. */
  keys: string[];
  by: string;
  /** The columns between a group's value and its figures. */
  columns?: string[];
  rows: FiguresRow[];
}

export function GroupsCard({ keys, by, columns = [], rows }: GroupsCardProps): VNode {
  const choice = (
    <Choice
      label="Key of the metadata"
      choices={keys}
      chosen={by}
      onChoose={(key) => amendQuery({ by: key, group: undefined })}
    />
  );

  return (
    <Card title="By metadata" note="with 95% intervals" tools={choice}>
      <div class="capped">
        <FiguresTable header={[by, ...columns]} rows={rows} />
      </div>
    </Card>
  );
}
