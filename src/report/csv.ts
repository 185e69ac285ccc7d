import { stringify } from "csv-stringify/sync";
import { stringifyJson } from "../input/exact-json.js";
import { isPlainObject } from "../input/value.js";
import { Bill } from "../record/spending.js";
import { plain } from "../record/wording.js";
import type { Comparison } from "./comparison.js";
import type { Scores } from "./scores.js";

const COLUMNS = [
  "task_id",
  "sample",
  "outcome",
  "passed",
  "verdict",
  "holdout_verdict",
  "trust",
  "attempts",
  "score",
  "stalls",
  "hinted",
  "unwrapped",
  "reason",
  "feedback",
  "code",
  "findings",
  "citations",
  "cost_usd",
] as const;

const USAGE_COLUMNS = Bill.shape.usage.keyof().options;

const LATER_COLUMNS = ["tests_passed", "tests_total", "disputed", "extraction", "first_reply", "best_attempt"] as const;

const OWN = ["input", "metadata"] as const;

/** A sample's own fields follow, each in a column named input.FIELD, and then its task's as metadata.KEY. */
export function* runAsCsv({ results }: Scores): Generator<string> {
  const found = { input: new Set<string>(), metadata: new Set<string>() };
  for (const row of results()) {
    for (const name of OWN) for (const [field] of fieldsOf(name, row[name])) found[name].add(field);
  }
  const fields = [...found.input, ...found.metadata];

  yield csv([[...COLUMNS, ...USAGE_COLUMNS, ...LATER_COLUMNS, ...fields]]);

  const rows: unknown[][] = [];
  for (const row of results()) {
    const input = new Map(OWN.flatMap((name) => fieldsOf(name, row[name])));
    const cells = [
      ...COLUMNS.map((column) => row[column]),
      ...USAGE_COLUMNS.map((column) => row.usage?.[column]),
      ...LATER_COLUMNS.map((column) => row[column]),
      ...fields.map((field) => input.get(field)),
    ];

    if (rows.push(cells) === 100) yield csv(rows.splice(0));
  }
  yield csv(rows);
}

function fieldsOf(name: string, value: unknown): [string, unknown][] {
  if (isPlainObject(value)) return Object.entries(value).map(([key, item]) => [`${name}.${key}`, item]);

  return value === undefined ? [] : [[name, value]];
}

export function comparisonAsCsv({ tasks }: Comparison): string {
  return csv([
    ["task_id", "change", "solved_before", "samples_before", "solved_after", "samples_after"],
    ...tasks.map(({ task_id, change, before, after }) => [
      task_id,
      change,
      before.solved,
      before.samples,
      after.solved,
      after.samples,
    ]),
  ]);
}

export function csv(rows: unknown[][]): string {
  return stringify(rows, {
    record_delimiter: "windows",
    quoted_match: /[\n\t;]/,
    cast: { boolean: String, string: asText, object: (value) => asText(stringifyJson(value)) },
  });
}

/**
 * An apostrophe makes a spreadsheet take a cell as text. Some trim a cell first, and where the separator is a
 * semicolon or a tab, some start a new cell after one of those or a line break even inside quotes.
 */
function asText(text: string): string {
  return plain(text.replaceAll("\r\n", "\n")).replace(/(^|[;\t\n])(?=[ "\u00a0\u3000]*[=+\-@＝＋－＠])/g, "$1'");
}
