import { existsSync } from "node:fs";
import { pathToFileURL } from "node:url";
import axe from "axe-core";
import { chromium, firefox, type BrowserContextOptions, type Locator, type Page } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";
import { findProgram } from "../../src/host/programs.js";
import { report } from "../../src/index.js";
import { fileWith } from "./files.js";

export const IS_FIREFOX = process.env.TILLGREEN_TEST_BROWSER === "firefox";

function pathOf(variable: string, names: string[], onMac: string): string {
  const path = [process.env[variable], findProgram(names, process.env.PATH), onMac].find(
    (each) => each && existsSync(each),
  );
  if (!path) throw new Error(`These tests need ${names.join(" or ")}. Install one, or give its path in ${variable}.`);

  return path;
}

// An ordinary Firefox is driven by WebDriver BiDi. Playwright 1.66 sends it a command that Firefox ESR 153 lacks.
const browser = await (IS_FIREFOX
  ? firefox.launch({
      channel: "moz-firefox",
      executablePath: pathOf("FIREFOX", ["firefox-esr", "firefox"], "/Applications/Firefox.app/Contents/MacOS/firefox"),
    })
  : chromium.launch({
      executablePath: pathOf(
        "CHROMIUM",
        ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"],
        "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
      ),
    }));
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
export async function reportUrl(run: string | string[]): Promise<string> {
  return pathToFileURL(fileWith("report.html", await report(run, { format: "html" }))).href;
}

export function region(page: Page, name: string): Locator {
  return page.getByRole("region", { name, exact: true });
}

export function tile(page: Page, name: string): Locator {
  return page.getByRole("group", { name, exact: true });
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

/** In Firefox, Playwright's own `goBack` waits for a load that a change of the hash does not have. */
export async function goBack(page: Page): Promise<void> {
  await page.evaluate("new Promise((done) => (addEventListener('hashchange', () => done()), history.back()))");
}
