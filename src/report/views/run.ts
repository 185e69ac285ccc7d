import { basename } from "node:path";
import type { Trust } from "../../check/verdict.js";
import { attemptsOf } from "../../loop/attempts.js";
import type { Outcome } from "../../loop/loop.js";
import { labelOf, type Settings } from "../../loop/settings.js";
import { allTokens } from "../../loop/tokens.js";
import type { RunState } from "../../record/folder.js";
import type { RunFolder } from "../../record/inputs.js";
import { disputedIn, trustOfPass } from "../../record/passes.js";
import type { SampleSoFar } from "../../record/past.js";
import type { RunReader } from "../../record/reader.js";
import { flagsToResume } from "../../record/resumption.js";
import type { Summary } from "../../record/summary.js";
import { numberOfLastAttempt } from "../../record/tally.js";
import { showSetUp } from "../facts.js";
import { type LastAttempt, lastAttemptOf } from "../last-attempt.js";

export interface RunStatus {
  state: RunState;
  /** Why it is halted, or has to wait. */
  problem?: string;
}

/** A run without its samples. It holds no path of the run folder, since it may be passed on. */
export interface Overview extends RunStatus {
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
  /** The folders that hold a run which cannot be read, or a copy that has nothing more than the one shown. */
  passedOver: { name: string; problem: string }[];
}

export interface SampleRow extends LastAttempt {
  index: number;
  task_id: string;
  sample: number;
  /** The number of its latest event, or 0. */
  seq: number;
  /** Null until it ends. */
  outcome: Outcome | null;
  /** Of a solved sample: how far its pass can be trusted, and the attempt that `solved_by_attempt` counts it under. */
  trust?: Trust;
  solvedOn?: number;
  /** It is not solved, though an attempt passed in one process. */
  disputed?: true;
  attempts: number;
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
  /** What `resume` needs after the folder. Null if the run cannot be resumed. */
  resumeFlags: string[] | null;
}

export interface ReadRun {
  reader: RunReader;
  run: Overview;
}

export function overviewOf(
  { dir, manifest }: Pick<RunFolder, "dir" | "manifest">,
  status: RunStatus,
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
    ...status,
    summary,
  };
}

export function overviewFrom(reader: RunReader, status: RunStatus): Overview {
  const summary = status.state === "ended" ? reader.summary() : reader.summarySoFar();
  const seconds = status.state === "running" ? reader.past.spending.secondsUntil(Date.now()) : summary.seconds;

  return overviewOf(reader.folder, status, { ...summary, seconds });
}

/** With `after`, it has only the rows that have changed since that event. */
export function runViewOf(read: ReadRun, after?: number): RunView {
  return { ...runViewWithoutRows(read), rows: Array.from(read.reader.samples(after), sampleRowOf) };
}

export function runViewWithoutRows({ reader, run }: ReadRun): Omit<RunView, "rows"> {
  const { settings, redis } = reader.folder.manifest;
  const isOnQueue = redis !== undefined && run.state !== "ended";

  return {
    run,
    seq: reader.past.seq,
    resumeFlags:
      settings.models?.generate.provider === "agent" ? null : flagsToResume(settings, run.summary, isOnQueue),
  };
}

export function sampleRowOf({ task, sample, history, ending, bill, seq, seconds }: SampleSoFar): SampleRow {
  const attempts = attemptsOf(history);

  return {
    index: sample.index,
    task_id: sample.task_id,
    sample: sample.sample,
    seq,
    outcome: ending?.outcome ?? null,
    ...lastAttemptOf(task, history, ending ?? { type: "end", outcome: "unsolved" }),
    ...(ending?.outcome === "solved"
      ? { trust: trustOfPass(attempts.at(-1)), solvedOn: numberOfLastAttempt(history) }
      : disputedIn(attempts) && { disputed: true }),
    attempts: attempts.length,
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
