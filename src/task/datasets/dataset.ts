import type { FileRecord } from "../../input/file-record.js";
import { Task } from "../task.js";

/** The layout of a published dataset. */
export interface Dataset {
  /** The key of a row's id. Left out, it is `task_id`, and rows that have `tests` are taken for tasks of ours. */
  idKey?: string;
  /** It is asked only of rows that have that key. */
  matches(row: Record<string, unknown>): boolean;
  /** It throws, with the row's place, if the row will not do. */
  toTask(record: FileRecord, row: Record<string, unknown>): Task;
  /** What a reader of the scores must know about one of its tasks, as the options have left it. It is asked of every task. */
  warningAbout?(task: Task): string | undefined;
}
