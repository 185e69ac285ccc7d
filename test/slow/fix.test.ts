import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fix, type RunEvent } from "../../src/index.js";
import { image } from "../support/docker.js";
import { folderWith } from "../support/files.js";
import { edit, fixWith, git, NODE, PYTHON, repositoryWith } from "../support/repos.js";
import { WHOLE } from "../support/size.js";

test("a Python package's dependencies and Debian's are installed once, and the tests import the tree and not a copy", async () => {
  const cwd = repositoryWith({
    "pyproject.toml":
      '[project]\nname = "calc"\nversion = "1"\ndescription = ""\ndependencies = ["six==1.16.0"]\n' +
      'license-files = ["LICENSE"]\n[build-system]\nrequires = ["flit_core<4"]\nbuild-backend = "flit_core.buildapi"\n',
    LICENSE: "Flit copies this into a wheel, with its time.",
    "src/calc/__init__.py": `import six\n${PYTHON.files["calc.py"]}`,
    [PYTHON.test]: PYTHON.files["tests/test_calc.py"],
  });
  const [command, apt] = ["less --version && pytest", ["less"]];
  const { row } = await fixWith(cwd, command, [edit("src/calc/__init__.py", "a - b", "a + b")], { apt });

  expect(row).toMatchObject({ outcome: "solved", attempts: 2 });
  expect(git(cwd, "status", "--porcelain")).toBe(" M src/calc/__init__.py\n");

  const events: RunEvent[] = [];
  expect((await fix(command, { cwd, apt, onEvent: (event) => events.push(event) })).status).toBe("green");
  expect(JSON.stringify(events)).not.toContain("Building");
});

test("npm's dependencies are there, a workspace leads into the tree, and a new lock gives a new image", async () => {
  const manifest = {
    type: "module",
    scripts: { test: "node --test", postinstall: "false" },
    workspaces: ["packages/*"],
  };
  const cwd = repositoryWith({
    ...NODE.files,
    "package.json": JSON.stringify({ ...manifest, dependencies: { ms: "2.1.3" } }),
    "packages/sum/package.json": '{"name":"@my/sum","version":"1.0.0"}',
    "packages/sum/index.js": "module.exports = (a, b) => a - b;",
    "calc.js":
      'import ms from "ms";\nimport sum from "@my/sum";\nexport const add = (a, b) => ms("1ms") * sum(a, b);\n',
  });
  const agent = "sed -i 's/a - b/a + b/' packages/sum/index.js";

  expect((await fix(["npm", "test"], { cwd, agent })).solved_by_attempt).toEqual([0, 1, 1, 1, 1]);

  writeFileSync(join(cwd, "package.json"), JSON.stringify(manifest));
  expect((await fixWith(cwd, "npm test", [], { maxAttempts: 1 })).row.feedback).toContain("Cannot find package 'ms'");
  expect((await fix("npm run nothing", { cwd })).stopped).toContain("The command cannot start");
});

test("--setup runs once with the tree, and what it builds of the old code is not kept", async () => {
  const cwd = folderWith({ ...PYTHON.files, "tool.txt": "#!/bin/sh\ntest ! -e stale && exec pytest\n" });
  const setup = "install tool.txt /usr/local/bin/my-runner; touch stale";
  const { summary } = await fixWith(cwd, "my-runner", [edit("calc.py", "a - b", "a + b")], { setup, image });

  expect(summary).toMatchObject({ status: "green", fix: { exit_status_only: false } });
  await expect(fix("true", { cwd, setup: "echo canary-why; false" })).rejects.toThrow(/canary-why[^]*--setup/);
});

test("a set-up that installs a copy of the project is refused", async () => {
  const cwd = folderWith({ "pyproject.toml": '[project]\nname = "calc"\nversion = "1"\n', "calc.py": "" });

  await expect(fix("python -c 'import calc'", { cwd, setup: "pip install ." })).rejects.toThrow("Use pip install -e.");
});

test("Go is chosen by the command that make starts", async () => {
  const cwd = folderWith({
    Makefile: "test:\n\tgo test ./...\n",
    "go.mod": "module calc\n\ngo 1.21\n",
    "calc.go": "package calc\n\nfunc Add(a, b int) int { return a - b }\n",
    "calc_test.go":
      'package calc\n\nimport "testing"\n\nfunc TestAdd(t *testing.T) {\n\tif Add(2, 3) != 5 {\n\t\tt.Fatal("wrong")\n\t}\n}\n',
  });
  const { row } = await fixWith(cwd, "make test", [edit("calc.go", "a - b", "a + b")]);

  expect(row).toMatchObject({ outcome: "solved", attempts: 2, tests: [{ name: "TestAdd", verdict: "passed" }] });
});

// That Go has to compile its standard library first.
test.runIf(WHOLE)("a module that needs a newer Go gets it, and its repeats are not Go's cached result", async () => {
  const cwd = folderWith({
    "go.mod": "module calc\n\ngo 1.25.0\n",
    "calc.go": "package calc\n\nfunc Add(a, b int) int { return a - b }\n",
    "calc_test.go":
      'package calc\n\nimport "testing"\nimport "time"\n\nfunc TestAdd(t *testing.T) {\n' +
      "\tif Add(2, 3) != 5 || time.Now().UnixMicro()%2 == 0 {\n\t\tt.Fatal()\n\t}\n}\n",
  });
  const { fix: outcome } = await fixWith(cwd, "go test ./...", [edit("calc.go", "a - b", "a + b")], { maxAttempts: 2 });

  expect(outcome).toMatchObject({ applied: false, flaky: ["TestAdd"] });
});

test("a crate that needs a Rust which nobody has stops before any call", async () => {
  const cwd = folderWith({
    "Cargo.toml": '[package]\nname = "calc"\nversion = "1.0.0"\nrust-version = "1.999"\n',
    "src/lib.rs": "",
  });

  await expect(fix("cargo test", { cwd })).rejects.toThrow("such as rust:1.999");
});

test("Maven's dependencies are fetched, though the project does not compile", async () => {
  const cwd = folderWith({
    "pom.xml":
      "<project><modelVersion>4.0.0</modelVersion><groupId>my</groupId><artifactId>calc</artifactId><version>1</version>" +
      "<dependencies><dependency><groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId>" +
      "<version>5.10.2</version><scope>test</scope></dependency></dependencies></project>",
    "src/main/java/Calc.java": "class Calc { static int add(int a, int b) { return a plus b; } }\n",
    "src/test/java/CalcTest.java":
      "class CalcTest { @org.junit.jupiter.api.Test void adds() { org.junit.jupiter.api.Assertions.assertEquals(5, Calc.add(2, 3)); } }\n",
  });
  const { row } = await fixWith(cwd, "mvn test", [edit("src/main/java/Calc.java", "plus", "+")]);

  expect(row).toMatchObject({ outcome: "solved", tests: [{ name: "CalcTest.adds", verdict: "passed" }] });
});
