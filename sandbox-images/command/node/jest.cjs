// Adds a reporter to those that Jest has settled on. On the command line, one would replace the configuration's.

const journal = require("./journal.cjs");

/** @param {any} jestConfig The exports of the package jest-config. */
function withOurReporter(jestConfig) {
  return {
    ...jestConfig,

    async readConfigs(/** @type {unknown[]} */ ...given) {
      const configs = await jestConfig.readConfigs(...given);
      const own = configs.globalConfig.reporters ?? [["default", {}]];
      const reporters = [...own, [`${__dirname}/jest-reporter.cjs`, {}]];
      const testNamePattern = journal.repeatedTests() ?? configs.globalConfig.testNamePattern;

      // Jest starts no reporter if it finds no test.
      journal.expectTests();
      return { ...configs, globalConfig: Object.freeze({ ...configs.globalConfig, reporters, testNamePattern }) };
    },
  };
}

module.exports = { withOurReporter };
