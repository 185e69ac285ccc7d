import { readdirSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { init } from "../../src/setup/init.js";
import { taskJsonSchema } from "../../src/task/json-schema.js";
import { folderWith, read, ROOT } from "../support/files.js";
import { addTask, loadTasks, proseTask } from "../support/tasks.js";

const fits = new Ajv({ strictTypes: false }).compile(JSON.parse(taskJsonSchema()));
const examples = readdirSync(join(ROOT, "examples")).filter((name) => name.endsWith(".yaml"));

test.each([...examples.map((name) => `examples/${name}`), "test/fixtures/cases/tasks.yaml"])("%s fits", (path) => {
  fits(parse(read(ROOT, path)));

  expect(fits.errors).toBeNull();
});

test.each([
  [true, addTask({ id: 7, language: "py", packages: "sympy", limits: { timeout: 3, memory: "1g", cpus: 0.5 } })],
  [true, addTask({ $schema: "./task.schema.json", tools: "run_code", system: { critic: "Be brief." } })],
  [true, addTask({ entry_point: undefined, tests: { stdio: [{ input: 1, output: "2" }], tolerance: "1e-6" } })],
  [true, proseTask({ rubric: { criteria: "It is short", min_score: 5 }, research: { allowed_domains: "a.org" } })],
  [false, addTask({ promt: "Write it." })],
  [false, addTask({ prompt: undefined })],
  [false, addTask({ tests: undefined })],
  [false, addTask({ language: "cobol" })],
  [false, addTask({ limits: { time: 3 } })],
  [false, addTask({ tests: { cases: [{ args: [1], return: 1 }] } })],
  [false, addTask({ entry_point: undefined })],
  [false, addTask({ tests: {} })],
  [false, addTask({ holdout: { code: "add(1, 2)", command: "true" } })],
  [false, addTask({ tests: { cases: [{ args: [1] }] } })],
  [false, addTask({ limits: { timeout: "soon" } })],
  [false, addTask({ tools: ["browse"] })],
  [false, proseTask({ rubric: { criteria: ["It is short"], min_score: 6 } })],
])("the schema and the reader both say %s of %j", async (isRight, given) => {
  const task = JSON.parse(JSON.stringify(given));
  const [reading] = await Promise.allSettled([loadTasks([task])]);

  expect([fits(task), fits([task]), reading.status === "fulfilled"]).toEqual([isRight, isRight, isRight]);
});

test("init points editors to the schema, and its folder still holds one task", async () => {
  const dir = folderWith();
  const { task } = await init(dir);
  const [, schema] = /^# yaml-language-server: \$schema=(.*)/.exec(read(task))!;

  expect(read(dir, schema!)).toBe(taskJsonSchema());
  expect(await loadTasks([dir])).toHaveLength(1);
});
