import { createHash } from "node:crypto";
import { hashOf } from "../check/case-list.js";
import type { Settings } from "../loop/settings.js";
import type { RunReader } from "../record/reader.js";
import { type Result, resultOf } from "../record/results.js";
import { Solutions } from "../record/solutions.js";
import type { Summary } from "../record/summary.js";
import type { TaskCounts } from "../record/tally.js";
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
  /** The rows in input order, read from the folder each time. */
  results: () => Iterable<Result>;
}

export function totalsOf(reader: RunReader): Totals {
  const { manifest, tasks } = reader.folder;
  const timeouts = new Set<number>();
  const fingerprints = new Map<string, string>();

  for (const task of tasks) {
    if (task.tests) timeouts.add(task.limits.timeout);
    fingerprints.set(task.id, fingerprintOf(task));
  }

  return {
    summary: reader.summary(),
    settings: manifest.settings,
    sources: { ...manifest.sources, ...(timeouts.size > 0 && { timeout: rangeOf(timeouts) }) },
    counts: reader.tally.tasks,
    fingerprints,
  };
}

export function scoresOf(reader: RunReader): Scores {
  const solutions = new Solutions(reader.folder);

  function* results(): Generator<Result> {
    for (const { task, sample, history, ending, bill } of reader.samples()) {
      const row = resultOf(
        task,
        sample,
        history,
        ending ?? { type: "end", outcome: "cancelled", reason: reader.stopped },
        bill,
      );

      yield { ...row, file: solutions.pathOf(task, row) };
    }
  }

  return { ...totalsOf(reader), results };
}

function rangeOf(timeouts: ReadonlySet<number>): string {
  const [least, ...more] = [...timeouts].toSorted((a, b) => a - b);
  return more.length > 0 ? `${least} to ${more.at(-1)} s` : `${least} s`;
}

function fingerprintOf({ tests, holdout, limits, rubric }: Task): string {
  const suites = [tests, holdout].map((suite) =>
    suite && "cases" in suite ? { ...suite, cases: hashOf(suite.cases) } : suite,
  );

  return createHash("sha256")
    .update(JSON.stringify([suites, limits, rubric]))
    .digest("hex");
}
