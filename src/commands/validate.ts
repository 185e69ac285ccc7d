import { mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { callsEntryPoint, contradictionsIn, namedSuitesOf, type SuiteName, trustOf } from "../check/suites.js";
import type { WrittenDraft } from "../draft/assignment.js";
import { TillgreenError } from "../errors.js";
import { runtimeIn } from "../host/environment.js";
import { roomyTemporaryFolder } from "../input/spool.js";
import { adapterFor, LANGUAGES } from "../languages/languages.js";
import type { RunEvent } from "../record/events.js";
import { Sample } from "../record/samples.js";
import { Cluster, withCluster } from "../run/cluster.js";
import { progressOf } from "../run/context.js";
import { examineTests } from "../run/examine.js";
import { localCluster, prepareWork } from "../run/local.js";
import { refuseBadSuites, whyNotSealed, withoutUnknownLibraries } from "../run/preflight.js";
import { beginRun } from "../run/submit.js";
import type { TaskSource } from "../task/entries.js";
import { sharePackages, withInstallableTasks } from "../task/shared-image.js";
import { LeftOut, type LoadedTask, TaskSet } from "../task/task-set.js";
import { draftOf, type Task } from "../task/task.js";
import { readValidateOptions, type ValidateOptions } from "./options/check.js";
import { type Problem, problemsShownBy, type ProbeResult, type Trial, wordsFor } from "./problems.js";
import { checkSettings } from "./settings.js";
import { adjustTasks, Warnings, withTasks } from "./tasks.js";

export interface Validation {
  tasks: number;

  /** The tasks that have a problem, in input order. */
  flagged: { task_id: string; problems: Problem[] }[];

  /** What a pass of each task's tests means, and why, unless they are bad. */
  trust: { task_id: string; trust: "sealed" | "shared"; reason: string }[];

  /** Present if a reference ran well and printed something else than expected. Such tasks need a checker. */
  references_disagree?: string[];

  /** Tasks that nothing shows to be solvable. That alone is no problem. */
  without_reference: string[];
  /** Present if any task was excluded, or skipped as bad. */
  tasks_left_out?: LeftOut[];
}

type ReadOptions = ReturnType<typeof readValidateOptions>;

/** One check that says something about a task. */
interface Probe {
  id: string;
  name: SuiteName;
  /** Which of the task's references it is, if it is no stub. */
  candidate: number | "stub";
  timeout: number;
}

/** Looks for whatever would make a score on these tasks meaningless. It asks no model, and keeps no run folder. */
export async function validate(
  sources: TaskSource | readonly TaskSource[],
  options: ValidateOptions = {},
): Promise<Validation> {
  const read = readValidateOptions(options);

  return withTasks([sources].flat(), read, async (set) => {
    await adjustTasks(set, read, new Warnings(read));
    sharePackages(set);

    // A suite on its own may ask less of an image than its task does.
    function* needing(): Generator<Task> {
      for (const task of set.tasks) yield* [task, ...namedSuitesOf(task).map(([name]) => probedTask(task, name))];
    }

    const settings = checkSettings(read);
    const prepared = await withInstallableTasks(set, () =>
      prepareWork(settings, { tasks: needing(), source: set.cases.source }, read),
    );

    return withCluster(localCluster(settings, prepared, read), (cluster) => validateOn(cluster, set, read)).finally(
      () => set.close(),
    );
  });
}

async function validateOn(cluster: Cluster, set: TaskSet, read: ReadOptions): Promise<Validation> {
  const examined = await examineTests(cluster, set, { ...progressOf(read), runtime: runtimeIn(read), seconds: 0 });
  const bad = withoutUnknownLibraries(examined.bad, set);
  if (set.onBad === "skip") refuseBadSuites(bad, set);

  const problems = new Map(Array.from(set.tasks.ids(), (id): [string, Problem[]] => [id, []]));
  const unusable = new Set(bad.map(({ id }) => id));
  const validation: Validation = { tasks: set.tasks.size, flagged: [], trust: [], without_reference: [] };
  const probes: Probe[] = [];

  for (const task of set.tasks) {
    const { id, tests, reference } = task;
    const add = (kind: Problem["kind"], message: string): unknown => problems.get(id)?.push({ kind, message });

    for (const message of await contradictionsIn(task, set.cases.source)) add("contradiction", message);
    if (!tests || reference === undefined) validation.without_reference.push(id);
    if (unusable.has(id)) continue;

    const why = read.trust === "sealed" && whyNotSealed(task);
    if (why) add("not_sealed", `a pass could be forged: ${why}`);
    if (tests) validation.trust.push({ task_id: id, trust: trustOf(tests).trust, reason: trustOf(tests).reason });
    probes.push(...probesOf(task));
  }

  for (const { id, suite, problem } of bad)
    problems.get(id)?.push({ kind: "bad_tests", message: `the ${wordsFor(suite)} ${problem}` });

  const disagreeing = new Set<string>();
  for (const trial of await runProbes(probes, cluster, set, read)) {
    problems.get(trial.id)?.push(...problemsShownBy(trial));
    if (trial.references.some(({ other_output }) => other_output)) disagreeing.add(trial.id);
  }
  if (disagreeing.size > 0) validation.references_disagree = [...disagreeing];

  for (const [task_id, found] of problems) if (found.length > 0) validation.flagged.push({ task_id, problems: found });

  return { ...validation, ...(set.leftOut.length > 0 && { tasks_left_out: set.leftOut }) };
}

function referencesOf({ references, reference }: LoadedTask): WrittenDraft[] {
  return references ?? (reference === undefined ? [] : [reference]);
}

function probesOf(task: LoadedTask): Probe[] {
  const candidates: Probe["candidate"][] = [...referencesOf(task).keys(), "stub"];

  return namedSuitesOf(task).flatMap(([name]) =>
    candidates.map((candidate) => ({ id: task.id, name, candidate, timeout: task.limits.timeout })),
  );
}

function probedId(id: string, name: SuiteName): string {
  return `${id} (${name})`;
}

/** Each suite becomes a task of its own, so that a holdout is tried whatever the tests say. */
function probedTask(task: LoadedTask, name: SuiteName): LoadedTask {
  return {
    ...task,
    id: probedId(task.id, name),
    tests: task[name],
    holdout: undefined,
    rubric: undefined,
    reference: undefined,
  };
}

/** Checks them as one run in a temporary folder, which gives them the queue's retries. */
async function runProbes(
  probes: readonly Probe[],
  cluster: Cluster,
  set: TaskSet,
  options: ReadOptions,
): Promise<Trial[]> {
  if (probes.length === 0) return [];

  const probed = new TaskSet("refuse", set.cases);
  const counts = new Map<string, number>();
  const taskOf = ({ id }: Probe): LoadedTask => {
    const task = set.tasks.get(id);
    if (!task) throw new TypeError("a probe has no task");

    return task;
  };

  for (const probe of probes) {
    const id = probedId(probe.id, probe.name);
    probed.tasks.set(id, () => probedTask(taskOf(probe), probe.name));
    counts.set(id, (counts.get(id) ?? 0) + 1);
  }

  function* samples(): Generator<Pick<Sample, "task_id" | "draft">> {
    for (const probe of probes) {
      const task = probedTask(taskOf(probe), probe.name);

      yield {
        task_id: task.id,
        draft: draftOf(
          task,
          probe.candidate === "stub" ? stubFor(task) : (referencesOf(taskOf(probe))[probe.candidate] ?? ""),
        ),
      };
    }
  }

  const results = new Map<number, ProbeResult>();
  let fault: string | undefined;
  const onEvent = (event: RunEvent): void => {
    const probe = "index" in event && probes[event.index];

    if (probe && event.type === "step" && event.entry.type === "check") {
      const { verdict, feedback, seconds, other_output } = event.entry.result;

      results.set(event.index, {
        verdict,
        seconds,
        other_output,
        feedback: probe.candidate === "stub" ? "" : feedback,
      });
    }
    if (probe && event.type === "step" && event.entry.type === "fault" && event.entry.is_final)
      results.set(event.index, { verdict: "checker_failed", seconds: 0, feedback: event.entry.message });
    if (event.type === "stopped" || (event.type === "ended" && event.outcome === "errored")) fault ??= event.reason;
    options.onEvent(event);
  };

  const out = await mkdtemp(join(roomyTemporaryFolder(), "tillgreen-validate-"));
  try {
    await beginRun({ settings: checkSettings(options), set: probed, samples: samples(), counts }, cluster, {
      ...options,
      out,
      onEvent,
    });
  } finally {
    await rm(out, { recursive: true, force: true });
  }

  options.signal?.throwIfAborted();
  if (results.size < probes.length) throw new TillgreenError(`The tasks could not all be checked: ${fault}`);

  const trials: Trial[] = [];
  let references: ProbeResult[] = [];

  // A suite's stub comes after its references.
  for (const [index, { candidate, ...probe }] of probes.entries()) {
    const result = results.get(index);

    if (result && candidate !== "stub") references.push(result);
    else if (result) {
      trials.push({ ...probe, references, stub: result });
      references = [];
    }
  }

  return trials;
}

function stubFor({ language, entry_point, tests, repository }: Task): string {
  if (repository) return "";

  return tests && callsEntryPoint(tests) && entry_point !== ""
    ? adapterFor(language).stub(entry_point)
    : (LANGUAGES[language].emptyProgram ?? "\n");
}
