import { exhaustedBudget } from "../loop/budget.js";
import type { Settings } from "../loop/settings.js";
import { spentOn } from "./spending.js";
import type { Summary } from "./summary.js";

/** Solved samples tend to end first, so the rest cost more than their share. */
const MARGIN = 1.5;

/** A draft and a critique. */
const CALLS_AN_ATTEMPT = 2;

type SoFar = Pick<Summary, "samples" | "outcomes" | "usage" | "cost_usd">;

/** The flags without which `resume` would refuse a run, or stop it again. */
export function flagsToResume(settings: Settings, summary: SoFar, isOnQueue: boolean): string[] {
  // The URL is not given, since it holds the password.
  const place = settings.fix?.on_host ? ["--on-host"] : isOnQueue ? ["--redis", "URL"] : [];

  return [...place, ...raisedBudgets(settings, summary)];
}

/** Once a budget is spent: flags that raise each budget which looks too low, going by what the run has used so far. */
function raisedBudgets(settings: Settings, summary: SoFar): string[] {
  const spent = spentOn(summary);
  if (exhaustedBudget(settings, spent) === undefined) return [];

  const { samples, outcomes, usage } = summary;
  const ended = outcomes.solved + outcomes.overfit + outcomes.unsolved + (outcomes.generated ?? 0);
  const mostCalls = samples * settings.max_attempts * CALLS_AN_ATTEMPT;
  const factor = Math.max(2, ended > 0 ? (MARGIN * samples) / ended : mostCalls / Math.max(1, usage.calls));

  const raised = (flag: string, budget: number | undefined, used: number): string[] =>
    budget !== undefined && budget < factor * used ? [flag, roundedUp(factor * used)] : [];

  return [
    ...raised("--max-cost", settings.max_cost, spent.dollars),
    ...raised("--token-budget", settings.token_budget, spent.tokens),
  ];
}

/** To two digits. */
function roundedUp(amount: number): string {
  const step = 10 ** (Math.floor(Math.log10(amount)) - 1);
  const rounded = Math.ceil(amount / step) * step;

  return (amount >= 1 ? Math.ceil(rounded) : rounded).toLocaleString("en", {
    useGrouping: false,
    maximumSignificantDigits: 2,
  });
}
