import { exhaustedBudget } from "../loop/budget.js";
import type { Settings } from "../loop/settings.js";
import { spentOn } from "./spending.js";
import type { Summary } from "./summary.js";

/** Solved samples tend to end first, and prompts grow from one attempt to the next. */
const MARGIN = 1.5;

/** The writer of `fix` reads files and runs commands before each draft. */
const CALLS_A_REPAIR = 10;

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
  const { max_attempts, models, fix } = settings;
  const callsAnAttempt = fix
    ? CALLS_A_REPAIR
    : 1 + Number(models?.critique !== undefined) + Number(models?.judge !== undefined);

  // The first samples to end say little, and the cap on attempts limits how far off they can lead.
  const byCap = (samples * max_attempts * callsAnAttempt) / Math.max(1, usage.calls);
  const factor = Math.max(2, MARGIN * Math.min(samples / ended, byCap));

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
