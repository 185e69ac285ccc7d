import { existsSync } from "node:fs";
import { join } from "node:path";
import { locateRun, RUNS } from "../record/folder.js";
import { recordingsIn } from "../record/past.js";
import type { Summary } from "../record/summary.js";
import { MOST_RECORDS } from "../task/bounds.js";
import { TillgreenError } from "../task/errors.js";
import { isFolder } from "../task/files.js";
import { finder, selectTasks, suggestId } from "../task/ids.js";
import { loadTasks, type TaskSource } from "../task/load.js";
import { loadRecordings, type Recording } from "../task/recording.js";
import type { Task } from "../task/task.js";
import { readRunOptions, type RunOptions } from "./options.js";
import { assertCanSave, saveSolution } from "./save.js";
import { runSettings } from "./settings.js";
import { submit } from "./submit.js";
import { adjustTasks, sourcesOf, Warnings } from "./tasks.js";

/**
 * Runs the loop on tasks: paths of files or folders, or objects in the task format. It resolves with the summary
 * however the samples end, and rejects with a TillgreenError if the run cannot start or its folder cannot be written.
 */
export async function run(sources: TaskSource | readonly TaskSource[], options: RunOptions = {}): Promise<Summary> {
  const read = readRunOptions(options);
  const warnings = new Warnings(read);

  const selected = selectTasks(await loadTasks([sources].flat()), read.only, read.limit);
  const tasks = await adjustTasks(selected, read, warnings);
  if (read.save !== undefined) assertCanSave(read.save, tasks);

  const length = read.samples ?? 1;
  if (length * tasks.length > MOST_RECORDS) {
    throw new TillgreenError(
      `--samples: a run may have ${MOST_RECORDS} samples in all. Ask for fewer, or for fewer tasks.`,
    );
  }

  const recordingsOf = read.replay === undefined ? undefined : await openRecordings(read.replay);
  const samples = tasks.flatMap((task) => {
    const recorded = recordingsOf?.(task);
    return Array.from({ length }, (_, number) => ({
      task_id: task.id,
      recording: recorded?.[number % recorded.length],
    }));
  });

  if (recordingsOf && tasks.some((task) => recordingsOf(task).length < length)) {
    warnings.add(
      `The recording has fewer than ${length} rows for some tasks, whose samples are therefore not independent.`,
    );
  }

  const given = sourcesOf({ tasks: sources, holdout: read.holdout, only: read.only, limit: read.limit });
  const summary = await submit(
    { settings: runSettings(read), tasks, samples, sources: given, warnings: warnings.all },
    read,
  );
  if (read.save !== undefined) await saveSolution(summary.dir, read.save);

  return summary;
}

/** Returns a look-up of a task's recordings, which throws if it has none. */
async function openRecordings(source: string): Promise<(task: Task) => Recording[]> {
  const isRun = isFolder(source) || (!existsSync(source) && isFolder(join(RUNS, source)));
  const recordings = isRun ? await recordingsIn(locateRun(source)) : await loadRecordings(source);

  const recorded = Array.from(recordings, ([id, rows]) => ({ id, rows }));
  const find = finder(recorded);

  return ({ id }) => {
    const found = find(id);
    if (found) return found.rows;

    throw new TillgreenError(
      `--replay: ${source} has no drafts for the task ${JSON.stringify(id)}. ` +
        `${suggestId(id, recorded)} --only and --limit select fewer tasks.`,
    );
  };
}
