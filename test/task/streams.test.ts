import * as fc from "fast-check";
import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { z } from "zod";
import { eachCase, hashOf } from "../../src/check/case-list.js";
import { parseJson, stringifyJson } from "../../src/input/exact-json.js";
import { jsonRecords } from "../../src/input/json.js";
import { Spool } from "../../src/input/spool.js";
import { plainData } from "../../src/input/value.js";
import { loadTaskSet } from "../../src/task/load.js";
import { fileWith, jsonl } from "../support/files.js";
import { listed, loadTasks } from "../support/tasks.js";

async function* inPieces(text: string, length: number) {
  for (let at = 0; at < text.length; at += length) yield text.slice(at, at + length);
}

test("JSON is read alike however it is cut into pieces", async () => {
  const text = fc.string({ unit: fc.constantFrom(...'"\\{}[]:,\n 1e.N\x7f\ufeff\ud800'.split("")) });
  const rows = fc.array(fc.dictionary(text, fc.oneof(text, fc.jsonValue())), { minLength: 1, maxLength: 4 });

  await fc.assert(
    fc.asyncProperty(rows, fc.boolean(), fc.integer({ min: 1, max: 9 }), async (given, isList, length) => {
      const json = isList ? JSON.stringify(given, null, 1) : jsonl(given);
      const read = await listed(jsonRecords("f", inPieces(json, length)));

      // An integer that a number cannot hold comes back as a bigint with the same digits.
      expect(stringifyJson(read.map((record: any) => plainData(record.value)))).toBe(JSON.stringify(given));
    }),
    { seed: 6, numRuns: 1000 },
  );
});

test("integers of any size come back as they were written", () => {
  const json =
    '{"seed":9007199254740993,"deep":[{"n":-123456789012345678901234567890}],"text":"9007199254740993","p":0.1234567890123456}';

  expect(parseJson(json)).toMatchObject({ seed: 9_007_199_254_740_993n, text: "9007199254740993" });
  expect(stringifyJson(parseJson(json))).toBe(json);
});

test("a spool gives back what it was given, from memory and from its file", () => {
  const spool = new Spool();
  const contents = [10, 3e6, 2e6, 5, 9e6, 7].map((length) => randomBytes(length));
  const spans = contents.map((content) => spool.append(content));

  expect(spans.map((span, index) => spool.read(span).equals(contents[index]!))).not.toContain(false);
  expect(Buffer.concat([...spool.pieces({ offset: 0, bytes: spool.size })]).equals(Buffer.concat(contents))).toBe(true);
  spool.close();
});

test("many cases are stored apart from their task, under the hash that they would have inline", async () => {
  const stdio = Array.from({ length: 3000 }, (_, index) => ({
    input: `${index} é\n`.repeat(10),
    output: String(index),
  }));
  const set = await loadTaskSet([{ prompt: "p", tests: { stdio } }]);
  const [{ tests }]: any = set.tasks;

  expect(tests.cases).toMatchObject({ count: 3000, hash: hashOf(stdio), largest_input: 80, largest_output: 4 });
  expect(await listed(eachCase(tests.cases, z.unknown(), set.cases.source))).toEqual(stdio);
});

test("a bad case far down a list is named by its place", async () => {
  const stdio = [...Array.from({ length: 777 }, () => ({ output: "" })), { input: "" }];

  await expect(loadTasks([{ prompt: "p", tests: { stdio } }])).rejects.toThrow("tests.stdio[777].output: is missing.");
});

test("YAML that is too large is refused at once, with advice that can be followed", async () => {
  const file = fileWith("t.yaml", `prompt: ${"x".repeat(17 * 2 ** 20)}`);

  await expect(loadTasks([file])).rejects.toThrow("Save it as JSON");
});

test("what a program reads and prints is kept as it was written, also without quotes", async () => {
  const stdio =
    '[{"input": 2, "output": 1.50}, {"input": 1e3, "output": true}, {"input": -0.25, "output": 90071992547409931}]';
  const [task] = await loadTasks([
    fileWith("t.json", `{"prompt": "p", "tests": {"stdio": ${stdio}, "tolerance": 0.5}}`),
  ]);

  expect(task!.tests).toEqual({
    kind: "stdio",
    tolerance: 0.5,
    cases: [
      { input: "2", output: "1.50" },
      { input: "1e3", output: "true" },
      { input: "-0.25", output: "90071992547409931" },
    ],
  });
});

test("a missing file is only ever an error to catch", async () => {
  const settled = await Promise.allSettled(Array.from({ length: 1000 }, () => loadTasks(["absent.jsonl"])));

  expect(new Set(settled.map((each: any) => each.reason.message))).toEqual(
    new Set(["absent.jsonl: there is no such file. Check the path."]),
  );
});
