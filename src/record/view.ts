import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Settings } from "../loop/settings.js";
import type { Task } from "../task/task.js";
import { jsonIn } from "../task/text.js";
import { FILES, historyOf, readFolder, readSamples } from "./folder.js";
import { readPast } from "./past.js";
import { resultOf, type Result } from "./results.js";
import { Solutions } from "./solutions.js";
import { NO_BILL } from "./spending.js";
import { Summary, Tally, type TaskCounts } from "./summary.js";

/** A run as its record stands. */
export interface RunView {
  summary: Summary;
  settings: Settings;

  /** The files, the selection and the time limits that the run was given. */
  sources: Record<string, string>;
  results: Result[];
  counts: ReadonlyMap<string, TaskCounts>;

  /** By task. Equal for two runs that held it to the same tests, rubric and limits, of which it says nothing else. */
  fingerprints: ReadonlyMap<string, string>;
}

const NOT_FINISHED = "It is still going, or was killed.";

/** Works a run's rows and totals out from its events. It writes nothing, so the run may be live, or killed. */
export async function viewRun(dir: string): Promise<RunView> {
  const [folder, past] = await Promise.all([readFolder(dir), readPast(dir)]);
  const solutions = new Solutions(folder);
  const tally = new Tally();
  const results: Result[] = [];

  const stopped = past.stopped ?? NOT_FINISHED;

  for await (const { sample, task } of readSamples(folder)) {
    const {
      entries = [],
      bill = NO_BILL,
      ending = { type: "end", outcome: "cancelled", reason: stopped },
    } = past.samples.get(sample.index) ?? {};
    const history = historyOf(sample, entries);
    const row = resultOf(task, sample, history, ending, bill);

    tally.add(task, history, ending.outcome);
    results.push({ ...row, file: solutions.pathOf(task, row) });
  }

  const tested = [...folder.tasks.values()].filter(({ tests }) => tests);

  return {
    summary: {
      ...tally.summary(folder, past, tally.outcomes.cancelled > 0 ? stopped : (past.stopped ?? null)),
      ...(folder.manifest.settings.fix && (await fateOfTheTree(dir))),
    },
    settings: folder.manifest.settings,
    sources: { ...folder.manifest.sources, ...(tested.length > 0 && { timeout: timeLimitsOf(tested) }) },
    results,
    counts: tally.tasks,
    fingerprints: new Map(Array.from(folder.tasks, ([id, task]) => [id, fingerprintOf(task)])),
  };
}

/** The totals so far of a run that is going on. Its unfinished samples are in no count. */
export async function summarySoFar(dir: string): Promise<Summary> {
  const { summary } = await viewRun(dir);

  return { ...summary, status: "unfinished", stopped: null, outcomes: { ...summary.outcomes, cancelled: 0 } };
}

/** No event says whether a fix was applied, since that happens after the last. */
async function fateOfTheTree(dir: string): Promise<Partial<Summary>> {
  const written = await readFile(join(dir, FILES.summary), "utf8").catch(() => "");

  return Summary.pick({ status: true, fix: true }).safeParse(jsonIn(written)).data ?? {};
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
