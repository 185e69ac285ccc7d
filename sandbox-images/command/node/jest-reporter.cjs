const path = require("node:path");
const journal = require("./journal.cjs");

module.exports = class JournalReporter {
  onRunStart() {
    journal.start("jest");
  }

  /**
   * @param {unknown} _file
   * @param {any} result
   */
  onTestResult(_file, { testFilePath, testResults, testExecError, failureMessage }) {
    for (const { fullName, status, failureMessages } of testResults) {
      const verdict = status === "passed" || status === "failed" ? status : "skipped";
      journal.addTest(fullName, verdict, verdict === "failed" ? failureMessages.join("\n") : "", testFilePath);
    }

    if (testExecError) {
      journal.addError(path.relative(".", testFilePath), failureMessage ?? journal.messageOf(testExecError));
    }
  }

  onRunComplete() {
    journal.end("jest");
  }
};
