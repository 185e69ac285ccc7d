// The list of runs, and comparing them. The servers here have no engine and no Redis.

import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readFolder } from "../../src/record/inputs.js";
import { barriersOn, expectText, goBack, open, region, reportUrl } from "../support/browser.js";
import { expectTasks, idOf, viewerOf } from "../support/dashboard.js";
import { read } from "../support/files.js";
import { newFolder, play, recordedRun, type Scripted } from "../support/record.js";

const runOf = (solved: boolean[], more: Partial<Scripted> = {}) =>
  recordedRun(
    solved.map((is, at) => ({ id: `t/${at}`, checks: [is ? "passed" : "failed"], text: `code_${is}`, ...more })),
  );

test("with no engine and no Redis, runs are shown and the rest says what is missing", async () => {
  const dir = await runOf([true]);
  const { url, get, post, events } = await viewerOf({ only: dir });
  const page = await open(`${url}/#/workers`);

  await expectText(page.getByRole("main")).toContain("only shows run folders, and runs no code. No Docker engine");
  await page.getByRole("link", { name: "Go to the start" }).click();
  await expectTasks(page, "Runs").toEqual(["only"]);

  expect((await get(`/v1/runs/${idOf(dir)}/results`)).body.results).toHaveLength(1);
  expect((await events(idOf(dir))).at(-1)!.event).toBe("finished");
  for (const reply of [await post("/v1/exec", {}), await post("/v1/sessions", {}), await get("/healthz")]) {
    expect([reply.status, reply.body.error.code]).toEqual([503, "no_redis"]);
  }
});

test.each(["a-copy", "z-copy"])(
  "of a run and its stale %s the finished one is listed, and both once they part",
  async (copy) => {
    const script: Scripted[] = [{ id: "one", checks: ["passed"] }];
    const { dir } = await newFolder(script);
    const { url, runs } = await viewerOf({ original: dir, [copy]: dir });

    await play(await readFolder(join(runs, "original")), script);
    const page = await open(url);

    await expectTasks(page, "Runs").toEqual(["original"]);
    await expectText(page.getByRole("row", { name: "original" })).toContain("1 of 1 sample 100%");
    await expectText(page.getByRole("main")).toContain(
      `${copy} is not shown. It is another copy of the run in original`,
    );

    await play(await readFolder(join(runs, copy)), [{ id: "one", checks: ["timeout"], text: "the other way" }]);
    await page.getByRole("link", { name: copy }).click();
    await expectText(region(page, "Attempt 1")).toContain("the other way");
    await goBack(page);
    await page.getByRole("link", { name: "original" }).click();
    await expectText(region(page, "Outcome")).toContain("Solved on attempt 1");
  },
);

test("runs with no task in common say so with an id from each, and Back keeps the ticks", async () => {
  const dirs = { one: await runOf([true]), other: await recordedRun([{ id: "Mbpp/2", checks: ["passed"] }]) };
  const page = await open((await viewerOf(dirs)).url);

  await page.getByLabel("Compare one").check();
  await page.getByLabel("Compare other").check();
  await page.getByRole("link", { name: "Compare" }).click();
  await expectText(page.getByRole("main")).toMatch(/no task in common.*"t\/0".*"Mbpp\/2".* one .* other /);

  await goBack(page);
  await expectText(region(page, "Runs")).toContain("2 runs ticked");
  expect(await page.getByLabel("Compare other").isChecked()).toBe(true);
});

test("two regressions among 146 changes have a filter, and lead to their code", async () => {
  const was = Array.from({ length: 146 }, (_, at) => at === 75 || at === 110);
  const page = await open(await reportUrl([await runOf(was), await runOf(was.map((is) => !is))]));

  await page.getByRole("button", { name: "regressed 2" }).click();
  await expectTasks(page, "Tasks that changed").toEqual(["t/75", "t/110"]);

  await page.getByRole("link", { name: "t/110" }).click();
  await expectText(region(page, "Attempt 1")).toContain("code_false");
  await goBack(page);
  await page.getByRole("link", { name: "1 of 1" }).last().click();
  await expectText(region(page, "Attempt 1")).toContain("code_true");
  await expectText(page.getByRole("heading", { level: 1 })).toBe("t/110");
});

test("a change in a task with many samples leads to one that shows it", async () => {
  const of = (...verdicts: ("passed" | "failed")[]) =>
    recordedRun(verdicts.map((verdict) => ({ id: "t", checks: [verdict] })));
  const page = await open(await reportUrl([await of("passed", "passed"), await of("passed", "failed")]));

  await page.getByRole("link", { name: "t", exact: true }).click();
  await expectText(page.getByRole("heading", { level: 1 })).toBe("t #1");
});

test("many runs have a ranking, a chart of their cost, groups and differences, also as a file", async () => {
  const ofTwelve = (count: number, price: number) =>
    recordedRun(
      Array.from({ length: 12 }, (_, at) => ({
        id: `t/${at}`,
        checks: [at < count ? "passed" : "failed"],
        price,
        metadata: { half: at < 6 },
      })),
    );
  const dirs = { weak: await ofTwelve(0, 0.001), strong: await ofTwelve(12, 0.5), near: await ofTwelve(11, 0.1) };
  const { url, runs } = await viewerOf(dirs);

  const served = await open(url);
  await served.getByLabel("Tick all").check();
  await served.getByRole("link", { name: "Compare" }).click();

  for (const page of [served, await open(await reportUrl(Object.keys(dirs).map((name) => join(runs, name))))]) {
    await expectText(region(page, "Ranking")).toMatch(/1 strong 71\.8% to 100% 100% 2 near .* 91\.7% 3 weak .* 0%$/);
    await page.getByRole("img", { name: "strong: 100% at $0.5 a sample; near: 91.7% at $0.12 a sample" }).waitFor();
    await expectText(region(page, "Figures").getByRole("row", { name: "near" })).toContain("11 of 12 $1.40");
    await expectText(region(page, "By metadata")).toMatch(/false 1 strong 100% .* false 2 near 83\.3%/);
    await expectText(region(page, "Differences")).toContain("1 strong (+8.3) +100.0 2 near (−8.3) +91.7 3 weak −100.0");
  }
  expect(await barriersOn(served)).toEqual([]);

  await served.getByRole("link", { name: "+91.7" }).click();
  await expectText(region(served, "Before")).toContain("weak");
});

test("Compare is in sight when the last two of 16 runs are ticked, and Back returns to them", async () => {
  const dir = await runOf([true]);
  const { url, runs } = await viewerOf({});

  for (let index = 0; index < 16; index++) {
    cpSync(dir, join(runs, `run-${index}`), { recursive: true });
    writeFileSync(join(runs, `run-${index}/run.json`), read(dir, "run.json").replace(idOf(dir), `id-${index}`));
  }

  const page = await open(url, { viewport: { width: 1280, height: 500 } });
  const isInSight = async () => {
    const { y, height } = (await page.getByRole("link", { name: "Compare" }).boundingBox())!;
    return y > 52 && y + height <= 500;
  };

  for (const row of [15, 14]) await page.locator("tbody input").nth(row).check();
  expect(await isInSight()).toBe(true);

  const top = await page.evaluate("scrollY");
  expect(top).toBeGreaterThan(300);

  // A locator's click would scroll first.
  const { x, y } = (await page.getByRole("link", { name: "Compare" }).boundingBox())!;
  await page.mouse.click(x + 10, y + 10);
  await region(page, "Before").waitFor();
  await goBack(page);
  await expect.poll(() => page.evaluate("scrollY"), { timeout: 10_000 }).toBe(top);

  await page.evaluate("scrollTo(0, 0)");
  expect(await isInSight()).toBe(true);
});

test("runs that have one title are told apart, and two runs have their groups too", async () => {
  const levels = (solved: boolean[]) =>
    recordedRun(
      solved.map((is, at) => ({
        id: `t/${at}`,
        checks: [is ? "passed" : "failed"],
        metadata: { level: ["", "hard"][at] },
      })),
    );
  const dirs = [await levels([true, false]), await levels([true, true])];
  const ids = dirs.map(idOf);
  const { url } = await viewerOf(Object.fromEntries(dirs.map((dir) => [idOf(dir), dir])));
  const page = await open(`${url}/#/compare/${ids.join("/")}`);

  await expectText(region(page, "By metadata")).toMatch(
    new RegExp(`hard 1 ${ids[0]} on mine.yaml 0% .* hard 2 ${ids[1]} on mine.yaml 100%`),
  );
  await region(page, "By metadata").getByRole("link").first().click();
  await expectTasks(page).toEqual(["t/0"]);
});
