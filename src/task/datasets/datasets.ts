import { TillgreenError } from "../../errors.js";
import type { FileRecord } from "../../input/file-record.js";
import { isPlainObject } from "../../input/value.js";
import { Task } from "../task.js";
import { bigCodeBench } from "./bigcodebench.js";
import type { Dataset } from "./dataset.js";
import { evalPlus } from "./evalplus.js";
import { humanEval } from "./humaneval.js";
import { mbpp } from "./mbpp.js";

const DATASETS: Dataset[] = [evalPlus, bigCodeBench, mbpp];

/** The first that matches a row reads it. HumanEval's layout matches any, so it comes last. */
const IN_ORDER = [...DATASETS, humanEval];

function datasetOf(row: Record<string, unknown>): Dataset | undefined {
  const fits = (dataset: Dataset): boolean =>
    (dataset.idKey === undefined ? "task_id" in row && !("tests" in row) : dataset.idKey in row) &&
    dataset.matches(row);

  return IN_ORDER.find(fits);
}

/** Where a row of any kind, ours too, has its id. */
export function idKeyOf(row: Record<string, unknown>): string {
  const dataset = datasetOf(row);

  return dataset ? (dataset.idKey ?? "task_id") : "id";
}

/** Reads a row of a published dataset. Undefined means that the record is none, and so should be a task of ours. */
export function readDataset(record: FileRecord): Task | undefined {
  const { value: row } = record;
  if (!isPlainObject(row)) return undefined;

  const dataset = datasetOf(row);

  if (dataset === humanEval && !("test" in row)) {
    const refuse = (problem: string): TillgreenError => new TillgreenError(`${record.locate()}: ${problem}`);

    if ("drafts" in row) throw refuse("this is a recording and not a task. Pass it with --replay.");
    if ("completion" in row || "solution" in row)
      throw refuse("this is a sample and not a task. The tasks come first, then the samples.");
  }

  return dataset?.toTask(record, row);
}

export function warningsAbout(task: Task): string[] {
  return IN_ORDER.flatMap((dataset) => dataset.warningAbout?.(task) ?? []);
}
