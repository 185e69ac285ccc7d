import { join } from "node:path";
import { expect, test } from "vitest";
import { expectText, open, region, tile } from "../support/browser.js";
import { start, tillgreen } from "../support/cli.js";
import { server, sharedRedis, worker } from "../support/cluster.js";
import { NO_ENGINE_OR_REDIS } from "../support/dashboard.js";
import { folderWith, jsonl } from "../support/files.js";
import { brokenOff, draft, messagesServer } from "../support/messages-server.js";
import { addTask, addTasks, RIGHT, WRONG } from "../support/tasks.js";

test("open pages follow a run from before it exists, through its queue, to its end and the server's", async () => {
  const redis = await sharedRedis();
  const api = await server(["--redis", redis.url]);
  const [runs, workers] = [await open(api.url), await open(`${api.url}/#/workers`)];

  await expectText(runs.getByRole("main")).toContain("No runs yet");
  await expectText(region(workers, "Workers")).toContain("No worker has joined");

  const replay = [{ task_id: "add", drafts: [WRONG, RIGHT], critiques: ["It is 0."] }];
  const { body } = await api.post("/v1/runs", { tasks: [addTask()], replay, samples: 2 });
  const story = await open(`${api.url}/#/runs/${body.id}/samples/0`);

  await expectText(region(runs, "Runs")).toMatch(/running .* 0 of 2 samples/);
  await expectText(story.getByRole("main")).toContain("No attempt yet");

  const writer = await worker(redis.url, "model");
  await expectText(region(workers, "Workers")).toContain(writer.name);
  await expectText(region(workers, "Check queue")).toMatch(/0 slots on 0 workers Active 0 Waiting 2/i);
  await expectText(region(story, "Attempt 1")).toContain("return 0");

  await worker(redis.url, "check");
  await expectText(region(story, "Outcome")).toContain("Solved on attempt 2");
  await expectText(region(runs, "Runs")).toContain("2 of 2 samples 100%");
  await expectText(region(workers, "Check queue")).toMatch(/on 1 worker Active 0 Waiting 0/i);

  expect((await api.ask("DELETE", `/v1/runs/${body.id}`)).status).toBeLessThan(300);
  await expectText(story.getByRole("main")).toContain("There is nothing at this address");

  api.signal("SIGKILL");
  await expectText(workers.getByRole("main")).toMatch(
    /^The server does not answer\. This is what it last said\..*Workers/,
  );
});

test("a command's run keeps time while its model is silent, and once killed says how to go on", async () => {
  const cwd = folderWith({ "add.json": JSON.stringify(addTask()) });
  const page = await open((await server(["--runs", "my runs"], {}, cwd)).url);
  await expectText(page.getByRole("main")).toContain(`--out '${cwd}/my runs'/first`);

  const { env } = await messagesServer([brokenOff([], "hang")]);
  const { pid } = start(["run", "add.json", "--out", join("my runs", "slow")], { cwd, env });

  await page.getByRole("link", { name: "slow" }).click();
  await expectText(page.getByRole("group", { name: "Time" })).toMatch(/ ([2-9]|\d\d)\.\d s/);
  await expectText(page.getByRole("group", { name: "Cost" })).toContain("No model has answered yet");

  process.kill(pid, "SIGKILL");
  await expectText(page.getByRole("main")).toContain(`died. To go on: tillgreen resume '${cwd}/my runs/slow'`);
});

test.each([
  ["--max-cost", "0.002"],
  ["--token-budget", "2000"],
])("when %s stops a run, the page and the terminal give a command that finishes it", async (flag, budget) => {
  const cwd = folderWith({ "tasks.jsonl": jsonl(addTasks(6)) });
  const { env } = await messagesServer(() => draft(RIGHT));
  const args = ["run", "tasks.jsonl", "--out", "spent", "--model-concurrency", "1", flag, budget];
  const { stderr } = await tillgreen(args, { cwd, env });

  expect(stderr).toContain(`To continue: tillgreen resume spent ${flag} `);

  const [, flags] = /To continue: tillgreen resume spent (.+)/.exec(stderr)!;
  const page = await open((await server(["--runs", "spent"], NO_ENGINE_OR_REDIS, cwd)).url);
  await page.getByRole("link", { name: "spent" }).click();
  await expectText(page.locator(".notice code")).toBe(`tillgreen resume ${cwd}/spent ${flags}`);

  expect((await tillgreen(["resume", "spent", ...flags!.split(" ")], { cwd, env })).status).toBe(0);
  await expectText(tile(page, "Solve rate")).toContain("100%");
});

test("the workers' page has the rate of checks and the open sessions", async () => {
  const { url, post, ask } = await server();
  const page = await open(`${url}/#/workers`);
  await expectText(region(page, "Checks a second")).toContain("seconds 0.0");

  const { body } = await post("/v1/sessions", {});
  await expectText(region(page, "Open sessions")).toMatch(/room for \d+ 1 /);

  await Promise.all([1, 2, 3].map(() => post("/v1/check", { task: addTask(), solution: RIGHT })));
  await expectText(region(page, "Checks a second")).toContain("a peak of 0.3");

  await ask("DELETE", `/v1/sessions/${body.id}`);
  await expectText(region(page, "Open sessions")).toMatch(/room for \d+ 0 .* peak of 1/);
});
