import { createHash } from "node:crypto";
import { hashOf } from "../check/case-list.js";
import type { Ending } from "../loop/loop.js";
import type { Settings } from "../loop/settings.js";
import type { SampleSoFar } from "../record/past.js";
import type { RunReader } from "../record/reader.js";
import { type Result, resultOf } from "../record/results.js";
import { Solutions } from "../record/solutions.js";
import type { Summary } from "../record/summary.js";
import type { TaskCounts } from "../record/tally.js";
import type { Task } from "../task/task.js";
import { type Figures, figuresOf, type Groups, groupsOf } from "./groups.js";
import { type LastAttempt, lastAttemptOf } from "./last-attempt.js";

/** What is compared of a run. */
export interface Totals {
  summary: Summary;
  settings: Settings;
  /** The files, the selection and the time limits that the run was given. */
  sources: Record<string, string>;
  counts: ReadonlyMap<string, TaskCounts>;
  figures: Figures;
  groups: Groups | undefined;
  /** By task. Equal for two runs that held it to the same tests, rubric and limits, of which it says nothing else. */
  fingerprints: ReadonlyMap<string, string>;
}

/** What is reported of one, as if it ended now. */
export interface Scores extends Totals {
  /** The rows in input order, read from the folder each time. */
  results: () => Iterable<Result>;
  samples: () => Iterable<Reported>;
}

export interface Reported {
  row: Result;
  last: LastAttempt;
}

export function totalsOf(reader: RunReader, by?: string): Totals {
  const { manifest } = reader.folder;
  const [summary, counts] = [reader.summary(), reader.tally.tasks];
  const timeouts = new Set<number>();
  const fingerprints = new Map<string, string>();

  for (const task of reader.tasks()) {
    if (task.tests) timeouts.add(task.limits.timeout);
    fingerprints.set(task.id, fingerprintOf(task));
  }

  return {
    summary,
    settings: manifest.settings,
    sources: { ...manifest.sources, ...(timeouts.size > 0 && { timeout: rangeOf(timeouts) }) },
    counts,
    figures: figuresOf(manifest.settings, [...counts.values()], summary.cost_usd, reader.tally.hasHoldout),
    groups: by === undefined ? undefined : groupsOf(reader, by),
    fingerprints,
  };
}

export function scoresOf(reader: RunReader, by?: string): Scores {
  const solutions = new Solutions(reader.folder);

  const endingOf = ({ ending }: SampleSoFar): Ending =>
    ending ?? { type: "end", outcome: "cancelled", reason: reader.stopped };

  const rowOf = (soFar: SampleSoFar): Result => {
    const { task, sample, history, bill } = soFar;
    const row = resultOf(task, sample, history, endingOf(soFar), bill);

    return { ...row, file: solutions.pathOf(task, row) };
  };

  function* results(): Generator<Result> {
    for (const soFar of reader.samples()) yield rowOf(soFar);
  }

  function* samples(): Generator<Reported> {
    for (const soFar of reader.samples())
      yield { row: rowOf(soFar), last: lastAttemptOf(soFar.task, soFar.history, endingOf(soFar)) };
  }

  return { ...totalsOf(reader, by), samples, results };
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
