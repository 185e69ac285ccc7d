import type { CheckResult, Verdict } from "../loop/verdict.js";
import { NO_ENDING, SandboxFault, type Cast, type Ending, type Sandbox } from "../sandbox/sandbox.js";
import { admit } from "../task/admission.js";
import type { Draft } from "../task/draft.js";
import { needsHostsFile, specOf } from "../task/image-spec.js";
import { callsEntryPoint, type Suite, type Task } from "../task/task.js";
import { tryCases } from "./cases.js";
import { tryCode } from "./code.js";
import { tryCommand } from "./command/command.js";
import { feedbackOn } from "./feedback.js";
import { adapterFor, saysOutOfMemory } from "./languages/languages.js";
import { LIMIT_VERDICTS, MOST_RESULTS_KEPT, Observation, type Trial } from "./observation.js";
import { tryStdio } from "./stdio.js";

export interface CheckRequest {
  task: Task;
  suite: Suite;
  draft: Draft;
  image: string;

  /** If this candidate has made a container vanish before, a second time is a verdict and not a fault. */
  vanishedBefore?: boolean;
}

/** Runs one candidate against one suite. Whatever the candidate does is a verdict; it throws as the sandbox does. */
export async function checkDraft(sandbox: Sandbox, request: CheckRequest, signal?: AbortSignal): Promise<CheckResult> {
  const { task, suite } = request;
  const seen = new Observation();

  const ending = await observe(sandbox, request, seen, signal).catch((error: unknown) => {
    if (error instanceof SandboxFault && error.vanished && request.vanishedBefore) return NO_ENDING;
    throw error;
  });

  const verdict = verdictOn(ending, seen);

  return {
    verdict,
    trust: suite.kind === "command" ? "shared" : "sealed",
    feedback: verdict === "passed" ? "" : feedbackOn(verdict, ending, seen, task.limits),
    tests_passed: seen.passed,
    tests: seen.results.length > 0 ? seen.results.slice(0, MOST_RESULTS_KEPT) : undefined,
    exit_status_only: seen.exitStatusOnly || undefined,
    seconds: Number(ending.seconds.toFixed(3)),
    memory: ending.memory,
  };
}

/** What a check against a suite will run in its container, as far as that is known without a draft. */
export function castFor({ language, limits }: Task, suite: Suite): Cast {
  if (!callsEntryPoint(suite)) return { candidate: { argv: [], env: [] } };

  const adapter = adapterFor(language);
  return {
    candidate: adapter.command("candidate", limits),
    tests: suite.kind === "code" ? adapter.command("tests", limits) : undefined,
  };
}

async function observe(
  sandbox: Sandbox,
  request: CheckRequest,
  seen: Observation,
  signal?: AbortSignal,
): Promise<Ending> {
  const { task, suite, image } = request;

  const draft = admit(task, suite, request.draft);
  if (typeof draft === "string") {
    seen.refusal = draft;
    return NO_ENDING;
  }

  const enclosure = { image, limits: task.limits, hostsFile: needsHostsFile(specOf(task)) };
  const ending = await tryByKind(sandbox, { task, suite, draft, enclosure }, seen, signal);

  const gaveUp = callsEntryPoint(suite) && !ending.limit && seen.progress === "unfinished";
  return gaveUp && saysOutOfMemory(task.language, seen.output.candidate.text) ? { ...ending, limit: "memory" } : ending;
}

function tryByKind(
  sandbox: Sandbox,
  { suite, ...trial }: Trial,
  seen: Observation,
  signal?: AbortSignal,
): Promise<Ending> {
  switch (suite.kind) {
    case "cases":
      return tryCases(sandbox, { ...trial, suite }, seen, signal);
    case "code":
      return tryCode(sandbox, { ...trial, suite }, seen, signal);
    case "stdio":
      return tryStdio(sandbox, { ...trial, suite }, seen, signal);
    case "command":
      return tryCommand(sandbox, { ...trial, suite }, seen, signal);
  }
}

/** A pass is what is left when nothing went wrong and the tests say that they reached their end. */
function verdictOn(ending: Ending, seen: Observation): Verdict {
  if (seen.refusal !== undefined) return "failed";
  if (ending.limit) return LIMIT_VERDICTS[ending.limit];
  if (seen.loadProblem) return seen.loadProblem.type === "compile_error" ? "compile_error" : "failed";

  if (!ending.candidate || seen.progress === "unfinished") return "crashed";
  if (seen.progress === "broken" || seen.failed > 0) return "failed";

  return "passed";
}
