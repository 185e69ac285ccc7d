import { mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { callsEntryPoint, contradictionsIn, namedSuitesOf, type SuiteName, trustOf } from "../check/suites.js";
import type { CheckResult } from "../check/verdict.js";
import { TillgreenError } from "../errors.js";
import { runtimeIn } from "../host/environment.js";
import { roomyTemporaryFolder } from "../input/spool.js";
import { adapterFor, LANGUAGES } from "../languages/languages.js";
import type { RunEvent } from "../record/events.js";
import { Sample } from "../record/samples.js";
import { showSeconds } from "../record/wording.js";
import { Cluster, withCluster } from "../run/cluster.js";
import { progressOf } from "../run/context.js";
import { examineTests } from "../run/examine.js";
import { localCluster, prepareWork } from "../run/local.js";
import { refuseBadSuites, whyNotSealed } from "../run/preflight.js";
import { beginRun } from "../run/submit.js";
import type { TaskSource } from "../task/entries.js";
import { LeftOut, type LoadedTask, TaskSet } from "../task/task-set.js";
import { draftOf, type Task } from "../task/task.js";
import { readValidateOptions, type ValidateOptions } from "./options.js";
import { checkSettings } from "./settings.js";
import { adjustTasks, Warnings, withTasks } from "./tasks.js";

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
  /** Present if any task was excluded, or skipped as bad. */
  tasks_left_out?: LeftOut[];
}

/** The share of its time limit that a reference may take. A right answer can well be twice as slow. */
const COMFORTABLE_SHARE = 0.5;

type ReadOptions = ReturnType<typeof readValidateOptions>;

/** One check that says something about a task. */
interface Probe {
  id: string;
  name: SuiteName;
  candidate: "reference" | "stub";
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

    // A suite on its own may ask less of an image than its task does.
    function* needing(): Generator<Task> {
      for (const task of set.tasks) yield* [task, ...namedSuitesOf(task).map(([name]) => probedTask(task, name))];
    }

    const settings = checkSettings(read);
    const prepared = await prepareWork(settings, needing(), read);

    return withCluster(localCluster(settings, prepared, read), (cluster) => validateOn(cluster, set, read)).finally(
      () => set.close(),
    );
  });
}

async function validateOn(cluster: Cluster, set: TaskSet, read: ReadOptions): Promise<Validation> {
  const { bad } = await examineTests(cluster, set, { ...progressOf(read), runtime: runtimeIn(read), seconds: 0 });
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
  for (const [{ id }, problem] of await runProbes(probes, cluster, set, read)) problems.get(id)?.push(problem);
  for (const [task_id, found] of problems) if (found.length > 0) validation.flagged.push({ task_id, problems: found });

  return { ...validation, ...(set.leftOut.length > 0 && { tasks_left_out: set.leftOut }) };
}

function probesOf(task: Task): Probe[] {
  const candidates: Probe["candidate"][] = task.reference === undefined ? ["stub"] : ["reference", "stub"];

  return namedSuitesOf(task).flatMap(([name]) =>
    candidates.map((candidate) => ({ id: task.id, name, candidate, timeout: task.limits.timeout })),
  );
}

/** Each suite becomes a task of its own, so that a holdout is tried whatever the tests say. */
function probedTask(task: LoadedTask, name: SuiteName): LoadedTask {
  return {
    ...task,
    id: `${task.id} (${name})`,
    tests: task[name],
    holdout: undefined,
    rubric: undefined,
    reference: undefined,
  };
}

/** Checks them as one run in a temporary folder, which gives them the queue's retries. Returns the problems that they show. */
async function runProbes(
  probes: readonly Probe[],
  cluster: Cluster,
  set: TaskSet,
  options: ReadOptions,
): Promise<[Probe, Problem][]> {
  if (probes.length === 0) return [];

  const probed = new TaskSet("refuse", set.cases);
  const counts = new Map<string, number>();
  const taskOf = ({ id }: Probe): LoadedTask => {
    const task = set.tasks.get(id);
    if (!task) throw new TypeError("a probe has no task");

    return task;
  };

  for (const probe of probes) {
    const id = `${probe.id} (${probe.name})`;
    probed.tasks.set(id, () => probedTask(taskOf(probe), probe.name));
    counts.set(id, (counts.get(id) ?? 0) + 1);
  }

  function* samples(): Generator<Pick<Sample, "task_id" | "draft">> {
    for (const probe of probes) {
      const task = probedTask(taskOf(probe), probe.name);

      yield {
        task_id: task.id,
        draft: draftOf(task, probe.candidate === "stub" ? stubFor(task) : (taskOf(probe).reference ?? "")),
      };
    }
  }

  const shown = new Map<number, Problem | undefined>();
  let fault: string | undefined;
  const onEvent = (event: RunEvent): void => {
    const probe = "index" in event && probes[event.index];

    if (probe && event.type === "step" && event.entry.type === "check")
      shown.set(event.index, problemShownBy(probe, event.entry.result));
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
  if (shown.size < probes.length) throw new TillgreenError(`The tasks could not all be checked: ${fault}`);

  return probes.flatMap((probe, index): [Probe, Problem][] => {
    const problem = shown.get(index);

    return problem ? [[probe, problem]] : [];
  });
}

function problemShownBy(
  { name, candidate, timeout }: Probe,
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

  if (seconds > COMFORTABLE_SHARE * timeout) {
    const message = `the reference takes ${showSeconds(seconds)} on the ${suite}, over half of the limit of ${showSeconds(timeout)}`;
    return { kind: "reference_slow", message };
  }

  return undefined;
}

function wordsFor(name: SuiteName): string {
  return name === "tests" ? "tests" : "holdout tests";
}

function stubFor({ language, entry_point, tests }: Task): string {
  return tests && callsEntryPoint(tests) && entry_point !== ""
    ? adapterFor(language).stub(entry_point)
    : (LANGUAGES[language].emptyProgram ?? "\n");
}
