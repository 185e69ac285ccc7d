import { expect, test } from "vitest";
import { running } from "../../src/commands/running.js";
import { cancel, check, readResults, report, resume, run, TillgreenError, type RunEvent } from "../../src/index.js";
import { sleeper } from "../support/cluster.js";
import { fileWith, folderWith, jsonl, rowsOf } from "../support/files.js";
import { addTask, RIGHT, WRONG } from "../support/tasks.js";

const NOTICE: RunEvent = { type: "notice", message: "wait" };

async function all(events: AsyncIterable<RunEvent>) {
  const seen = [];
  for await (const event of events) seen.push(event);

  return seen;
}

/** A run that says this much at once. */
function talking(count: number, options = {}) {
  return running(options, async ({ onEvent }: any): Promise<any> => {
    for (let index = 0; index < count; index++) onEvent(NOTICE);
    return "summary";
  });
}

test("a run can be iterated for the events of its folder, and then awaited", async () => {
  const replay = fileWith("r.jsonl", jsonl([{ task_id: "add", drafts: [WRONG, RIGHT] }]));
  const heard: RunEvent[] = [];
  const going = run(addTask(), { replay, out: folderWith(), onEvent: (event) => heard.push(event) });

  const seen = await all(going);
  const { dir, outcomes } = await going;

  expect(outcomes.solved).toBe(1);
  expect(seen).toEqual(rowsOf(dir, "events.jsonl"));
  expect(heard).toEqual(seen);
});

test("a signal stops a run from inside its loop, and resume can be iterated too", async () => {
  const [stop, out] = [new AbortController(), folderWith()];
  const going = check(addTask(), [sleeper(0), sleeper(1)], { out, concurrency: 1, signal: stop.signal });

  for await (const { type } of going) if (type === "ended") stop.abort();
  expect((await going).outcomes).toMatchObject({ solved: 1, cancelled: 1 });

  const again = resume(out);
  for await (const event of again) if (event.type === "started") break;
  expect((await again).outcomes).toMatchObject({ solved: 2, cancelled: 0 });
});

test("a run that cannot start throws in its loop, and leaves no unhandled rejection", async () => {
  await expect(all(run("absent.yaml"))).rejects.toBeInstanceOf(TillgreenError);
  await expect(run(addTask(), { onEvent: 7 } as any)).rejects.toBeInstanceOf(TillgreenError);
});

test("a loop gets every event or an error, and never only some", async () => {
  expect(await all(talking(1000, Object.create(null)))).toHaveLength(1000);
  await expect(all(talking(1001))).rejects.toThrow("Begin it at once, or pass onEvent.");

  const once = talking(1);
  await all(once);
  await expect(all(once)).rejects.toThrow("can be iterated once");
});

test("a listener that changes its events changes no score", async () => {
  const { pass_at_k } = await check(addTask(), [{ task_id: "add", solution: RIGHT }], {
    out: folderWith(),
    onEvent(event: any) {
      if (event.entry) event.entry.result.verdict = "failed";
      delete event.settings?.command;
    },
  });

  expect(pass_at_k).toEqual({ 1: 1 });
});

test("a malformed argument is a TillgreenError, and an abort before the start is the signal's reason", async () => {
  const wrong: any = 7;
  const calls = [resume(wrong), cancel(wrong), report(wrong), report("run", wrong), readResults(wrong).next()];
  for (const ended of await Promise.allSettled(calls))
    expect(ended).toMatchObject({ reason: expect.any(TillgreenError) });

  await expect(report("run", { fromat: "json" } as any)).rejects.toThrow(/fromat.*format/);

  const signal = AbortSignal.abort(new Error("mine"));
  await expect(check(addTask(), [sleeper(0)], { out: folderWith(), signal })).rejects.toBe(signal.reason);
});
