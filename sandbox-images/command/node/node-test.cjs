// Reports the results of node:test. A further --test-reporter would need a destination for each of the user's,
// so this listens to the stream of events that all reporters read.

const { existsSync, readFileSync, statSync } = require("node:fs");
const path = require("node:path");
const { Readable } = require("node:stream");
const journal = require("./journal.cjs");

const LONGEST_STDERR = 1500;
const IMPORTS_RUNNER = /^(?:import|const|let|var|\}) .*["']node:test["']/m;

function watchNodeTest() {
  // The solution may end a file that is run by itself before that has declared a test.
  const main = process.argv[1] ?? "";
  /** @type {string[]} */
  const draft = JSON.parse(textOf(`${__dirname}/../draft.json`));
  if (!main.includes("/node_modules/") && !draft.includes(main) && IMPORTS_RUNNER.test(textOf(main))) {
    journal.expectTests();
  }

  // Node does not export the stream's class. The first event that is pushed into it is never a result.
  const push = Reflect.get(Readable.prototype, "push");

  Reflect.set(
    Readable.prototype,
    "push",
    /**
     * @this {Readable}
     * @param {any[]} given
     */
    function (...given) {
      if (this.constructor?.name === "TestsStream" && !process.env.TILLGREEN_IN_RUNNER) listenTo(this);

      return Reflect.apply(push, this, given);
    },
  );
}

/** @param {Readable} stream */
function listenTo(stream) {
  journal.enter();

  /** @type {Map<string, string>} */
  const stderr = new Map();
  let lastNesting = 0;

  /** @param {any} result */
  const report = ({ name, file, nesting, skip, todo, details: { type, error } }) => {
    // A test is reported after those inside it.
    const isGroup = type === "suite" || nesting < lastNesting;
    lastNesting = nesting;

    const isFile = nesting === 0 && (file ? path.resolve(name) === path.resolve(file) : existsSync(name));
    const detail = error ? journal.messageOf(error.cause ?? error) : "";

    if (isSet(skip) || isSet(todo)) journal.addTest(name, "skipped", "", file);
    else if (isFile) reportFile(path.resolve(name), error && (stderr.get(path.resolve(name)) ?? ""));
    else if (!isGroup) journal.addTest(name, error ? "failed" : "passed", detail, file);
    else if (error && error.failureType !== "subtestsFailed") journal.addError(name, detail);
  };

  stream.on("test:pass", report);
  stream.on("test:fail", report);
  stream.on("test:stderr", ({ file, message }) => {
    const key = path.resolve(file);
    const isFrame = /^\s+at .*node:/.test(message);

    if (!isFrame) stderr.set(key, `${stderr.get(key) ?? ""}${message.trimEnd()}\n`.slice(-LONGEST_STDERR));
  });

  // This comes once all the tests are over, and another runner may follow in the same script.
  stream.on("end", journal.leave);
}

/**
 * `node --test` counts a file in which no test was run as a test. That is so only if it asserts by itself.
 * @param {string} file
 * @param {string | undefined} failure
 */
function reportFile(file, failure) {
  const [name, text] = [path.relative(".", file), textOf(file)];
  const isTest = /\bassert[.(]/.test(text) && !/node:test|\bexports?\b/.test(text);

  if (isTest) journal.addTest(name, failure === undefined ? "passed" : "failed", failure);
  else if (failure !== undefined) journal.addError(name, failure);
}

/** @param {unknown} directive */
function isSet(directive) {
  return directive !== undefined && directive !== false;
}

/** @param {string} file */
function textOf(file) {
  try {
    // The program may be a pipe, as in `node /dev/stdin`, and then its text is not ours to take.
    return statSync(file).isFile() ? readFileSync(file, "utf8") : "";
  } catch {
    return "";
  }
}

module.exports = { watchNodeTest };
