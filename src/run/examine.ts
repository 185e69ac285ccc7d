import { specOf } from "../check/containers.js";
import { BadSuite, needsExamining, oversizedSuites } from "../check/examine.js";
import { TillgreenError } from "../errors.js";
import { type Progress, progressTicker } from "../host/progress.js";
import type { BlobSource } from "../input/blob.js";
import { MIB } from "../input/quantity.js";
import { Reply } from "../queue/requests.js";
import { PackagesFailed, specName } from "../sandbox/image-spec.js";
import { type LoadedTask, TaskSet } from "../task/task-set.js";
import { Task } from "../task/task.js";
import { Cluster } from "./cluster.js";

/** The most that one request holds. The bytes are those of its tasks' JSON and trees. */
const BATCH = { bytes: 8 * MIB, tasks: 2000 };

const UNEXAMINED =
  "No check worker examined the tests in time, so any that no draft could pass will go unnoticed. `tillgreen validate` finds them.";

export interface Examining extends Progress {
  runtime?: string;
  /** How long a worker that is not this command's own may take for one batch. */
  seconds: number;
}

/**
 * Finds the tests that no draft could pass, and has a worker give the others their plans, which the set then has. It
 * warns if no worker could look.
 */
export async function examineTests(
  cluster: Cluster,
  set: TaskSet,
  examining: Examining,
): Promise<{ bad: BadSuite[]; warning?: string }> {
  const tick = progressTicker(examining);
  const bad: BadSuite[] = [];
  const batches = new Map<string, { tasks: [LoadedTask, ...LoadedTask[]]; bytes: number }>();
  let [count, warning]: [number, string | undefined] = [0, undefined];

  const send = async (tasks: [LoadedTask, ...LoadedTask[]]): Promise<void> => {
    const reply = warning === undefined ? await ask(cluster, tasks, set.cases.source, examining) : undefined;
    if (!reply?.bad) return void (warning = UNEXAMINED);

    bad.push(...reply.bad);
    for (const [index, task] of tasks.entries()) {
      const { tests, holdout } = reply.tasks?.[index] ?? task;
      set.tasks.set(task.id, set.store({ ...task, tests, holdout }));
    }
  };

  for (const task of set.tasks) {
    count += 1;
    await tick(() => `Examining tests: ${count} of ${set.tasks.size} tasks.`);

    const oversized = oversizedSuites(task);
    bad.push(...oversized);
    if (oversized.length > 0 || !needsExamining(task)) continue;

    const image = specName(specOf(task));
    const batch = batches.get(image) ?? { tasks: [task], bytes: 0 };
    if (batches.has(image)) batch.tasks.push(task);
    batches.set(image, batch);

    batch.bytes += JSON.stringify(task).length + (task.repository?.tree?.bytes ?? 0);
    if (batch.bytes < BATCH.bytes && batch.tasks.length < BATCH.tasks) continue;

    batches.delete(image);
    await send(batch.tasks);
  }
  for (const { tasks } of batches.values()) await send(tasks);

  const order = new Map(bad.length > 0 ? Array.from(set.tasks.ids(), (id, index) => [id, index]) : []);

  return { bad: bad.toSorted((a, b) => (order.get(a.id) ?? 0) - (order.get(b.id) ?? 0)), warning };
}

async function ask(
  cluster: Cluster,
  tasks: [Task, ...Task[]],
  source: BlobSource,
  { runtime, seconds, signal }: Examining,
): Promise<Reply | undefined> {
  const isOwn = cluster.localWork !== undefined;
  if (!isOwn && (await cluster.roster()).absenceOf("check")) return undefined;

  const late = isOwn ? new AbortController().signal : AbortSignal.timeout(seconds * 1000);
  const either = AbortSignal.any(signal ? [signal, late] : [late]);
  const reply = await cluster.requester
    .send({ type: "inspect", tasks, runtime }, either, source)
    .catch((error: unknown) => {
      signal?.throwIfAborted();
      if (!late.aborted) throw error;

      return undefined;
    });

  if (reply?.fatal !== undefined) {
    throw reply.failed_packages
      ? new PackagesFailed(reply.fatal, reply.failed_packages)
      : new TillgreenError(reply.fatal);
  }
  if (isOwn && reply?.entry?.type === "fault") {
    throw new TillgreenError(`The tests could not be examined: ${reply.entry.message}. Try again.`);
  }

  return reply;
}
