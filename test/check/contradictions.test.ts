import { expect, test } from "vitest";
import { contradictionsIn } from "../../src/check/suites.js";
import { Float } from "../../src/input/value.js";
import { addTask, loadTasks } from "../support/tasks.js";

test.each([
  [{ args: [1], returns: 1 }, { args: [1], returns: true }, 1],
  [{ args: [1], returns: 1 }, { args: [1], raises: "ValueError" }, 1],
  [{ args: [1], raises: "KeyError" }, { args: [1], raises: "ValueError" }, 1],
  [{ args: [{ a: 1, b: 2 }], returns: 1 }, { args: [{ b: 2, a: 1 }], returns: 2 }, 0],
  [{ args: [1], raises: "KeyError" }, { args: [1], raises: "LookupError" }, 0],
  [{ args: [1], returns: 0.5 }, { args: [1], returns: 0.515 }, 0],
  [{ args: [1], returns: 1 }, { args: [new Float(1)], returns: 2 }, 0],
  [{ args: [[1], 2], returns: 1 }, { args: [[1, 2]], returns: 2 }, 0],
])("%j and %j", async (first, second, count) => {
  const [task] = await loadTasks([addTask({ tests: { cases: [first, second], tolerance: 0.01 } })]);

  expect(await contradictionsIn(task!, () => [])).toHaveLength(count);
});
