import { TillgreenError } from "../../errors.js";
import { fieldIn, id, parseFields } from "../../input/fields.js";
import type { FileRecord } from "../../input/file-record.js";
import { isPlainObject, plainData } from "../../input/value.js";
import { storedMetadata } from "../metadata.js";
import { KIND_KEYS } from "../suite-file.js";
import { writtenTask } from "../task-file.js";
import { ForeignRow, type ReadTask } from "../task-set.js";
import { Task } from "../task.js";
import { apps, taco } from "./apps.js";
import { bigCodeBench } from "./bigcodebench.js";
import { codeContests } from "./codecontests.js";
import type { Dataset, Row, RowReading } from "./dataset.js";
import { evalPlus } from "./evalplus.js";
import { humanEval } from "./humaneval.js";
import { humanEvalPack } from "./humanevalpack.js";
import { liveCodeBench } from "./livecodebench.js";
import { mbpp } from "./mbpp.js";
import { multiplE } from "./multipl-e.js";
import { sweBench } from "./swe-bench.js";
import { areal, deepCoder, openR1, verl } from "./trainers.js";

/** The first that matches a row reads it, so a layout comes before those whose columns it has too. */
export const DATASETS: readonly Dataset[] = [
  sweBench,
  liveCodeBench,
  evalPlus,
  bigCodeBench,
  multiplE,
  humanEvalPack,
  mbpp,
  humanEval,
  codeContests,
  areal,
  taco,
  apps,
  deepCoder,
  openR1,
  verl,
];

/** A longer value is content, whatever its column is called. */
const LONGEST_METADATA = 300;

export function datasetNamed(name: string | undefined): Dataset | undefined {
  return DATASETS.find((dataset) => dataset.name === name);
}

/** The layout of a row, unless that is ours or none. `name` is what the user says it is. */
export function datasetOf(row: unknown, name?: string): Dataset | undefined {
  if (!isPlainObject(row)) return undefined;

  return datasetNamed(name) ?? (hasOurTests(row) ? undefined : DATASETS.find((dataset) => dataset.matches(row)));
}

function hasOurTests({ tests }: Row): boolean {
  return isPlainObject(tests) && KIND_KEYS.some((key) => key in tests);
}

/** Where a row of any kind, ours too, has its id. */
export function idKeyOf(row: Row, dataset: Dataset | undefined): string {
  const keys = dataset?.idKeys ?? ["id"];

  return keys.find((key) => key in row) ?? keys[0] ?? "id";
}

export function metadataIn(row: unknown, dataset: Dataset | undefined): unknown {
  if (!isPlainObject(row)) return undefined;
  if (!dataset) return plainData(row.metadata);

  const isShort = (value: unknown): boolean =>
    typeof value === "string"
      ? value.length <= LONGEST_METADATA && !value.includes("\n")
      : !Array.isArray(value) || (value.length <= LONGEST_METADATA && value.every(isShort));

  const idKey = idKeyOf(row, dataset);
  const columns = Object.entries(row).filter(
    ([key, value]) =>
      key !== idKey &&
      !dataset.content.includes(key) &&
      isShort(value) &&
      (storedMetadata(value)?.length ?? 0) < 4 * LONGEST_METADATA,
  );

  return columns.length > 0
    ? plainData(Object.fromEntries(columns.map(([key, value]) => [key, listIn(value) ?? value])))
    : undefined;
}

/** Several datasets hold a list of words as Python prints it. */
function listIn(value: unknown): string[] | undefined {
  return typeof value === "string" && /^\[(?:'[^'\\]*'(?:, )?)*\]$/.test(value)
    ? Array.from(value.matchAll(/'([^']*)'/g), ([, word = ""]) => word)
    : undefined;
}

export async function readDataset(
  dataset: Dataset,
  given: Pick<RowReading, "record" | "cases" | "isHoldout">,
  defaultId: string | undefined,
): Promise<ReadTask> {
  const { record } = given;
  const row = isPlainObject(record.value) ? record.value : {};
  const describe = fieldIn(record);

  const idKey = idKeyOf(row, dataset);
  const name = parseFields(id, row[idKey] ?? (dataset.numbersRows ? defaultId : undefined), () => describe([idKey]));
  const task = await dataset.toTask({ ...given, id: name, row, parse: (schema) => parseFields(schema, row, describe) });

  return { id: name, ...task, dataset: dataset.name, metadata: storedMetadata(metadataIn(row, dataset)) };
}

/** Throws if a record that is in no dataset's layout is not meant as a task of ours either. */
export function refuseForeign(record: FileRecord): void {
  const { value: row } = record;
  if (!isPlainObject(row) || hasOurTests(row)) return;

  const refuse = (problem: string): TillgreenError => new TillgreenError(`${record.locate()}: ${problem}`);
  const keys = Object.keys(row);

  if ("drafts" in row) throw refuse("this is a recording and not a task. Pass it with --replay.");
  if (
    ["completion", "completions", "code_list", "eval", "model_patch"].some((key) => key in row) ||
    ("task_id" in row && "solution" in row && !("prompt" in row))
  )
    throw refuse("this is a sample and not a task. The tasks come first, then the samples.");

  // One unknown key is more likely a slip, for which the task's own reader has advice.
  const unknown = keys.filter((key) => !(key in writtenTask.shape));
  if ("rubric" in row || (unknown.length < 2 && !("task_id" in row))) return;

  const start = `${record.locate()}: this is neither a task of tillgreen's nor a row of a dataset that it knows.`;
  const columns = keys
    .slice(0, 12)
    .map((key) => JSON.stringify(key.slice(0, 40)))
    .join(", ");
  const known = DATASETS.map(({ title }) => title).join(", ");

  throw new ForeignRow(
    (name) =>
      `${start} It has ${columns}${keys.length > 12 ? " and more" : ""}.\n` +
      `The datasets are ${known}. If it is one of those, name that with ${name("dataset")}. ` +
      'A task of your own has a "prompt", and "tests" or a "rubric": see docs/tasks.md.',
  );
}

export function warningsAbout(task: Task): string[] {
  return DATASETS.flatMap((dataset) => dataset.warningAbout?.(task) ?? []);
}
