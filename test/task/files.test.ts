import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { readRecords } from "../../src/input/records.js";
import { plainData, toValue } from "../../src/input/value.js";
import { fileWith, folderWith, jsonl } from "../support/files.js";
import { addTasks, listed, loadTasks } from "../support/tasks.js";
import * as fc from "fast-check";

const recordsOf = (file: string) => listed(readRecords(file));

const code = fc.string({
  unit: fc.oneof(
    fc.constantFrom(..."\r\n\t \"\\{}[]:,#`'\ufeff\u2028".split("")),
    fc.string({ unit: "binary", maxLength: 1 }),
  ),
});
const rows = fc.array(fc.record({ task_id: fc.nat(), solution: code }, { noNullPrototype: true }), {
  minLength: 1,
  maxLength: 5,
});

const layout = fc.constantFrom<(records: object[]) => string>(
  jsonl,
  (records) => jsonl(records).trimEnd(),
  (records) => `\n${jsonl(records).replaceAll("\n", "\n \n")}`,
  (records) => JSON.stringify(records),
  (records) => JSON.stringify(records, null, "\t"),
  (records) => records.map((record) => JSON.stringify(record, null, 2)).join("\n"),
);
const lineEnd = fc.constantFrom("\n", "\r\n", "\r");
const encoding = fc.constantFrom<(text: string) => Buffer>(
  (text) => Buffer.from(text),
  (text) => Buffer.from(`\ufeff${text}`),
  (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
  (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
  (text) => gzipSync(text),
);
const name = fc.constantFrom("s.jsonl", "S.JSON", "s.jsonl.gz", "samples");

test("however a file of samples is saved, its code comes back unaltered", async () => {
  const dir = folderWith();

  await fc.assert(
    fc.asyncProperty(rows, layout, lineEnd, encoding, name, async (records, lay, end, encode, file) => {
      writeFileSync(join(dir, file), encode(lay(records).replaceAll("\n", end)));
      const read = await recordsOf(join(dir, file));

      expect(read.map(({ value }) => value)).toEqual(records);
    }),
    { seed: 2, numRuns: 500 },
  );
});

test("a file that is cut anywhere gives whole rows or names the last line", async () => {
  const path = join(folderWith(), "s.jsonl");

  await fc.assert(
    fc.asyncProperty(rows, fc.nat(), async (records, cut) => {
      const characters = Array.from(jsonl(records));
      const text = characters.slice(0, 1 + (cut % characters.length)).join("");
      const lines = text.replace(/\n$/, "").split("\n");
      writeFileSync(path, text);

      const outcome = await recordsOf(path).then(
        (read) => read.map(({ value }) => value),
        (error: Error) => error.message,
      );

      const isWhole = lines.at(-1) === JSON.stringify(records[lines.length - 1]);
      const refusal = expect.stringContaining(`:${lines.length}: this line is cut off`);
      expect(outcome).toEqual(isWhole ? records.slice(0, lines.length) : refusal);
    }),
    { seed: 3, numRuns: 500 },
  );
});

test("a damaged task file is read or refused with its name, and never crashes the reader", async () => {
  const dir = folderWith();
  const texts = {
    "t.jsonl": jsonl(addTasks(2)),
    "t.json": JSON.stringify(addTasks(2), null, 2),
    "t.yaml": stringify(addTasks(2)),
  };
  const edit = fc.tuple(
    fc.nat(),
    fc.nat(8),
    fc.string({ unit: fc.constantFrom(...'{}[]",:-&*!|>?#\n \t\\0a'.split("")), maxLength: 4 }),
  );

  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...Object.entries(texts)),
      fc.array(edit, { maxLength: 3 }),
      async ([file, clean], edits) => {
        const text = edits.reduce(
          (so, [at, cut, put]) => so.slice(0, at % so.length) + put + so.slice((at % so.length) + cut),
          clean,
        );
        writeFileSync(join(dir, file), text);

        const problem = await loadTasks([join(dir, file)]).then(() => undefined, String);
        expect(problem ?? `TillgreenError: ${join(dir, file)}:1`).toMatch(
          new RegExp(`^TillgreenError: ${join(dir, file)}:\\d`),
        );
      },
    ),
    { seed: 4, numRuns: 1500 },
  );
});

test("a case's values are the same from YAML as from the library", async () => {
  const path = join(folderWith(), "t.yaml");
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(
        fc.constant(null),
        fc.boolean(),
        fc.bigInt(),
        code,
        fc.double().filter((number) => !Number.isInteger(number)),
      ),
      fc.array(tie("value"), { maxLength: 3 }),
      fc.array(fc.tuple(code, tie("value")), { maxLength: 3 }).map((pairs) => new Map(pairs)),
    ),
  }));

  await fc.assert(
    fc.asyncProperty(value, async (returns) => {
      const task = { prompt: "p", entry_point: "f", tests: { cases: [{ args: [], returns }] } };
      writeFileSync(path, stringify(task, { defaultStringType: "QUOTE_DOUBLE", doubleQuotedAsJSON: true }));

      expect((await loadTasks([path]))[0]!.tests).toMatchObject({ cases: [{ returns: toValue(returns) }] });
    }),
    { seed: 5, numRuns: 300 },
  );
});

test("the NaN and Infinity that Python writes are read, and the same words in a text are left alone", async () => {
  const [record] = await recordsOf(fileWith("s.jsonl", '{"code": "x = \\"NaN\\" or Infinity", "n": [NaN, -Infinity]}'));

  expect(plainData(record!.value)).toEqual({ code: 'x = "NaN" or Infinity', n: [null, null] });
  expect(record!.value).toMatchObject({ n: [{ value: NaN }, { value: -Infinity }] });
});

test.each([
  ['{"a": 1}\n{"a": "cut\n{"a": 3}\n', "s.jsonl:2: this line is cut off."],
  ['{"a": 1}\n{"a": 2,\n{"a": 3}\n', "s.jsonl:2: this line is cut off."],
  ['{"a": 1}\n{"a": 2, "b": {"a": 0}, "a": 3}\n', 's.jsonl:2: the key "a" appears twice.'],
  ['[{"a": 1},\n]', "s.jsonl:2: this is not valid JSON (the last entry has a comma after it)."],
  ['{"a": 1},\n{"a": 2}\n', 's.jsonl:1: an entry must be a JSON object, which starts with "{" and not with ",".'],
  ['{"a": 1}\n{\'a\': 2}\n{"a": 3}', "s.jsonl:2: this is not valid JSON"],
  ['{"a": [{1.0: 2}]}', "s.jsonl:1: this is not valid JSON"],
  [`{"a": ${"7".repeat(100_001)}}`, "s.jsonl:1: a number has more than 100000 digits"],
  ['[\n{"a": 1},\n{"a": 2', "s.jsonl:3: the file is cut off."],
])("what is ambiguous is named with its line: %#", async (text, message) => {
  await expect(recordsOf(fileWith("s.jsonl", text))).rejects.toThrow(message);
});
