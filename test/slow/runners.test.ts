import { describe, expect, test } from "vitest";
import { checkAgainst, js } from "../support/docker.js";
import { WHOLE } from "../support/size.js";

// Each suite has two tests and one that is skipped. The wrong solution fails the second.

const BODY = js`
  describe("add", () => {
    it("small", () => assert.equal(add(2, 3), 5))
    it("large", () => assert.equal(add(7, 8), 15))
    it.skip("later", () => {})
  })`;

const COMMON_JS = `const assert = require("node:assert"), { add } = require("./solution.js")\n${BODY}`;

const FILES = {
  "jest.test.js": COMMON_JS,
  "jest.config.js": 'module.exports = { testRegex: "jest.test.js", reporters: ["./own.js"] }',
  "own.js": 'module.exports = class { onRunComplete() { require("fs").writeFileSync("own.txt", "done") } }',
  "mocha.js": COMMON_JS,
  ".mocharc.json": '{ "spec": "mocha.js", "reporter": "xunit", "reporter-option": "output=own.xml" }',
  "vitest.test.mjs": `import assert from "node:assert"\nimport { add } from "./solution.js"\n${BODY}`,
  "vitest.config.mjs": js`
    export default { test: { include: ["vitest.test.mjs"], globals: true, reporters: ["junit"], outputFile: "own.xml" } }`,
  "node.ts": `const { describe, it } = require("node:test")\n${COMMON_JS}`,
  "package.json": '{ "scripts": { "test": "NODE_OPTIONS=--experimental-vm-modules jest --silent" } }',
};

const COUNTED = [
  { feedback: "", verdict: "passed", tests_passed: 2 },
  { feedback: expect.stringMatching(/large[^]*15/i), verdict: "failed", tests_passed: 1 },
];

async function rightAndWrong(check: (body: string) => ReturnType<typeof checkAgainst>) {
  return [await check("a + b"), await check("5")];
}

describe.each([
  { packages: ["jest@30", "mocha@12", "vitest@4", "tsx@4"] },
  ...(WHOLE ? [{ packages: ["jest@29", "mocha@10", "vitest@3", "tsx@4"] }] : []),
])("$packages", ({ packages }) => {
  // Each command names npm, so that they share one image.
  const check = (command: string, solution: string) =>
    checkAgainst({ command: `npm --version >/dev/null; ${command}`, files: FILES }, solution, {
      language: "javascript",
      entry_point: undefined,
      packages,
    });

  test.each([
    "npm test && test -s own.txt",
    "jest --json --reporters=summary",
    "mocha && test -s own.xml",
    "mocha --reporter json --parallel --jobs 2",
    "vitest run && test -s own.xml",
    "npx vitest run --reporter=tap",
    "tsx --test --test-reporter=dot node.ts",
  ])("%s", async (command) => {
    expect(await rightAndWrong((body) => check(command, `exports.add = (a, b) => ${body}`))).toMatchObject(COUNTED);
  });

  test.each([
    ["jest --passWithNoTests nothing", "", "no test was run"],
    ["vitest run --passWithNoTests nothing", "", "no test was run"],
    ["mocha --grep later", "", "Every test was skipped"],
    ["vitest run -t later", "exports.add = 0", "Every test was skipped"],
    ["mocha", "exports.add = (a) => (a === 2 ? 5 : process.exit(0))", "ended before it had reported"],
    ["jest", "exports.add = (", "SyntaxError"],
  ])("`%s` with %j is no pass", async (command, solution, feedback) => {
    expect(await check(command, solution)).toMatchObject({
      verdict: "failed",
      feedback: expect.stringContaining(feedback),
    });
  });
});

test.each(["go test -json ./... >events.json", "GOFLAGS=-mod=mod go test -v=false"])("%s", async (command) => {
  const files = {
    "go.mod": "module sums\ngo 1.21\n",
    "add_test.go": js`
      package sums
      import "testing"
      func TestAdd(t *testing.T) {
        t.Run("small", func(t *testing.T) { if Add(2, 3) != 5 { t.Fail() } })
        t.Run("large", func(t *testing.T) { if Add(7, 8) != 15 { t.Error("not 15") } })
        t.Run("later", func(t *testing.T) { t.Skip() })
      }`,
  };

  expect(
    await rightAndWrong((body) =>
      checkAgainst({ command, files }, `package sums\nfunc Add(a, b int) int { return ${body} }`, {
        writes: ["add.go"],
      }),
    ),
  ).toMatchObject(COUNTED);
});

describe("cargo", () => {
  const files = {
    "Cargo.toml": '[package]\nname = "sums"\nversion = "0.1.0"\nedition = "2021"',
    "tests/add.rs": js`
      #[test] fn small() { println!("hello"); assert_eq!(sums::add(2, 3), 5) }
      #[test] fn large() { print!("hello"); assert_eq!(sums::add(7, 8), 15) }
      #[test] #[ignore] fn later() {}`,
  };
  const check = (command: string, body: string) =>
    checkAgainst({ command, files }, `pub fn add(a: i32, b: i32) -> i32 { ${body} }`, { writes: ["src/lib.rs"] });

  test.each(["cargo test -q >/dev/null", "cargo test -- --nocapture --test-threads=1"])("%s", async (command) => {
    expect(await rightAndWrong((body) => check(command, body))).toMatchObject(COUNTED);
  });

  test.each([
    ["cargo test -q nothing", "a + b", "no test was run"],
    ["cargo test -q", "std::process::exit(0)", "ended before it had reported"],
  ])("`%s` with %j is no pass", async (command, body, feedback) => {
    expect((await check(command, body)).feedback).toContain(feedback);
  });
});

test("a compiled program that has a runner's name is not taken for it", async () => {
  const tests = {
    command: "g++ -o unittest test.cpp && ./unittest",
    files: { "test.cpp": '#include "add.h"\nint main() { return add(7, 8) != 15; }' },
  };
  const check = (body: string) =>
    checkAgainst(tests, `int add(int a, int b) { return ${body}; }`, { language: "cpp", writes: ["add.h"] });

  expect(await check("a + b")).toMatchObject({ feedback: "", verdict: "passed", exit_status_only: true });
  expect((await check("a - b")).verdict).toBe("failed");
});
