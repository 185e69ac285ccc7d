import { join } from "node:path";
import { expect, test } from "vitest";
import { expectText, open, region } from "../support/browser.js";
import { start } from "../support/cli.js";
import { server, sharedRedis, worker } from "../support/cluster.js";
import { folderWith } from "../support/files.js";
import { brokenOff, messagesServer } from "../support/messages-server.js";
import { addTask, RIGHT, WRONG } from "../support/tasks.js";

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
