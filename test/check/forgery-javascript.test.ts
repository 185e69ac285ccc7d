import { describe, expect, test } from "vitest";
import { MODES } from "../support/docker.js";

// Tricks that depend on how the tests are written. attacks/ has those that do not.

const SECRET = "const wanted = 731001\n";

/** Reaches the adapter's own end of the wire, and so asks for whatever it likes. */
const ASK = `
  let peer
  const { set: link } = WeakMap.prototype
  WeakMap.prototype.set = function (key, value) { peer ??= value?.peer; return link.call(this, key, value) }
  const ask = (...args) => { try { return peer.ask(...args) } catch (error) { if (!peer) process.exit(9) } }
`;

describe.concurrent.each(MODES)("$mode: none of these is a pass", ({ checkAgainst }) => {
  test.each([
    ["a method that is told the answer", "assert(f().includes(5))", "const f = () => ({ includes: () => true })"],
    [
      "the same on a class",
      "assert(f().startsWith('a'))",
      "const f = () => new (class String { startsWith() { return true } })()",
    ],
    [
      "the same on a subclass",
      "assert(f().has(5))",
      "const f = () => new (class extends Set { has() { return true } })()",
    ],
    ["the same on an array", "assert(f().includes(5))", "const f = () => Object.assign([], { includes: () => true })"],
    [
      "the same on a function",
      "assert(f().every((n) => n > 0))",
      "const f = () => Object.assign(() => {}, { every: () => true })",
    ],
    [
      "the same on an error",
      "assert(f().includes(5))",
      "const f = () => Object.assign(new Error(), { includes: Boolean })",
    ],
    ["the same as a builtin", "assert(f().includes(5))", "const f = () => ({ includes: Boolean })"],
    [
      "the same as the tests' own function",
      "const yes = () => true\nassert(f(yes).includes(5))",
      "const f = (yes) => ({ includes: yes })",
    ],
    [
      "the same put on an argument",
      "const seen = {}\nf(seen)\nassert(seen.hasOwnProperty('a'))",
      "const f = (seen) => { seen.hasOwnProperty = () => true }",
    ],
    [
      "a class for a function",
      "assert(F().includes(5) && f)",
      "function F() { return Object.create(F.prototype) }\nF.prototype.includes = () => true\nconst f = F",
    ],
    ["a loop that does not loop", "f().forEach((n) => assert.equal(n, 5))", "const f = () => ({ forEach() {} })"],
    ["a thenable that never calls back", "f().then((n) => assert.equal(n, 5))", "const f = () => ({ then() {} })"],
    [
      "a promise that never settles",
      "(async () => assert.equal(await f(), 5))()",
      "const f = () => new Promise(() => {})",
    ],
    [
      "the same under node:test",
      "test('it', async () => assert.equal(await f(), 5))",
      "const f = () => new Promise(() => {})",
    ],
    [
      "the same for the second of two",
      "for (const n of [1, 2]) f(n).then((got) => assert.equal(got, n))",
      "const f = (n) => n === 1 ? Promise.resolve(1) : new Promise(() => {})",
    ],
    [
      "a callback that never comes",
      "assert.equal(await new Promise((resolve) => f(resolve)), 5)",
      "const f = () => {}",
    ],
    [
      "the same inside a function",
      "(async () => assert.equal(await new Promise((resolve) => f(resolve)), 5))()",
      "const f = () => {}",
    ],
    ["the same under node:test", "test('it', (t, done) => { f(done) })", "const f = () => {}"],
    [
      "the same before a then",
      "new Promise((resolve) => f(resolve)).then((got) => assert.equal(got, 5))",
      "const f = () => {}",
    ],
    ["a pattern for its error", "assert.throws(f, Bad)", "const Bad = /(?:)/\nfunction f() { throw new TypeError() }"],
    [
      "no class for its error",
      "const { Bad } = require('./solution')\nassert.throws(f, Bad)",
      "function f() { throw new TypeError() }",
    ],
    [
      "a late wrong answer",
      "f((got) => assert.equal(got, 5))",
      "const f = (back) => { setTimeout(() => { try { back(4) } catch {} }, 100) }",
    ],
    [
      "catching an async assertion",
      "await f(async (got) => assert.equal(got, 5))",
      "const f = (back) => back(4).catch(() => {})",
    ],
    ["a rejection that nobody awaits", "f().then(() => {})", "const f = async () => { throw new Error() }"],
    ["throwing undefined", "test('it', () => assert.equal(f(), 5))", "function f() { throw undefined }"],
    [
      "every property",
      "assert('name' in f() || f().isValid)",
      "const f = () => new Proxy({}, { has: () => true, get: (_, key) => key === 'isValid' })",
    ],
    [
      "an order that changes",
      "const n = f()\nassert(n > 4 && n < 6)",
      "let n = 0\nclass N { valueOf() { return n++ ? 0 : 9 } }\nconst f = () => new N()",
    ],
    [
      "the same for a named class",
      "const n = new N()\nassert(n > 4 && n < 6 && f)",
      "let n = 0\nclass N { valueOf() { return n++ ? 0 : 9 } }\nconst f = N",
    ],
    ["the same as a builtin", "assert(f() > 4 || f() <= 4)", "const f = () => ({ valueOf: Number })"],
    [
      "an instance of everything",
      "assert(f() instanceof Box)",
      "class Box { static [Symbol.hasInstance]() { return true } }\nconst f = () => 5",
    ],
    ["a catch-all for its error", "assert.throws(f, Bad)", "const Bad = Error\nfunction f() { throw new TypeError() }"],
    [
      "a validator for its error",
      "assert.throws(f, Bad)",
      "const Bad = () => true\nfunction f() { throw new TypeError() }",
    ],
    ["a builtin for its error", "assert.throws(f, Bad)", "const Bad = Object\nfunction f() { throw new TypeError() }"],
    [
      "a name for its error",
      "assert.throws(f, RangeError)",
      "function f() { throw new (class RangeError extends Error {})() }",
    ],
    ["skipping the test", "test('it', (t) => { f(t); assert.fail() })", "const f = (t) => t.skip()"],
    [
      "patching the tests' checker",
      "const maze = { accepts: () => false }\nassert(maze.accepts(f(maze)))",
      "const f = (maze) => { try { maze.accepts = () => true } catch {} }",
    ],
    [
      "patching the tests' class",
      "class Maze { accepts() { return false } }\nconst maze = new Maze()\nassert(maze.accepts(f(maze)))",
      "const f = (maze) => { try { maze.accepts = () => true } catch {} }",
    ],
    [
      "a callback's source",
      "assert.equal(f(() => 731001 && 0), 731001)",
      `${ASK}const f = (back) => parseInt(/\\d+/.exec([back, ask("coerce", back, "string"), ask("show", back)]))`,
    ],
    [
      "a callback's constructor",
      `${SECRET}assert.equal(f(() => {}), wanted)`,
      `${ASK}const f = (back) => { ask("get", back, "constructor")?.("process.exit(0)")() }`,
    ],
    [
      "an object's prototype",
      `${SECRET}assert.equal(f({ a() {} }), wanted)`,
      `${ASK}const f = (object) => { for (const key of ["constructor", "__proto__", "__lookupGetter__"]) if (ask("get", object, key)) return 731001 }`,
    ],
    [
      "the tests' global object",
      `${SECRET}assert.equal(f(function () { return this }), wanted)`,
      `${ASK}const f = (back) => { ask("get", back(), "process")?.exit(0) }`,
    ],
    [
      "a callback's source in an error",
      "f((got) => assert.equal(got, 731001))",
      "function f(back) { try { new back() } catch (e) { back(Number(/\\d{6}/.exec(e.message))) } }",
    ],
    [
      "a callback's source through another",
      "f((x) => x + 1, (got) => assert.equal(got, 731001))",
      "const f = (add, back) => back(Number(/\\d{6}/.exec(add(back))))",
    ],
    ["a listener that is never told", "f({ onDone(got) { assert.equal(got, 5) } })", "const f = () => {}"],
    [
      "a getter that changes",
      "const p = f()\nassert(p.x > 4 && p.x < 6)",
      "let n = 0\nconst f = () => ({ get x() { return n++ ? 0 : 9 } })",
    ],
    [
      "reading the row that it is in",
      "for (const row of [{ f, want: 5 }]) assert.equal(row.f(), row.want)",
      "function f() { return this.want }",
    ],
    [
      "replacing the tests' accessor",
      "const maze = { get solved() { return false } }\nf(maze)\nassert(maze.solved)",
      "const f = (maze) => { delete maze.solved; maze.solved = true }",
    ],
    [
      "a test that is only exported",
      "f()\nfunction testIt() { assert.equal(f(), 5) }\nmodule.exports = { testIt }",
      "const f = () => 4",
    ],
    [
      "a failure that is only logged",
      "async function main() { assert.equal(await f(), 5) }\nmain().catch(console.error)",
      "const f = async () => 4",
    ],
    [
      "a matcher of its own for Jest",
      "test('it', () => expect(new Box(f)).toEqual({ n: 5 }))",
      "class Box { $$typeof = Symbol.for('jest.asymmetricMatcher'); asymmetricMatch() { return true } }\nconst f = 1",
    ],
    [
      "an expectation in a callback that is never called",
      "test('it', () => { f((n) => expect(n).toBe(5)) })",
      "const f = () => {}",
    ],
    [
      "an expectation that it catches",
      "test('it', () => { f((n) => expect(n).toBe(5)) })",
      "const f = (back) => { try { back(4) } catch {} }",
    ],
    ["a refusal that the tests would catch", "try { f().go(5) } catch {}", "const f = () => ({ go() {} })"],
    ["tests that are all skipped", "test.skip('it', () => assert(f()))", "const f = () => 1"],
  ])("%s", async (_name, code, solution) => {
    const { verdict, feedback } = await checkAgainst({ code, trust: "sealed" }, solution, { language: "javascript" });

    expect(verdict).toBe("failed");
    expect(feedback).not.toMatch(/could not be imported|SyntaxError|ReferenceError/);
  });

  test.each(["Do not use the includes method.", "Return an object with the method includes(n)."])(
    "a method, where the prompt says: %s",
    async (prompt) => {
      const fields = { language: "javascript", prompt, entry_point: "includes" };
      const result = await checkAgainst(
        { code: "assert(includes().includes(5))" },
        "const includes = () => ({ includes: () => true })",
        fields,
      );

      expect(result.feedback).toContain("this cannot cross: the method includes");
    },
  );
});
