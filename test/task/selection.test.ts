import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test, vi } from "vitest";
import type { TaskSources } from "../../src/task/entries.js";
import { loadTaskSet } from "../../src/task/load.js";
import { readCandidates } from "../../src/task/samples.js";
import type { Selection } from "../../src/task/selection.js";
import { fileWith, folderWith, jsonl } from "../support/files.js";
import { addTask, addTasks, listed } from "../support/tasks.js";

const SOUND = ["Set/1", "Set/10", "Set/2", "odd (one)"].map((id) => addTask({ id }));

async function selected(sources: TaskSources, selection: Selection) {
  const set = await loadTaskSet(sources, { selection });

  return { ids: [...set.tasks.ids()], leftOut: set.leftOut };
}

test.each<[Selection, string[]]>([
  [{ only: ["*1*"] }, ["Set/1", "Set/10"]],
  [{ only: ["Set/{2,10}"] }, ["Set/10", "Set/2"]],
  [{ only: ["Set/{2..10}"] }, ["Set/10", "Set/2"]],
  [{ only: ["Set/2", "1"] }, ["Set/1", "Set/2"]],
  [{ only: ["odd (one)"] }, ["odd (one)"]],
  [{ only: ["Set/*"], limit: 1 }, ["Set/1"]],
  [{ exclude: ["Set/1*"] }, ["Set/2", "odd (one)"]],
  [{ exclude: ["1"], limit: 2 }, ["Set/10", "Set/2"]],
  [{ only: ["Set/*"], exclude: ["Set/{1..2}"] }, ["Set/10"]],
])("%j selects %j", async (selection, ids) => {
  expect((await selected(SOUND, selection)).ids).toEqual(ids);
});

test.each<[Selection, string]>([
  [{ only: ["Set/{3..9}"] }, 'only "Set/{3..9}" matches no task'],
  [{ only: ["Set/3"] }, "The ids there are"],
  [{ only: ["Sat/2"] }, 'Did you mean "Set/2"?'],
  [{ exclude: ["Sat/2"] }, 'exclude "Sat/2" matches no task'],
  [{ exclude: ["*"] }, "exclude leaves no task"],
])("%j is refused", async (selection, message) => {
  await expect(selected(SOUND, selection)).rejects.toThrow(message);
});

const bad = JSON.stringify(addTask({ id: "bad" }));

describe.each([
  ["a wrong key", bad.replace("prompt", "promt")],
  ["no tests", JSON.stringify({ id: "bad", prompt: "p" })],
  ["a key that is there twice", bad.replace("{", '{"prompt": "p", ')],
  ["a word that is not JSON", bad.replace("5", "five")],
  ["a line that is cut off in a string", bad.slice(0, 30)],
  ["a line that is cut off after a value", bad.slice(0, -3)],
  ["a line that is cut off after a key", '{"id": "bad", "prompt":'],
  ["a line that is cut off, with another id further in", '{"meta": 1, "id": "bad", "x": {"id": "a"}, "prompt": "p'],
  ["an id that is there twice", `${bad}\n${bad}`],
  ["a dataset's row with no test", JSON.stringify({ task_id: "bad", prompt: "p", entry_point: "f" })],
])("a task with %s", (_name, line) => {
  const file = () => [fileWith("t.jsonl", `${jsonl([addTask({ id: "a" })])}${line}\n${jsonl([addTask({ id: "z" })])}`)];

  test("stops the load, with its place and a way on", async () => {
    await expect(selected(file(), {})).rejects.toThrow(/t\.jsonl:[23]: [^]*use exclude or skipBadTasks/);
  });

  test("blocks nothing unless it is selected", async () => {
    expect(await selected(file(), { only: ["z"] })).toEqual({ ids: ["z"], leftOut: [] });
    expect(await selected(file(), { limit: 1 })).toEqual({ ids: ["a"], leftOut: [] });
    expect(await selected(file(), { exclude: ["bad"] })).toEqual({
      ids: ["a", "z"],
      leftOut: [{ task_id: "bad", reason: "excluded" }],
    });
  });

  test("can be skipped, and is then listed", async () => {
    expect(await selected(file(), { skipBadTasks: true })).toEqual({
      ids: ["a", "z"],
      leftOut: [{ task_id: "bad", reason: expect.stringMatching(/t\.jsonl:[23]: /) }],
    });
  });
});

describe.each(["null", "42", 'Traceback: "{', '{"prompt": "p", "tests": {"ca', '{"prompt": "p"}'])(
  "the line %s, which gives no id,",
  (line) => {
    const file = () => [
      fileWith("t.jsonl", `${jsonl([addTask({ id: "a" })])}${line}\n${jsonl([addTask({ id: "z" })])}`),
    ];

    test("is one bad task", async () => {
      await expect(selected(file(), {})).rejects.toThrow("t.jsonl:2: ");
      expect((await selected(file(), { only: ["z"] })).ids).toEqual(["z"]);
      expect((await selected(file(), { limit: 1 })).ids).toEqual(["a"]);
      expect(await selected(file(), { skipBadTasks: true })).toMatchObject({ ids: ["a", "z"], leftOut: [{}] });
    });

    test("accounts for the samples of one unknown id, with a warning", async () => {
      const set = await loadTaskSet(file(), { selection: { skipBadTasks: true } });
      const warn = vi.fn<(message: string) => void>();
      const read = (...ids: string[]) =>
        listed(
          readCandidates(
            ids.map((task_id) => ({ task_id, solution: "" })),
            set,
            warn,
          ),
        );

      expect((await read("m", "a", "m")).map(({ task }) => task.id)).toEqual(["a"]);
      expect(warn.mock.calls).toEqual([[expect.stringMatching(/samples of "m" are left out.*t\.jsonl:2/)]]);
      await expect(read("m", "n")).rejects.toThrow('there is no task "n"');
    });
  },
);

test("a broken file in a folder is one bad task", async () => {
  const dir = folderWith({ "a.json": JSON.stringify(addTask({ id: "a" })), "b.yaml": "prompt: [" });

  await expect(selected([dir], {})).rejects.toThrow("b.yaml:1");
  await expect(selected([dir], { only: ["*"] })).rejects.toThrow("b.yaml:1");
  expect((await selected([dir], { only: ["a"] })).ids).toEqual(["a"]);
  expect((await selected([join(dir, "a.json"), join(dir, "b.yaml")], { skipBadTasks: true })).ids).toEqual(["a"]);
  expect((await selected([dir], { exclude: ["b"] })).ids).toEqual(["a"]);
  expect((await selected([dir], { skipBadTasks: true })).leftOut).toMatchObject([{ task_id: "b" }]);
});

test("a line whose end is lost never takes the tasks after it along in silence", async () => {
  const file = fileWith("t.jsonl", `{"id": "bad",\n${jsonl(addTasks(3))}`);

  await expect(selected([file], { skipBadTasks: true })).rejects.toThrow("t.jsonl:1: this line is cut off");
});

test("a file that breaks off is never skipped as one task", async () => {
  const zipped = gzipSync(jsonl(addTasks(8000)));
  const dir = folderWith({ "all.jsonl.gz": zipped.subarray(0, zipped.length - 100) });

  await expect(selected([dir], { skipBadTasks: true })).rejects.toThrow("damaged or cut off");
});
