import { expect, test } from "vitest";
import { noOutcomes } from "../../src/loop/loop.js";
import { NO_USAGE } from "../../src/loop/usage.js";
import { flagsToResume } from "../../src/record/resumption.js";

function flagsFor(settings: object, solved: number, isOnQueue = false) {
  const usage = { ...NO_USAGE, calls: 40, output_tokens: 8000 };
  const summary = { samples: 500, outcomes: { ...noOutcomes(), solved }, usage, cost_usd: 1 };

  return flagsToResume({ max_attempts: 1, models: {}, ...settings } as any, summary, isOnQueue).join(" ");
}

test.each([
  ["a budget that is not spent stays", { max_cost: 2 }, 40, ""],
  ["a spent one is raised to what all samples need", { max_cost: 1 }, 40, "--max-cost 19"],
  ["one early ending does not inflate that", { max_cost: 1 }, 1, "--max-cost 19"],
  ["nor does none", { max_cost: 1 }, 0, "--max-cost 19"],
  ["near the end it is doubled", { max_cost: 1 }, 499, "--max-cost 2"],
  [
    "the other is raised if it would stop the run next",
    { max_cost: 1, token_budget: 9000 },
    40,
    "--max-cost 19 --token-budget 150000",
  ],
  ["and otherwise stays", { max_cost: 100, token_budget: 8000 }, 40, "--token-budget 150000"],
])("%s", (_name, settings, solved, flags) => {
  expect(flagsFor(settings, solved)).toBe(flags);
});

test("a run on a shared queue or on the host needs that flag again", () => {
  expect([flagsFor({}, 0, true), flagsFor({ fix: { on_host: true } }, 0)]).toEqual(["--redis URL", "--on-host"]);
});
