import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { contradictionsIn } from "../check/contradictions.js";
import type { CheckResult } from "../check/verdict.js";
import { draftOf } from "../draft/draft.js";
import { TillgreenError } from "../errors.js";
import { adapterFor, LANGUAGES } from "../languages/languages.js";
import type { SuiteName } from "../loop/history.js";
import type { RunEvent } from "../record/events.js";
import { showSeconds } from "../record/wording.js";
import { prepareEngine } from "../run/engine.js";
import { type Machine, prepareMachine } from "../run/machine.js";
import { begin } from "../run/submit.js";
import { selectTasks } from "../task/ids.js";
import { specOf } from "../task/image-spec.js";
import { loadTasks, type TaskSource } from "../task/load.js";
import { callsEntryPoint, type Suite, type Task, trustOf } from "../task/task.js";
import type { ValidateOptions } from "./options.js";
import { readValidateOptions } from "./read-options.js";
import { checkSettings } from "./settings.js";
import { adjustTasks, examine, Warnings, whyNotSealed } from "./tasks.js";

export interface Problem {
  kind: "bad_tests" | "contradiction" | "reference_fails" | "reference_slow" | "stub_passes" | "not_sealed";
  message: string;

  /** The feedback on a reference that failed. */
  feedback?: string;
}

export interface Validation {
  tasks: number;

  /** The tasks that have a problem, in input order. */
  flagged: { task_id: string; problems: Problem[] }[];

  /** What a pass of each task's tests means, and why, unless they are bad. */
  trust: { task_id: string; trust: "sealed" | "shared"; reason: string }[];

  /** Tasks that nothing shows to be solvable. That alone is no problem. */
  without_reference: string[];
}

/** The share of its time limit that a reference may take. A right answer can well be twice as slow. */
const COMFORTABLE_SHARE = 0.5;

/** One check that says something about a task. */
interface Probe {
  task: Task;
  name: SuiteName;
  suite: Suite;
  candidate: "reference" | "stub";
}

/** Looks for whatever would make a score on these tasks meaningless. It asks no model, and keeps no run folder. */
export async function validate(
  sources: TaskSource | readonly TaskSource[],
  options: ValidateOptions = {},
): Promise<Validation> {
  const read = readValidateOptions(options);
  const selected = selectTasks(await loadTasks([sources].flat()), read.only, read.limit);
  const adjusted = await adjustTasks(selected, read, new Warnings(read));
  const machine = await prepareMachine(checkSettings(read), adjusted, read);
  const { bad, tasks } = await examine(adjusted, machine.docker, read.signal);

  const problems = new Map<string, Problem[]>(
    tasks.map((task) => [task.id, contradictionsIn(task).map((message) => ({ kind: "contradiction", message }))]),
  );

  for (const { task, suite, problem } of bad) {
    problems.get(task.id)?.push({ kind: "bad_tests", message: `the ${wordsFor(suite)} ${problem}` });
  }

  const unusable = new Set(bad.map(({ task }) => task.id));
  const usable = tasks.filter(({ id }) => !unusable.has(id));
  const probes = usable.flatMap(probesOf);

  for (const task of read.trust === "sealed" ? usable : []) {
    const why = whyNotSealed(task);
    if (why) problems.get(task.id)?.push({ kind: "not_sealed", message: `a pass could be forged: ${why}` });
  }

  for (const [probe, result] of await runProbes(probes, machine, read)) {
    const problem = problemShownBy(probe, result);
    if (problem) problems.get(probe.task.id)?.push(problem);
  }

  return {
    tasks: tasks.length,
    flagged: [...problems].flatMap(([task_id, found]) => (found.length > 0 ? [{ task_id, problems: found }] : [])),
    trust: usable.flatMap(({ id, tests }) => (tests ? [{ task_id: id, ...trustOf(tests) }] : [])),
    without_reference: tasks.filter(({ tests, reference }) => !tests || reference === undefined).map(({ id }) => id),
  };
}

function probesOf(task: Task): Probe[] {
  const candidates: Probe["candidate"][] = task.reference === undefined ? ["stub"] : ["reference", "stub"];

  return (["tests", "holdout"] as const).flatMap((name) => {
    const suite = task[name];
    return suite ? candidates.map((candidate) => ({ task, name, suite, candidate })) : [];
  });
}

/** Checks them as one run in a temporary folder, which gives them the queue's retries. */
async function runProbes(
  probes: readonly Probe[],
  machine: Machine,
  options: ReturnType<typeof readValidateOptions>,
): Promise<[Probe, CheckResult][]> {
  if (probes.length === 0) return [];

  // Each suite becomes a task of its own, so that a holdout is tried whatever the tests say.
  const tasks = new Map<string, Task>();
  const samples = probes.map(({ task, name, suite, candidate }) => {
    const id = `${task.id} (${name})`;
    const code = candidate === "stub" ? stubFor(task, suite) : (task.reference ?? "");

    tasks.set(id, { ...task, id, tests: suite, holdout: undefined, rubric: undefined, reference: undefined });
    return { task_id: id, draft: draftOf(task, code) };
  });

  const results = new Map<number, CheckResult>();
  let fault: string | undefined;

  const onEvent = (event: RunEvent): void => {
    if (event.type === "step" && event.entry.type === "check") results.set(event.index, event.entry.result);
    if (event.type === "stopped" || (event.type === "ended" && event.outcome === "errored")) fault ??= event.reason;
    options.onEvent(event);
  };

  // A suite on its own may ask less of an image than its task does.
  const docker = await prepareEngine(options, Array.from(tasks.values(), specOf), machine.docker?.runtime);

  const out = await mkdtemp(join(tmpdir(), "tillgreen-validate-"));
  try {
    await begin(
      { settings: checkSettings(options), tasks: [...tasks.values()], samples },
      { ...machine, docker },
      {
        ...options,
        out,
        onEvent,
      },
    );
  } finally {
    await rm(out, { recursive: true, force: true });
  }

  options.signal?.throwIfAborted();

  return probes.map((probe, index) => {
    const result = results.get(index);
    if (!result) throw new TillgreenError(`The tasks could not all be checked: ${fault}`);

    return [probe, result];
  });
}

function problemShownBy(
  { task, name, candidate }: Probe,
  { verdict, feedback, seconds }: CheckResult,
): Problem | undefined {
  const suite = wordsFor(name);

  if (candidate === "stub") {
    return verdict === "passed"
      ? { kind: "stub_passes", message: `a stub that does nothing passes the ${suite}` }
      : undefined;
  }

  if (verdict !== "passed") {
    return {
      kind: "reference_fails",
      message: `the reference does not pass the ${suite}: its verdict is ${verdict}`,
      feedback,
    };
  }

  if (seconds > COMFORTABLE_SHARE * task.limits.timeout) {
    const message = `the reference takes ${showSeconds(seconds)} on the ${suite}, over half of the limit of ${showSeconds(task.limits.timeout)}`;
    return { kind: "reference_slow", message };
  }

  return undefined;
}

function wordsFor(name: SuiteName): string {
  return name === "tests" ? "tests" : "holdout tests";
}

function stubFor({ language, entry_point }: Task, suite: Suite): string {
  return callsEntryPoint(suite) && entry_point !== ""
    ? adapterFor(language).stub(entry_point)
    : (LANGUAGES[language].emptyProgram ?? "\n");
}
