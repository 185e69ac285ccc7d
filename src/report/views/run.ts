import { basename } from "node:path";
import type { Trust, Verdict } from "../../check/verdict.js";
import type { Outcome } from "../../loop/loop.js";
import { labelOf, type Settings } from "../../loop/settings.js";
import { allTokens } from "../../loop/tokens.js";
import type { RunState } from "../../record/folder.js";
import type { RunFolder } from "../../record/inputs.js";
import type { SampleSoFar } from "../../record/past.js";
import type { RunReader } from "../../record/reader.js";
import { resultOf } from "../../record/results.js";
import type { Summary } from "../../record/summary.js";
import { showSetUp } from "../facts.js";
import { causeOf } from "../outline.js";

export interface Whereabouts {
  state: RunState;
  /** Why it is halted, or has to wait. */
  problem?: string;
}

/** A run without its samples. It holds no path of the run folder, since it may be passed on. */
export interface Overview extends Whereabouts {
  id: string;
  title: string;
  created: string;
  command: Settings["command"];
  /** Who wrote the drafts, and the same with the other roles and the strategy. */
  model: string | null;
  setUp: string | null;
  sources: Record<string, string>;
  summary: Omit<Summary, "dir">;
}

/** The runs that match a search, as far as they were asked for. */
export interface RunsView {
  runs: Overview[];
  matches: number;
  /** From a server with --runs: that folder, as a shell must be given it. */
  folder?: string;
  /** The folders that hold a run which cannot be read, or a second copy of one. */
  passedOver: { name: string; problem: string }[];
}

export interface SampleRow {
  index: number;
  task_id: string;
  sample: number;
  /** The number of its latest event, or 0. */
  seq: number;
  /** Null until it ends. */
  outcome: Outcome | null;
  /** Of the last check, which may be the holdout's. */
  verdict: Verdict | null;
  trust: Trust | null;
  score?: number;
  attempts: number;
  /** The start of what was wrong. */
  cause: string;
  seconds: number;
  tokens: number;
  cost_usd: number | null;
}

export interface RunView {
  run: Overview;
  /** The number of the latest event. */
  seq: number;
  rows: SampleRow[];
  /** From a server: the run's folder, as a shell must be given it. */
  folder?: string;
}

export function overviewOf(
  { dir, manifest }: Pick<RunFolder, "dir" | "manifest">,
  whereabouts: Whereabouts,
  { dir: _dir, ...summary }: Summary,
): Overview {
  const { id, created, settings, sources } = manifest;
  const writer = settings.models?.generate;

  return {
    id,
    // A folder that the user named says more than the files that the run was given.
    title:
      basename(dir) === id ? (sources.command ?? shortPaths(sources.samples ?? sources.tasks) ?? id) : basename(dir),
    created,
    command: settings.command,
    model: writer ? (writer.provider === "replay" ? "replay" : labelOf(writer)) : null,
    setUp: writer ? showSetUp(settings) : null,
    sources,
    ...whereabouts,
    summary,
  };
}

export function overviewFrom(reader: RunReader, whereabouts: Whereabouts): Overview {
  const summary = whereabouts.state === "ended" ? reader.summary() : reader.summarySoFar();
  const seconds = whereabouts.state === "running" ? reader.past.spending.secondsUntil(Date.now()) : summary.seconds;

  return overviewOf(reader.folder, whereabouts, { ...summary, seconds });
}

/** With `after`, it has only the rows that have changed since that event. */
export function runViewOf(reader: RunReader, whereabouts: Whereabouts, after?: number): RunView {
  return {
    run: overviewFrom(reader, whereabouts),
    seq: reader.past.seq,
    rows: Array.from(reader.samples(after), sampleRowOf),
  };
}

export function sampleRowOf({ task, sample, history, ending, bill, seq, seconds }: SampleSoFar): SampleRow {
  const result = resultOf(task, sample, history, ending ?? { type: "end", outcome: "unsolved" }, bill);

  return {
    index: sample.index,
    task_id: sample.task_id,
    sample: sample.sample,
    seq,
    outcome: ending?.outcome ?? null,
    verdict: result.holdout_verdict ?? result.verdict,
    trust: result.trust,
    score: result.score,
    attempts: result.attempts,
    cause: causeOf(result),
    seconds: Number(seconds.toFixed(3)),
    tokens: allTokens(bill.usage),
    cost_usd: bill.cost_usd,
  };
}

function shortPaths(paths: string | undefined): string | undefined {
  return paths
    ?.split(", ")
    .map((path) => basename(path))
    .join(", ");
}
