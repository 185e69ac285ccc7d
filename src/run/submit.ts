import type { QueueOptions } from "../commands/options.js";
import type { Context } from "../commands/read-options.js";
import { examine, refuseBadSuites, refuseUnsealed } from "../commands/tasks.js";
import { TillgreenError } from "../errors.js";
import { servedModels, type Settings } from "../loop/settings.js";
import type { Functions } from "../model/functions.js";
import {
  assertUnused,
  createFolder,
  FORMAT,
  newRunId,
  type Manifest,
  type RunFolder,
  type Sample,
} from "../record/folder.js";
import { Past } from "../record/past.js";
import type { Summary } from "../record/summary.js";
import type { LoadedTask } from "../task/load.js";
import { needsSandbox, type Task } from "../task/task.js";
import { VERSION } from "../version.js";
import { sharedRedisIn, withCluster, type Cluster } from "./cluster.js";
import { conduct } from "./conduct.js";
import { prepareMachine, type Machine } from "./machine.js";
import { preflight, examineTests } from "./preflight.js";
import { conductShared } from "./shared.js";

export interface Submission<Kind extends Task = Task> {
  settings: Settings;
  tasks: readonly Kind[];

  /** In input order. */
  samples: Omit<Sample, "index" | "sample">[];

  /** Refuses the tasks whose pass could be forged. */
  trust?: "sealed";

  sources?: Record<string, string>;
  warnings?: string[];
  tasksWithoutSamples?: string[];

  /** Further inputs, by their paths in the run folder. */
  files?: Record<string, Buffer | string>;

  /** For `serve`, which names its runs and marks them as its own. */
  id?: string;
  served?: Manifest["served"];
}

const LONG_BATCH = 200;
const ON_REUSE =
  "Each check gets a new container. --containers reused is many times faster, and keeps candidates a little less " +
  "far apart: see docs/security.md.";

type SubmitOptions = Context & QueueOptions & { out?: string };

/** Starts a new run and sees it through. Nothing is written or paid for until all is known to be in order. */
export async function submit(submission: Submission<LoadedTask>, options: SubmitOptions & Functions): Promise<Summary> {
  const url = sharedRedisIn(options);
  if (url !== undefined) return withCluster(url, (cluster) => submitShared(submission, cluster, options));

  assertCanBegin(submission, options);

  const machine = await prepareMachine(submission.settings, submission.tasks, options);
  const { bad, tasks } = await examine(submission.tasks, machine.docker, options.signal);

  refuseBadSuites(bad);
  if (submission.trust === "sealed") refuseUnsealed(tasks);

  return begin({ ...submission, tasks }, machine, options);
}

/** The same, on a shared queue. `seconds` is how long it waits for a worker to examine the tests. */
export async function submitShared(
  submission: Submission<LoadedTask>,
  cluster: Cluster,
  options: SubmitOptions,
  seconds = options.detach ? 10 : 120,
): Promise<Summary> {
  const { settings, tasks, warnings = [] } = submission;
  const { signal } = options;
  assertCanBegin(submission, options);

  const vet = async (): ReturnType<typeof examineTests> => {
    await preflight(settings, tasks, await cluster.roster());
    return examineTests(cluster, tasks, { runtime: settings.runtime, seconds, signal });
  };

  const { warning, planned } = await cluster.unlessAway(vet());
  if (submission.trust === "sealed") refuseUnsealed(planned);
  if (warning) options.onEvent({ type: "warning", message: warning });

  const place = { images: {}, redis: cluster.server.address };
  const warned = { ...submission, tasks: planned, warnings: warning ? [...warnings, warning] : warnings };

  return inNewFolder(warned, place, options, (folder) => conductShared(folder, cluster, options, []));
}

/** Starts a run in this process, for a caller that has made sure that all is in order. */
export function begin(submission: Submission, machine: Machine, options: Context & { out?: string }): Promise<Summary> {
  const place = { images: machine.docker?.images ?? {} };

  return inNewFolder(submission, place, options, (folder) => conduct(folder, new Past(), machine, options));
}

async function inNewFolder(
  submission: Submission,
  place: Pick<Manifest, "images" | "redis">,
  options: Context & { out?: string },
  carry: (folder: RunFolder) => Promise<Summary>,
): Promise<Summary> {
  options.signal?.throwIfAborted();

  const manifest: Manifest = {
    format: FORMAT,
    id: submission.id ?? newRunId(),
    created: new Date().toISOString(),
    settings: submission.settings,
    samples: submission.samples.length,
    sources: submission.sources ?? {},
    tasks_without_samples: submission.tasksWithoutSamples ?? [],
    warnings: submission.warnings ?? [],
    versions: { tillgreen: VERSION, node: process.version },
    served: submission.served,
    ...place,
  };

  const { folder, lock } = await createFolder(options.out, manifest, { ...submission, samples: numbered(submission) });
  try {
    if (mayGainFromReuse(submission)) options.onEvent({ type: "notice", message: ON_REUSE });

    return await carry(folder);
  } finally {
    await lock.release();
  }
}

function* numbered({ samples }: Submission): Generator<Sample> {
  const counts = new Map<string, number>();

  for (const [index, sample] of samples.entries()) {
    const number = counts.get(sample.task_id) ?? 0;
    counts.set(sample.task_id, number + 1);

    yield { index, sample: number, ...sample };
  }
}

/** A loop waits for its model and not for containers, and whoever has chosen a mode knows of both. */
function mayGainFromReuse({ settings, samples, tasks }: Submission): boolean {
  const asksModel = servedModels(settings).length > 0;

  return samples.length >= LONG_BATCH && settings.containers === undefined && !asksModel && tasks.some(needsSandbox);
}

export function samplesPerTask(samples: Submission["samples"]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { task_id } of samples) counts.set(task_id, (counts.get(task_id) ?? 0) + 1);

  return counts;
}

function assertCanBegin({ settings, samples }: Submission, { out }: SubmitOptions): void {
  if (out !== undefined) assertUnused(out);

  const k = Math.max(...(settings.k ?? []));
  const short = [...samplesPerTask(samples)].find(([, count]) => count < k);

  if (short) {
    throw new TillgreenError(
      `--k: pass@${k} needs ${k} samples of every task, and ${JSON.stringify(short[0])} has ${short[1]}. Lower --k.`,
    );
  }
}
