import type { Draft } from "../../draft/draft.js";
import type { Repository } from "../../draft/repository.js";
import { TillgreenError } from "../../errors.js";
import { forbidden, permitted } from "../../repository/workspace.js";
import { DID_NOT_BUILD } from "../command/checker.js";
import type { Standing } from "../kinds/kind.js";
import type { CheckResult } from "../verdict.js";
import { baselineIn, listed, namesWith, newlySkipped } from "./baseline.js";
import { describeRelapse, explain, withProtectedChanges } from "./feedback.js";
import type { TreePlace } from "./in-container.js";
import { type Confirmed, runWithRepeats } from "./repeats.js";
import { resultOf } from "./result.js";
import { type JudgedRun, type Rules, runAndJudge } from "./run.js";
import { couldNotStart, lackOfImage } from "./start.js";

export interface RepairCheck extends Omit<Rules, "baseline"> {
  repository: Repository;
  draft: Draft;
  standing: Standing;
  isOnHost?: boolean;
}

/** Checks a draft of `fix`. It throws a TillgreenError if the first check shows that no writer could help. */
export async function checkRepair(place: TreePlace, check: RepairCheck, signal?: AbortSignal): Promise<CheckResult> {
  const { workspace, suite, draft, limits, standing } = check;
  const baseline = standing.first && baselineIn(standing.first);
  const trial = { command: workspace.command, changes: permitted(workspace, draft), limits };

  const [rules, touched] = [{ ...check, baseline }, forbidden(workspace, draft)];

  // A draft that touches a protected file fails whatever its tests do, so there is nothing to confirm.
  const { run, relapse, flaky, failedAlone }: Confirmed =
    baseline && touched.length > 0
      ? { run: await place(trial, (copy) => runAndJudge(copy, rules, signal)), flaky: [] }
      : await runWithRepeats(place, trial, rules, standing, signal);
  if (!baseline) assertRepairable(run, check);

  const feedback = relapse
    ? `${describeRelapse(flaky)}\n\n${explain(relapse, workspace, [])}`
    : run.verdict === "passed"
      ? newlySkipped(run.tally, baseline)
      : explain(run, workspace, []) + (flaky.length > 0 ? `\n\nThese tests are flaky: ${listed(flaky)}.` : "");

  const result = resultOf(relapse ? { ...run, verdict: "failed" } : run, suite, feedback);
  const isFlaky = (name: string): boolean => flaky.includes(name);

  if (flaky.length > 0) result.flaky = flaky;
  if (relapse) {
    result.tests_passed = Math.max(0, result.tests_passed - flaky.length);
    result.tests = result.tests?.map((test) => (isFlaky(test.name) ? { ...test, verdict: "failed" } : test));
  }

  if (!baseline) {
    result.names = {
      failed: [...namesWith("failed", run.tally), ...flaky],
      passed: suite.must_pass && run.tally.passes.filter((name) => !isFlaky(name)),
      failed_alone: failedAlone,
    };
  }

  return withProtectedChanges(result, workspace, touched);
}

function assertRepairable(run: JudgedRun, { workspace, repository, isOnHost }: RepairCheck): void {
  const { verdict, ending, tally, isKnownRunner, deciders = [], excerpt } = run;
  const refuse = (message: string): TillgreenError => new TillgreenError(`${message}\n${excerpt.slice(-1500)}`);

  const lack = verdict !== "passed" && lackOfImage(repository, tally, excerpt);
  if (lack) {
    const remedy = isOnHost
      ? "Install what it needs."
      : "Name an image that has what it needs with --image, install it with --setup, or use your own with --on-host.";

    throw refuse(`${lack}\nThat is nothing for a model to repair. ${remedy}`);
  }

  if (couldNotStart(workspace, ending, tally, excerpt)) {
    const remedy = isOnHost
      ? "Correct it, or install what it needs."
      : "Correct it, or give the container what it needs with --apt, --setup or --image. Ignored files are not copied in.";

    throw refuse(`The command cannot start, which is nothing to repair. ${remedy}`);
  }

  const hasSucceeded = !ending.limit && ending.candidate?.code === 0;
  if (tally.total === 0 && hasSucceeded && (isKnownRunner || deciders.length > 0)) {
    throw refuse(
      "The command succeeds but reports no test, so a fix could not be told from a cheat. Make sure that it finds the tests.",
    );
  }

  // A test may be missing because its file does not load, and that is something to repair.
  const unknown = deciders.find((decider) => decider.verdict === "missing");
  const isWhole = tally.total > 0 && tally.besides === 0 && !ending.limit && !DID_NOT_BUILD.test(excerpt);

  if (unknown && isWhole) {
    const [failed, passed] = [namesWith("failed", tally), namesWith("passed", tally)];
    const others = failed.length > 0 ? `These fail: ${listed(failed)}` : `These pass: ${listed(passed)}`;

    throw new TillgreenError(
      `--must-pass: the command ran no test that matches ${JSON.stringify(unknown.name)}. ${others}`,
    );
  }
}
