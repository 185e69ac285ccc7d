import { TillgreenError } from "../errors.js";
import { MOST_RECORDS } from "../input/bounds.js";
import type { Summary } from "../record/summary.js";
import { submit, type Submission } from "../run/submit.js";
import { selectTasks } from "../task/ids.js";
import { loadTasks, type LoadedTask, type TaskSource, type TaskSources } from "../task/load.js";
import type { Recordings } from "../task/recording.js";
import { USUAL_MIN_SCORE } from "../task/rubric.js";
import type { RunOptions } from "./options.js";
import { readRunOptions } from "./read-options.js";
import { loadRecordingsFrom, recordingFinder } from "./recordings.js";
import { assertCanSave, saveSolution } from "./save.js";
import { runSettings } from "./settings.js";
import { adjustTasks, sourcesOf, Warnings } from "./tasks.js";

export async function run(sources: TaskSource | readonly TaskSource[], options: RunOptions = {}): Promise<Summary> {
  const read = readRunOptions(options);
  const summary = await submit(await planRun([sources].flat(), read), read);
  if (read.save !== undefined) await saveSolution(summary.dir, read.save);

  return summary;
}

/** What a run is to do. `sent` takes the place of the recording that `replay` names, and `assertRoomFor` may refuse its size. */
export async function planRun(
  sources: TaskSources,
  read: ReturnType<typeof readRunOptions>,
  { sent, assertRoomFor }: { sent?: Recordings; assertRoomFor?: (samples: number) => void } = {},
): Promise<Submission<LoadedTask>> {
  const warnings = new Warnings(read);

  const loaded = await loadTasks(sources, read.scorer && { criteria: [], min_score: USUAL_MIN_SCORE });
  const selected = selectTasks(loaded, read.only, read.limit).map((task) => withMinScore(task, read.minScore));
  const tasks = await adjustTasks(selected, read, warnings);

  const settings = runSettings(read, tasks);
  if (read.save !== undefined) assertCanSave(read.save, tasks);

  if ((read.minScore ?? read.judgeModel) !== undefined && !settings.models?.judge) {
    warnings.add("No task has a rubric, so nothing is judged, and --min-score and --judge-model do nothing.");
  }

  const length = read.samples ?? 1;
  assertRoomFor?.(length * tasks.length);

  if (length * tasks.length > MOST_RECORDS) {
    throw new TillgreenError(
      `--samples: a run may have ${MOST_RECORDS} samples in all. Ask for fewer, or for fewer tasks.`,
    );
  }

  const playsJudge = settings.models?.judge?.provider === "replay";
  const recordingsOf =
    read.replay === undefined
      ? undefined
      : recordingFinder(sent ?? (await loadRecordingsFrom(read.replay)), read.replay, playsJudge);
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
  return { settings, tasks, samples, trust: read.trust, sources: given, warnings: warnings.all };
}

function withMinScore(task: LoadedTask, min_score: number | undefined): LoadedTask {
  return task.rubric && min_score !== undefined ? { ...task, rubric: { ...task.rubric, min_score } } : task;
}
