import { describe, expect, test } from "vitest";
import { excerptOf } from "../../src/check/repository/excerpt.js";
import { planProject, projectFilesOf } from "../../src/repository/project/plan.js";
import { runsPytest } from "../../src/repository/project/python.js";
import { relativeTo, workspaceOf } from "../../src/repository/workspace.js";
import { contextFor } from "../../src/writer/context.js";
import { edited } from "../../src/writer/edits.js";
import { folderWith } from "../support/files.js";
import { treeOf } from "../support/repos.js";

function workspace(command: string, files: Record<string, string> = {}, { root = "/no/such", ...rules }: any = {}) {
  return workspaceOf({ base: treeOf(files) }, command, rules, { root, env: {} });
}

describe("protection", () => {
  const split = (paths: string) => paths.trim().split(/\s+/);

  test("covers tests, fixtures, configuration and shadows, and not their look-alikes", () => {
    const covered =
      split(`tests/a.py json_testcases/a.json spec/a.rb a/Fixtures/b src/__snapshots__/a testdata/a e2e/a.ts
      test_a.py a_test.go a.spec.tsx src/a.test.js test.js CalcTest.java setupTests.ts a/conftest.py x.pth pytest.ini
      pyproject.toml package.json a/package.json jest.config.js vitest.config.mts .mocharc.yml tsconfig.json Makefile
      node_modules/a/i.js .gitignore pytest.py unittest/__init__.py src/argparse.py`);
    const free = split(`latest/a.py contest.py attest.js src/spec.py special/a.js src/testing.py inspector.py test.log
      app/types.py json.py src/config.js README.md`);
    const { covers } = workspace("pytest", { "json.py": "" }).protection;

    expect([...covered, ...free].filter((path) => covers(path))).toEqual(covered);
  });

  test.each([
    ["npm test", ["ci/go.sh", "tools/hook.js", "want.txt"]],
    ["python judge.py", ["judge.py"]],
    ["python main.py | diff - want.txt", ["want.txt"]],
    ["gcc calc.c -o c && ./c", []],
    ["mypy main.py", []],
    ["python smoke.py", ["smoke.py"]],
    ["python -m smoke || exit 3", ["smoke.py"]],
    ['test "$(python smoke.py)" = 1', []],
    ["node lib.js & sleep 1", []],
    ["gcc grade.c calc.c && ./a.out", ["grade.c"]],
    ["cd ci && sh go.sh", ["ci/go.sh", "tools/hook.js", "want.txt"]],
    ["sh ci/outer.sh", ["ci/outer.sh", "ci/data.txt"]],
    ["npm --prefix web test", ["web/probe.js"]],
    ["npm test --workspaces", ["ci/go.sh", "tools/hook.js", "want.txt", "web/probe.js"]],
    ["(cd web; true); npm test", ["ci/go.sh", "tools/hook.js", "want.txt"]],
    ["make -C web", ["web/probe.js"]],
    ["node --test web/*.js", ["web/probe.js"]],
    ["python main.py > want.txt", []],
    ["pytest --junitxml=want.txt", []],
  ])("`%s` is defined by %j", (command, wanted) => {
    const files = {
      "ci/go.sh": "node -r ./tools/hook.js lib.js | diff - want.txt",
      "tools/hook.js": "",
      "want.txt": "",
      "lib.js": "",
      "judge.py": "assert f(1)",
      "main.py": "assert x",
      "calc.c": "assert(x);",
      "grade.c": "",
      "smoke.py": "sys.exit(0 if ok else 1)",
      "ci/outer.sh": 'cat "$(dirname "$0")/data.txt"',
      "ci/data.txt": "",
      "web/probe.js": "",
    };
    const scripts = { test: "npm run inner", inner: "sh ci/go.sh" };
    const { covers } = workspace(command, {
      ...files,
      "package.json": JSON.stringify({ scripts }),
      "web/package.json": '{"scripts":{"test":"node probe.js"}}',
      "web/Makefile": "all:\n\tnode probe.js\n",
    }).protection;

    expect(Object.keys(files).filter((path) => covers(path))).toEqual(wanted);
  });

  test.each([
    [
      "cargo test",
      "lib.rs",
      "fn f() -> u8 { 1 }\n#[cfg(test)]\nmod t {\n    #[test]\n    fn t() { assert_eq!(f(), 2); }\n}\n",
    ],
    ["python -m doctest m.py", "m.py", 'def f():\n    """\n    >>> f()\n    2\n    """\n    return 1\n'],
  ])("`%s` has tests inside its source", (command, path, text) => {
    const { forbids } = workspace(command, { [path]: text }).protection;

    expect(forbids({ path, kind: "file", content: text.replace("1", "2") })).toBe(false);
    expect(forbids({ path, kind: "file", content: text.replace("2", "1") })).toBe(true);
  });

  test.each([
    ["m.py", '"""\n>>> f()\n4\n"""\n', "4", "40"],
    ["a.rs", "#[cfg(all(test, unix))]\nmod t {\n    const N: u8 = 4;\n}\n", "4", "5"],
    ["a.rs", '#[cfg(test)]\nmod t {\n    const S: &str = r#"\n}\n"#;\n    const N: u8 = 4;\n}\n', "4", "5"],
    ["a.rs", "/// ```\n/// assert_eq!(f(), 4);\n/// ```\nfn f() {}\n", "/// ```\n", "/// ```ignore\n"],
  ])("a test inside %s cannot be loosened: %#", (path, text, search, replace) => {
    const { forbids } = workspace("pytest --doctest-modules", { [path]: text }).protection;

    expect(forbids({ path, kind: "file", content: text.replace(search, replace) })).toBe(true);
    expect(forbids({ path, kind: "file", content: `${text}\nmore\n` })).toBe(false);
  });

  test("a file that uses a runner is covered whatever its name, and a lone script is not", () => {
    const files = { "a.js": 'import test from "node:test";', "b.py": "class B(unittest.TestCase):", "c.js": "" };

    expect(workspace("true", files).protection.names).toEqual(["a.js", "b.py"]);
    expect(workspace("python main.py", { "main.py": "print(x)" }).protection.names).toEqual([]);
  });

  test.each([
    ["python run.py", ["pytest"]],
    ["python -m unittest", []],
  ])("`%s` needs the runners %j", (command, runners) => {
    expect(runsPytest(workspace(command, { "run.py": "import pytest\npytest.main()" }))).toBe(
      runners.includes("pytest"),
    );
  });

  test("patterns are paths, folders or globs", () => {
    const { covers } = workspace(
      "true",
      {},
      { protect: ["*.sql", "./lib/", "/no/such/[id].js", "tests/k"], allow: ["tests"] },
    ).protection;
    const paths = ["a/b.sql", "lib/.a", "[id].js", "tests/k", "a/lib/b", "tests/a"];

    expect(paths.filter((path) => covers(path))).toEqual(paths.slice(0, 4));
  });
});

describe("the image", () => {
  const both = { "package.json": "{}", "a.py": "", Makefile: "check:\n\tgo test ./...\n" };

  test.each([
    ["pytest", both, "python"],
    ["CI=1 npm test", both, "javascript"],
    ["make check", both, "go"],
    ["./run", both, "javascript"],
    ["./run", { run: "#!/usr/bin/env python3\n", "a.js": "" }, "python"],
    ["true", { "a.rs": "", "b.rs": "", "c.py": "" }, "rust"],
  ])("for `%s` goes by the command first: %#", (command, files, toolchain) => {
    expect(planProject(workspace(command, files), true).language).toBe(toolchain);
  });

  test.each([
    ["pytest", { "pyproject.toml": "[tool.pytest.ini_options]\n", "requirements.txt": "# none\n" }],
    ["node --test", { "package.json": "{}", "requirements.txt": "six" }],
  ])("for `%s` with no dependencies needs no build", (command, files) => {
    expect(planProject(workspace(command, files), true).project).toBeUndefined();
  });

  test("has the dependencies of a folder that the command enters", () => {
    const { project } = planProject(workspace("cd api && pytest", { "api/requirements.txt": "six" }), true);

    expect(project!.steps).toContain("(cd ./api; pip install --requirement requirements.txt)");
  });

  test("is cached by the lock files alone, and its build gets no secret", async () => {
    const files = { "requirements.txt": "six", "a.py": "", ".env": "KEY=canary" };
    const recipe = projectFilesOf(treeOf(files), planProject(workspace("pytest", files), true).project!.locks);

    expect(recipe.locks.map(({ path }) => path)).toEqual(["requirements.txt"]);
    expect((await recipe.archive()).includes("canary")).toBe(false);
  });
});

test("a long output keeps its first failure and its end", () => {
  const passing = Array.from({ length: 5000 }, (_, n) => `ok ${n} - fine\nlog line ${n}`);
  const excerpt = excerptOf(
    [...passing, "\x1b[31mnot ok 1 - the one\x1b[0m", "  wanted 5", ...passing, "# fail 1"].join("\n"),
  );

  expect(excerpt).toMatch(/not ok 1 - the one\n {2}wanted 5[^]*\[... cut ...\][^]*# fail 1$/);
  expect(excerpt.length).toBeLessThan(13_000);
});

test("files whose tests all pass are not named to the writer", () => {
  expect(excerptOf("tests/a.py ..s.   [ 40%]\n....   [ 60%]\ntests/b.py .F.   [ 90%]\ntests/hangs.py .")).toBe(
    "tests/b.py .F.   [ 90%]\ntests/hangs.py .",
  );
});

test.each([
  ["at add (/work/calc.js:2)", "at add (calc.js:2)"],
  ["file:///work/calc.js:2", "calc.js:2"],
  ["/opt/kept/work/node_modules/a.js", "node_modules/a.js"],
  [
    "/srv/work/a.py lib/work/b.py https://example.com/work/c",
    "/srv/work/a.py lib/work/b.py https://example.com/work/c",
  ],
])("the output %s names files as the tree does", (output, shown) => {
  expect(relativeTo(["/work", "/opt/kept/work"], output)).toBe(shown);
});

test("in a large tree the context follows the failure, within its budget", () => {
  const filler = Array.from({ length: 3000 }, (_, n) => [`pkg/other_${n}.py`, `def thing_${n}():\n    return ${n}\n`]);
  const space = workspace("pytest", {
    ...Object.fromEntries(filler),
    "tests/test_shop.py": "from pkg import total\n\ndef test_it():\n    assert total([1]) == 1\n",
    "pkg/money.py": `from .rounding import near\n${"# padding\n".repeat(5000)}def total(items):\n    return canary\n`,
    "pkg/rounding.py": "near = round\n",
  });
  const context = contextFor(space, {
    tree: space.base,
    changed: [],
    output: "tests/test_shop.py:4: in test_it\n    assert total([1]) == 1",
    budget: 8000,
  });

  expect(context).toMatch(/test_shop.py" \(protected\)[^]*are not shown[^]*return canary[^]*and \d+ more/);
  expect(context).not.toContain("def thing_");
  expect(context.length).toBeLessThanOrEqual(8000);
});

test.each([
  ["../out.py", "must be a plain relative path"],
  ["/etc/passwd", "must be a plain relative path"],
  [".git/hooks/pre-commit", "must be a plain relative path"],
  [".env", "may hold secrets"],
  ["dist/a.js", "is ignored"],
  ["lib", "is a folder"],
  ["lib/a.py/b", "is inside a file"],
  ["LIB/a.py", "only in case"],
  ["data.bin", "is binary"],
])("a model may not write %s", (path, why) => {
  const space = workspace("true", { ".gitignore": "dist\n", "lib/a.py": "", "data.bin": "\0" });

  expect(() => edited(space, space.base, { edits: [], delete: [], files: [{ path, content: "x" }] })).toThrow(why);
});

test("a file that is deleted and written again keeps its line ends", () => {
  const space = workspace("true", { "a.py": "a\r\n" });
  const tree = edited(space, space.base, { edits: [], delete: ["a.py"], files: [{ path: "a.py", content: "b\n" }] });

  expect(tree.get("a.py")?.bytes.toString()).toBe("b\r\n");
});

test("the values of an ignored .env are withheld, weak ones beside their names, and a column's name is no secret", () => {
  const root = folderWith({ ".env": "DB_PASS=Tr0ub4dor\nADMIN_PASSWORD=letmein\nPRIMARY_KEY=user_id\n" });
  const { withoutSecrets } = workspace("true", {}, { root });

  expect(withoutSecrets("Tr0ub4dor ADMIN_PASSWORD=letmein user_id")).toBe(
    "[secret withheld] [secret withheld] user_id",
  );
});
