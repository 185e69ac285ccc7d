import { TillgreenError } from "../errors.js";
import type { Summary } from "../record/summary.js";
import { samplesPerTask, submit, type Submission } from "../run/submit.js";
import { listIds, selectTasks } from "../task/ids.js";
import { loadTasks, type LoadedTask, type TaskSource, type TaskSources } from "../task/load.js";
import { loadCandidates, type SampleSource } from "../task/samples.js";
import type { CheckOptions } from "./options.js";
import { readCheckOptions } from "./read-options.js";
import { checkSettings } from "./settings.js";
import { adjustTasks, sourcesOf, Warnings } from "./tasks.js";

export async function check(
  sources: TaskSource | readonly TaskSource[],
  samples: SampleSource,
  options: CheckOptions = {},
): Promise<Summary> {
  const read = readCheckOptions(options);

  return submit(await planCheck([sources].flat(), samples, read), read);
}

export async function planCheck(
  sources: TaskSources,
  samples: SampleSource,
  read: ReturnType<typeof readCheckOptions>,
): Promise<Submission<LoadedTask>> {
  const warnings = new Warnings(read);

  const all = await loadTasks(sources);
  const selected = selectTasks(all, read.only, read.limit);
  const selectedIds = new Set(selected.map(({ id }) => id));

  const candidates = (await loadCandidates(samples, all, warnings.add)).filter(({ task }) => selectedIds.has(task.id));
  if (candidates.length === 0) {
    throw new TillgreenError("None of the selected tasks has a sample. Check --only and --limit.");
  }

  const rows = candidates.map(({ task, draft, input }) => ({ task_id: task.id, draft, input }));
  const sampled = samplesPerTask(rows);

  const counts = [...new Set(sampled.values())].toSorted((a, b) => a - b);
  if (counts.length > 1) {
    warnings.add(
      `Tasks have from ${counts[0]} to ${counts.at(-1)} samples, so pass@k stops at k = ${counts[0]}. Is the file whole?`,
    );
  }

  const unsampled = selected.filter(({ id }) => !sampled.has(id));
  if (unsampled.length > 0) {
    warnings.add(
      `There are no samples for ${unsampled.length} of the ${selected.length} tasks, so the scores leave them out: ` +
        `${listIds(unsampled)}.`,
    );
  }

  const scored = withoutRubrics(
    selected.filter(({ id }) => sampled.has(id)),
    warnings,
  );

  return {
    settings: checkSettings(read),
    tasks: await adjustTasks(scored, read, warnings),
    samples: rows,
    trust: read.trust,
    sources: sourcesOf({ tasks: sources, samples, holdout: read.holdout, only: read.only, limit: read.limit }),
    warnings: warnings.all,
    tasksWithoutSamples: unsampled.map(({ id }) => id),
  };
}

/** `check` asks no model, so it has no judge. */
function withoutRubrics(tasks: readonly LoadedTask[], warnings: Warnings): LoadedTask[] {
  const untested = tasks.find(({ tests }) => !tests);
  if (untested) {
    throw new TillgreenError(
      `${untested.locate()}: this task has only a rubric, and \`check\` asks no model. Leave it out with --only, or ` +
        "have ready-made answers judged with `tillgreen run --replay FILE --judge-model NAME`.",
    );
  }

  const judged = tasks.filter(({ rubric }) => rubric);
  if (judged.length > 0) warnings.add(`Only the tests count here, and not the rubric of ${listIds(judged)}.`);

  return tasks.map((task) => ({ ...task, rubric: undefined, research: undefined }));
}
