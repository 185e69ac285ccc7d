import { TillgreenError } from "../errors.js";
import { MOST_SAMPLES } from "../input/bounds.js";
import { Sample } from "../record/samples.js";
import type { Summary } from "../record/summary.js";
import type { Submission } from "../run/submit.js";
import type { TaskSource, TaskSources } from "../task/entries.js";
import { Recording, type Recordings } from "../task/recording.js";
import { USUAL_MIN_SCORE } from "../task/rubric.js";
import { noteImports, sharePackages } from "../task/shared-image.js";
import type { LoadedTask } from "../task/task-set.js";
import { warningAboutSampling } from "./generation.js";
import { readRunOptions, type RunOptions } from "./options/run.js";
import { submit } from "./queue.js";
import { isRun, loadRecordingsFrom, recordingFinder } from "./recordings.js";
import { assertCanSave, saveSolution } from "./save.js";
import { runSettings } from "./settings.js";
import { adjustTasks, selectionOf, sourcesOf, Warnings, withTasks } from "./tasks.js";

export async function run(sources: TaskSource | readonly TaskSource[], options: RunOptions = {}): Promise<Summary> {
  const read = readRunOptions(options);
  const summary = await submit(await planRun([sources].flat(), read), read);
  if (read.save !== undefined) await saveSolution(summary.dir, read.save);

  return summary;
}

/** What a run is to do. `sent` takes the place of the recording that `replay` names, and `assertRoomFor` may refuse its size. */
export function planRun(
  sources: TaskSources,
  read: ReturnType<typeof readRunOptions>,
  { sent, assertRoomFor }: { sent?: Recordings; assertRoomFor?: (samples: number) => void } = {},
): Promise<Submission> {
  const usualRubric = read.scorer && { criteria: [], min_score: USUAL_MIN_SCORE };

  return withTasks(sources, { ...read, usualRubric }, async (set) => {
    const { tasks } = set;
    const warnings = new Warnings(read);
    tasks.change((task) => withMinScore(task, read.minScore));
    await adjustTasks(set, read, warnings);

    const settings = runSettings(read, tasks);
    const ignored = warningAboutSampling(read, settings);
    if (ignored) warnings.add(ignored);
    if (read.save !== undefined) assertCanSave(read.save, tasks);
    if ((read.minScore ?? read.judgeModel) !== undefined && !settings.models?.judge) {
      warnings.add("No task has a rubric, so nothing is judged, and --min-score and --judge-model do nothing.");
    }

    const recorded = new Map<string, Recording[]>();
    const lacking = new Map<string, TillgreenError>();
    if (read.replay !== undefined) {
      const playsJudge = settings.models?.judge?.provider === "replay";
      const rowsOf = recordingFinder(sent ?? (await loadRecordingsFrom(read.replay)), read.replay, playsJudge);

      for (const task of tasks) {
        const rows = rowsOf(task);

        if (Array.isArray(rows)) recorded.set(task.id, rows);
        else if (set.onBad === "skip") lacking.set(task.id, rows);
        else throw rows;

        const drafts = Array.isArray(rows) && task.needed_packages ? rows.flatMap((row) => row.drafts) : [];
        for (const draft of drafts)
          noteImports(set, task, typeof draft === "string" ? draft : Object.values(draft).join("\n"));
      }
    }

    // A run is replayed whole, however many samples each of its tasks had.
    const isWhole = !sent && read.replay !== undefined && isRun(read.replay);
    const lengthOf = (id: string): number => read.samples ?? ((isWhole && recorded.get(id)?.length) || 1);
    const counts = new Map(Array.from(tasks.ids(), (id) => [id, lengthOf(id)]));
    assertFewEnough(counts, assertRoomFor);
    sharePackages(set);

    if ([...recorded].some(([id, rows]) => rows.length < lengthOf(id))) {
      warnings.add(
        `The recording has fewer than ${read.samples} rows for some tasks, whose samples are therefore not independent.`,
      );
    }

    function* samples(): Generator<Pick<Sample, "task_id" | "recording">> {
      for (const task_id of tasks.ids()) {
        const rows = recorded.get(task_id);
        for (let number = 0; number < lengthOf(task_id); number++)
          yield { task_id, recording: rows?.[number % rows.length] };
      }
    }

    return {
      settings,
      set,
      samples: { [Symbol.iterator]: samples },
      counts,
      assertSupplied() {
        for (const [id, error] of lacking) if (tasks.has(id)) throw error;
      },
      trust: read.trust,
      sources: sourcesOf({ tasks: sources, ...selectionOf(read), template: read.promptTemplate }),
      warnings: warnings.all,
    };
  });
}

function assertFewEnough(counts: ReadonlyMap<string, number>, assertRoomFor?: (samples: number) => void): void {
  const total = [...counts.values()].reduce((sum, count) => sum + count, 0);
  assertRoomFor?.(total);

  if (total > MOST_SAMPLES) {
    throw new TillgreenError(
      (name) => `${name("samples")}: a run may have ${MOST_SAMPLES} samples in all. Ask for fewer, or for fewer tasks.`,
    );
  }
}

function withMinScore(task: LoadedTask, min_score: number | undefined): LoadedTask {
  return task.rubric && min_score !== undefined ? { ...task, rubric: { ...task.rubric, min_score } } : task;
}
