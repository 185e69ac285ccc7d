import { appendFileSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { report } from "../../src/index.js";
import { RunReader } from "../../src/record/reader.js";
import { read, rowsOf } from "../support/files.js";
import { newFolder, play, recordedRun, type Scripted } from "../support/record.js";

const scripts: fc.Arbitrary<Scripted[]> = fc.array(
  fc.record({
    id: fc.constantFrom("a", "b", "../c"),
    checks: fc.array(fc.constantFrom("passed", "passed", "failed", "timeout", "fault"), { maxLength: 3 }),
    text: fc.string({ unit: "binary", maxLength: 8 }),
  }),
  { minLength: 1, maxLength: 6 },
);

test("a record that is cut at any byte resumes to the same rows and totals, in any order of work", async () => {
  const holdout = fc.constantFrom({}, { holdout: { code: "add" } });
  const debris = fc.constantFrom("", "\n", "\0\0\0\0");

  await fc.assert(
    fc.asyncProperty(
      scripts,
      holdout,
      fc.infiniteStream(fc.nat()),
      fc.array(fc.tuple(fc.nat(), debris), { maxLength: 3 }),
      async (script, fields, order, cuts) => {
        const calm = await play(await newFolder(script, fields), script);
        const folder = await newFolder(script, fields);
        const events = join(folder.dir, "events.jsonl");
        const pick = () => order.next().value;

        let summary = await play(folder, script, pick);
        for (const [at, rubbish] of cuts) {
          truncateSync(events, at % readFileSync(events).length);
          appendFileSync(events, rubbish);

          expect([...(await RunReader.open(folder.dir)).samples()]).toHaveLength(script.length);
          summary = await play(folder, script, pick);
        }

        expect(read(folder.dir, "results.jsonl")).toBe(read(calm.dir, "results.jsonl"));
        expect(JSON.stringify({ ...summary, run: "", dir: "", seconds: 0 })).toBe(
          JSON.stringify({ ...calm, run: "", dir: "", seconds: 0 }),
        );
        expect(rowsOf(events).map(({ seq }) => seq)).toEqual(rowsOf(events).map((_, index) => index + 1));

        // A report works out the same from the events alone.
        expect(JSON.parse(await report(folder.dir, { format: "json" }))).toEqual({
          ...summary,
          sources: { tasks: "mine.yaml", timeout: "10 s" },
          results: rowsOf(folder.dir, "results.jsonl"),
        });
      },
    ),
    { seed: 8, numRuns: 80 },
  );
});

test("pass@k counts first attempts, the solve rate all, and a fault neither", async () => {
  const script: Scripted[] = [
    { id: "a", checks: ["passed", "passed"] },
    { id: "a", checks: ["failed", "passed", "passed"] },
    { id: "b", checks: ["passed", "failed"] },
    { id: "b", checks: ["failed", "failed"] },
  ];
  const summaryOf = async (samples: Scripted[]) =>
    JSON.parse(read(await recordedRun(samples, { holdout: { code: "add" } }), "summary.json"));

  expect(await summaryOf(script)).toMatchObject({
    outcomes: { solved: 2, overfit: 1, unsolved: 1 },
    solved_by_attempt: [1, 2],
    pass_at_k: { 1: 0.5 },
    pass_at_k_holdout: { 1: 0.25 },
  });
  expect(await summaryOf([...script, { id: "c", checks: ["failed", "fault"] }])).toMatchObject({
    pass_at_k: { 1: expect.closeTo(1 / 3) },
    intervals: { solve_rate: null },
  });
  expect(await summaryOf([...script, { id: "c", checks: ["passed", "fault"] }])).toMatchObject({
    pass_at_k: { 1: expect.closeTo(2 / 3) },
    pass_at_k_holdout: { 1: null },
  });
});

test.each<[string, (text: string) => string, string]>([
  ["events.jsonl", (text) => text.replace('{"seq":2', "oops"), "events.jsonl:2: this is not what tillgreen wrote"],
  ["events.jsonl", (text) => text.replace(/\{"seq":2,.*\n/, ""), "event 2 is missing"],
  ["events.jsonl", (text) => text + text.split("\n").slice(1).join("\n"), "has forked: event 2 is there twice"],
  ["inputs/samples.jsonl", () => "", "inputs is incomplete"],
  ["run.json", (text) => text.replace(/"format": \d+/, '"format": 99'), "Upgrade tillgreen"],
])("damage to %s that no crash explains is reported: %#", async (file, damage, message) => {
  const dir = await recordedRun([{ id: "a", checks: ["passed"] }]);
  writeFileSync(join(dir, file), damage(read(dir, file)));

  await expect(RunReader.open(dir)).rejects.toThrow(message);
});

test("a reader that follows a run has the totals of one that comes afterwards", async () => {
  const script: Scripted[] = [
    { id: "a", checks: ["failed", "passed"] },
    { id: "a", checks: ["fault"] },
    { id: "b", checks: ["timeout", "failed"] },
  ];
  const folder = await newFolder(script);
  const following = await RunReader.open(folder.dir);
  const summary = await play(folder, script);

  expect((await following.catchUp()).summary()).toEqual(summary);
});
