import type { VNode } from "preact";
import type { Overview } from "../../report/views/run.js";
import { Card } from "../parts/page.js";
import { RateLine } from "../parts/rate.js";

export function PassRates({ run: { summary, command } }: { run: Overview }): VNode {
  const { pass_at_k, pass_at_k_holdout, intervals } = summary;

  const rates = Object.entries(pass_at_k).flatMap(([k, rate]) => [
    { name: `pass@${k}`, rate, interval: intervals.pass_at_k[k] },
    ...(pass_at_k_holdout
      ? [
          {
            name: `pass@${k} with holdout`,
            rate: pass_at_k_holdout[k] ?? null,
            interval: intervals.pass_at_k_holdout?.[k],
          },
        ]
      : []),
  ]);

  const note = rates.some(({ rate }) => rate === null)
    ? "unknown until every first attempt has a verdict"
    : `${command === "check" ? "" : "of first attempts, "}with its 95% interval`;

  return (
    <Card title="pass@k" note={note}>
      <ul class="rates">
        {rates.map((rate) => (
          <RateLine key={rate.name} {...rate} />
        ))}
      </ul>
    </Card>
  );
}
