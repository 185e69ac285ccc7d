import { createHash } from "node:crypto";
import type { Settings } from "../loop/settings.js";
import type { RunReader } from "../record/reader.js";
import { resultOf, type Result } from "../record/results.js";
import { Solutions } from "../record/solutions.js";
import type { Summary, TaskCounts } from "../record/summary.js";
import type { Task } from "../task/task.js";

/** What is compared of a run. */
export interface Totals {
  summary: Summary;
  settings: Settings;
  /** The files, the selection and the time limits that the run was given. */
  sources: Record<string, string>;
  counts: ReadonlyMap<string, TaskCounts>;
  /** By task. Equal for two runs that held it to the same tests, rubric and limits, of which it says nothing else. */
  fingerprints: ReadonlyMap<string, string>;
}

/** What is reported of one, as if it ended now. */
export interface Scores extends Totals {
  results: Result[];
}

export function totalsOf(reader: RunReader): Totals {
  const { manifest, tasks } = reader.folder;
  const tested = [...tasks.values()].filter(({ tests }) => tests);

  return {
    summary: reader.summary(),
    settings: manifest.settings,
    sources: { ...manifest.sources, ...(tested.length > 0 && { timeout: timeLimitsOf(tested) }) },
    counts: reader.tally().tasks,
    fingerprints: new Map(Array.from(tasks, ([id, task]) => [id, fingerprintOf(task)])),
  };
}

export function scoresOf(reader: RunReader): Scores {
  const solutions = new Solutions(reader.folder);
  const results = reader.samples().map(({ task, sample, history, ending, bill }) => {
    const end = ending ?? { type: "end", outcome: "cancelled", reason: reader.stopped };
    const row = resultOf(task, sample, history, end, bill);
    return { ...row, file: solutions.pathOf(task, row) };
  });

  return { ...totalsOf(reader), results };
}

function timeLimitsOf(tasks: readonly Task[]): string {
  const [least, ...more] = [...new Set(tasks.map(({ limits }) => limits.timeout))].toSorted((a, b) => a - b);
  return more.length > 0 ? `${least} to ${more.at(-1)} s` : `${least} s`;
}

function fingerprintOf({ tests, holdout, limits, rubric }: Task): string {
  return createHash("sha256")
    .update(JSON.stringify([tests, holdout, limits, rubric]))
    .digest("hex");
}
