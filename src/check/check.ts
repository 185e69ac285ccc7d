import type { Draft } from "../draft/draft.js";
import type { BlobSource } from "../input/blob.js";
import { saysOutOfMemory } from "../languages/languages.js";
import { CheckerFailed, NO_ENDING, type Sandbox, SandboxFault, type WarmStart } from "../sandbox/sandbox.js";
import { containerSpecIn } from "./containers.js";
import { feedbackOn } from "./feedback.js";
import type { Helpers } from "./helpers.js";
import type { Standing } from "./kinds/kind.js";
import { kindOf, Suite } from "./kinds/kinds.js";
import { MOST_RESULTS_KEPT, Observation, type Observed, verdictOn } from "./observation.js";
import { admit, callsEntryPoint, Checkable, totalOf, trustOf } from "./suites.js";
import type { CheckResult } from "./verdict.js";

const CORRECT_IT = " on this output. Correct it, or leave the task out, and start a new run";

export interface CheckRequest {
  task: Checkable;

  /** A test program comes with its plan. */
  suite: Suite;
  draft: Draft;
  image: string;
  /** Needed only if the suite's cases are stored apart from it. */
  source?: BlobSource;
  helpers?: Helpers;
  /** If this candidate has made a container vanish before, a second time is a verdict and not a fault. */
  vanishedBefore?: boolean;
  stopsAtFailure?: boolean;
  standing?: Standing;
}

/** Runs one candidate against one suite. Whatever the candidate does is a verdict; it throws as the sandbox does. */
export async function checkDraft(sandbox: Sandbox, request: CheckRequest, signal?: AbortSignal): Promise<CheckResult> {
  const { task, suite } = request;

  const observed = await sandbox
    .schedule(() => observe(sandbox, request, signal), signal)
    .catch((error: unknown) => {
      if (error instanceof SandboxFault && error.vanished && request.vanishedBefore)
        return { ending: NO_ENDING, seen: new Observation() };

      // A fault is shown to all who may see the run, and a holdout is not.
      throw error instanceof CheckerFailed
        ? new CheckerFailed(`${error.what}${CORRECT_IT}`, suite === task.tests ? error.said : "")
        : error;
    });

  if ("verdict" in observed) return observed;

  const { ending, seen } = observed;
  const verdict = verdictOn(observed);

  const total = totalOf(suite) ?? Math.max(1, seen.passed + seen.failed);
  const most = seen.failed > 0 ? total - 1 : total;

  return {
    verdict,
    trust: trustOf(suite).trust,
    feedback: verdict === "passed" ? "" : feedbackOn(verdict, ending, seen, task.limits),
    tests_passed: verdict === "passed" ? total : Math.max(0, Math.min(seen.passed, most)),
    tests_total: total,
    tests: seen.results.length > 0 ? seen.results.slice(0, MOST_RESULTS_KEPT) : undefined,
    exit_status_only: seen.exitStatusOnly || undefined,
    other_output: (verdict === "failed" && seen.hasOtherOutput) || undefined,
    second_run: seen.hadSecondRun || undefined,
    disputed: seen.dispute === undefined ? undefined : true,
    dispute: seen.dispute,
    seconds: Number(ending.seconds.toFixed(3)),
    memory: ending.memory,
  };
}

/** What a check against a suite will run in its container, as far as that is known without a draft. */
export function warmStartFor(task: Checkable, suite: Suite): WarmStart {
  return (
    kindOf(suite).warmStart?.(suite, task) ?? {
      candidate: { argv: [], env: [] },
      exposesTests: trustOf(suite).trust === "shared",
    }
  );
}

async function observe(sandbox: Sandbox, request: CheckRequest, signal?: AbortSignal): Promise<Observed | CheckResult> {
  const { task, suite, image, helpers, stopsAtFailure, standing, source = () => [] } = request;

  const draft = admit(task, suite, request.draft);
  if (typeof draft === "string")
    return { ending: NO_ENDING, seen: Object.assign(new Observation(), { refusal: draft }) };

  const trial = {
    task,
    suite,
    draft,
    source,
    helpers,
    stopsAtFailure,
    standing,
    containerSpec: containerSpecIn(image, task),
  };
  const observed = await kindOf(suite).run(sandbox, trial, signal);
  if ("verdict" in observed) return observed;

  const { ending, seen } = observed;
  const gaveUp = callsEntryPoint(suite) && !ending.limit && seen.progress === "unfinished";
  const isOutOfMemory = gaveUp && saysOutOfMemory(task.language, seen.output.candidate.text);

  return { ending: isOutOfMemory ? { ...ending, limit: "memory" } : ending, seen };
}
