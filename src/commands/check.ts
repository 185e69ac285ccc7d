import { existsSync } from "node:fs";
import { join } from "node:path";
import { sanitized } from "../draft/sanitize.js";
import { TillgreenError } from "../errors.js";
import { MOST_SAMPLES } from "../input/bounds.js";
import { parseJson, stringifyJson } from "../input/exact-json.js";
import { FILES, RUNS } from "../record/folder.js";
import { NumberList } from "../record/number-list.js";
import { Sample } from "../record/samples.js";
import type { Summary } from "../record/summary.js";
import { type Context, progressOf } from "../run/context.js";
import type { Submission } from "../run/submit.js";
import type { TaskSource, TaskSources } from "../task/entries.js";
import { listIds } from "../task/ids.js";
import { readCandidates, type SampleSource } from "../task/samples.js";
import { noteImports, sharePackages } from "../task/shared-image.js";
import { TaskSet } from "../task/task-set.js";
import { type CheckOptions, readCheckOptions } from "./options/check.js";
import { submit } from "./queue.js";
import { checkSettings } from "./settings.js";
import { adjustTasks, selectionOf, sourcesOf, Warnings, withTasks } from "./tasks.js";

const Unnumbered = Sample.omit({ index: true, sample: true });

export async function check(
  sources: TaskSource | readonly TaskSource[],
  samples: SampleSource,
  options: CheckOptions = {},
): Promise<Summary> {
  const read = readCheckOptions(options);

  return submit(await planCheck([sources].flat(), samples, read), read);
}

export function planCheck(
  sources: TaskSources,
  samples: SampleSource,
  read: ReturnType<typeof readCheckOptions>,
): Promise<Submission> {
  return withTasks(sources, read, async (set) => {
    const warnings = new Warnings(read);
    const { rows, counts } = await spoolCandidates(samplesAt(samples), set, warnings, read);
    if (counts.size === 0)
      throw new TillgreenError(
        (name) => `None of the selected tasks has a sample. Check ${name("only")} and ${name("limit")}.`,
      );

    const sizes = [...new Set(counts.values())].toSorted((a, b) => a - b);
    if (sizes.length > 1) {
      warnings.add(
        `Tasks have from ${sizes[0]} to ${sizes.at(-1)} samples, so pass@k stops at k = ${sizes[0]}. Is the file whole?`,
      );
    }

    const unsampled = [...set.tasks.ids()].filter((id) => !counts.has(id));
    if (unsampled.length > 0) {
      warnings.add(
        `There are no samples for ${unsampled.length} of the ${set.tasks.size} tasks, so the scores leave them out: ${listIds(unsampled)}.`,
      );
    }
    for (const id of unsampled) set.tasks.delete(id);

    dropRubrics(set, warnings);
    await adjustTasks(set, read, warnings);

    sharePackages(set);

    return {
      settings: checkSettings(read),
      set,
      samples: rows,
      counts,
      trust: read.trust,
      sources: sourcesOf({ tasks: sources, samples, ...selectionOf(read) }),
      warnings: warnings.all,
      tasksWithoutSamples: unsampled,
    };
  });
}

/** A run, given by its folder or its id, stands for the samples that it generated, or else for its results. */
function samplesAt(source: SampleSource): SampleSource {
  if (typeof source !== "string") return source;

  const dir = existsSync(source) ? source : join(RUNS, source);
  if (!existsSync(join(dir, FILES.manifest))) return source;

  return join(dir, existsSync(join(dir, FILES.generated)) ? FILES.generated : FILES.results);
}

/** Reads the samples once, so that a bad one is found before any is checked, and keeps them on disk. */
async function spoolCandidates(
  source: SampleSource,
  set: TaskSet,
  warnings: Warnings,
  options: Context & { sanitize?: boolean },
): Promise<{ rows: Submission["samples"]; counts: Map<string, number> }> {
  const counts = new Map<string, number>();
  const sizes = new NumberList();
  const start = set.spool.size;
  let total = 0;

  for await (const { task, draft: given, input } of readCandidates(source, set, warnings.add, progressOf(options))) {
    const draft = options.sanitize ? sanitized(task, given) : given;
    for (const { content } of draft.files) noteImports(set, task, content);

    if (total === MOST_SAMPLES)
      throw new TillgreenError(`A run may have ${MOST_SAMPLES} samples. Split them over several.`);

    sizes.set(total++, set.spool.append(stringifyJson({ task_id: task.id, draft, input })).bytes);
    counts.set(task.id, (counts.get(task.id) ?? 0) + 1);
  }

  function* rows(): Generator<Omit<Sample, "index" | "sample">> {
    for (let [index, offset] = [0, start]; index < total; offset += sizes.get(index++)) {
      yield Unnumbered.parse(parseJson(set.spool.read({ offset, bytes: sizes.get(index) }).toString()));
    }
  }

  return { rows: { [Symbol.iterator]: rows }, counts };
}

/** `check` asks no model, so it has no judge. */
function dropRubrics(set: TaskSet, warnings: Warnings): void {
  const judged: string[] = [];

  for (const { id, tests, rubric, places } of set.tasks) {
    if (tests && rubric) judged.push(id);
    if (tests) continue;

    const advice = "Have ready-made answers judged with `tillgreen run --replay FILE --judge-model NAME`.";
    set.refuse(
      id,
      new TillgreenError(`${places.task}: this task has only a rubric, and \`check\` asks no model. ${advice}`),
    );
  }

  if (judged.length > 0) warnings.add(`Only the tests count here, and not the rubric of ${listIds(judged)}.`);
  set.tasks.change((task) => ({ ...task, rubric: undefined, research: undefined }));
}
