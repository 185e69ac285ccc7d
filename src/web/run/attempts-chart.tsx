import type { VNode } from "preact";
import type { Overview } from "../../report/views/run.js";
import { decidedIn, many, showCount, showShare } from "../figures.js";
import { Card } from "../parts/page.js";
import type { Query } from "../route.js";
import { showSamples } from "./selection.js";

const MOST_COLUMNS = 8;
/** The heights of 100% and of 0%, in pixels. */
const [TOP, BOTTOM] = [22, 162];

export function AttemptsChart({ run, query }: { run: Overview; query: Query }): VNode {
  const { solved_by_attempt: solved, samples } = run.summary;
  const decided = decidedIn(run);
  const heightOf = (count: number): number => BOTTOM - ((BOTTOM - TOP) * count) / Math.max(decided, 1);

  const attempts = attemptsToShow(solved);
  const width = 100 / attempts.length;
  const columns = attempts.map((attempt, at) => {
    const count = solved[attempt - 1] ?? 0;
    const before = solved[(attempts[at - 1] ?? 0) - 1] ?? 0;
    const first = (attempts[at - 1] ?? 0) + 1;
    const span = first < attempt ? `${first}-${attempt}` : String(attempt);

    return { attempt, span, count, before, middle: (at + 0.5) * width, share: showShare(count / decided) };
  });
  const label = columns.map(({ attempt, share }) => `${share} by attempt ${attempt}`).join(", ");

  return (
    <Card title="Solve rate by attempt" note={`of ${many(decided, "sample")}${decided < samples ? " so far" : ""}`}>
      <div class="columns">
        <svg class="chart" role="img" aria-label={label} height={BOTTOM + 42}>
          {[0, 0.25, 0.5, 0.75, 1].map((share) => {
            const y = BOTTOM - (BOTTOM - TOP) * share;
            return <line key={share} x1="0" x2="100%" y1={y} y2={y} />;
          })}
          {columns.map(({ attempt, count, before, middle, share }) => {
            const [x, across] = [`${middle}%`, Math.min(0.62 * width, 20)];
            const column = { x: `${middle - across / 2}%`, width: `${across}%` };

            return (
              <g key={attempt}>
                <rect {...column} class="gained" y={heightOf(count)} height={heightOf(before) - heightOf(count)} />
                <rect {...column} class="kept" y={heightOf(before)} height={BOTTOM - heightOf(before)} />
                <text x={x} y={heightOf(count) - 7} class="value">
                  {share}
                </text>
                <text x={x} y={BOTTOM + 19} class="value">
                  {attempts.length > 5 ? attempt : `Attempt ${attempt}`}
                </text>
                <text x={x} y={BOTTOM + 36}>
                  +{showCount(count - before)}
                </text>
              </g>
            );
          })}
        </svg>
        {samples > 1 && (
          <div class="targets">
            {columns.map(({ span, count, before }) => {
              const name = `The ${many(count - before, "sample")} solved on attempt ${span.replace("-", " to ")}`;

              return (
                <button
                  key={span}
                  type="button"
                  aria-label={name}
                  title={name}
                  aria-pressed={span === query.attempt}
                  disabled={count === before}
                  onClick={() => showSamples({ attempt: span === query.attempt ? undefined : span })}
                />
              );
            })}
          </div>
        )}
      </div>
    </Card>
  );
}

/** Under a high cap: the first few attempts, and then even steps up to the last that solved anything. */
function attemptsToShow(solved: readonly number[]): number[] {
  const lastGain = solved.indexOf(solved.at(-1) ?? 0) + 1;
  const last = Math.max(lastGain, Math.min(solved.length, MOST_COLUMNS));
  const half = MOST_COLUMNS / 2;

  return Array.from({ length: Math.min(last, MOST_COLUMNS) }, (_, at) =>
    last <= MOST_COLUMNS || at < half ? at + 1 : half + Math.round(((last - half) * (at + 1 - half)) / half),
  );
}
