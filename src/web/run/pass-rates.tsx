import type { VNode } from "preact";
import type { Overview } from "../../report/views/run.js";
import { NOTHING, showShare } from "../figures.js";
import { Card } from "../parts/page.js";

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
        {rates.map(({ name, rate, interval }) => (
          <li key={name}>
            <span>{name}</span>
            <span class="range good">
              {interval && <span style={{ left: `${100 * interval[0]}%`, right: `${100 * (1 - interval[1])}%` }} />}
              {rate !== null && <i style={{ left: `${100 * rate}%` }} />}
            </span>
            <span class="quiet">{interval?.map(showShare).join(" to ")}</span>
            <strong>{rate === null ? NOTHING : showShare(rate)}</strong>
          </li>
        ))}
      </ul>
    </Card>
  );
}
