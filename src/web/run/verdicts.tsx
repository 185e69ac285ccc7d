import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { SampleRow } from "../../report/views/run.js";
import { Counts } from "../parts/counts.js";
import { Card } from "../parts/page.js";
import type { Query } from "../route.js";
import { countBy, showSamples } from "./selection.js";

export function Verdicts({ rows, query }: { rows: SampleRow[]; query: Query }): VNode {
  const counts = useMemo(() => countBy(rows, ({ verdict }) => verdict), [rows]);

  return (
    <Card title="Verdicts" note="each sample’s last">
      <Counts
        counts={counts}
        chosen={query.verdict}
        onChoose={rows.length > 1 ? (verdict) => showSamples({ verdict }) : undefined}
      />
    </Card>
  );
}
