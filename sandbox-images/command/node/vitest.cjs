// Reports Vitest's results. On the command line a reporter would replace the configuration's, so this listens to
// the method through which Vitest calls every reporter. Its class is not exported by all versions, so the module
// that declares it is made to hand it over.

const { realpathSync } = require("node:fs");
const Module = require("node:module");
const { pathToFileURL } = require("node:url");
const journal = require("./journal.cjs");

function watchVitest() {
  if (!isVitest(process.argv[1] ?? "")) return;

  const repeated = journal.repeatedTests((name) => name.replace(/.* > /, ""));
  if (repeated) process.argv.push(`--testNamePattern=${repeated}`);

  Reflect.set(globalThis, Symbol.for("tillgreen.vitest"), listenTo);

  // Node 20 has only the older of these two ways, and Node 26 warns of it.
  const registerHooks = Reflect.get(Module, "registerHooks");
  if (registerHooks) registerHooks({ load: require("./vitest-loader.cjs").load });
  else Module.register?.(pathToFileURL(`${__dirname}/vitest-loader.cjs`));
}

/** @param {string} program */
function isVitest(program) {
  try {
    return /\/vitest\/(vitest\.mjs|dist\/cli\.js)$/.test(realpathSync(program));
  } catch {
    return false;
  }
}

/** @param {any} Vitest */
function listenTo(Vitest) {
  const { report } = Vitest.prototype;
  let isRunning = false;

  Vitest.prototype.report = function (/** @type {string} */ event, /** @type {unknown[]} */ ...given) {
    if (event === "onInit" && !isRunning) {
      isRunning = true;
      journal.enter();
    }

    // Version 3 sends both.
    if ((event === "onTestRunEnd" || event === "onFinished") && isRunning) {
      isRunning = false;
      for (const file of this.state.getFiles()) reportTask(file, file.name);
      for (const error of this.state.getUnhandledErrors()) {
        if (!this.config.dangerouslyIgnoreUnhandledErrors) journal.addError("an unhandled error", detailOf(error));
      }
      journal.leave();
    }

    return report.call(this, event, ...given);
  };
}

/**
 * @param {any} task A file, a suite or a test.
 * @param {string} name
 */
function reportTask({ tasks, result }, name) {
  const hasFailed = result?.state === "fail";
  const detail = hasFailed ? (result.errors ?? []).map(detailOf).join("\n") : "";

  if (!tasks)
    return journal.addTest(name, hasFailed ? "failed" : result?.state === "pass" ? "passed" : "skipped", detail);

  for (const inner of tasks) reportTask(inner, `${name} > ${inner.name}`);
  if (detail) journal.addError(name, detail);
}

/** @param {any} error */
function detailOf(error) {
  return [journal.messageOf(error), error?.diff].filter(Boolean).join("\n");
}

module.exports = { watchVitest };
