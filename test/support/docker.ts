import { afterAll, expect } from "vitest";
import { checkDraft } from "../../src/check/check.js";
import { specOf } from "../../src/check/containers.js";
import { LatePlans } from "../../src/check/examine.js";
import { openSandbox } from "../../src/sandbox/docker/docker-sandbox.js";
import { findEngine } from "../../src/sandbox/docker/engine/search.js";
import { ensureImage, ensureImageFor } from "../../src/sandbox/docker/images/images.js";
import { OWNER_LABEL } from "../../src/sandbox/docker/sweep.js";
import { type Sandbox, Starved } from "../../src/sandbox/sandbox.js";
import { loadTaskSet } from "../../src/task/load.js";
import type { LoadedTask } from "../../src/task/task-set.js";
import { draftOf } from "../../src/task/task.js";

const MOST_TRIES = 6;

// Without an engine this throws, and every file that imports it fails.
export const engine = await findEngine(process.env);
export const engineSocket: string = (engine.modem as any).socketPath;
const building = { engine, env: process.env, notify() {} };
export const image = await ensureImage(building, "python");
export const sandbox = openSandbox(engine, process.env.TILLGREEN_RUNTIME, 5);

/** For tests of what an adapter means, which a scrubbed container shows as well as a new one. */
export const reusing = sandbox.pooledFor({ owner: "tests", reuses: true, isLoop: false });
const plans = new LatePlans();

afterAll(() => sandbox.close());

export async function containersOf(pid: number | undefined) {
  const all = await engine.listContainers({ all: true, filters: { label: [OWNER_LABEL] } });

  return all.filter(({ Labels }) => Labels[OWNER_LABEL]?.split("/")[1] === String(pid));
}

/** Checks a solution whose entry point is `f`, unless `fields` says otherwise. */
export function checkAgainst(
  tests: object,
  solution: string | Record<string, string>,
  fields: object = {},
  where: Sandbox = reusing,
) {
  return checkTask({ prompt: "Write it.", entry_point: "f", tests, ...fields }, solution, where);
}

/** `checkAgainst` for each value of --containers, with a pool as a run has. */
export const MODES = ["fresh", "reused"].map((mode) => {
  const where = sandbox.pooledFor({ owner: mode, reuses: mode === "reused", isLoop: false });

  const check: typeof checkAgainst = (tests, solution, fields) => checkAgainst(tests, solution, fields, where);
  return { mode, checkAgainst: check };
});

export async function checkTask(
  written: Record<string, unknown> | LoadedTask,
  solution: string | Record<string, string>,
  where: Sandbox = reusing,
) {
  const set = "places" in written ? undefined : await loadTaskSet([written]);
  const [task = written as LoadedTask] = set?.tasks ?? [];

  const id = await ensureImageFor(building, specOf(task));
  const suite = await plans.planned(reusing, id, task, task.tests!);

  const check = () =>
    checkDraft(where, { task, suite, draft: draftOf(task, solution), image: id, source: set?.cases.source });

  // Other test files can take the cores. A worker tries such a check again, too.
  for (let tries = 1; ; tries++) {
    try {
      return await check();
    } catch (error) {
      if (!(error instanceof Starved) || tries === MOST_TRIES) throw error;
    }
  }
}

export async function expectPass(code: string, solution: string | Record<string, string>, fields: object = {}) {
  const { verdict, feedback } = await checkAgainst({ code }, solution, fields);

  expect({ verdict, feedback }).toMatchObject({ verdict: "passed", feedback: "" });
}

export const js = py;

/** Code written as an indented template. */
export function py(strings: TemplateStringsArray, ...values: unknown[]): string {
  const text = String.raw(strings, ...values).replace(/^\n/, "");
  const indent = /^ */.exec(text)![0];

  return `${text.replaceAll(new RegExp(`^${indent}`, "gm"), "").trimEnd()}\n`;
}
