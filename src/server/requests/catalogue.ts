import { TillgreenError } from "../../errors.js";
import type { BlobSource } from "../../input/blob.js";
import type { TaskSources } from "../../task/entries.js";
import { finder, suggestId } from "../../task/ids.js";
import { type Loading, loadTaskSet } from "../../task/load.js";
import { sharePackages } from "../../task/shared-image.js";
import { EXCLUDED, type LoadedTask, type TaskSet } from "../../task/task-set.js";

/** A task that a sample has named. It stays on disk until it is loaded, which throws if it was left out. */
export interface NamedTask {
  id: string;
  load(): LoadedTask;
  source: BlobSource;
}

/** Tasks by id: those of `serve --tasks`, or those that came with one request. */
export class Catalogue {
  private readonly idOf: (spelling: string) => string | undefined;
  private readonly reasons: Map<string, string>;

  private constructor(readonly set: TaskSet) {
    this.idOf = finder(set.ids);
    this.reasons = new Map(set.leftOut.map(({ task_id, reason }) => [task_id, reason]));
  }

  static async load(sources: TaskSources, loading?: Loading): Promise<Catalogue> {
    const set = await loadTaskSet(sources, loading);
    sharePackages(set);

    return new Catalogue(set);
  }

  find(spelling: string): NamedTask | undefined {
    const id = this.idOf(spelling);
    if (id === undefined) return undefined;

    const load = (): LoadedTask => {
      const task = this.set.tasks.get(id);
      if (task) return task;

      const reason = this.reasons.get(id) ?? EXCLUDED;
      throw new TillgreenError(
        reason === EXCLUDED ? `The server's operator has excluded ${JSON.stringify(id)}.` : reason,
      );
    };

    return { id, load, source: this.set.cases.source };
  }

  suggest(wrong: string): string {
    return suggestId(wrong, this.set.ids);
  }
}
