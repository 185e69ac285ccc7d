import { expect, test } from "vitest";
import { readJUnit } from "../../src/check/command/junit.js";
import { Results } from "../../src/check/command/results.js";
import { Tally } from "../../src/check/command/tally.js";
import { indexOfProgram } from "../../src/repository/project/toolchain.js";

async function read(printed: string, ...reports: string[]) {
  const results = new Results();

  for (const byte of Buffer.from(printed)) results.add("stdout", Buffer.from([byte]));
  for (const report of reports) for (const piece of [report, ""]) results.add("file", Buffer.from(piece));

  const { tally, isKnownRunner } = await results.read();
  return { counts: Object.values(tally.counts), isKnownRunner };
}

function lines(...entries: object[]): string {
  return entries.map((entry) => `${JSON.stringify(entry)}\n`).join("");
}

function goEvent(Package: string, Test: string, Output: string): object {
  return { Time: "t", Action: "output", Package, Test, Output };
}

const PASS = { event: "test", name: "a", verdict: "passed", detail: "" };
const START = { event: "start", runner: "jest" };
const END = { event: "end", runner: "jest" };

test.each([
  ["ok 1 - a\nnot ok 2 - b\n  ---\n  message: no\n  ...\nok 3 - c # SKIP\n", [1, 1, 1]],
  ["ok\nokay 1\nall 3 passed\nTests: 3 passed\ntest a ... ok", [0, 0, 0]],
  ["=== RUN   TestA\n--- PASS: TestA (0s)\n    a_test.go:3: no\n--- FAIL: TestB (0s)\n--- SKIP: TestC (0s)", [1, 1, 1]],
  ["=== RUN   TestA\n=== RUN   TestA/x\n--- PASS: TestA (0s)\n    --- SKIP: TestA/x (0s)", [0, 0, 1]],
  ["=== RUN   TestA\n=== RUN   TestA/x\n--- FAIL: TestA (0s)\n    --- PASS: TestA/x (0s)", [1, 1, 0]],
  [
    lines(
      goEvent("p", "TestA/x", "=== RUN   TestA/x\n"),
      goEvent("q", "TestA", "--- PASS: TestA (0s)\n"),
      goEvent("p", "TestA/x", "--- FAIL: TestA/x (0s)\n"),
      goEvent("p", "TestA", "--- FAIL: TestA (0s)\n"),
    ),
    [1, 1, 0],
  ],
  ["running 3 tests\n.i.\ntest result: ok. 2 passed; 0 failed; 1 ignored; 0 measured", [2, 0, 1]],
  ["running 1 test\ntest a ... hello\nok\n\ntest result: ok. 1 passed; 0 failed; 0 ignored", [1, 0, 0]],
  ["running 2 tests\n.\nrunning 1 test\n.\ntest result: ok. 1 passed; 0 failed; 0 ignored", [1, 1, 0]],
])("what is printed is read where no hook has reported: %j", async (printed, counts) => {
  expect(await read(printed)).toEqual({ counts, isKnownRunner: false });
});

test.each([
  ["a test in a JUnit report too", [lines(START, PASS, END), '<testsuite><testcase name="a"/></testsuite>'], [1, 0, 0]],
  [
    "a failure in a JUnit report only",
    [lines(PASS), '<testsuite><testcase name="b"><error/></testcase></testsuite>'],
    [0, 1, 0],
  ],
  ["a runner that did not end", [lines(START, PASS, END, START)], [1, 1, 0]],
  ["a runner with no test", [lines({ event: "expect" })], [0, 0, 0]],
  ["a line that is cut off", [`${lines(PASS)}{"event":"te`], [1, 0, 0]],
  ["two runners", [lines(PASS), "tillgreen: go\n--- PASS: TestA (0s)\n"], [2, 0, 0]],
  ["Rust's JUnit", ['tillgreen: cargo\n<?xml version="1.0"?><testsuite><testcase name="a"/></testsuite>'], [1, 0, 0]],
])("the hooks' reports count in place of what is printed: %s", async (_name, reports, counts) => {
  expect(await read("ok 1\nok 2\nok 3\n", ...reports)).toEqual({ counts, isKnownRunner: true });
});

test.each([
  ["g++ -o jest test.cpp && ./jest", false],
  ["cd jest && make", false],
  ["cat a jest; sh check.sh > jest", false],
  ["cd web && jest", true],
  ["echo $(jest)", true],
  ["CI=1 timeout 60 npx jest", true],
  ["./node_modules/.bin/jest", true],
])("whether `%s` needs Jest installed is %s", (command, isNeeded) => {
  expect(indexOfProgram("jest", command) >= 0).toBe(isNeeded);
});

test.each([
  [
    '<testsuites><testsuite><testsuite><testcase name="007"/></testsuite><testcase name="b"><error/></testcase></testsuite></testsuites>',
    [1, 1, 0],
  ],
  [
    '\ufeff<?xml version="1.0"?>\r\n<testsuite><testcase name="a" status="notrun"/><testcase name="b"><skipped/></testcase></testsuite>',
    [0, 0, 2],
  ],
  ['<testsuite><testcase name="a"/><testcase name="b"><fail', [0, 1, 0]],
  ['<!DOCTYPE a [<!ENTITY b "bb">]><testsuite><testcase name="&b;"/></testsuite>', [1, 0, 0]],
  ['<testsuite><testcase name="a"><skipped type="todo"/><failure/></testcase></testsuite>', [0, 0, 1]],
  ["<coverage/>", [0, 0, 0]],
])("a JUnit report is read: %j", (xml, counts) => {
  const tally = new Tally();
  readJUnit(xml, tally);

  expect(Object.values(tally.counts)).toEqual(counts);
});

test("Maven counts as a runner when it says that it ran no test", async () => {
  const results = new Results();
  results.add("stdout", Buffer.from("Results :\n\nTests run: 0, Failures: 0, Errors: 0, Skipped: 0\n"));

  expect(await results.read()).toMatchObject({ isKnownRunner: true, tally: { total: 0 } });
});
