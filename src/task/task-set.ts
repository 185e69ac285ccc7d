import { z } from "zod";
import { CaseSpool } from "../check/case-list.js";
import { SuiteName } from "../check/suites.js";
import { TillgreenError } from "../errors.js";
import { Spool } from "../input/spool.js";
import { cachedReader, TaskTable } from "./task-table.js";
import { Task } from "./task.js";

/** A task that can still say where it came from. The places are "file:line", and are not stored with a run. */
export interface LoadedTask extends ReadTask {
  places: Record<"task" | SuiteName, string>;
}

/** A task with what only the command that reads it has a use for. */
export interface ReadTask extends Task {
  /** People's solutions, of which any may be out of date or give another right answer. */
  references?: string[];
  /** Packages that it cannot do without. It shares an image with all other tasks that have this. */
  needed_packages?: string[];
}

/** A row in no layout that is known. Leaving it out is no remedy, since the rest of its file will be the same. */
export class ForeignRow extends TillgreenError {}

/** A task of a published dataset that nothing could be scored on here. It is left out and reported, unasked. */
export class Unscorable extends TillgreenError {}

export const LeftOut = z.object({ task_id: z.string(), reason: z.string() });
export type LeftOut = z.infer<typeof LeftOut>;

/** The reason of a task that the user named with `exclude`. Any other was bad, and its reason says why. */
export const EXCLUDED = "excluded";

/** The tasks of one command, from when they are read until a run folder has them. Close it when it is done with. */
export class TaskSet {
  readonly spool = new Spool();
  readonly cases: CaseSpool;
  /** Those that were selected and are sound. */
  readonly tasks = new TaskTable<LoadedTask>();
  /** Of all that were read, selected or not. */
  readonly ids: string[] = [];
  /** The places of the records that were too broken to give an id. */
  readonly nameless: string[] = [];
  readonly leftOut: LeftOut[] = [];
  /** Packages that the samples import, for the image that tasks share. */
  readonly importedPackages = new Set<string>();

  private readonly readerAt = cachedReader((span): LoadedTask => JSON.parse(this.spool.read(span).toString()));

  /**
   * A bad task is skipped or refused, and "advise" refuses it and says how to skip it. An unscorable one is always
   * skipped. Pass another set's `cases` if these tasks are derived from that set's.
   */
  constructor(
    readonly onBad: "skip" | "advise" | "refuse" = "refuse",
    cases?: CaseSpool,
  ) {
    this.cases = cases ?? new CaseSpool(this.spool);
  }

  /** Adds a task that came from no file. */
  add(task: Task): void {
    this.tasks.set(task.id, () => ({ ...task, places: { task: task.id, tests: task.id, holdout: task.id } }));
  }

  /** Puts a task on disk, and returns what reads it back. */
  store(task: LoadedTask): () => LoadedTask {
    return this.readerAt(this.spool.append(JSON.stringify(task)));
  }

  skips(error: TillgreenError): boolean {
    return this.onBad === "skip" || error instanceof Unscorable;
  }

  /** Leaves a bad task out, if the user has allowed that. Otherwise it throws. */
  refuse(id: string, error: TillgreenError): void {
    if (!this.skips(error)) throw this.withAdvice(error);

    this.tasks.delete(id);
    this.leftOut.push({ task_id: id, reason: error.message });
  }

  withAdvice(error: TillgreenError): TillgreenError {
    if (this.onBad !== "advise" || this.ids.length < 2 || error instanceof ForeignRow) return error;

    return new TillgreenError(
      (name) => `${error.wordedWith(name)}\nTo go on without it, use ${name("exclude")} or ${name("skipBadTasks")}.`,
    );
  }

  assertAnyIsLeft(): void {
    if (this.tasks.size > 0) return;

    const bad = this.leftOut.find(({ reason }) => reason !== EXCLUDED);

    throw new TillgreenError((name) =>
      bad ? `${bad.reason}\nEvery selected task is bad, so none is left.` : `${name("exclude")} leaves no task.`,
    );
  }

  close(): void {
    this.spool.close();
  }
}
