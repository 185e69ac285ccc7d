import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { XMLParser, XMLValidator } from "fast-xml-parser";
import { describe, expect, test } from "vitest";
import { report } from "../../src/index.js";
import { tillgreen } from "../support/cli.js";
import { read } from "../support/files.js";
import { recordedRun, type Scripted } from "../support/record.js";

const FORMATS = ["text", "json", "markdown", "csv", "junit"] as const;

function xml(text: string) {
  if (XMLValidator.validate(text) !== true) throw new Error(`not XML: ${text}`);

  const options = { ignoreAttributes: false, attributeNamePrefix: "", parseTagValue: false };
  return new XMLParser({ ...options, isArray: (name) => name === "testcase" }).parse(text).testsuites.testsuite;
}

const MIXED: Scripted[] = [
  { id: "first", checks: ["passed"], text: "x = 1" },
  { id: "second", checks: ["failed", "passed"], text: "x = 2" },
  { id: "never", checks: ["failed", "timeout"], text: "too slow" },
  { id: "down", checks: ["failed", "fault"], text: "again" },
];

describe("one run", () => {
  test("as text and Markdown", async () => {
    const dir = await recordedRun(MIXED);
    const text = await report(dir);

    expect(text).toMatch(/Samples: +4 of 4 tasks: 2 solved, 1 unsolved, 1 errored\n/);
    expect(text).toMatch(
      /pass@1 \(first attempts\): +0\.2500 \(95% interval 0\.0\d+ to 0\.7\d+\)\nSolved by attempt: +1, 2\n/,
    );
    expect(text).toMatch(/never +0 +unsolved +timeout +too slow\n +down +0 +errored +failed +down again/);
    expect(await report(dir, { format: "markdown" })).toContain("| never | 0 | unsolved | timeout | too slow |");
  });

  test("as CSV", async () => {
    const rows = parse(await report(await recordedRun(MIXED), { format: "csv" }), { columns: true });

    expect(rows).toMatchObject([
      { task_id: "first", passed: "true", attempts: "1", code: "x = 1" },
      { task_id: "second", passed: "true", attempts: "2" },
      { task_id: "never", passed: "false", verdict: "timeout", feedback: "too slow" },
      { task_id: "down", outcome: "errored" },
    ]);
  });

  test("as JUnit, where our faults are errors and not failures", async () => {
    expect(xml(await report(await recordedRun(MIXED), { format: "junit" }))).toMatchObject({
      tests: "4",
      failures: "1",
      errors: "1",
      testcase: [
        { name: "first" },
        { name: "second" },
        { failure: { message: "too slow" } },
        { error: { type: "errored" } },
      ],
    });
  });

  test("that was killed", async () => {
    const dir = await recordedRun(MIXED);
    rmSync(join(dir, "summary.json"));
    writeFileSync(join(dir, "events.jsonl"), read(dir, "events.jsonl").split("\n").slice(0, 5).join("\n"));

    expect(await report(dir)).toMatch(/1 solved, 3 cancelled[^]*unknown until the run is finished[^]*not finished/);
  });

  test("from the command line, on stdout", async () => {
    const cwd = await recordedRun(MIXED);

    expect(await tillgreen(["report", ".", "--format", "csv"], { cwd })).toMatchObject({
      status: 0,
      stdout: await report(cwd, { format: "csv" }),
    });
    expect(await tillgreen(["report", ".", "--format", "pdf"], { cwd })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("--format: must be one of text, json"),
    });
  });
});

describe("a candidate's text stays text", () => {
  const texts = [
    '=HYPERLINK("http://x")',
    " +1",
    "-2;@SUM(A1)\n=3\t=4",
    "\u001b[2J\u009b\u0000\u0008\r\u202e\ud800\uffff",
    "]]></failure><b a='1'>&amp; &#0; $& <!--",
    "| `` [link](http://x) <img src=x> \\| **bold**\n# heading",
    "true",
    "www.example.com",
  ];
  const script: Scripted[] = texts.map((text) => ({ id: text, checks: [], text }));

  test.each(FORMATS)("%s holds no control characters, and nothing of the inputs", async (format) => {
    const solved = script.map(({ id }): Scripted => ({ id, checks: ["passed"] }));
    const [before, after] = await Promise.all([recordedRun(solved), recordedRun(script)]);

    for (const output of [await report(after, { format }), await report(before, { format, other: after })]) {
      expect(output.replace(/\r\n|[\n\t]/g, "")).not.toMatch(/[\p{Cc}\p{Cs}\u202e]|canary-hidden/u);
    }
  });

  test("CSV has no formulas, whichever separator a spreadsheet takes it to have", async () => {
    const csv = await report(await recordedRun(script), { format: "csv" });
    const rows: string[][] = parse(csv);

    expect(rows).toHaveLength(texts.length + 1);
    expect(rows[1]![0]).toBe(`'${texts[0]}`);
    expect([...rows.flat(), ...csv.split(/[;\t\n]/)].filter((cell) => /^[\s"]*[=+\-@]/.test(cell))).toEqual([]);
  });

  test("XML is valid and gives the text back", async () => {
    const { testcase } = xml(await report(await recordedRun(script), { format: "junit" }));

    expect(testcase).toHaveLength(texts.length);
    expect([testcase[4].name, testcase[4].failure.message, testcase[6].name]).toEqual([texts[4], texts[4], "true"]);
  });

  test("Markdown has it only inside code spans, a row a line", async () => {
    const markdown = await report(await recordedRun(script), { format: "markdown" });
    const rows = markdown.trimEnd().split("\n").slice(-texts.length);

    expect(rows.map((row) => row.split(/(?<!\\)\|/).length)).toEqual(texts.map(() => 7));
    expect(rows.join("\n").replace(/(?<!`)(`+) .*? \1(?!`)/g, "")).not.toMatch(/[<[*#`@]|http|www/);
  });
});

describe("two runs", () => {
  const solving = (checks: Record<string, Scripted["checks"]>) =>
    Object.entries(checks).map(([id, verdicts]): Scripted => ({ id, checks: verdicts }));

  const before = solving({ same: ["passed"], fixed: [], repaired: [], broke: ["passed"], gone: [], down: ["passed"] });
  const after = solving({
    broke: [],
    same: ["passed"],
    fixed: ["passed"],
    repaired: ["failed", "passed"],
    new: [],
    down: ["fault"],
  });

  test("are paired by task, leaving out what cannot be compared", async () => {
    const comparison = JSON.parse(
      await report(await recordedRun(before), { format: "json", other: await recordedRun(after) }),
    );

    expect(comparison).toMatchObject({
      fixed: ["fixed", "repaired"],
      regressed: ["broke"],
      left_out: { only_before: ["gone"], only_after: ["new"], unfinished: ["down"] },
      tests_differ: [],
      pass_at_1: { before: 0.5, after: 0.5, difference: 0 },
      before: { cost_usd: 3 },
      after: { cost_usd: 4.25 },
    });

    // Bonett and Price: (b - c) / (n + 2), with one added to each of b = 2 and c = 1.
    const margin = 1.959964 * Math.sqrt((3 / 6 + 2 / 6 - (1 / 6) ** 2) / 6);
    expect(comparison.solve_rate).toEqual({
      before: 0.5,
      after: 0.75,
      difference: 0.25,
      interval: [expect.closeTo(1 / 6 - margin, 6), expect.closeTo(1 / 6 + margin, 6)],
    });
  });

  test("in the other formats", async () => {
    const [dir, other] = [await recordedRun(before), await recordedRun(after, { limits: { timeout: 1 } })];
    const text = await report(dir, { other });

    expect(text).toMatch(
      /4 tasks: 2 fixed, 1 regressed[^]*a difference of \+0\.2500 \(95% interval -0\.\d+ to \+0\.\d+\)[^]*\$3\.0000[^]*\$4\.2500/,
    );
    expect(text).toMatch(/4 tasks had other tests, limits or criteria[^]*Regressed:\n.*\n +broke +1 of 1 +0 of 1/);
    expect(await report(dir, { other, format: "markdown" })).toMatch(/## Regressed[^]*\| broke \| 1 of 1 \| 0 of 1 \|/);
    expect(await report(dir, { other, format: "csv" })).toContain("broke,regressed,1,1,0,1");
    expect(xml(await report(dir, { other, format: "junit" }))).toMatchObject({
      tests: "7",
      failures: "1",
      skipped: "3",
    });
  });

  test("with nothing in common cannot be compared", async () => {
    const other = await recordedRun(solving({ else: [] }));

    await expect(report(await recordedRun(before), { other })).rejects.toThrow("no task in common");
  });
});
