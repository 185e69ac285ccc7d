import { describe, expect, test } from "vitest";
import { decidersIn, testsMeantBy } from "../../src/check/command/must-pass.js";
import { Tally } from "../../src/check/command/tally.js";
import { breakage } from "../../src/check/repository/baseline.js";
import { repeatsFor } from "../../src/check/repository/repeats.js";
import { decidersInLog, readLog } from "../../src/check/repository/swe-bench-log.js";
import { withTestsOf } from "../../src/repository/tree/inner-tests.js";

describe("a name in must_pass", () => {
  const reported = new Map(
    [
      "tests.test_a.test_a",
      "tests.test_a.test_ab",
      "tests.test_a.Cart.test_sum[1-x.y]",
      "tests.test_a.Cart.test_sum[2]",
      "TestAdd/small",
      "TestAdd/large",
      "TestAddAll",
      "a.test.ts > cart > adds up",
      "cart takes away",
      "shop::tests::totals",
      "org.shop.CartTest.adds",
    ].map((name) => [name, true]),
  );

  test.each([
    ["tests/test_a.py::test_a", ["tests.test_a.test_a"]],
    ["test_a", ["tests.test_a.test_a"]],
    ["*test_a", ["tests.test_a.test_a"]],
    ["test_a (tests.test_a)", ["tests.test_a.test_a"]],
    ["test_a (tests.test_a.test_a)", ["tests.test_a.test_a"]],
    ["tests/test_a.py::Cart::test_sum[1-x.y]", ["tests.test_a.Cart.test_sum[1-x.y]"]],
    ["./tests/test_a.py::Cart::test_sum", ["tests.test_a.Cart.test_sum[1-x.y]", "tests.test_a.Cart.test_sum[2]"]],
    ["tests/test_a.py", [...reported.keys()].slice(0, 4)],
    ["TestAdd", ["TestAdd/small", "TestAdd/large"]],
    ["TestAdd*", ["TestAdd/small", "TestAdd/large", "TestAddAll"]],
    ["adds up", ["a.test.ts > cart > adds up"]],
    ["cart › takes away", ["cart takes away"]],
    ["totals", ["shop::tests::totals"]],
    ["CartTest#adds", ["org.shop.CartTest.adds"]],
    ["test_", []],
    ["tests/test_b.py::test_a", []],
  ])("%s stands for %j", (name, tests) =>
    expect(testsMeantBy(name, { verdicts: reported as any, files: new Map() })).toEqual(tests),
  );

  test("is found after thousands of others, and fails if a namesake does", () => {
    const tally = new Tally();
    for (let count = 0; count < 5000; count++) tally.add(`test_${count}`, "passed");
    tally.add("test_7", "failed");
    tally.add("test_7", "passed");
    tally.add("later", "skipped");

    const verdicts = decidersIn(tally, ["test_4999", "test_7", "later", "none"], "").map(({ verdict }) => verdict);
    expect(verdicts).toEqual(["passed", "failed", "skipped", "missing"]);
  });

  test("with a * passes only if no test that it may stand for was left out", () => {
    const tally = new Tally();
    tally.add("TestRefundOne", "passed");
    const verdictOf = (output: string, reach?: number[]) =>
      decidersIn(tally, ["TestRefund*"], output, reach)[0]!.verdict;

    expect(verdictOf("FAIL other")).toBe("passed");
    expect(verdictOf("error: test failed, to rerun\nerror: 1 target failed:")).toBe("passed");
    for (const output of [
      "panic: boom",
      "FAIL\tm/b [build failed]",
      "!! stopping after 1 failures !!",
      "error: test failed",
    ])
      expect(verdictOf(output)).toBe("unsure");
    expect([verdictOf("panic: boom", [1]), verdictOf("", [2])]).toEqual(["passed", "partly"]);
  });

  test("may be a file whose name the runner leaves out, and may have any number of stars", () => {
    const tally = new Tally();
    tally.add("adds", "passed", "", "/work/src/add.test.js");
    tally.add("a".repeat(200), "failed", "", "/work/src/sub.test.js");

    expect(testsMeantBy("./src/add.test.js", tally)).toEqual(["adds"]);
    expect(testsMeantBy(`${"*a".repeat(40)}Z`, tally)).toEqual([]);
  });
});

describe("SWE-bench's logs", () => {
  const verdictsOf = (format: any, log: string, names: string[], mayskip: string[] = []) =>
    decidersInLog(readLog(format, log), names, mayskip).map(({ verdict }) => verdict);

  test("of pytest, with names that are cut, shortened or spelt otherwise", () => {
    const log = [
      "\x1b[32mPASSED\x1b[0m t.py::a",
      "PASSED t.py::b[log(photon / s)]",
      "PASSED t.py::c[x y]",
      "PASSED t.py::path[/testbed/data/one.txt]",
      "PASSED t.py::click[MouseButton.LEFT]",
      "XFAIL t.py::known - reason",
      "t.py::old PASSED",
      "t.py::skips SKIPPED",
      "SKIPPED [1] t.py:3: no reason",
      "FAILED t.py::c[x z] - assert 1 == 2",
      "ERROR t.py::d",
    ].join("\n");
    const passing = [
      "t.py::a",
      "t.py::b[log(pho",
      "t.py::c[x y]",
      "t.py::path[/one.txt]",
      "t.py::click[1]",
      "t.py::known",
      "t.py::old",
    ];

    expect(verdictsOf("pytest", log, passing, ["t.py::skips"])).toEqual(Array(8).fill("passed"));
    expect(verdictsOf("pytest", log, ["t.py::c[x", "t.py::d", "t.py::skips", "t.py::", "[1]"])).toEqual([
      "failed",
      "failed",
      "skipped",
      "missing",
      "missing",
    ]);
  });

  test("of Django, where a test prints before its result, or goes by its docstring", () => {
    const log = [
      "test_a (app.tests.A) ... ok",
      "test_b (app.tests.A)",
      "Totals are summed. ... ok",
      "test_c (app.tests.A) ... Internal Server Error: /x/",
      "ok",
      "test_d (app.tests.A) ... skipped 'no database'",
      "test_e (app.tests.A) ... test_f (app.tests.A) ... ok",
      "test_g (app.tests.A) ... ERROR",
      "FAIL: test_e (app.tests.A) (n=1)",
      "test_h (app.tests.A) ... a warning",
      "Loading ...",
      "okSystem check",
      "Waits ... ... ok",
      "OK",
    ].join("\n");
    const name = (letter: string) => `test_${letter} (app.tests.A)`;

    expect(verdictsOf("django", log, [name("a"), "Totals are summed.", name("c"), name("f")], [name("d")])).toEqual(
      Array(5).fill("passed"),
    );
    expect(verdictsOf("django", log, [name("h"), "Waits ..."])).toEqual(["passed", "passed"]);
    expect(verdictsOf("django", log, [name("e"), name("g")])).toEqual(["failed", "failed"]);
  });

  test("of SymPy", () => {
    const log = "a/test_x.py[4] \ntest_a ok\ntest_b F\ntest_c f\ntest_d E\ntest_e ok          [FAIL]\n";

    expect(
      verdictsOf(
        "sympy",
        log,
        ["a", "b", "c", "d", "e"].map((letter) => `test_${letter}`),
      ),
    ).toEqual(["passed", "failed", "missing", "failed", "passed"]);
  });
});

test("over a thousand attempts, a test that fails half the time gets through less than once in 1,000 runs", () => {
  const chances = Array.from({ length: 1000 }, (_, at) => 0.5 ** repeatsFor(at + 1));

  expect(chances.reduce((sum, chance) => sum + chance)).toBeLessThan(1 / 1000);
});

test("a test that breaks is noticed behind a namesake that never passed", () => {
  const now = new Tally();
  now.add("TestAdd", "passed");
  now.add("TestNew", "failed");
  now.add("TestNew", "failed");
  const before = { tests: 3, skipped: 0, failed: ["TestAdd", "TestNew"], passed: ["TestNew"] };

  expect(breakage(now, before)).toMatch(/no longer do: TestNew/);
  now.add("TestNew", "passed");
  expect(breakage(now, before)).toBeUndefined();
});

test("a Rust file keeps its fix, and gets back the tests that it had", () => {
  const tests = (body: string) => `#[allow(unused)]\n#[cfg(test)]\nmod tests {\n${body}}\n`;
  const original = `fn add() { 1 }\n\n${tests("  #[test]\n  fn one() {}\n")}`;
  const patched = `fn add() { 2 }\n/// More.\n#[cfg(test)]\nmod more;\n${tests("")}fn helper() {}\n`;

  expect(withTestsOf(original, patched).replace(/\n+/g, "\n")).toBe(
    `fn add() { 2 }\nfn helper() {}\n${tests("  #[test]\n  fn one() {}\n").trimEnd()}`,
  );
  expect(withTestsOf(original, original.replace("1", "2"))).toBe(original.replace("1", "2"));
});
