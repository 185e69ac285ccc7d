import { expect, test } from "vitest";
import { folderWith } from "../support/files.js";
import { edit, fixWith, NODE } from "../support/repos.js";

test.each([
  "node --test --test-reporter=dot",
  "node --test --test-reporter=junit --test-reporter-destination=own.xml && test -s own.xml",
  "NODE_OPTIONS=--no-warnings node --test >/dev/null",
])("on the host, `%s` is counted, and the writer is told what failed", async (command) => {
  const script = [edit(NODE.source, "a - b", "a + b")];
  const { checks, summary } = await fixWith(folderWith(NODE.files), command, script, { onHost: true });

  expect(checks[0].feedback).toMatch(/^1 of 2 tests failed[^]*-1 [!=]==? 5/);
  expect(checks[1]).toMatchObject({ verdict: "passed", counts: { tests: 2, skipped: 0 } });
  expect(summary.status).toBe("green");
});
