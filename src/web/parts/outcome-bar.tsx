import type { VNode } from "preact";
import { showCounts } from "../../record/wording.js";
import type { Overview } from "../../report/views/run.js";
import { toneOf } from "./badge.js";

/** A run's samples by outcome. What is left empty has not ended. */
export function OutcomeBar({ run: { summary } }: { run: Overview }): VNode {
  const parts = Object.entries(summary.outcomes).filter(([outcome, count]) => count > 0 && outcome !== "cancelled");
  const label = `Of ${summary.samples}: ${showCounts(summary.outcomes) || "none has ended"}`;

  return (
    <span class="bar" role="img" aria-label={label} title={label}>
      {parts.map(([outcome, count]) => (
        <span key={outcome} class={toneOf(outcome)} style={{ width: `${(100 * count) / summary.samples}%` }} />
      ))}
    </span>
  );
}
