import { expect, test } from "vitest";
import { barriersOn, IS_FIREFOX, open, region, reportUrl, expectText } from "../support/browser.js";
import { server } from "../support/cluster.js";
import { folderWith } from "../support/files.js";
import { answer, blocks, critique, draft, judgement, text } from "../support/messages-server.js";
import { edit, fixWith, PYTHON } from "../support/repos.js";
import { runWith } from "../support/runs.js";
import { addTask, proseTask, RIGHT, WRONG } from "../support/tasks.js";

test("a sample is told attempt by attempt, with its diff, its trust and the raw requests", async () => {
  const { out, summary } = await runWith([draft(WRONG), critique("It ignores both.", ["Add them"]), draft(RIGHT)]);
  const page = await open(`${(await server(["--runs", out])).url}/#/runs/${summary.run}/samples/0`);
  const [first, second] = [region(page, "Attempt 1"), region(page, "Attempt 2")];

  await expectText(region(page, "Outcome")).toContain("Solved on attempt 2 The pass is sealed.");
  await expectText(first).toMatch(
    /1,100 in, 20 out .* add\(2, 3\) returned 0, expected 5 .* It ignores both\. Add them/,
  );
  expect(await first.locator("[class*=keyword]").allInnerTexts()).toEqual(["def", "return"]);

  await expectText(second.locator("del")).toBe(" return 0 ");
  await expectText(second.locator("ins")).toBe(" return a + b ");
  await second.getByRole("button", { name: "Whole" }).click();
  await expectText(second).not.toContain("return 0");
  expect(await barriersOn(page)).toEqual([]);

  await second.getByRole("button", { name: "Raw request" }).click();
  const shared = await open(page.url());
  await expectText(shared.getByRole("dialog")).toMatch(/claude-opus-5.*It ignores both\./);
  await shared.getByRole("button", { name: "Reply" }).click();
  await expectText(shared.getByRole("dialog")).toContain("Let me see.");
});

test("a judged answer shows the judge's findings, and that it is an opinion", async () => {
  const script = [answer("Magic."), judgement(2), answer("The moon."), judgement(5)];
  const { out } = await runWith(script, {}, proseTask());
  const page = await open(await reportUrl(out));

  await expectText(region(page, "Outcome")).toContain("The pass is judged.");
  await expectText(region(page, "Attempt 1")).toMatch(
    /Judge: 2 of 5, not acceptable .* not met It is short finding of a 2/,
  );
});

test("an attempt of fix shows how its files differ from the last attempt's, and its whole patch", async () => {
  const script = [edit("calc.py", "a - b", "a * b"), edit("calc.py", "a * b", "a + b")];
  const { out } = await fixWith(folderWith(PYTHON.files), PYTHON.command, script);
  const page = await open(await reportUrl(out));

  await expectText(region(page, "Attempt 3").locator("del").first()).toBe(" return a * b ");
  await expectText(region(page, "Attempt 3").locator("ins").first()).toBe(" return a + b ");
  await expectText(region(page, "Attempt 3").locator("del").last()).toBe(" return a - b ");

  await region(page, "Attempt 3").getByRole("button", { name: "Raw", exact: true }).click();
  await expectText(region(page, "Attempt 3")).toContain("- return a - b + return a + b");
});

// Playwright cannot turn off Firefox's policy or its scripts.
test.skipIf(IS_FIREFOX)("markup is only ever text, whoever wrote it", async () => {
  const markup = (who: string) => `</script></noscript><!--<img src=/leak onerror=alert(1)><b class=planted>${who}</b>`;
  const citation = { url: "javascript:alert(1)", title: markup("title"), cited_text: markup("cited") };
  const findings = [{ criterion: markup("criterion"), finding: markup("finding"), met: true }];

  const { out, summary } = await runWith(
    [
      blocks([
        { type: "text", text: markup("notes"), citations: [{ type: "web_search_result_location", ...citation }] },
      ]),
      draft(`# ${markup("code")}\u202e\nprint("${markup("")}"[:-4] + "OUTPUT".lower() + "</b>")\n${WRONG}`),
      critique(markup("cause"), [markup("plan")]),
      draft(RIGHT),
      text(JSON.stringify({ findings, score: 5, is_acceptable: true, feedback: markup("feedback") })),
    ],
    {},
    addTask({
      id: markup("id"),
      prompt: markup("prompt"),
      rubric: { criteria: ["It is short"] },
      research: { allowed_domains: ["example.org"] },
    }),
  );
  const file = await reportUrl(out);
  const served = `${(await server(["--runs", out])).url}/`;

  // The page's policy is a second line of defence, so the first is tested without it.
  for (const [address, bypassCSP] of [
    [served, true],
    [file, true],
    [file, false],
  ] as const) {
    const page = await open(`${address}#/runs/${summary.run}/samples/0`, { bypassCSP });
    await region(page, "Attempt 2").waitFor();

    const shown = await page.getByRole("main").innerText();
    for (const who of "id prompt notes title cited code output cause plan criterion finding feedback".split(" ")) {
      expect(shown).toContain(markup(who));
    }
    expect(shown).not.toContain("\u202e");

    await region(page, "Attempt 2").getByRole("button", { name: "Raw request" }).first().click();
    await expectText(page.getByRole("dialog")).toContain(markup("cause"));
    expect(await page.locator("img, .planted, a[href]:not([href^='#/'])").count()).toBe(0);
  }

  const withoutScripts = await open(file, { javaScriptEnabled: false });
  expect(await withoutScripts.locator("noscript pre").textContent()).toContain(markup("title"));
  expect(await withoutScripts.locator("img, .planted").count()).toBe(0);
});
