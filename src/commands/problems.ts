// What `validate` concludes from checking a task's references and a stub.

import type { SuiteName } from "../check/suites.js";
import type { CheckResult, Verdict } from "../check/verdict.js";
import { showSeconds } from "../record/wording.js";

export interface Problem {
  kind:
    | "bad_tests"
    | "contradiction"
    | "reference_fails"
    | "references_disagree"
    | "reference_slow"
    | "stub_passes"
    | "not_sealed";
  message: string;

  /** The feedback on a reference that failed. */
  feedback?: string;
}

/** What is kept of one check. */
export interface ProbeResult extends Pick<CheckResult, "feedback" | "seconds" | "other_output"> {
  verdict: Verdict | "checker_failed";
}

/** The checks of one suite. */
export interface Trial {
  id: string;
  name: SuiteName;
  timeout: number;
  references: ProbeResult[];
  stub: ProbeResult;
}

/** The share of its time limit that a reference may take. A right answer can well be twice as slow. */
const COMFORTABLE_SHARE = 0.5;

export function problemsShownBy(trial: Trial): Problem[] {
  const { references, stub } = trial;
  const suite = wordsFor(trial.name);

  const unjudged = [...references, stub].find(({ verdict }) => verdict === "checker_failed");
  if (unjudged) return [{ kind: "bad_tests", message: `the ${suite} cannot be judged, since ${unjudged.feedback}` }];

  const lenient: Problem[] =
    stub.verdict === "passed" ? [{ kind: "stub_passes", message: `a stub that does nothing passes the ${suite}` }] : [];

  return [problemWithReferences(trial) ?? [], lenient].flat();
}

/** Of people's solutions, some are always too slow or too old. One that passes shows that the task can be solved. */
function problemWithReferences({ name, timeout, references }: Trial): Problem | undefined {
  const suite = wordsFor(name);
  const [first] = references;
  const passing = references.filter(({ verdict }) => verdict === "passed");
  const others = references.filter(({ other_output }) => other_output);
  if (!first) return undefined;

  if (references.length > 1 && others[0]) {
    const message = `${others.length} of ${references.length} references print something else than the ${suite} expect, so it may need a checker`;
    return { kind: "references_disagree", message, feedback: others[0].feedback };
  }

  if (passing.length === 0) {
    const message =
      references.length > 1
        ? `none of ${references.length} references passes the ${suite}: the first one's verdict is ${first.verdict}`
        : `the reference does not pass the ${suite}: its verdict is ${first.verdict}`;

    return { kind: "reference_fails", message, feedback: first.feedback };
  }

  const seconds = Math.min(...passing.map((result) => result.seconds));
  if (seconds <= COMFORTABLE_SHARE * timeout) return undefined;

  const message = `the reference takes ${showSeconds(seconds)} on the ${suite}, over half of the limit of ${showSeconds(timeout)}`;
  return { kind: "reference_slow", message };
}

export function wordsFor(name: SuiteName): string {
  return name === "tests" ? "tests" : "holdout tests";
}
