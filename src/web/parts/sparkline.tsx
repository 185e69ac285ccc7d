import type { VNode } from "preact";

export const POINTS_KEPT = 60;

/** The latest values, the last at the right. The top is `ceiling`, unless a value is higher. */
export function Sparkline({ values, ceiling = 1 }: { values: readonly number[]; ceiling?: number }): VNode {
  const top = Math.max(...values, ceiling, 1);
  const start = POINTS_KEPT - values.length;
  const points = values.map((value, at) => `${start + at},${98 - (90 * value) / top}`).join(" ");

  return (
    <svg class="sparkline" viewBox={`0 0 ${POINTS_KEPT - 1} 100`} preserveAspectRatio="none" aria-hidden="true">
      <polygon points={`${start},100 ${points} ${POINTS_KEPT - 1},100`} />
      <polyline points={points} />
    </svg>
  );
}
