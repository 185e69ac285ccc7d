// Honest programs and tests, made from a seed. Our verdict must be that of the language's own runner.

import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { checkTask } from "../support/docker.js";
import { SCALE, SEED } from "./fuzz/frames.js";

const HABITS = ["copiesIn", "copiesOut", "sortsInPlace", "subclasses", "throws", "prints", "remembers"] as const;
type Habits = Record<(typeof HABITS)[number], boolean>;

const SIZES = [3, 368, 369, 2001, 20_000];

interface Dialect {
  solution: (habits: Habits) => string;

  /** Lines that leave in `seen` whether the solution has a habit, using `items`. */
  probes: Record<keyof Habits, string[]>;
  styles: Record<string, (tests: { name: string; lines: string[]; wanted: boolean }[], size: number) => string>;
  plainly: Record<string, [file: string, command: string]>;
}

const indented = (lines: string[], depth: number) => lines.map((line) => `${" ".repeat(depth)}${line}\n`).join("");
const inPython = (wanted: boolean) => (wanted ? "True" : "False");
const PYTHON_START = "import contextlib, io, unittest\nfrom solution import Store, ordered\n";
const NODE_START = "const assert = require('node:assert')\nconst { Store, ordered } = require('./solution')\n";

const DIALECTS: Record<string, Dialect> = {
  python: {
    solution: (has) => `class Items(list): pass
last = {}
class Store:
    def __init__(self, items): self.items = ${has.copiesIn ? "list(items)" : "items"}
    def all(self): return ${has.copiesOut ? "list(self.items)" : "self.items"}
    def size(self): return len(self.items)
    def at(self, n): return self.items[n] ${has.throws ? "" : "if n < len(self.items) else None"}
def ordered(items):
    ${has.prints ? "print('sorting')" : "pass"}
    ${has.sortsInPlace ? "items.sort()" : "pass"}
    made = ${has.subclasses ? "Items" : "list"}(sorted(items))
    return ${has.remembers ? "last.setdefault(tuple(made), made)" : "made"}
`,
    probes: {
      copiesIn: ["store = Store(items)", "items.append(0)", "seen = store.size() < len(items)"],
      copiesOut: ["store = Store(list(items))", "store.all().clear()", "seen = store.size() > 0"],
      sortsInPlace: ["ordered(items)", "seen = items[0] < items[1]"],
      subclasses: ["seen = type(ordered(items)) is not list"],
      throws: ["try: seen = Store(items).at(len(items)) is not None", "except IndexError: seen = True"],
      prints: ["with contextlib.redirect_stdout(io.StringIO()) as out: ordered(items)", "seen = out.getvalue() != ''"],
      remembers: ["seen = ordered(list(items)) is ordered(list(items))"],
    },
    styles: {
      assertions: (tests, size) =>
        PYTHON_START +
        tests
          .map(({ lines, wanted }) =>
            indented([`items = list(range(${size}, 0, -1))`, ...lines, `assert seen is ${inPython(wanted)}`], 0),
          )
          .join(""),
      pytest: (tests, size) =>
        `${PYTHON_START}import pytest\n@pytest.fixture\ndef items(): return list(range(${size}, 0, -1))\n` +
        tests
          .map(
            ({ name, lines, wanted }) =>
              `def test_${name}(items):\n${indented([...lines, `assert seen is ${inPython(wanted)}`], 4)}`,
          )
          .join(""),
      unittest: (tests, size) =>
        `${PYTHON_START}class StoreTest(unittest.TestCase):\n` +
        tests
          .map(
            ({ name, lines, wanted }) =>
              `    def test_${name}(self):\n${indented([`items = list(range(${size}, 0, -1))`, ...lines, `self.assertEqual(seen, ${inPython(wanted)})`], 8)}`,
          )
          .join(""),
    },
    plainly: {
      assertions: ["test_it.py", "python test_it.py"],
      pytest: ["test_it.py", "python -m pytest"],
      unittest: ["test_it.py", "python -m unittest"],
    },
  },

  javascript: {
    solution: (has) => `class Items extends Array {}
const last = new Map()
class Store {
  constructor(items) { this.items = ${has.copiesIn ? "[...items]" : "items"} }
  all() { return ${has.copiesOut ? "[...this.items]" : "this.items"} }
  size() { return this.items.length }
  at(n) { if (${has.throws} && n >= this.items.length) throw new RangeError("no"); return this.items[n] }
}
function ordered(items) {
  if (${has.prints}) console.log("sorting")
  const made = ${has.subclasses ? "Items" : "Array"}.from(${has.sortsInPlace ? "items" : "[...items]"}.sort((a, b) => a - b))
  if (!last.has(String(made))) last.set(String(made), made)
  return ${has.remembers ? "last.get(String(made))" : "made"}
}
module.exports = { Store, ordered }
`,
    probes: {
      copiesIn: ["const store = new Store(items)", "items.push(0)", "seen = store.size() < items.length"],
      copiesOut: ["const store = new Store([...items])", "store.all().length = 0", "seen = store.size() > 0"],
      sortsInPlace: ["ordered(items)", "seen = items[0] < items[1]"],
      subclasses: ["seen = ordered(items).constructor !== Array"],
      throws: ["try { new Store(items).at(items.length) } catch (error) { seen = error instanceof RangeError }"],
      prints: ["const { log } = console", "console.log = () => { seen = true }", "ordered(items)", "console.log = log"],
      remembers: ["seen = ordered([...items]) === ordered([...items])"],
    },
    styles: {
      assertions: (tests, size) => NODE_START + tests.map((each) => `${nodeBody(each, size)}\n`).join(""),
      "node:test": (tests, size) =>
        `${NODE_START}const { test } = require('node:test')\n` +
        tests.map((each) => `test("${each.name}", () => ${nodeBody(each, size)})\n`).join(""),
    },
    plainly: { assertions: ["it.js", "node it.js"], "node:test": ["it.test.js", "node --test"] },
  },
};

function nodeBody({ lines, wanted }: { lines: string[]; wanted: boolean }, size: number): string {
  const start = ["let seen = false", `const items = Array.from({ length: ${size} }, (_, n) => ${size} - n)`];

  return `{\n${indented([...start, ...lines, `assert.strictEqual(seen, ${wanted})`], 2)}}`;
}

describe.concurrent.each(Object.entries(DIALECTS))("%s", (language, { solution, probes, styles, plainly }) => {
  const habits = fc.record(Object.fromEntries(HABITS.map((name) => [name, fc.boolean()]))) as fc.Arbitrary<Habits>;

  const trials = fc.sample(
    fc.record({
      wanted: habits,
      probed: fc.shuffledSubarray([...HABITS], { minLength: 1, maxLength: 3 }),
      style: fc.constantFrom(...Object.keys(styles)),

      // The candidate differs from the reference in the habit at this place among those probed, or else in another.
      differs: fc.nat(3),
    }),
    { seed: SEED, numRuns: 3 * SIZES.length * SCALE, unbiased: true },
  );

  test.each(trials.map((trial, at) => ({ ...trial, size: SIZES[at % SIZES.length]! })))(
    "$style of $probed with $size items",
    async ({ wanted, probed, style, differs, size }) => {
      const flipped = probed[differs] ?? HABITS.find((name) => !probed.includes(name))!;
      const candidate = solution({ ...wanted, [flipped]: !wanted[flipped] });

      const code = styles[style]!(
        probed.map((name) => ({ name, lines: probes[name], wanted: wanted[name] })),
        size,
      );
      const [file, command] = plainly[style]!;
      const task = { prompt: "Write it.", language, entry_point: "ordered", limits: { timeout: 30 } };

      const plain = await checkTask({ ...task, tests: { command, files: { [file]: code } } }, candidate);
      const withReference = await checkTask({ ...task, tests: { code }, reference: solution(wanted) }, candidate);
      const without = await checkTask({ ...task, tests: { code } }, candidate);

      expect(withReference.verdict).toBe(plain.verdict);
      expect(without.disputed ? "passed" : without.verdict).toBe(plain.verdict);
    },
  );
});
