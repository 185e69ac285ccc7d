// The samples files of other harnesses, and our own results, as rows of our samples.

import { z } from "zod";
import { TillgreenError } from "../errors.js";
import { fieldIn, id, parseFields } from "../input/fields.js";
import type { FileRecord } from "../input/file-record.js";
import { isPlainObject, plainData } from "../input/value.js";
import type { Language } from "../languages/languages.js";
import { datasetOf, idKeyOf } from "./datasets/datasets.js";
import { multiplELanguage } from "./datasets/multipl-e.js";

/** One candidate. Exactly one of its five forms counts, and a row with none says nothing of the model. */
export interface SampleRow {
  task_id: string;
  completion?: string;
  solution?: string;
  files?: Record<string, string>;
  patch?: string;
  /** The main file, which has been read from a reply once and must not be read again. */
  code?: string;
  /** It is the best of several attempts. */
  isRetry?: boolean;
  /** The text may start with its task's prompt, and is then a completion of that. */
  mayHoldPrompt?: boolean;
  /** What the row says that it is written in. */
  language?: Language | "other";
  /** The other fields of its row. */
  input: Record<string, unknown>;
}

/** Where a record stands among the samples. */
export interface Place {
  position: number;
  warn: (message: string) => void;
}

interface Layout {
  matches(row: Record<string, unknown>): boolean;
  read(parse: <Schema extends z.ZodType>(schema: Schema) => z.output<Schema>): SampleRow[];
}

/** A table has null in the columns that a row does not use. */
function absentIfNull<Value>(schema: z.ZodType<Value>): z.ZodType<Value | undefined> {
  return schema.nullish().transform((value) => value ?? undefined);
}

const text = absentIfNull(z.string());
const files = absentIfNull(z.record(z.string(), z.string()));

/** Where a request for a reply failed, harnesses write null. */
const replies = z.array(
  z
    .string()
    .nullable()
    .transform((reply) => reply ?? ""),
);

const Own = z.looseObject({ task_id: id, completion: text, solution: text, files, patch: text });

const FORMS = ["completion", "solution", "files", "patch"];

/** A sample may name its task as the dataset does. */
export const ID_KEYS = ["task_id", "question_id", "problem_id", "query_id", "instance_id", "name", "id"];

const LAYOUTS: Layout[] = [
  // A run's results.jsonl.
  {
    matches: (row) => "outcome" in row && "code" in row,
    read(parse) {
      const { task_id, outcome, code, attempts, ...row } = parse(
        z.object({
          task_id: id,
          attempts: z.number().default(1),
          outcome: z.string(),
          code: text,
          files,
          input: z.record(z.string(), z.unknown()).default({}),
        }),
      );

      return [{ task_id, ...row, code: code ?? (outcome === "unsolved" ? "" : undefined), isRetry: attempts > 1 }];
    },
  },

  // SWE-bench's. An agent that gave up has null.
  {
    matches: (row) => "model_patch" in row,
    read(parse) {
      const { task_id, model_patch, ...input } = parse(
        z.object({ task_id: id, model_patch: text, model_name_or_path: text }),
      );

      return [{ task_id, patch: model_patch ?? "", input }];
    },
  },

  // The same in one object, by instance.
  {
    matches: (row) =>
      Object.keys(row).length > 0 &&
      Object.values(row).every((value) => isPlainObject(value) && "model_patch" in value),
    read: (parse) =>
      Object.entries(parse(z.record(z.string(), z.object({ model_patch: text, model_name_or_path: text })))).map(
        ([task_id, { model_patch, ...input }]) => ({ task_id, patch: model_patch ?? "", input }),
      ),
  },

  // LiveCodeBench's. The reply is scored where it is there, as it would be in `run`.
  {
    matches: (row) => "code_list" in row || "output_list" in row,
    read(parse) {
      const graded_list = absentIfNull(z.array(z.unknown()));
      const row = parse(
        z.object({ task_id: id, output_list: absentIfNull(replies), code_list: absentIfNull(replies), graded_list }),
      );
      const texts = row.output_list?.length ? row.output_list : (row.code_list ?? []);

      return texts.map((solution, at) => ({
        task_id: row.task_id,
        solution,
        input: row.graded_list ? { graded: row.graded_list[at] } : {},
      }));
    },
  },

  // MultiPL-E's, which has the same names in every language.
  {
    matches: (row) => "completions" in row,
    read(parse) {
      const { task_id, completions, ...row } = parse(z.object({ task_id: id, completions: replies, language: text }));
      const language = row.language === undefined ? undefined : (multiplELanguage(row.language) ?? "other");

      return completions.map((completion) => ({ task_id, completion, language, input: {} }));
    },
  },

  // What EvalPlus and BigCodeBench write when they have scored a file.
  {
    matches: (row) => isPlainObject(row.eval),
    read: (parse) =>
      Object.entries(
        parse(z.object({ eval: z.record(z.string(), z.array(z.looseObject({ solution: z.string() }))) })).eval,
      ).flatMap(([task_id, rows]) =>
        rows.map(({ solution, ...others }) => ({
          task_id,
          solution,
          input: Object.fromEntries(Object.entries(others).filter(([key]) => key.endsWith("status"))),
        })),
      ),
  },

  // TACO's.
  {
    matches: (row) => Array.isArray(row.output),
    read(parse) {
      const { task_id, output } = parse(z.object({ task_id: id, output: replies }));

      return output.map((solution) => ({ task_id, solution, input: {} }));
    },
  },

  // HumanEval-X's.
  {
    matches: (row) => "generation" in row,
    read(parse) {
      const { task_id, generation } = parse(z.object({ task_id: id, generation: z.string() }));

      return [{ task_id, completion: generation, input: {} }];
    },
  },

  // The all_codes.json of APPS.
  {
    matches: (row) => Object.keys(row).length > 0 && Object.keys(row).every((key) => /^\d+$/.test(key)),
    read: (parse) =>
      Object.entries(
        parse(z.record(z.string(), z.union([z.string(), replies], "must be code, or a list of that"))),
      ).flatMap(([task_id, codes]) => [codes].flat().map((solution) => ({ task_id, solution, input: {} }))),
  },
];

/** The candidates in one record of a samples file. It throws if that is in no layout that is known. */
export function sampleRowsOf(record: FileRecord, place: Place): SampleRow[] {
  const given = plainData(record.value);
  const describe = fieldIn(record);

  const row = isPlainObject(given) ? given : undefined;
  const idKey = ID_KEYS.find((key) => row && key in row) ?? "task_id";
  const { [idKey]: name, ...rest } = row ?? {};

  const parse = <Schema extends z.ZodType>(schema: Schema): z.output<Schema> =>
    parseFields(schema, row && idKey in row ? { task_id: name, ...rest } : given, ([key = "", ...inner]) =>
      describe(key === "" ? [] : [key === "task_id" ? idKey : key, ...inner]),
    );

  // A result has its files, and an instance of SWE-bench its patch, beside much else.
  const isAside = (key: string): boolean =>
    (key === "files" && "outcome" in rest) || (key === "patch" && ("test_patch" in rest || "model_patch" in rest));

  if (row && FORMS.every((key) => (row[key] ?? undefined) === undefined || isAside(key))) {
    const rows = LAYOUTS.find((layout) => layout.matches(row))?.read(parse) ?? solutionsOfDataset(record, row, place);
    if (rows) return rows;
  }

  const { task_id, completion, solution, files: all, patch, ...others } = parse(Own);
  const forms = [solution ?? completion, all].filter((form) => form !== undefined);
  if (patch !== undefined && forms.length === 0) return [{ task_id, patch, input: others }];

  const input = patch === undefined ? others : { ...others, patch };
  if (forms.length !== 1) {
    throw new TillgreenError(
      `${record.locate()}: a sample needs one of "completion", "solution", "files" and "patch".`,
    );
  }

  // Where a row has both, as EvalPlus's can, the solution is the one that counts.
  return solution !== undefined && completion !== undefined
    ? [{ task_id, solution, input: { ...input, completion } }]
    : [{ task_id, completion, solution, files: all, input }];
}

/**
 * bigcode-evaluation-harness writes a list of texts for each task in turn, with no ids. Only their number says whether
 * they are for all of the tasks or for the selected ones.
 */
export function* generationsIn(
  lists: readonly FileRecord[],
  all: readonly string[],
  selected: readonly string[],
): Generator<[SampleRow, FileRecord]> {
  const ids = [all, selected].find(({ length }) => length === lists.length);

  for (const [position, record] of lists.entries()) {
    const task_id = ids?.[position];
    if (task_id === undefined) {
      throw new TillgreenError(
        (name) =>
          `${record.locate()}: these are ${lists.length} lists with no ids, one for each task in turn, and ${selected.length} tasks are selected. ` +
          `Select just those that they were written for, with ${name("only")} or ${name("limit")}.`,
      );
    }

    for (const solution of parseFields(replies, plainData(record.value), fieldIn(record)))
      yield [{ task_id, solution, mayHoldPrompt: true, input: {} }, record];
  }
}

function solutionsOfDataset(
  record: FileRecord,
  row: Record<string, unknown>,
  { position, warn }: Place,
): SampleRow[] | undefined {
  const dataset = datasetOf(row);
  if (!dataset?.solutionsIn) return undefined;

  if (position === 0)
    warn(
      `${record.locate()}: these are tasks of ${dataset.title}, so the samples are the solutions that it comes with.`,
    );
  const task_id = id.safeParse(row[idKeyOf(row, dataset)]).data ?? String(position);

  return dataset.solutionsIn(row).map((solution) => ({ task_id, solution, input: {} }));
}
