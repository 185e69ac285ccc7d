// What the dashboard says of a run's samples, and how one is found.

import { expect, test } from "vitest";
import { report } from "../../src/index.js";
import { barriersOn, expectText, open, region, reportUrl } from "../support/browser.js";
import { expectTasks, idOf, viewerOf } from "../support/dashboard.js";
import { rowsOf } from "../support/files.js";
import { recordedRun, type Scripted } from "../support/record.js";

const RUBRIC = { rubric: { criteria: ["It is short"] } };

const pageOf = async (script: Scripted[], fields = {}) => open(await reportUrl(await recordedRun(script, fields)));

test("prose that is judged 3 and then 1 has the last verdict of a 1", async () => {
  const script: Scripted[] = [
    { id: "worse", checks: [], scores: [3, 1, 1] },
    { id: "good", checks: [], scores: [5] },
  ];
  const dir = await recordedRun(script, { ...RUBRIC, tests: undefined, entry_point: undefined });
  const page = await open(await reportUrl(dir));

  await expectText(region(page, "Samples").getByRole("row", { name: "worse" })).toContain(
    "unsolved scored 1 of 5 (rejected) It is worth 1.",
  );
  await expectText(region(page, "Verdicts")).toMatch(/scored 1 of 5 \(rejected\) 1 scored 5 of 5 \(accepted\) 1$/);
  expect(await report(dir)).toMatch(/worse +0 +unsolved +scored 1 of 5 \(rejected\) +It is worth 1/);
});

test("code that the judge rejects has not passed, and the verdicts add up to the samples", async () => {
  const script: Scripted[] = [
    { id: "ugly", checks: ["passed", "passed"], scores: [2, 2] },
    { id: "broken", checks: ["passed", "failed"], scores: [2], text: "wrong sum" },
    { id: "down", checks: ["fault"] },
  ];
  const dir = await recordedRun(script, RUBRIC);
  const page = await open(await reportUrl(dir));

  await expectText(page.getByRole("row", { name: "ugly" })).toContain("unsolved scored 2 of 5 (rejected)");
  await expectText(page.getByRole("row", { name: "broken" })).toContain("unsolved failed wrong sum");
  await expectText(region(page, "Verdicts")).toMatch(/last scored 2 of 5 \(rejected\) 1 failed 1 no verdict 1$/);
  expect(await report(dir)).toMatch(/Last verdicts: +1 scored 2 of 5 \(rejected\), 1 failed, 1 no verdict\n/);
});

test("a row's verdict, failure and tests are of one attempt", async () => {
  const results = [
    { feedback: "add(2, 3) returned 6", tests_passed: 2, tests_total: 3 },
    { feedback: "SyntaxError", tests_total: 3 },
  ];
  const dir = await recordedRun([
    { id: "worse", checks: ["failed", "compile_error"], results },
    { id: "fine", checks: ["passed"] },
  ]);
  const page = await open(await reportUrl(dir));

  await expectText(page.getByRole("row", { name: "worse" })).toContain("compile error SyntaxError 0 of 3");
  expect(await report(dir, { format: "markdown" })).toMatch(/compile.?_error[ |]+SyntaxError/);
  expect(rowsOf(dir, "results.jsonl").map(({ best_attempt }) => best_attempt)).toEqual([1, undefined]);
});

test("a file that a draft adds is new and one that it drops is removed, even if it is empty", async () => {
  const drafts: Scripted["drafts"] = [
    { "solution.py": "a = 1\n", "old.py": "", "util.py": "b = 2\n", "same.py": "", "end.py": "c" },
    { "solution.py": "a = 2\n", "pkg/__init__.py": "", "same.py": "", "end.py": "c\n" },
  ];
  const page = await pageOf([{ id: "add", checks: ["failed", "passed"], drafts }]);
  const captions = region(page, "Attempt 2").locator("figcaption");

  await captions.first().waitFor();
  expect((await captions.allInnerTexts()).map((text) => text.replace(/\s+/g, " ").replace(/ ?Copy$/, ""))).toEqual([
    "solution.py +1 −1 Diff Whole",
    "pkg/__init__.py new",
    "same.py as in the last attempt",
    "end.py only its last line break has changed",
    "old.py removed",
    "util.py removed",
  ]);
  await expectText(region(page, "Attempt 2").locator("del").last()).toContain("b = 2");
});

test("a patch is shown file by file, with what became of each", async () => {
  const patch = [
    "diff --git a/calc.py b/calc.py\n--- a/calc.py\n+++ b/calc.py\n@@ -40 +40 @@\n-x = 1\n+x = 2",
    "diff --git a/pkg/__init__.py b/pkg/__init__.py\nnew file mode 100644\nindex 0000000..e69de29",
    "diff --git a/a.py b/b.py\nsimilarity index 100%\nrename from a.py\nrename to b.py",
    "diff --git a/old.py b/old.py\ndeleted file mode 100644\n--- a/old.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-gone\n",
  ].join("\n");
  const drafts = [{ "fix.patch": "--- a/x\n+++ b/x\n@@ -1,5 +1,5 @@\nno hunk" }, { "fix.patch": patch }];
  const page = await pageOf([{ id: "add", checks: ["failed", "passed"], drafts }]);

  await expectText(region(page, "Attempt 1")).toContain("no hunk");
  await expectText(region(page, "Attempt 2")).toMatch(
    /4 files .* calc.py \+1 −1 x = 1 x = 2 pkg.__init__.py new .* a.py → b.py renamed .* old.py removed \+0 −1 gone/i,
  );
  expect(await region(page, "Attempt 2").locator("ins").getAttribute("data-number")).toBe("40");
});

test("each test's result is shown, with the failures first", async () => {
  const tests = Array.from(
    { length: 12 },
    (_, at) => ({ name: `case ${at}`, verdict: at === 10 ? "timeout" : "passed" }) as const,
  );
  const page = await pageOf([{ id: "add", checks: ["timeout", "passed"], results: [{ tests }] }]);
  const list = region(page, "Attempt 1").getByRole("list", { name: "Tests" });

  await expectText(list).toBe("timeout case 10");
  await page.getByRole("img", { name: "1 timeout, 11 passed" }).waitFor();
  await page.getByRole("button", { name: "Show all 12 tests" }).click();
  await expectText(list).toMatch(/^timeout case 10 passed case 0 .* passed case 11$/);
});

test("a search for a task's id finds that task, and the chips count what it found", async () => {
  const script = [1, 1, 10, 11, 100, 2].map((number, at): Scripted => ({
    id: `HumanEval/${number}`,
    checks: [at === 0 ? "passed" : "failed"],
    text: "got 1",
  }));
  const page = await pageOf(script);
  const chips = region(page, "Samples").locator(".toolbar");

  await page.getByRole("searchbox").fill(" humaneval/1");
  await expectTasks(page).toEqual(["HumanEval/1 #0", "HumanEval/1 #1"]);
  await expectText(chips).toContain("all 2 solved 1 unsolved 1");

  await page.getByRole("button", { name: "Add the 3 samples" }).click();
  await expectText(chips).toContain("all 5 solved 1 unsolved 4");

  await page.getByRole("searchbox").fill("HumanEval/1 #1");
  await expectTasks(page).toEqual(["HumanEval/1 #1"]);
});

test("the samples that were repaired have a filter, and a column of the chart leads to its own", async () => {
  const page = await pageOf([
    { id: "at-once", checks: ["passed"] },
    { id: "mended", checks: ["failed", "passed"] },
    { id: "never", checks: ["failed", "failed"] },
  ]);

  await page.getByRole("button", { name: "repaired 1" }).click();
  await expectTasks(page).toEqual(["mended"]);
  await page.getByRole("button", { name: "The 1 sample solved on attempt 1" }).click();
  await expectTasks(page).toEqual(["at-once"]);
  await page.getByRole("button", { name: "The 1 sample solved on attempt 2" }).click();
  await expectTasks(page).toEqual(["mended"]);
});

test("passes are counted by their trust and groups by their metadata, and each leads to its samples", async () => {
  const disputed = { disputed: true, dispute: "open('x')" };
  const page = await pageOf([
    { id: "a", checks: ["passed"], metadata: { level: "easy", tags: ["dp"] } },
    { id: "b", checks: ["passed"], metadata: { level: "hard", tags: ["dp", "graph"] }, results: [{ trust: "shared" }] },
    { id: "c", checks: ["failed"], metadata: { level: "hard" }, results: [disputed] },
  ]);
  const [trust, groups] = [region(page, "Trust of passes"), region(page, "By metadata")];

  await expectText(trust).toContain("sealed 1 shared 1 disputed 1");
  await expectText(groups.getByRole("row", { name: "hard" })).toMatch(/^hard 50\.0% .* to .* 2 1 of 2 \$1\.00$/);
  expect(await barriersOn(page)).toEqual([]);

  await trust.getByRole("button", { name: "shared" }).click();
  await expectTasks(page).toEqual(["b"]);
  await groups.getByRole("button", { name: "hard" }).click();
  await expectTasks(page).toEqual(["b", "c"]);
  await groups.getByRole("combobox").selectOption("tags");
  await groups.getByRole("button", { name: "dp" }).click();
  await expectTasks(page).toEqual(["a", "b"]);

  await trust.getByRole("button", { name: "disputed" }).click();
  await page.getByRole("link", { name: "c", exact: true }).click();
  await expectText(region(page, "Outcome")).toContain("It is disputed.");
  await expectText(region(page, "Attempt 1")).toContain("differed at open('x')");
});

test("where the server withholds a holdout's failure, the judge's praise does not take its place", async () => {
  const script: Scripted[] = ["one", "two"].map((id) => ({
    id,
    checks: ["passed", "failed"],
    scores: [5],
    text: "canary",
  }));
  const dir = await recordedRun(script, { ...RUBRIC, holdout: { code: "add" } });
  const page = await open(`${(await viewerOf({ dir })).url}/#/runs/${idOf(dir)}`);

  await expectText(region(page, "Samples")).toContain("one overfit failed on the holdout it passed the tests");
  await expectText(page.getByRole("main")).not.toMatch(/canary|worth/);
});
