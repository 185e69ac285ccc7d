import type { VNode } from "preact";
import { showCounts } from "../../record/wording.js";
import type { Overview } from "../../report/views/run.js";
import { showCount } from "../figures.js";
import { Card } from "../parts/page.js";

export function TrustTable({
  summary: { passes, disputed = 0, trust = [] },
}: {
  summary: Overview["summary"];
}): VNode | null {
  if (!passes || trust.length === 0) return null;

  const { exit_status_only, ...byTrust } = passes;
  const counts = showCounts({ ...byTrust, "by exit status only": exit_status_only, disputed });

  return (
    <Card title="Trust of passes" note={counts || undefined}>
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
                  <td>{group.reason}</td>
                  <td class="number">{showCount(group.tasks)}</td>
                  <td>{group.task_ids.slice(0, 3).join(", ")}</td>
                </tr>
              ))}
          </tbody>
        </table>
      </div>
    </Card>
  );
}
