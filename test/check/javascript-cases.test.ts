import { describe, expect, test } from "vitest";
import { checkAgainst, checkTask, js } from "../support/docker.js";
import { fileWith } from "../support/files.js";
import { loadTasks } from "../support/tasks.js";

describe.concurrent("cases", () => {
  const yaml = js`
    prompt: Write it.
    language: javascript
    entry_point: f
    tests:
      cases:
        - { args: [!undefined ], returns: [undefined_, !undefined ] }
        - { args: [null], returns: [object, null] }
        - { args: [.nan], returns: [number, .nan] }
        - { args: [!bigint 5], returns: [bigint, 5] }
        - { args: [!date 2024-05-01], returns: [Date, !date "2024-05-01T02:00:00+02:00"] }
        - { args: [!map { 1: a }], returns: [Map, !map { 1: a }] }
        - { args: [!!set { a, b }], returns: [Set, !!set { b, a }] }
        - { args: [{ 1: a, __proto__: b }], returns: [Object, { 1: a, __proto__: b }] }`;

  test.sequential("undefined, NaN, BigInt, Date, Map and Set keep their meaning", async () => {
    const [task] = await loadTasks([fileWith("task.yaml", yaml)]);
    const solution =
      "const f = (x) => [x instanceof Object ? x.constructor.name : x === undefined ? 'undefined_' : typeof x, x]";

    expect(await checkTask(task!, solution)).toMatchObject({ feedback: "", tests_passed: 8 });
  });

  test.each([
    [null, "undefined"],
    [{}, "new Map()"],
    [[], "new Set()"],
    [{}, "({ a: undefined })"],
    [null, "NaN"],
    ["1970-01-01T00:00:00.000Z", "new Date(0)"],
  ])("%j is not %s", async (returns, value) => {
    const result = await checkAgainst({ cases: [{ args: [], returns }] }, `const f = () => ${value}`, {
      language: "js",
    });

    expect(result.verdict).toBe("failed");
  });

  test.each([
    ["Error", "new TypeError()", "passed"],
    ["ParseError", "new (class ParseError extends Error {})()", "passed"],
    ["ParseError", "Object.assign(new Error(), { name: 'ParseError' })", "passed"],
    ["TypeError", "Object.assign(new Error(), { name: 'TypeError' })", "failed"],
    ["Error", "'Error'", "failed"],
  ])("raises: %s, given %s", async (raises, thrown, verdict) => {
    const result = await checkAgainst({ cases: [{ args: [], raises }] }, `function f() { throw ${thrown} }`, {
      language: "js",
    });

    expect(result.verdict).toBe(verdict);
  });
});
