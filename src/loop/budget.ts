import type { Settings } from "./settings.js";

/** What a run has spent, in all of its epochs. */
export interface Spent {
  dollars: number;
  tokens: number;
}

/** Sums of prices are not exact, and a budget that is met must not seem to have a tiny amount left. */
const ROUNDING_ERROR = 1e-9;

/** Why no further call may be made, if none may. */
export function exhaustedBudget(
  { max_cost, token_budget }: Pick<Settings, "max_cost" | "token_budget">,
  { dollars, tokens }: Spent,
): string | undefined {
  if (max_cost !== undefined && dollars > 0 && dollars >= max_cost - ROUNDING_ERROR) {
    return `Its budget of $${max_cost} is spent. Resume it with a higher --max-cost.`;
  }
  if (token_budget !== undefined && tokens >= token_budget) {
    return `Its budget of ${token_budget} tokens is spent. Resume it with a higher --token-budget.`;
  }

  return undefined;
}
