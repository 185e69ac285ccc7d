import type { Overview } from "../report/views/run.js";

export const NOTHING = "–";

export function showCount(count: number): string {
  return count.toLocaleString("en");
}

export function many(count: number, noun: string): string {
  return `${showCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** Only none is 0%, and only all is 100%. */
export function showShare(share: number): string {
  if (Number.isNaN(share)) return NOTHING;
  return share === 0 || share === 1 ? `${share * 100}%` : `${Math.min(99.9, Math.max(0.1, share * 100)).toFixed(1)}%`;
}

export function showCost(dollars: number | null): string {
  if (dollars === null) return "unknown";
  if (dollars > 0 && dollars < 0.00005) return "<$0.0001";
  return `$${dollars.toFixed(dollars > 0 && dollars < 1 ? 4 : 2)}`;
}

export function showDate(time: string): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

export function inWords(name: string): string {
  return name.replaceAll("_", " ");
}

export function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}

/** The samples that came to an end of their own. */
export function finishedIn({ summary: { outcomes } }: Overview): number {
  return outcomes.solved + outcomes.overfit + outcomes.unsolved + outcomes.errored + (outcomes.generated ?? 0);
}

/** The samples that a solve rate is over. A fault, a stop or a draft that was never checked says nothing about a model. */
export function decidedIn(run: Overview): number {
  return finishedIn(run) - run.summary.outcomes.errored - (run.summary.outcomes.generated ?? 0);
}

export function solveRateOf(run: Overview): number {
  return run.summary.outcomes.solved / decidedIn(run);
}

export function costOf({ summary }: Overview): string {
  return summary.usage.calls === 0 ? NOTHING : showCost(summary.cost_usd);
}

/** A difference of two shares, in percentage points. */
export function showPoints(difference: number): string {
  return `${difference > 0 ? "+" : difference < 0 ? "−" : ""}${Math.abs(100 * difference).toFixed(1)}`;
}
