import { describe, expect, test } from "vitest";
import { validate } from "../../src/index.js";
import { checkAgainst, js } from "../support/docker.js";

function checkCode(code: string, solution: string | Record<string, string>, fields = {}) {
  return checkAgainst({ code }, solution, { language: "javascript", ...fields });
}

describe.concurrent("feedback", () => {
  test("every console.assert that fails is listed, and nothing else of the tests", async () => {
    const code =
      "console.assert(f(1) === 1) // secret\nconsole.assert(\n  f(2) /* secret */ === 4\n)\nconsole.assert(f(3) > 5, 'small')";

    expect((await checkCode(code, "const f = (n) => n")).feedback).toBe(
      "console.assert( f(2)  === 4 )\n  f(2) returned 2, expected 4\n" +
        "console.assert(f(3) > 5, 'small')\n  f(3) returned 3, expected more than 5\n  small",
    );
  });

  test("node:test names the tests that failed, and no others", async () => {
    const code = js`
      describe("suite", () => {
        it("secret", () => assert.equal(f(1), 1))
        it("squares", async () => assert.deepStrictEqual([await f(2)], [4]))
        it("throws", () => assert.throws(() => f(3), RangeError))
      })`;
    const { feedback, tests_passed } = await checkCode(code, "const f = (n) => n");

    expect(feedback).toMatch(
      /^squares: assert.deepStrictEqual.*\n {2}f\(2\) returned 2\n {2}got \[ 2 \], expected \[ 4 \]\nthrows: .*\n.*f\(3\).*\n.*Missing expected exception[^\n]*$/,
    );
    expect(tests_passed).toBeGreaterThan(0);
  });

  test("a table that an assertion loops over stays hidden", async () => {
    const { feedback } = await checkCode(
      "assert([[2, 4], [777, 0]].every(([n, wanted]) => f(n) === wanted))",
      "const f = (n) => n",
    );

    expect(feedback).toBe("assert([...].every(([n, wanted]) => f(n) === wanted))\n  f(2) returned 2");
  });

  test("so does one that a named function is given", async () => {
    const code = "const ok = (n) => f(n)\nassert([0, 777].every(ok))";

    expect((await checkCode(code, "const f = (n) => n")).feedback).toBe("assert([...].every(ok))\n  f(0) returned 0");
  });

  test("a heap that Node gives up on is the memory limit", async () => {
    const solution = "const f = () => new Array(3e7).fill(0.5).map(String)";

    expect((await checkCode("assert(f())", solution, { limits: { memory: "64m" } })).verdict).toBe("memory_limit");
  });
});

test("tests that no solution could pass are found beforehand", async () => {
  const programs = [
    "f(",
    "// nothing",
    "assert(1)",
    "const x = require('absent')\nf()",
    "should(f()).be(1)",
    "let x: = f()",
  ];
  const tasks = programs.map((code, id) => ({
    id,
    prompt: "p",
    language: id === 5 ? "ts" : "js",
    entry_point: "f",
    tests: { code },
  }));

  expect((await validate(tasks)).flagged.map(({ problems }) => problems[0]?.message)).toEqual([
    "the tests do not compile: Unexpected token, on line 1 of that code",
    "the tests are empty",
    "the tests never use the entry point, f",
    expect.stringContaining("import absent"),
    expect.stringContaining("use should, which they neither define nor import"),
    expect.stringMatching(/do not compile: .*line 1/),
  ]);
});
