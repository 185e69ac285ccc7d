import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { SampleRow } from "../../report/views/run.js";
import { inWords, showCount, sum } from "../figures.js";
import { toneOf } from "../parts/badge.js";
import { Card } from "../parts/page.js";
import { amendQuery, type Query } from "../route.js";
import { countBy, verdictOf } from "./selection.js";

export function Verdicts({ rows, query }: { rows: SampleRow[]; query: Query }): VNode {
  const counts = useMemo(() => countBy(rows, verdictOf), [rows]);
  const total = sum(counts.map(([, count]) => count));

  return (
    <Card title="Verdicts" note="each sample’s last">
      <div class="verdicts">
        {counts.map(([verdict, count]) => (
          <button
            key={verdict}
            type="button"
            aria-pressed={verdict === query.verdict}
            disabled={rows.length === 1}
            onClick={() => amendQuery({ verdict: verdict === query.verdict ? undefined : verdict, page: undefined })}
          >
            <span>{inWords(verdict)}</span>
            <span class="bar">
              <span class={toneOf(verdict)} style={{ width: `${(100 * count) / total}%` }} />
            </span>
            <strong>{showCount(count)}</strong>
          </button>
        ))}
      </div>
      {total === 0 && <p class="footnote">Nothing has been checked yet</p>}
    </Card>
  );
}
