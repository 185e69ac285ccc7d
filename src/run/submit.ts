import type { Settings } from "../loop/settings.js";
import type { Functions } from "../model/functions.js";
import { assertUnused, createFolder, FORMAT, newRunId, type Manifest, type Sample } from "../record/folder.js";
import { Past } from "../record/past.js";
import type { Summary } from "../record/summary.js";
import { TillgreenError } from "../task/errors.js";
import type { LoadedTask } from "../task/load.js";
import type { Task } from "../task/task.js";
import { VERSION } from "../version.js";
import { conduct } from "./conduct.js";
import { prepareMachine, type Machine } from "./machine.js";
import type { Context } from "./options.js";
import { findBadSuites, refuseBadSuites } from "./tasks.js";

export interface Submission<Kind extends Task = Task> {
  settings: Settings;
  tasks: readonly Kind[];

  /** In input order. */
  samples: Omit<Sample, "index" | "sample">[];

  sources?: Record<string, string>;
  warnings?: string[];
  tasksWithoutSamples?: string[];

  /** Further inputs, by their paths in the run folder. */
  files?: Record<string, Buffer | string>;
}

/** Starts a new run and sees it through. Nothing is written or paid for until all is known to be in order. */
export async function submit(
  submission: Submission<LoadedTask>,
  options: Context & Functions & { out?: string },
): Promise<Summary> {
  assertEnoughSamples(submission);
  if (options.out !== undefined) assertUnused(options.out);

  const machine = await prepareMachine(submission.settings, submission.tasks, options);
  refuseBadSuites(await findBadSuites(submission.tasks, machine.docker, options.signal));

  return begin(submission, machine, options);
}

/** The same, for a caller that has made sure of all that. */
export async function begin(
  submission: Submission,
  machine: Machine,
  options: Context & { out?: string },
): Promise<Summary> {
  options.signal?.throwIfAborted();

  const counts = new Map<string, number>();
  const samples = submission.samples.map((sample, index): Sample => {
    const number = counts.get(sample.task_id) ?? 0;
    counts.set(sample.task_id, number + 1);

    return { index, sample: number, ...sample };
  });

  const manifest: Manifest = {
    format: FORMAT,
    id: newRunId(),
    created: new Date().toISOString(),
    settings: submission.settings,
    samples: samples.length,
    sources: submission.sources ?? {},
    tasks_without_samples: submission.tasksWithoutSamples ?? [],
    warnings: submission.warnings ?? [],
    versions: { tillgreen: VERSION, node: process.version },
    images: machine.docker?.images ?? {},
  };

  const { folder, lock } = await createFolder(options.out, manifest, { ...submission, samples });
  try {
    return await conduct(folder, new Past(), machine, options);
  } finally {
    await lock.release();
  }
}

export function samplesPerTask(samples: Submission["samples"]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { task_id } of samples) counts.set(task_id, (counts.get(task_id) ?? 0) + 1);

  return counts;
}

function assertEnoughSamples({ settings, samples }: Submission): void {
  const k = Math.max(...(settings.k ?? []));
  const short = [...samplesPerTask(samples)].find(([, count]) => count < k);

  if (short) {
    throw new TillgreenError(
      `--k: pass@${k} needs ${k} samples of every task, and ${JSON.stringify(short[0])} has ${short[1]}. Lower --k.`,
    );
  }
}
