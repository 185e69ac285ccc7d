import { existsSync } from "node:fs";
import { pathToFileURL } from "node:url";
import axe from "axe-core";
import { chromium, type BrowserContextOptions, type Locator, type Page } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";
import { findProgram } from "../../src/host/programs.js";
import { report } from "../../src/index.js";
import { fileWith } from "./files.js";

const NAMES = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"];
const executablePath = [
  process.env.CHROMIUM,
  findProgram(NAMES, process.env.PATH),
  "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
].find((path) => path && existsSync(path));
if (!executablePath) throw new Error("These tests need Chromium or Chrome. Install one, or give its path in CHROMIUM.");

const browser = await chromium.launch({ executablePath });
afterAll(() => browser.close());

/** Opens a page in a profile of its own. The test fails if it throws, breaks its policy or asks any other address. */
export async function open(url: string, options: BrowserContextOptions = {}): Promise<Page> {
  const context = await browser.newContext({ viewport: { width: 1280, height: 900 }, locale: "en-US", ...options });
  const page = await context.newPage();
  const own = url.startsWith("file:") ? url.split("#")[0]! : `${new URL(url).origin}/`;
  const mishaps: string[] = [];

  page.setDefaultTimeout(30_000);
  page.on("pageerror", ({ message }) => mishaps.push(message));
  page.on("console", (line) => /Content.Security.Policy|Trusted/i.test(line.text()) && mishaps.push(line.text()));
  page.on(
    "request",
    (asked) => asked.url().startsWith(own) || /^(data|blob):/.test(asked.url()) || mishaps.push(asked.url()),
  );

  onTestFinished(async () => {
    await context.close();
    expect(mishaps).toEqual([]);
  });

  await page.goto(url);
  return page;
}

/** The address of a run's HTML report. */
export async function reportUrl(run: string): Promise<string> {
  return pathToFileURL(fileWith("report.html", await report(run, { format: "html" }))).href;
}

export function region(page: Page, name: string): Locator {
  return page.getByRole("region", { name, exact: true });
}

/** An assertion on the text that an element shows, which waits for it to hold. Each run of white space is one space. */
export function expectText(locator: Locator) {
  const read = async () => (await locator.innerText()).replace(/\s+/g, " ");

  return expect.poll(read, { timeout: 30_000, interval: 20 });
}

/** What axe finds wrong with the page as it stands. */
export async function barriersOn(page: Page): Promise<string[]> {
  await page.evaluate(axe.source);
  const { violations }: axe.AxeResults = await page.evaluate("axe.run({ resultTypes: ['violations'] })");

  return violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
}
