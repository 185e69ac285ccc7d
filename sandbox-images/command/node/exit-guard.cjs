// To `node --test`, a file whose process exits with 0 has passed, however few of its tests have run.
// So a solution that ends such a process ends it with 1.

const { readFileSync, writeSync } = require("node:fs");

/** @type {string[]} */
const draft = JSON.parse(readFileSync(`${__dirname}/../draft.json`, "utf8"));

function guardExit() {
  // A program that a test starts inherits the runner's variable, and may exit as it likes.
  const isTestFile = process.env.NODE_TEST_CONTEXT !== undefined && process.env.TILLGREEN_UNDER_TEST === undefined;
  if (isTestFile) process.env.TILLGREEN_UNDER_TEST = "1";

  const reallyExit = Reflect.get(process, "reallyExit");

  Reflect.set(process, "reallyExit", (/** @type {number} */ status) => {
    const runsTests = isTestFile || String(Reflect.get(process, "moduleLoadList")).includes("test_runner/harness");
    const stack = new Error().stack ?? "";

    if (status === 0 && runsTests && draft.some((path) => stack.includes(`${path}:`))) {
      writeSync(2, "The solution called process.exit() while the tests were running.\n");
      status = 1;
    }

    reallyExit.call(process, status);
  });
}

module.exports = { guardExit };
