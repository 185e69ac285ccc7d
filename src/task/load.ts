import { TillgreenError } from "../errors.js";
import type { Progress } from "../host/progress.js";
import { MOST_BAD_TASKS, MOST_TASKS } from "../input/bounds.js";
import { readTaskEntries, repeatedId, SentTasks, type TaskEntry, type TaskSources } from "./entries.js";
import { MetadataFilter } from "./metadata.js";
import { Rubric } from "./rubric.js";
import { IdGlobs, type Selection } from "./selection.js";
import { EXCLUDED, TaskSet, Unscorable } from "./task-set.js";

export interface Loading {
  selection?: Selection;
  progress?: Progress;
  usualRubric?: Rubric;
  /** The default follows from the selection. */
  onBad?: TaskSet["onBad"];
}

/** Reads tasks in the order given, and keeps those that are selected. A bad one that is not selected blocks nothing. */
export async function loadTaskSet(sources: TaskSources, loading: Loading = {}): Promise<TaskSet> {
  const { selection, onBad } = loading;
  const set = new TaskSet(onBad ?? (!selection ? "refuse" : selection.skipBadTasks ? "skip" : "advise"));

  try {
    await loadInto(set, sources, loading);

    return set;
  } catch (error) {
    set.close();
    throw error;
  }
}

async function loadInto(
  set: TaskSet,
  sources: TaskSources,
  { selection = {}, progress, usualRubric }: Loading,
): Promise<void> {
  if (!(sources instanceof SentTasks) && sources.length === 0) {
    throw new TillgreenError("Name a task file. `tillgreen init` writes one to start from.");
  }

  const only = selection.only && new IdGlobs("only", selection.only);
  const exclude = new IdGlobs("exclude", selection.exclude ?? []);
  const { limit = Infinity, dataset } = selection;
  const where = selection.where?.length ? new MetadataFilter(selection.where) : undefined;
  const [entries, filteredOut]: [TaskEntry[], TaskEntry[]] = [[], []];
  // Whether `only: 12` means Set/12 is known only once all ids are. Until then, `surely` and `perhaps` are a lower and
  // an upper bound on how many tasks count towards the limit.
  const seen = { surely: 0, perhaps: 0, bad: 0 };
  /** A bad task that is certain to be selected ends the reading, once it is known whether there are others. */
  let blocker: TaskEntry | undefined;

  await readTaskEntries(sources, {
    set,
    progress,
    usualRubric,
    dataset,
    suits: where && ((metadata) => where.matches(metadata)),
    isWanted: (id) => !blocker && seen.surely < limit && (only?.mayMatch(id) ?? true) && !exclude.matches(id),
    onEntry(entry) {
      const { id, place, error } = entry;
      const isSure = (only?.matches(id) ?? true) && !exclude.mayMatch(id);

      set.ids.push(id);
      if (entry.isFilteredOut) return void filteredOut.push(entry);
      if (entry.isGuess && id === place) set.nameless.push(place);
      if (error && entry.hidesOthers) throw error;
      if (blocker?.error) set.refuse(blocker.id, blocker.error);
      if (error && isSure && seen.perhaps < limit && !set.skips(error)) blocker = entry;

      seen.surely += Number(isSure);
      seen.perhaps += Number(entry.isGuess || (only?.mayMatch(id) ?? true));
      if (error && !(error instanceof Unscorable) && ++seen.bad > MOST_BAD_TASKS) {
        throw new TillgreenError(`${error.message}\nMore than ${MOST_BAD_TASKS} tasks are bad. Is it the right file?`);
      }
      if (entries.push(entry) > MOST_TASKS) {
        throw new TillgreenError(`${place}: there are more than ${MOST_TASKS} tasks. Split them over several runs.`);
      }
    },
  });
  if (blocker?.error) set.refuse(blocker.id, blocker.error);

  where?.assertKeysExist();

  const excluded = exclude.among(set.ids);
  const named = only && namedBy(only, entries, set.ids);
  // Nobody can tell whether a record without a readable id is meant, unless each glob names one task.
  const candidates = entries.filter(({ id, isGuess }) => !named || named.has(id) || (isGuess && !only?.areLiteral));
  if (where && candidates.length === 0) throw where.noMatch();

  for (const id of new Set(candidates.map((entry) => entry.id))) {
    if (excluded.has(id)) set.leftOut.push({ task_id: id, reason: EXCLUDED });
  }
  keepSound(set, candidates.filter(({ id }) => !excluded.has(id)).slice(0, limit), [...entries, ...filteredOut]);
  set.assertAnyIsLeft();
}

/** If a glob matches nothing, a record that could not be read is the likelier cause. */
function namedBy(only: IdGlobs, entries: readonly TaskEntry[], ids: readonly string[]): Set<string> {
  try {
    return only.among(ids);
  } catch (error) {
    throw entries.find(({ isGuess }) => isGuess)?.error ?? error;
  }
}

/** Nobody can tell which of two tasks with one id a sample is for, so that id is bad. */
function keepSound(set: TaskSet, selected: readonly TaskEntry[], all: readonly TaskEntry[]): void {
  const places = new Map<string, string>();
  const repeated = new Map<string, TillgreenError>();
  const refused = new Set<string>();

  for (const entry of all.filter(({ isGuess }) => !isGuess)) {
    const earlier = places.get(entry.id);

    if (earlier === undefined) places.set(entry.id, entry.place);
    else if (!repeated.has(entry.id)) repeated.set(entry.id, repeatedId(entry, earlier));
  }

  for (const { id, isGuess, read, error } of selected) {
    const problem = error ?? repeated.get(id);

    // A broken file may be named like a sound task.
    if (problem && !refused.has(id)) set.refuse(isGuess && places.has(id) ? `${id} (file)` : id, problem);
    else if (read && !problem) set.tasks.set(id, read);
    if (problem && !isGuess) refused.add(id);
  }
}
