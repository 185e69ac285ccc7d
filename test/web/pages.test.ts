import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { gunzipSync } from "node:zlib";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { barriersOn, open, goBack, IS_FIREFOX, region, reportUrl, expectText, tile } from "../support/browser.js";
import { tillgreen } from "../support/cli.js";
import { server } from "../support/cluster.js";
import { expectTasks, idOf } from "../support/dashboard.js";
import { fileWith, folderWith, jsonl, read } from "../support/files.js";
import { newFolder, recordedRun, type Scripted } from "../support/record.js";

const BEFORE: Scripted[] = [
  { id: "alpha", checks: ["passed"] },
  { id: "beta", checks: ["failed", "passed"], text: "off by one" },
  { id: "gamma", checks: ["failed", "timeout"], text: "never ends" },
  { id: "delta", checks: ["failed", "failed"], text: "wrong sign" },
];
const AFTER: Scripted[] = BEFORE.map(({ id }) => ({ id, checks: ["passed"] }));

const title = (page: Page) => page.getByRole("heading", { level: 1 });

async function twoRuns(env = {}) {
  const runs = folderWith({ "broken/run.json": "{" });
  cpSync(await recordedRun(BEFORE), join(runs, "before"), { recursive: true });
  cpSync(await recordedRun(AFTER), join(runs, "after"), { recursive: true });

  const served = await server(["--runs", runs], env);
  return { ...served, runs, before: idOf(join(runs, "before")), after: idOf(join(runs, "after")) };
}

async function expectTheFiguresOfBefore(page: Page) {
  await expectText(tile(page, "Solve rate")).toContain("50.0% 95% interval");
  await expectText(tile(page, "Cost")).toContain("$2.50 10 calls, 100 tokens");
  await expectText(region(page, "pass@k")).toMatch(/pass@1 .* 25\.0%$/);
  await expectText(region(page, "Verdicts")).toMatch(/passed 2 timeout 1 failed 1$/);
  await region(page, "Solve rate by attempt").getByLabel("25.0% by attempt 1, 50.0% by attempt 2").waitFor();
}

test("from the list of runs to a run's figures, a filter that a link carries, and a comparison", async () => {
  const { url } = await twoRuns();
  const page = await open(url);

  await expectText(region(page, "Runs").getByRole("row", { name: "before" })).toContain("4 of 4 samples 50.0% $2.50");
  await expectText(page.getByRole("main")).toContain("The run in broken is not shown.");

  await page.getByRole("link", { name: "before" }).click();
  await expectTheFiguresOfBefore(page);

  await page.getByRole("button", { name: "unsolved" }).click();
  await expectTasks(page).toEqual(["gamma", "delta"]);
  await page.getByRole("searchbox").fill("SIGN wrong");
  await expectTasks(page).toEqual(["delta"]);
  await expectTasks(await open(page.url())).toEqual(["delta"]);

  await page.getByRole("searchbox").fill("no such thing");
  await page.getByRole("button", { name: "Show all samples" }).click();
  await page.getByRole("button", { name: "Task", exact: true }).click();
  await expectTasks(page).toEqual(["alpha", "beta", "delta", "gamma"]);

  await goBack(page);
  await page.getByLabel("Compare after").check();
  await page.getByLabel("Compare before").check();
  await page.getByRole("link", { name: "Compare" }).click();
  await expectText(tile(page, "Solve rate")).toContain("+50.0 points");
  await expectText(region(page, "Tasks that changed")).toMatch(
    /gamma fixed 0 of 1 1 of 1 delta fixed 0 of 1 1 of 1 1 to 2 of 2$/,
  );
});

test("it all works by keyboard", async () => {
  const page = await open((await twoRuns()).url);
  const press = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key);
  };

  await region(page, "Runs").waitFor();
  await press("j", "j", "Enter");
  await expectText(title(page)).toBe("before");

  await press("/", "t", "a");
  await expectTasks(page).toEqual(["beta", "delta"]);
  await press("Enter", "Enter");
  await expectText(title(page)).toBe("beta");
  await press("]");
  await expectText(title(page)).toBe("delta");

  await press("u");
  await expectTasks(page).toEqual(["beta", "delta"]);
  await press("?");
  await expectText(page.getByRole("dialog")).toContain("Light or dark");
  await press("Escape", "w");
  await expectText(title(page)).toBe("Workers and queues");
});

test("no page has a barrier that axe can find, in light or in dark", async () => {
  const { url, before, after } = await twoRuns();
  const page = await open(url, { colorScheme: "light" });
  const brightness = async () =>
    Number(/\d+/.exec(await page.evaluate("getComputedStyle(document.documentElement).backgroundColor"))![0]);

  const pages = {
    runs: "Runs",
    [`runs/${before}`]: "Samples",
    [`runs/${before}/samples/1`]: "Attempt 2",
    [`compare/${before}/${after}`]: "Tasks that changed",
    [`compare/${before}/${after}/${before}`]: "Differences",
    workers: "Workers",
  };

  for (const isLight of [true, false]) {
    expect((await brightness()) > 128).toBe(isLight);

    for (const [path, name] of Object.entries(pages)) {
      await page.goto(`${url}/#/${path}`);
      await region(page, name).waitFor();
      expect(await barriersOn(page)).toEqual([]);
    }

    await page.getByLabel("Light or dark").click();
    await page.reload();
    await region(page, "Workers").waitFor();
  }
});

test("with a token, nothing is shown without it, and it is never in an address", async () => {
  const token = "canary-token-of-some-length";
  const { url, before, stderr } = await twoRuns({ TILLGREEN_TOKEN: token });
  const page = await open(`${url}/#/runs/${before}`);
  const addresses: string[] = [];
  page.on("request", (request) => addresses.push(request.url()));

  const give = async (text: string) => {
    await page.getByLabel("Token", { exact: true }).fill(text);
    await page.keyboard.press("Enter");
  };

  await give("wrong");
  await expectText(page.getByRole("alert")).toBe("The server refused that token.");
  await give(token);
  await expectText(title(page)).toBe("before");
  await page.getByLabel("Forget the token").click();
  await expectText(title(page)).toBe("This server needs its token");

  expect([...addresses, page.url(), stderr()].join()).not.toContain(token);
  for (const path of [
    "runs",
    `runs/${before}`,
    `runs/${before}/samples/0`,
    `runs/a/against/b`,
    `runs/${before}/groups`,
    "league",
    "workers",
  ]) {
    expect((await fetch(`${url}/ui/${path}`)).status).toBe(401);
  }
});

test("the HTML report is one file with the same views, and neither shows the tests", async () => {
  const { runs, before, get } = await twoRuns();
  const written = await tillgreen(["report", "before", "after", "--format", "html"], { cwd: runs });
  const page = await open(pathToFileURL(fileWith("report.html", written.stdout)).href, { offline: !IS_FIREFOX });

  await expectText(tile(page, "Solve rate")).toContain("+50.0 points");
  await page.getByRole("link", { name: "before" }).click();
  await expectTheFiguresOfBefore(page);
  await page.getByRole("link", { name: "beta" }).click();
  await expectText(region(page, "Attempt 1")).toMatch(/Root cause .* off by one/);

  const parts = Array.from(written.stdout.matchAll(/id="(?:snapshot|stories-[\d-]+)">([^<]+)/g), ([, packed]) =>
    gunzipSync(Buffer.from(packed!, "base64")).toString(),
  );
  parts.push((await get(`/ui/runs/${before}`)).text, (await get(`/ui/runs/${before}/samples/1`)).text);

  expect(parts.filter((part) => /beta|Write add/.test(part))).toHaveLength(5);
  expect(read(runs, "before/inputs/tasks.jsonl")).toContain("canary-hidden");
  expect(parts.join() + written.stdout).not.toContain("canary-hidden");
});

test("where tasks differ in their number of samples, the share solved is not given the tasks' interval", async () => {
  const dir = await recordedRun([BEFORE[0]!, BEFORE[3]!, BEFORE[3]!]);
  const page = await open(await reportUrl(dir));

  await expectText(tile(page, "Solve rate")).toMatch(/33\.3% 1 of 3$/);
});

test("the list marks a rate that leaves samples out, and offers older runs until all are shown", async () => {
  const runs = folderWith({ "broken/run.json": "{" });
  const dir = await recordedRun([BEFORE[0]!, { id: "down", checks: ["fault"] }]);

  for (let index = 0; index < 51; index++) {
    cpSync(dir, join(runs, `run-${index}`), { recursive: true });
    writeFileSync(join(runs, `run-${index}/run.json`), read(dir, "run.json").replace(idOf(dir), `id-${index}`));
  }

  const page = await open((await server(["--runs", runs])).url);
  await expectText(page.locator("tbody tr").first()).toContain("100% so far");
  await page.getByRole("button", { name: "Show older runs" }).click();
  await page.locator("tbody tr").nth(50).waitFor();
  await expectText(page.getByRole("main")).not.toContain("Show older runs");
});

test("a table of 20,000 samples draws a page of them, and answers a search at once", async () => {
  const script = Array.from({ length: 20_000 }, (_, index) => ({ id: `task-${index % 200}`, checks: [] }));
  const { dir, manifest } = await newFolder(script);

  const events = script.flatMap(({ id }, index) => {
    const about = { time: manifest.created, index, task_id: id, sample: Math.floor(index / 200) };
    const result = {
      verdict: "failed",
      trust: "sealed",
      feedback: `got ${index}!`,
      tests_passed: 0,
      seconds: 0,
      memory: 0,
    };
    const draft = { files: [{ path: "solution.py", content: `print(${index})` }] };

    return [
      { type: "step", ...about, attempt: 1, seconds: 0, entry: { type: "draft", draft, notes: "" } },
      { type: "step", ...about, attempt: 1, seconds: 0, entry: { type: "check", suite: "tests", image: "", result } },
    ];
  });
  writeFileSync(join(dir, "events.jsonl"), jsonl(events.map((event, at) => ({ seq: at + 1, ...event }))));

  const { url } = await server(["--runs", dir]);
  const file = await reportUrl(dir);

  for (const address of [`${url}/#/runs/${manifest.id}`, file]) {
    const page = await open(address);
    const status = region(page, "Samples").getByRole("status");

    await expectText(status).toBe("1 to 50 of 20,000");
    await page.getByLabel("Next page").click();
    await expectText(status).toBe("51 to 100 of 20,000");
    expect(await page.locator("tbody tr").count()).toBe(50);

    const began = performance.now();
    await page.getByRole("searchbox").fill("19999!");
    await expectText(status).toBe("1 to 1 of 1");
    expect(performance.now() - began).toBeLessThan(2000);

    await page.keyboard.press("Enter");
    await page.keyboard.press("Enter");
    await expectText(region(page, "Attempt 1")).toContain("print(19999)");
  }
});
