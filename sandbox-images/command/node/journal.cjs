// Writes the journal that src/check/command/journal.ts reads.

const { appendFileSync } = require("node:fs");
const { inspect, stripVTControlCharacters } = require("node:util");

const PATH = `${process.env.TILLGREEN_REPORTS}/journal.xml`;
const LONGEST_DETAIL = 1500;

// Tests that share this process may replace these.
const { env } = process;
const { stringify } = JSON;

/** @typedef {"passed" | "failed" | "skipped"} Verdict */

/** @param {object} entry */
function write(entry) {
  appendFileSync(PATH, `${stringify(entry)}\n`);
}

/** Says that the command is no pass unless some test is reported. */
function expectTests() {
  write({ event: "expect" });
}

/** The same, from a runner that is about to run them. One that a test starts meanwhile reports nothing. */
function enter() {
  env.TILLGREEN_IN_RUNNER = "1";
  expectTests();
}

function leave() {
  delete env.TILLGREEN_IN_RUNNER;
}

/**
 * For a runner whose process the solution can end: the command is no pass unless `end` follows.
 * @param {string} runner
 */
function start(runner) {
  enter();
  write({ event: "start", runner });
}

/** @param {string} runner */
function end(runner) {
  leave();
  write({ event: "end", runner });
}

/**
 * @param {string} name
 * @param {Verdict} verdict
 * @param {string} [detail]
 * @param {string} [file]
 */
function addTest(name, verdict, detail = "", file = "") {
  write({
    event: "test",
    name,
    verdict,
    detail: withoutNoise(detail).slice(0, LONGEST_DETAIL),
    file: file || undefined,
  });
}

/**
 * A failure that is no test of its own, such as a hook's, or that of a file which did not load.
 * @param {string} name
 * @param {string} detail
 */
function addError(name, detail) {
  write({ event: "error", name, detail: withoutNoise(detail).slice(-LONGEST_DETAIL) });
}

/** @param {string} detail */
function withoutNoise(detail) {
  const lines = stripVTControlCharacters(detail).split("\n");
  const said = lines.filter(
    (line) => line.trim() !== "" && !/^\s+at .*(node:|node_modules\/|<anonymous>\)$)/.test(line),
  );

  return said.join("\n");
}

/**
 * Anything can be thrown, and a runner may have copied it from another process.
 * @param {any} error
 * @returns {string}
 */
function messageOf(error) {
  if (typeof error?.message !== "string") return typeof error === "string" ? error : inspect(error);

  return /^(Assertion)?Error$/.test(error.name ?? "Error") ? error.message : `${error.name}: ${error.message}`;
}

/**
 * A pattern for the tests that are being repeated, or undefined if all of them are to run.
 * @param {(name: string) => string} [partOf] Gives as much of a name as the runner matches a pattern against.
 */
function repeatedTests(partOf = (name) => name) {
  const names = env.TILLGREEN_ONLY ? env.TILLGREEN_ONLY.split("\n").map(partOf) : [];

  return names.map((name) => name.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")).join("|") || undefined;
}

module.exports = { repeatedTests, expectTests, enter, leave, start, end, addTest, addError, messageOf };
