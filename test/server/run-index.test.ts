import { cpSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { server } from "../support/cluster.js";
import { folderWith, read } from "../support/files.js";
import { recordedRun } from "../support/record.js";
import { addTask, RIGHT } from "../support/tasks.js";

const REQUEST = { tasks: [addTask()], samples: [{ task_id: "add", solution: RIGHT }] };

test("the server deletes a run that it submitted, and never a copy, one that was moved, or its whole folder", async () => {
  const runs = folderWith();
  const api = await server(["--runs", runs]);
  const { id } = (await api.post("/v1/runs", REQUEST)).body;
  await api.events(id);

  cpSync(join(runs, id), join(runs, "0-backup"), { recursive: true });
  expect((await api.get("/ui/runs")).body.passedOver).toEqual([
    { name: "0-backup", problem: `It is another copy of the run in ${id}, which has all that it has.` },
  ]);

  expect((await api.ask("DELETE", `/v1/runs/${id}`)).status).toBe(204);
  expect((await api.ask("DELETE", `/v1/runs/${id}`)).status).toBe(403);
  expect(readdirSync(runs)).toEqual(["0-backup"]);

  renameSync(join(runs, "0-backup"), join(runs, id));
  const single = await server(["--runs", join(runs, id)]);

  expect((await single.post("/v1/runs", REQUEST)).status).toBe(403);
  expect((await single.ask("DELETE", `/v1/runs/${id}`)).status).toBe(403);
  expect((await single.get(`/v1/runs/${id}`)).body.status).toBe("green");
});

test("a folder that is put back to an earlier state is read afresh", async () => {
  const dir = await recordedRun([{ id: "a", checks: ["passed"] }]);
  const { get } = await server(["--runs", dir]);
  const events = read(dir, "events.jsonl");
  rmSync(join(dir, "summary.json"));

  const solved = async () => {
    const [{ id, summary }] = (await get("/ui/runs")).body.runs;
    return [summary, (await get(`/ui/runs/${id}`)).body.run.summary].map(({ outcomes }) => outcomes.solved);
  };

  expect(await solved()).toEqual([1, 1]);
  writeFileSync(join(dir, "events.jsonl"), events.slice(0, events.indexOf("\n") + 1));
  expect(await solved()).toEqual([0, 0]);
});

test("a halted run that could not be read is listed once its inputs are restored", async () => {
  const dir = await recordedRun([{ id: "a", checks: ["passed"] }]);
  const samples = read(dir, "inputs/samples.jsonl");
  rmSync(join(dir, "summary.json"));
  writeFileSync(join(dir, "inputs/samples.jsonl"), "");

  const { get } = await server(["--runs", dir]);
  expect((await get("/ui/runs")).body.passedOver).toMatchObject([{ problem: expect.stringContaining("Restore it") }]);

  writeFileSync(join(dir, "inputs/samples.jsonl"), samples);
  expect((await get("/ui/runs")).body).toMatchObject({ passedOver: [], runs: [{ state: "halted" }] });
});
