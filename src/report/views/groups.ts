import type { RunReader } from "../../record/reader.js";
import { type Figures, figuresOfMembers, keysToGroupBy, type Members, membersOf } from "../groups.js";

export interface Group {
  value: string;
  figures: Figures;
  task_ids: string[];
}

/** A run's figures for each key of its tasks' metadata that is worth grouping by. */
export type GroupsView = { key: string; groups: Group[] }[];

/** Makes those views. Finding a run's groups takes a pass over all its tasks, so that is done once. */
export class Groupings {
  private readonly known = new WeakMap<RunReader, Map<string, Members>>();

  /** `by` is a key to put first, whatever its values are like. */
  constructor(private readonly by?: string) {}

  viewOf(reader: RunReader): GroupsView {
    const byKey = this.known.get(reader) ?? membersOf(reader, [this.by ?? [], keysToGroupBy(reader)].flat());
    this.known.set(reader, byKey);

    return [...byKey]
      .filter(([key, members]) => key === this.by || members.size > 1)
      .map(([key, members]) => ({
        key,
        groups: figuresOfMembers(reader, members).map(([value, figures]) => ({
          value,
          figures,
          task_ids: members.get(value) ?? [],
        })),
      }));
  }
}
