// A run's figures for each value of a key of its tasks' metadata.

import { isPlainObject } from "../input/value.js";
import type { Settings } from "../loop/settings.js";
import type { RunReader } from "../record/reader.js";
import { mean } from "../record/statistics.js";
import type { Summary } from "../record/summary.js";
import { ratesOf, type TaskCounts } from "../record/tally.js";
import { MetadataFilter, metadataOf, valuesAt } from "../task/metadata.js";

export interface Figures extends Pick<
  Summary,
  "tasks" | "samples" | "pass_at_k" | "pass_at_k_holdout" | "intervals" | "cost_usd"
> {
  solved: number;
  /** The mean over tasks. Null while a sample is errored or cancelled. */
  solve_rate: number | null;
}

export interface Groups {
  by: string;
  /** By value, in order. A task with a list is in the group of each item. */
  groups: Record<string, Figures>;
}

/** The group of the tasks that lack the key. */
const NONE = "(none)";
const EMPTY = "(empty)";

const MOST_VALUES = 50;
const LONGEST_VALUE = 80;

/** For each value of a key, the ids of its tasks. */
export type Members = Map<string, string[]>;

/** It throws if no task has the key. */
export function groupsOf(reader: RunReader, by: string): Groups {
  const filter = new MetadataFilter([{ key: by, operator: "=", value: "" }], "by");
  for (const task of reader.tasks()) filter.matches(metadataOf(task));
  filter.assertKeysExist();

  return { by, groups: Object.fromEntries(figuresOfMembers(reader, membersOf(reader, [by]).get(by))) };
}

/** The keys that sort tasks into a few groups with short names. An id, a date or a text does not. */
export function keysToGroupBy(reader: RunReader): string[] {
  const seen = new Map<string, Set<string>>();
  const unfit = new Set<string>();
  let tasks = 0;

  for (const task of reader.tasks()) {
    const metadata = metadataOf(task);
    tasks += 1;

    for (const key of keysIn(metadata).filter((each) => !unfit.has(each))) {
      const values = seen.get(key) ?? new Set();
      const own = valuesAt(metadata, key);

      for (const value of own) seen.set(key, values.add(value));
      if (values.size > MOST_VALUES || own.some(({ length }) => length > LONGEST_VALUE)) unfit.add(key);
    }
  }

  return [...seen].flatMap(([key, { size }]) => (unfit.has(key) || (size >= tasks && tasks > 5) ? [] : key));
}

function keysIn(metadata: unknown): string[] {
  return Object.entries(isPlainObject(metadata) ? metadata : {}).flatMap(([key, value]) =>
    isPlainObject(value) ? keysIn(value).map((inner) => `${key}.${inner}`) : key,
  );
}

export function membersOf(reader: RunReader, keys: readonly string[]): Map<string, Members> {
  const byKey = new Map(keys.map((key): [string, Members] => [key, new Map()]));

  for (const task of keys.length > 0 ? reader.tasks() : []) {
    const metadata = metadataOf(task);

    for (const [key, members] of byKey) {
      const values = new Set(valuesAt(metadata, key).map((value) => value || EMPTY));

      for (const value of values.size > 0 ? values : [NONE]) {
        const ids = members.get(value) ?? [];
        members.set(value, ids);
        ids.push(task.id);
      }
    }
  }

  return byKey;
}

/** In the order of their values. */
export function figuresOfMembers(reader: RunReader, members: Members = new Map()): [value: string, Figures][] {
  const { tasks, hasHoldout } = reader.tally;
  const inOrder = new Intl.Collator("en", { numeric: true });

  return [...members]
    .toSorted(([a], [b]) => Number(a === NONE) - Number(b === NONE) || inOrder.compare(a, b))
    .map(([value, ids]) => {
      const counts = ids.flatMap((id) => tasks.get(id) ?? []);

      return [value, figuresOf(reader.folder.manifest.settings, counts, reader.costOf(ids), hasHoldout)];
    });
}

export function figuresOf(
  settings: Settings,
  tasks: readonly TaskCounts[],
  cost_usd: number | null,
  hasHoldout: boolean,
): Figures {
  const solveRate = mean(tasks.map(({ solved, samples }) => solved / samples));

  return {
    tasks: tasks.length,
    samples: tasks.reduce((total, { samples }) => total + samples, 0),
    solved: tasks.reduce((total, { solvedSoFar }) => total + solvedSoFar, 0),
    solve_rate: Number.isNaN(solveRate) ? null : solveRate,
    ...ratesOf(tasks, settings, hasHoldout),
    cost_usd,
  };
}
