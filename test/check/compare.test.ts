import { expect, test } from "vitest";
import { differenceBetween } from "../../src/check/compare.js";
import { Float, toValue, type Value } from "../../src/input/value.js";
import { showValue } from "../../src/languages/adapters/adapter.js";
import { PYTHON } from "../../src/languages/adapters/python.js";

test.each<[string, unknown, unknown, number, boolean]>([
  ["true is not 1", true, 1, 0, false],
  ["0 is not false", 0, false, 0, false],
  ["2.0 equals 2", new Float(2), 2, 0, true],
  ["text is no number", "1", 1, 0, false],
  ["large integers are exact", 2n ** 64n + 1n, 2n ** 64n, 0, false],
  ["a float is not rounded to a large integer", new Float(2 ** 64), 2n ** 64n + 1n, 0, false],
  ["tolerance leaves integers alone", 11, 10, 5, false],
  ["floats are exact without a tolerance", 0.1 + 0.2, 0.3, 0, false],
  ["tolerance reaches into containers", { a: [0.1 + 0.2] }, { a: [0.3] }, 1e-9, true],
  ["tolerance is relative above 1", 1_000_000.5, 1_000_000, 1e-6, true],
  ["tolerance has an end", 0.31, 0.3, 1e-3, false],
  ["NaN is not within any tolerance", NaN, 1.5, 1e9, false],
  ["nothing finite is near infinity", 1e308, Infinity, 1, false],
  ["NaN can be expected", NaN, NaN, 0, true],
  ["the order of keys does not matter", { a: 1, b: 2 }, { b: 2, a: 1 }, 0, true],
  ["the type of a key does", new Map([[1, 1]]), { 1: 1 }, 0, false],
  ["a further key does", { a: 1, b: null }, { a: 1 }, 0, false],
  ["a set is no list", new Set([1]), [1], 0, false],
  ["sets have no order", new Set([1, 2]), new Set([2, 1]), 0, true],
  ["a longer list differs", [1, null], [1], 0, false],
])("%s", (_name, got, wanted, tolerance, isEqual) => {
  expect(differenceBetween(toValue(got), toValue(wanted), tolerance) === undefined).toBe(isEqual);
});

test("a tuple equals a list, and a repeated key cannot stand in for a missing one", () => {
  expect(differenceBetween(["tuple", 1, 2], toValue([1, 2]), 0)).toBeUndefined();
  expect(differenceBetween(["dict", "a", 1, "a", 1], toValue({ a: 1, b: 1 }), 0)).toBeDefined();
});

test("a difference says where it is", () => {
  expect(differenceBetween(toValue({ a: [1, 2] }), toValue({ a: [1, 3] }), 0)).toEqual({
    path: ["a", 1],
    got: 2,
    wanted: 3,
  });
});

test("values are shown as Python would", () => {
  const value: Value = [
    "list",
    ["tuple", null],
    ["set"],
    ["dict", "it's\n", true],
    toValue(new Float(1)),
    ["bytes", "61ff"],
  ];

  expect(showValue(PYTHON, value)).toBe(String.raw`[(None,), set(), {"it's\n": True}, 1.0, b'a\xff']`);
});
