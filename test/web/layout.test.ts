import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { expectText, goBack, open, region, reportUrl } from "../support/browser.js";
import { idOf, viewerOf } from "../support/dashboard.js";
import { recordedRun, type Scripted } from "../support/record.js";

const expectScroll = (page: Page) => expect.poll(() => page.evaluate("scrollY"), { timeout: 10_000 });

test("Back returns to the row that was opened, and the next page starts at its top", async () => {
  const script = Array.from({ length: 120 }, (_, at): Scripted => ({ id: `task-${at + 1}`, checks: ["passed"] }));
  const page = await open(await reportUrl(await recordedRun(script)));
  const link = (name: string) => page.getByRole("link", { name, exact: true });

  await link("task-41").scrollIntoViewIfNeeded();
  const top = await page.evaluate("scrollY");
  expect(top).toBeGreaterThan(1000);

  await link("task-41").click();
  await region(page, "Attempt 1").waitFor();
  await expectScroll(page).toBe(0);

  await goBack(page);
  await expectScroll(page).toBe(top);
  await page.keyboard.press("j");
  await expectText(page.locator(":focus")).toBe("task-42");

  await page.getByLabel("Next page").click();
  const { y } = (await link("task-51").boundingBox())!;
  expect(y).toBeGreaterThan(52);
  expect(y).toBeLessThan(300);
});

/** The lines into which the page breaks each id and path. */
const LINES_OF_NAMES = `[...document.querySelectorAll(".name")].map((name) => {
  const lines = new Map(), range = document.createRange();
  for (const node of name.childNodes) {
    for (const [at, letter] of [...node.textContent].entries()) {
      range.setStart(node, at);
      range.setEnd(node, at + 1);
      const top = Math.round(range.getBoundingClientRect().bottom);
      lines.set(top, (lines.get(top) ?? "") + letter);
    }
  }
  return [...lines.values()];
})`;

test("at 360 px, no page is wider than the screen and a name breaks only between its parts", async () => {
  const path = "src/billing/currency_conversion.py";
  const drafts = ["a = 1", "a = 2"].map((text) => ({ "solution.py": "", [path]: text }));
  const ids = ["HumanEval/123", "scikit-learn__scikit-learn-13439"];
  const runOf = (verdict: "passed" | "failed") =>
    recordedRun([...ids, ...ids].map((id) => ({ id, checks: ["failed", verdict], drafts, metadata: { repo: id } })));

  const dirs = {
    "qwen2.5-coder-32b-20270102": await runOf("passed"),
    b: await runOf("failed"),
    c: await runOf("failed"),
  };
  const [a, b, c] = Object.values(dirs).map(idOf);
  const { url } = await viewerOf(dirs);
  const page = await open(url, { viewport: { width: 360, height: 740 } });
  const seen: string[][] = [];

  for (const [address, name] of Object.entries({
    runs: "Runs",
    [`runs/${a}`]: "Samples",
    [`runs/${a}/samples/0`]: "Attempt 2",
    [`compare/${a}/${b}`]: "Tasks that changed",
    [`runs/${a}/samples/1`]: "Attempt 2",
    [`compare/${a}/${b}/${c}`]: "Differences",
  })) {
    await page.goto(`${url}/#/${address}`);
    await region(page, name).waitFor();

    expect([address, await page.evaluate("document.documentElement.scrollWidth <= innerWidth")]).toEqual([
      address,
      true,
    ]);
    seen.push(...(await page.evaluate<string[][]>(LINES_OF_NAMES)));
  }

  expect(seen.map((lines) => lines.join(""))).toEqual(expect.arrayContaining([...ids, path]));
  expect(seen.filter((lines) => lines.slice(0, -1).some((line) => !/[/_.\s-]$/.test(line)))).toEqual([]);
  expect(seen.filter((lines) => lines.length > (lines.join("") === ids[0] ? 1 : 3))).toEqual([]);
});
