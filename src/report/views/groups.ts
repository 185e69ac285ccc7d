import type { RunReader } from "../../record/reader.js";
import { type Figures, figuresOfMembers, keysToGroupBy, type Members, membersOf } from "../groups.js";

export interface Group {
  value: string;
  figures: Figures;
  task_ids: string[];
}

/** A run's figures for each key of its tasks' metadata that is worth grouping by. */
export type GroupsView = { key: string; groups: Group[] }[];

/** It takes a pass over all tasks, and never changes. */
const known = new WeakMap<RunReader, Map<string, Members>>();

/** `by` is a key to put first, whatever its values are like. */
export function groupsViewOf(reader: RunReader, by?: string): GroupsView {
  const byKey = known.get(reader) ?? membersOf(reader, [by ?? [], keysToGroupBy(reader)].flat());
  known.set(reader, byKey);

  return [...byKey]
    .filter(([key, members]) => key === by || members.size > 1)
    .map(([key, members]) => ({
      key,
      groups: figuresOfMembers(reader, members).map(([value, figures]) => ({
        value,
        figures,
        task_ids: members.get(value) ?? [],
      })),
    }));
}
