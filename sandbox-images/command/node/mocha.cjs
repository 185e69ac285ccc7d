// Mocha takes only one reporter, so this listens to the runner beside it.

const { inspect } = require("node:util");
const journal = require("./journal.cjs");

const watched = new WeakSet();

/** @param {any} Mocha The exports of a module that may be Mocha's. */
function watchMocha(Mocha) {
  if (typeof Mocha !== "function" || !Mocha.Runner || !Mocha.prototype?.run || watched.has(Mocha)) return;
  watched.add(Mocha);

  const { run, loadFilesAsync } = Mocha.prototype;

  // The solution may end the process while the files load.
  Mocha.prototype.loadFilesAsync = function (/** @type {unknown[]} */ ...given) {
    journal.expectTests();
    return loadFilesAsync.apply(this, given);
  };

  Mocha.prototype.run = function (/** @type {unknown[]} */ ...given) {
    if (process.env.TILLGREEN_IN_RUNNER) return run.apply(this, given);

    const repeated = journal.repeatedTests();
    if (repeated) this.grep(new RegExp(repeated));

    journal.start("mocha");
    const runner = run.apply(this, given);

    listenTo(runner);
    return runner;
  };
}

/** @param {import("node:events").EventEmitter} runner */
function listenTo(runner) {
  // A test fails after it has ended if it calls `done` twice.
  const reported = new WeakSet();

  /**
   * @param {any} test
   * @param {import("./journal.cjs").Verdict} verdict
   */
  const report = (test, verdict, detail = "") => {
    if (verdict === "failed" && (test.type !== "test" || reported.has(test)))
      journal.addError(test.fullTitle(), detail);
    else journal.addTest(test.fullTitle(), verdict, detail, test.file);

    reported.add(test);
  };

  runner.on("pass", (test) => report(test, "passed"));
  runner.on("pending", (test) => report(test, "skipped"));
  runner.on("fail", (test, error) => report(test, "failed", detailOf(error)));

  // A reporter of the user's may exit on this event.
  runner.prependOnceListener("end", () => journal.end("mocha"));
}

/**
 * Chai abbreviates values in its messages, and leaves it to the reporter to show them.
 * @param {any} error
 */
function detailOf(error) {
  const show = (/** @type {unknown} */ value) => (typeof value === "string" ? value : inspect(value, { depth: 5 }));
  const values = error?.showDiff ? `\nactual: ${show(error.actual)}\nexpected: ${show(error.expected)}` : "";

  return journal.messageOf(error) + values;
}

module.exports = { watchMocha };
