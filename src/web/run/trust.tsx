import type { VNode } from "preact";
import type { Passes } from "../../record/passes.js";
import type { SampleRow } from "../../report/views/run.js";
import { many, showCount } from "../figures.js";
import { Counts } from "../parts/counts.js";
import { Card } from "../parts/page.js";
import type { Query } from "../route.js";
import { MEANINGS } from "../trust.js";
import { countBy, type OpenedRun, showSamples } from "./selection.js";

function markOf({ trust, disputed }: SampleRow): keyof typeof MEANINGS | undefined {
  return disputed ? "disputed" : trust;
}

export function TrustOfPasses({ view: { rows, run }, query }: { view: OpenedRun; query: Query }): VNode | null {
  const { passes, trust = [] } = run.summary;
  const counts = countBy(rows, markOf);
  if (counts.length === 0) return null;

  const choose = (word: string | undefined): void => showSamples({ [word === "disputed" ? "outcome" : "trust"]: word });
  const unchecked = passes?.exit_status_only ?? 0;

  return (
    <Card
      title="Trust of passes"
      note={unchecked > 0 ? `${many(unchecked, "sample")} passed by exit status only` : undefined}
    >
      <div class="pair">
        <Counts counts={counts} chosen={query.outcome === "disputed" ? query.outcome : query.trust} onChoose={choose} />
        <ul class="meanings quiet fine">
          {Object.entries(MEANINGS).map(
            ([word, meaning]) =>
              counts.some(([each]) => each === word) && (
                <li key={word}>
                  <strong>{word}:</strong> {meaning}
                </li>
              ),
          )}
        </ul>
      </div>
      {trust.length > 0 && <Reasons trust={trust} />}
    </Card>
  );
}

function Reasons({ trust }: Pick<Passes, "trust">): VNode {
  return (
    <div class="scroller" tabIndex={0}>
      <table class="rows">
        <thead>
          <tr>
            <th>Trust</th>
            <th>Because</th>
            <th class="number">Tasks</th>
            <th>Such as</th>
          </tr>
        </thead>
        <tbody>
          {trust
            .toSorted((a, b) => b.tasks - a.tasks)
            .map((group) => (
              <tr key={group.trust + group.reason}>
                <td>{group.trust}</td>
                <td class="wrapped">{group.reason}</td>
                <td class="number">{showCount(group.tasks)}</td>
                <td>{group.task_ids.slice(0, 3).join(", ")}</td>
              </tr>
            ))}
        </tbody>
      </table>
    </div>
  );
}
