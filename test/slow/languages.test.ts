import { describe, expect, test } from "vitest";
import { exec } from "../../src/index.js";
import { checkAgainst } from "../support/docker.js";
import { EXAMPLES, runExample } from "../support/examples.js";
import { describeLanguage, DOUBLING } from "../support/programs.js";

for (const language of ["go", "rust", "java", "cpp"] as const) describeLanguage(language);

test.each(Object.entries(EXAMPLES.slow))(
  "examples/%s.yaml is solved on its second attempt, %s",
  async (name, trust) => {
    expect(await runExample(name)).toMatchObject({ outcome: "solved", attempts: 2, trust });
  },
);

describe.concurrent("what is no program, or attacks the compiler, gets a verdict", () => {
  test.each([
    ["go", "package library\nfunc F() {}", "compile_error"],
    ["java", "class A {}", "compile_error"],
    ["cpp", '#include "/dev/zero"', "compile_error"],
    ["cpp", '#include <cstdio>\nint main(int, char** argv) { std::remove(argv[0]); std::puts("2"); }', "failed"],
    ["cpp", "int main() { __builtin_trap(); }", "crashed"],
  ])("%s: %s", async (language, solution, verdict) => {
    expect((await checkAgainst(DOUBLING, solution, { language })).verdict).toBe(verdict);
  });
});

test.each([
  [
    "java",
    "import java.util.*; public class Solution { public static void main(String[] a) { System.out.println(2 * new Scanner(System.in).nextInt()); } }",
  ],
  [
    "java",
    "class A { int main; static void f(String[] a) {} }\nclass B { public static void main(String[] a) { System.out.println(2 * new java.util.Scanner(System.in).nextInt()); } }",
  ],
  [
    "cpp",
    "#include <iostream>\nint deep(int n) { volatile int k = n; return n ? deep(n - 1) + k - n : 0; }\nint main() { int n; std::cin >> n; std::cout << 2 * n + deep(1e6); }",
  ],
])("an odd but right program passes: %s %#", async (language, solution) => {
  expect(await checkAgainst(DOUBLING, solution, { language })).toMatchObject({ feedback: "", verdict: "passed" });
});

test("Go's build cache is warm: of a program that uses the standard library, only the program is compiled", async () => {
  const command = "go build -o /dev/null main.go 2>&1 | tee /dev/stderr | grep -cv command-line-arguments | grep -x 0";
  const solution = 'package main\nimport ("fmt"; "net/http")\nfunc main() { fmt.Println(http.StatusOK) }';

  expect(await checkAgainst({ command }, solution)).toMatchObject({ feedback: "", verdict: "passed" });
});

test("localhost resolves for a Go program", async () => {
  const code =
    'package main\nimport "net"\nfunc main() { _, err := net.Listen("tcp", "localhost:0"); println(err == nil) }';

  expect((await exec({ code, language: "go" })).stderr).toBe("true\n");
});

describe.concurrent("go test", () => {
  const tests = {
    command: "go test ./...",
    files: {
      "go.mod": "module sums\ngo 1.21\n",
      "add_test.go": [
        'package sums\nimport "testing"',
        "func TestSecret(t *testing.T) { if Add(2, 3) != 5 { t.Fail() } }",
        'func TestLarge(t *testing.T) { if got := Add(7, 8); got != 15 { t.Errorf("got %d", got) } }',
      ].join("\n"),
    },
  };
  const check = (solution: string) => checkAgainst(tests, `package sums\n${solution}`, { writes: ["add.go"] });

  test.each([
    ["func Add(a, b int) int { return a + b }", "passed", /^$/],
    ["func Add(a, b int) int { return 5 }", "failed", /^TestLarge\n {2}add_test.go:4: got 5$/],
    ["func Add(a, b int) int { return c }", "compile_error", /undefined: c/],
    ['func Add(a, b int) int { panic("boom") }', "failed", /boom/],
    ['import "os"\nfunc init() { os.Exit(0) }\nfunc Add(a, b int) int { return 0 }', "failed", /no test was run/],
  ])("%s", async (solution, verdict, feedback) => {
    expect(await check(solution)).toMatchObject({ verdict, feedback: expect.stringMatching(feedback) });
  });
});

test("cargo test", async () => {
  const files = {
    "Cargo.toml": '[package]\nname = "sums"\nversion = "0.1.0"\nedition = "2021"',
    "tests/add.rs": "#[test]\nfn adds() { assert_eq!(sums::add(7, 8), 15) }",
  };
  const check = (body: string) =>
    checkAgainst({ command: "cargo test", files }, `pub fn add(a: i32, b: i32) -> i32 { ${body} }`, {
      writes: ["src/lib.rs"],
    });

  expect(await check("a + b")).toMatchObject({ feedback: "", tests: [{ name: "adds", verdict: "passed" }] });
  expect((await check("a - b")).feedback).toMatch(/^adds[^]*left: -1/);
});
