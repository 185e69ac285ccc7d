import type { VNode } from "preact";
import type { Rate } from "../../report/rates.js";
import type { LeagueRun } from "../../report/views/league.js";
import { many, showShare } from "../figures.js";
import { Card } from "../parts/page.js";

/** The heights of 100% and of 0%, in pixels, and the places of the lowest and the highest cost, in percent. */
const [TOP, BOTTOM] = [14, 214];
const [LEFT, RIGHT] = [18, 92];

/** Prices differ by orders of magnitude, so the cost is on a scale of powers of ten. */
export function CostChart({ ranked, rate }: { ranked: LeagueRun[]; rate: Rate }): VNode | null {
  const points = ranked.flatMap(({ run, figures }, at) => {
    const [value, interval] = rate.of(figures);
    const cost = (figures.cost_usd ?? 0) / figures.samples;

    return typeof value === "number" && interval && cost > 0 ? { rank: at + 1, run, value, interval, cost } : [];
  });
  if (points.length < 2) return null;

  const powers = points.map(({ cost }) => Math.log10(cost));
  const least = Math.floor(Math.min(...powers));
  const most = Math.max(least + 1, Math.ceil(Math.max(...powers)));

  const across = (power: number): string => `${LEFT + ((RIGHT - LEFT) * (power - least)) / (most - least)}%`;
  const down = (share: number): number => BOTTOM - (BOTTOM - TOP) * share;
  const dollars = (cost: number): string => `$${cost.toLocaleString("en", { maximumSignificantDigits: 2 })}`;
  const about = ({ run, value, cost }: (typeof points)[number]): string =>
    `${run.title}: ${showShare(value)} at ${dollars(cost)} a sample`;

  const unplotted = ranked.length - points.length;

  return (
    <Card title="Rate against cost" note="a sample’s mean cost, over all its attempts">
      <svg class="chart" role="img" aria-label={points.map(about).join("; ")} height={BOTTOM + 30}>
        {[0, 0.25, 0.5, 0.75, 1].map((share) => (
          <g key={share}>
            <line x1={`${LEFT - 5}%`} x2="100%" y1={down(share)} y2={down(share)} />
            <text x="18" y={down(share) + 4}>
              {100 * share}%
            </text>
          </g>
        ))}
        {Array.from({ length: most - least + 1 }, (_, step) => least + step).map((power) => (
          <g key={power}>
            <line x1={across(power)} x2={across(power)} y1={TOP} y2={BOTTOM} />
            <text x={across(power)} y={BOTTOM + 24}>
              {dollars(10 ** power)}
            </text>
          </g>
        ))}
        {points.toReversed().map((point) => {
          const x = across(Math.log10(point.cost));

          return (
            <g key={point.rank} class="point">
              <title>{about(point)}</title>
              <line x1={x} x2={x} y1={down(point.interval[0])} y2={down(point.interval[1])} />
              <circle cx={x} cy={down(point.value)} r="9" />
              <text x={x} y={down(point.value) + 4}>
                {point.rank}
              </text>
            </g>
          );
        })}
      </svg>
      {unplotted > 0 && (
        <p class="footnote">Without {many(unplotted, "run")} whose cost or rate is not known, or that cost nothing</p>
      )}
    </Card>
  );
}
