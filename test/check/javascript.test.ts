import { describe, expect, test } from "vitest";
import { checkTask, expectPass as expectPassIn, js } from "../support/docker.js";

function expectPass(code: string, solution: string | Record<string, string>, fields = {}) {
  return expectPassIn(code, solution, { language: "javascript", ...fields });
}

describe.concurrent("honest programs pass", () => {
  test("values keep their meaning in both directions", async () => {
    const code = js`
      const loop = { name: "loop" }
      loop.self = loop
      for (const value of [
        undefined, null, true, 0, -0, NaN, -Infinity, 0.1, 1e300, 5n, -(7n ** 900n), "", "é\ud83d\0", [], [1, , [undefined]],
        { a: undefined, 1: 2 }, JSON.parse('{"__proto__": {"x": 1}}'), new Map([[{}, new Set([1n, NaN])]]), new Date(86400000),
        /a(b)/giu, new Float32Array([0.1]), new BigInt64Array([1n]), new ArrayBuffer(3), "ab".match(/(?<last>b)/).slice(), loop,
      ]) assert.deepStrictEqual(f(value), value)

      assert(Number.isNaN(f(new Date(NaN)).getTime()) && {}.x === undefined)
      for (const value of [Buffer.from("a"), Symbol("s"), Symbol.for("s"), Number, TypeError, () => {}, Object.create(null)]) {
        assert(same(value) === value)
      }
      assert.deepStrictEqual(match(), "ab".match(/(?<last>b)/))
      assert(Object.isFrozen(freeze({ a: 1 })) && isFrozen(Object.freeze([])))`;

    await expectPass(
      code,
      js`
      const f = (value) => structuredClone(value), same = (value) => value, match = () => "ab".match(/(?<last>b)/)
      const { freeze, isFrozen } = Object`,
    );
  });

  test.each([
    ["a script", "const f = () => 1"],
    ["module.exports as an object", "module.exports = { f: () => 1 }"],
    ["module.exports as the function", "module.exports = () => 1"],
    ["exports", "'use strict'\nexports.f = () => 1"],
    ["a named export", "import path from 'node:path'\nexport const f = () => path.sep.length"],
    ["a default export", "export default function () { return 1 }"],
    ["a module that exports nothing", "import 'node:os'\nfunction f() { return 1 }"],
    ["both kinds at once", "const os = require('os')\nexport const f = () => os.EOL.length"],
    ["await at the top", "const one = await Promise.resolve(1)\nexport const f = () => one"],
    ["a first line for the shell, and a last comment", "#!/usr/bin/env node\nconst f = () => 1 // done"],
  ])("a solution as %s", async (_name, solution) => {
    await expectPass("assert.equal(f(), 1)", solution);
    await expectPass("assert.equal(f(), 1)", solution, { language: "typescript" });
  });

  test.each([
    "const { f } = require('./solution')\nrequire('assert').equal(f(), 1)",
    "const f = require('./solution.js')\nconsole.assert(f() === 1)",
    "const solution = require('./solution')\nassert.equal(solution.f() + solution.extra, 3)",
    "import { f as g, extra } from './solution.js'\nimport { equal } from 'node:assert/strict'\nequal(g() + extra, 3)",
    "import g from './solution.mjs'\nimport check from 'assert'\ncheck(g() === 1 && import.meta.url)\nexport {}",
    "import * as all from './solution'\nassert.equal(all.f(), 1)",
    "const { f: g } = await import('./solution.js')\nassert.equal(g(), 1)",
  ])("tests that start with %s", async (code) => {
    await expectPass(code, "export const f = () => 1, extra = 2");
  });

  test("several files, and types", async () => {
    await expectPass("assert.equal(f(), 1)", {
      "solution.js": "exports.f = require('./lib/one')",
      "lib/one.js": "module.exports = () => 1",
    });
    await expectPass(
      "import { f, Turn } from './solution'\nimport type { Shape } from './solution'\nconst got: number = f({ size: 1 } as Shape)\nassert.equal(got, Turn.Left)",
      {
        "solution.ts":
          "import { twice } from './twice.js'\nexport enum Turn { Left = 2 }\nexport interface Shape { size: number }\nexport const f = <T extends Shape>(shape: T) => twice(shape.size)",
        "twice.ts": "export const twice = (n: number): number => 2 * n",
      },
      { language: "typescript" },
    );
  });

  test("node:test, with suites, hooks, subtests, mocks and callbacks", async () => {
    const code = js`
      import { describe, it, test, beforeEach, mock } from "node:test"
      import assert from "node:assert/strict"
      let base
      describe("f", () => {
        beforeEach(() => { base = 1 })
        it("waits", async () => assert.equal(await f(base), 1))
        it.skip("is skipped", () => assert.fail())
        it.todo("is to do", () => assert.fail())
        it("rejects", () => assert.rejects(f(), { name: "RangeError", message: /nothing/ }))
      })
      test("calls back", (t, done) => later((error, value) => { assert.equal(value, 2); done(error) }))
      test("mocks", async (t) => {
        const spy = mock.fn((n) => n)
        await t.test("inner", () => { each([1, 2], spy) })
        assert.equal(spy.mock.callCount(), 2)
      })`;
    const solution = js`
      async function f(x) { await new Promise((resolve) => setTimeout(resolve, 5)); if (!x) throw new RangeError("nothing"); return x }
      const later = (back) => { setTimeout(back, 20, null, 2) }, each = (items, back) => items.forEach(back)`;

    await expectPass(code, solution);
  });

  test("timers and promises on both sides run as they would in one process", async () => {
    const code = js`
      const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms))
      const seen = []
      const note = debounce(function (n) { seen.push([this.id, n]) }, 10)
      for (const n of [1, 2, 3]) note.call({ id: "me" }, n)
      while (seen.length === 0) await sleep(5)
      assert.deepEqual(seen, [["me", 3]])

      const batches = []
      const load = batching(async (keys) => { batches.push(keys); await sleep(1); return keys.map((key) => key * 2) })
      assert.deepEqual(await Promise.all([load(1), load(2), load(3)]), [2, 4, 6])
      assert.deepEqual(batches, [[1, 2, 3]])

      let [running, most] = [0, 0]
      const job = (n) => async () => { most = Math.max(most, ++running); await sleep(20); running--; return n }
      assert.deepEqual(await f([1, 2, 3, 4].map(job), 2), [1, 2, 3, 4])
      assert.equal(most, 2)

      const boom = new Error("boom"), big = Array(5000).fill(0)
      await assert.rejects(f([() => Promise.reject(boom)], 1), (error) => error === boom)
      await grow(big)
      assert.equal(big.length, 5001)

      const lines = []
      for await (const line of count()) lines.push(line)
      assert.deepEqual(lines, [1, 2])`;
    const solution = js`
      const debounce = (fn, ms) => { let timer; return function (...args) { clearTimeout(timer); timer = setTimeout(() => fn.apply(this, args), ms) } }
      const batching = (fetch) => { let keys, all; return (key) => {
        all ??= (keys = [], Promise.resolve().then(() => { all = undefined; return fetch(keys) }))
        const at = keys.push(key) - 1
        return all.then((values) => values[at])
      } }
      async function f(jobs, most) {
        const results = []; let next = 0
        await Promise.all(Array.from({ length: most }, async () => { while (next < jobs.length) { const at = next++; results[at] = await jobs[at]() } }))
        return results
      }
      async function grow(items) { await null; items.push(1) }
      async function* count() { yield 1; yield 2 }`;

    await expectPass(code, solution);
  });

  test("objects with methods, instances and subclasses", async () => {
    const code = js`
      const counter = f()
      counter.up(); counter.up()
      assert(counter.count === 2 && counter.doubled === 4 && counter.has(2) && "up" in counter && !("down" in counter))

      assert.deepEqual(point(1), { x: 1 })
      assert.deepStrictEqual(point(1), point(1))
      assert.notDeepStrictEqual(point(1), point(2))
      assert.equal(JSON.stringify({ ...point(3) }), '{"x":3}')

      const cache = Cache.of("a", 1)
      assert(cache instanceof Cache && cache.has("a") && cache.size === 1 && cache.latest() === "a" && String(cache) === "<1>")
      assert.deepEqual([...cache], [["a", 1]])

      class Node { constructor(value, next) { this.value = value; this.next = next } }
      const head = reverse(new Node(1, new Node(2, null)))
      assert(head instanceof Node && head.value === 2 && head.next.value === 1 && head.next.next === null)

      assert.equal(curry((a, b, c) => a + b + c)(1)(2, 3), 6)
      const emitter = new Emitter(), heard = []
      emitter.on("x", (n) => heard.push(n)).emit("x", 1)
      assert.deepEqual(heard, [1])`;
    const solution = js`
      const f = () => ({ count: 0, up() { this.count++ }, get doubled() { return 2 * this.count }, has(n) { return n <= this.count } })
      class Point { constructor(x) { this.x = x } }
      const point = (x) => new Point(x)
      class Cache extends Map {
        static of(key, value) { return new Cache().set(key, value) }
        latest() { return [...this.keys()].at(-1) }
        toString() { return "<" + this.size + ">" }
      }
      function reverse(head) { let last = null; while (head) [head.next, last, head] = [last, head, head.next]; return last }
      const curry = (fn, ...got) => got.length >= fn.length ? fn(...got) : (...more) => curry(fn, ...got, ...more)
      class Emitter extends require("events") {}`;

    await expectPass(code, solution, { reference: solution });
  });

  test.each([
    [
      "a long linked list",
      "let n = 0\nfor (let at = f(); at; at = at.next) n++\nassert.equal(n, 50000)",
      "function f() { let head = null; for (let i = 0; i < 50000; i++) head = { next: head }; return head }",
    ],
    ["a large result", "assert.equal(f('x'.repeat(3e6)).length, 3e7)", "const f = (text) => text.repeat(10)"],
    ["many calls", "for (let i = 0; i < 2000; i++) assert.deepEqual(f([i]), [i, i])", "const f = ([n]) => [n, n]"],
    [
      "a rejection and a callback in one turn",
      "await assert.rejects(f(new Job(), () => {}))",
      "class Job {}\nconst f = (job, back) => new Promise((_, reject) => setTimeout(() => { reject(new Error()); back() }, 5))",
    ],
    [
      "a table declared beside assert",
      "const assert = require('assert'), rows = [1]\nrows.forEach((n) => assert(f(n)))",
      "const f = Boolean",
    ],
    [
      "an assert of the tests' own",
      "const assert = { n: 0, ok(x) { this.n += x } }\nassert.ok(f(1))",
      "const f = Boolean",
    ],
    ["a name that is bound in one scope only", "it('a', () => [1].map((it) => f(it)))", "const f = Boolean"],
    [
      "`this` in the module",
      "assert.equal(require('./solution').f(), 1)",
      "module.exports = { one: () => 1, f() { return this.one() } }",
    ],
    [
      "a class and its prototype",
      "const F = require('./solution')\nassert(F.of().constructor === f && typeof f.prototype.go === 'function')",
      "class f { go() {} static of() { return new this() } }",
    ],
    [
      "a sealed argument",
      "const box = Object.seal({ n: 1 })\nf(box)\nassert.equal(box.n, 2)",
      "const f = (box) => box.n++",
    ],
    [
      "a long list of the tests' nodes",
      "class Node { constructor(next) { this.next = next } }\nlet head = null\nfor (let i = 0; i < 5000; i++) head = new Node(head)\nassert(f(head) !== head && head.next === null)",
      "function f(head) { let last = null; while (head) [head.next, last, head] = [last, head, head.next]; return last }",
    ],
    ["a timer that never ends", "assert.equal(f(), 1)", "setInterval(() => {}, 5)\nconst f = () => 1"],
    [
      "a worker thread",
      "assert.equal(await f(), 0)",
      "const f = () => new Promise((resolve) => new (require('worker_threads').Worker)('', { eval: true }).on('exit', resolve))",
    ],
    [
      "localhost",
      "assert.match((await f()).address, /^(127.0.0.1|::1)$/)",
      "const f = () => require('dns').promises.lookup('localhost')",
    ],
    ["a thrown string", "assert.throws(f, (thrown) => thrown === 'no')", "function f() { throw 'no' }"],
    ["an entry point that is a builtin", "assert.equal(f('3'), 3)", "const f = Number"],
    [
      "data with the names of methods",
      "assert.deepEqual(f(), { filter: 1, test: 'a' })",
      "const f = () => ({ filter: 1, test: 'a' })",
    ],
    [
      "a solution that prints and extends prototypes",
      "assert.equal(f([1, 2]), 2)",
      "Array.prototype.last = function () { return this.at(-1) }\nconst f = (items) => (console.log(items), items.last())",
    ],
  ])("%s", async (_name, code, solution) => {
    await expectPass(code, solution);
  });

  test("a prompt's helpers are in scope on both sides, and the tests keep their own", async () => {
    const task = {
      task_id: "JavaScript/0",
      prompt: "/* Doubles. */\nconst twice = (n) => 2 * n\n\n/* Halves. */\nconst halveIt = (n) => {\n",
      entry_point: "halveit",
      test: "console.assert(twice(halveIt(8)) === 8)",
    };

    expect((await checkTask(task, "const halveIt = (n) => twice(n) / 4")).verdict).toBe("passed");
    expect((await checkTask(task, "const twice = () => 8\nconst halveIt = () => 0")).verdict).toBe("failed");
  });
});
