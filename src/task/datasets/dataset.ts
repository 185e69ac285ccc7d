import type { FileRecord } from "../../input/file-record.js";
import { Task } from "../task.js";

/** The layout of a published dataset, whose rows have a `task_id` and no `tests`. */
export interface Dataset {
  matches(row: Record<string, unknown>): boolean;
  /** It throws, with the row's place, if the row will not do. */
  toTask(record: FileRecord, row: Record<string, unknown>): Task;
  /** What a reader of the scores must know about one of its tasks, as the options have left it. It is asked of every task. */
  warningAbout?(task: Task): string | undefined;
}
