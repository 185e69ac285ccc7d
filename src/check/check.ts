import { admit } from "../draft/admission.js";
import type { Draft } from "../draft/draft.js";
import { adapterFor, saysOutOfMemory } from "../languages/languages.js";
import { needsHostsFile } from "../sandbox/image-spec.js";
import { NO_ENDING, SandboxFault, type Sandbox, type WarmStart } from "../sandbox/sandbox.js";
import { specOf } from "../task/image-spec.js";
import { callsEntryPoint, totalOf, trustOf, type Suite, type Task } from "../task/task.js";
import { feedbackOn } from "./feedback.js";
import { tryCases } from "./kinds/cases.js";
import { tryCode } from "./kinds/code.js";
import { tryCommand } from "./kinds/command.js";
import { tryStdio } from "./kinds/stdio.js";
import { MOST_RESULTS_KEPT, Observation, verdictOn, type Observed, type Trial } from "./observation.js";
import type { CheckResult } from "./verdict.js";

export interface CheckRequest {
  task: Task;

  /** A test program comes with its plan. */
  suite: Suite;
  draft: Draft;
  image: string;

  /** If this candidate has made a container vanish before, a second time is a verdict and not a fault. */
  vanishedBefore?: boolean;
}

/** Runs one candidate against one suite. Whatever the candidate does is a verdict; it throws as the sandbox does. */
export async function checkDraft(sandbox: Sandbox, request: CheckRequest, signal?: AbortSignal): Promise<CheckResult> {
  const { task, suite } = request;

  const observed = await sandbox
    .schedule(() => observe(sandbox, request, signal), signal)
    .catch((error: unknown) => {
      if (error instanceof SandboxFault && error.vanished && request.vanishedBefore)
        return { ending: NO_ENDING, seen: new Observation() };
      throw error;
    });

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
    second_run: seen.hadSecondRun || undefined,
    disputed: seen.dispute === undefined ? undefined : true,
    dispute: seen.dispute,
    seconds: Number(ending.seconds.toFixed(3)),
    memory: ending.memory,
  };
}

/** What a check against a suite will run in its container, as far as that is known without a draft. */
export function warmStartFor({ language, limits }: Task, suite: Suite): WarmStart {
  const exposesTests = trustOf(suite).trust === "shared";
  if (!callsEntryPoint(suite)) return { candidate: { argv: [], env: [] }, exposesTests };

  const adapter = adapterFor(language);
  if (exposesTests) return { candidate: adapter.command("shared", limits), exposesTests };

  return {
    candidate: adapter.command("candidate", limits),
    tests: suite.kind === "code" ? adapter.command("tests", limits) : undefined,
  };
}

async function observe(sandbox: Sandbox, request: CheckRequest, signal?: AbortSignal): Promise<Observed> {
  const { task, suite, image } = request;

  const draft = admit(task, suite, request.draft);
  if (typeof draft === "string")
    return { ending: NO_ENDING, seen: Object.assign(new Observation(), { refusal: draft }) };

  const containerSpec = { image, limits: task.limits, hostsFile: needsHostsFile(specOf(task)) };
  const { ending, seen } = await tryByKind(sandbox, { task, suite, draft, containerSpec }, signal);

  const gaveUp = callsEntryPoint(suite) && !ending.limit && seen.progress === "unfinished";
  const isOutOfMemory = gaveUp && saysOutOfMemory(task.language, seen.output.candidate.text);

  return { ending: isOutOfMemory ? { ...ending, limit: "memory" } : ending, seen };
}

async function tryByKind(sandbox: Sandbox, { suite, ...trial }: Trial, signal?: AbortSignal): Promise<Observed> {
  const seen = new Observation();

  switch (suite.kind) {
    case "cases":
      return { seen, ending: await tryCases(sandbox, { ...trial, suite }, seen, signal) };
    case "stdio":
      return { seen, ending: await tryStdio(sandbox, { ...trial, suite }, seen, signal) };
    case "command":
      return { seen, ending: await tryCommand(sandbox, { ...trial, suite }, seen, signal) };
    case "code":
      if (!suite.plan) throw new TypeError("a test program was not planned");
      return tryCode(sandbox, { ...trial, suite }, suite.plan, signal);
  }
}
