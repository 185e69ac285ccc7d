import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { planProject } from "../../src/repository/project/plan.js";
import { assertMavenFindsSiblings, topOf } from "../../src/repository/project/top.js";
import { loadTree } from "../../src/repository/tree/archive.js";
import { withoutSecretFiles } from "../../src/repository/tree/secrets.js";
import { workspaceOf } from "../../src/repository/workspace.js";
import { SentTasks } from "../../src/task/entries.js";
import { recordOf } from "../../src/input/file-record.js";
import { useImagePattern } from "../../src/task/image-pattern.js";
import { loadTaskSet } from "../../src/task/load.js";
import { readCandidates } from "../../src/task/samples.js";
import { fileWith, folderWith, jsonl } from "../support/files.js";
import { git, PYTHON, repositoryWith, treeOf } from "../support/repos.js";

const TASK = { prompt: "Mend it.", tests: { command: "pytest" } };

async function load(sources: Parameters<typeof loadTaskSet>[0]) {
  const notices: string[] = [];
  const set = await loadTaskSet(sources, { progress: { notify: (message) => notices.push(message) } });
  onTestFinished(() => set.close());

  const tasks = [...set.tasks];
  const tree = () => loadTree(tasks[0]!.repository!.tree!, set.cases.source);

  return { set, tasks, task: tasks[0]!, notices, tree };
}

describe("a task's repository", () => {
  test("holds no task for it and no hidden test, even of a task that is not loaded", async () => {
    const task = (name: string) =>
      JSON.stringify({ ...TASK, repository: { path: ".." }, tests: { command: "pytest", files: `../hidden/${name}` } });
    const root = folderWith({
      "calc.py": "",
      "tasks/a.yaml": task("a"),
      "other/b.jsonl": `${task("b")}\n${task("c")}\n`,
      "samples/elsewhere.json": task("a").replace('".."', '"../.."'),
      ...Object.fromEntries(["a", "b", "c"].map((name) => [`hidden/${name}/test_it.py`, "pass"])),
    });
    const { tree } = await load([join(root, "tasks/a.yaml")]);

    expect([...(await tree()).keys()]).toEqual(["calc.py", "samples/elsewhere.json"]);
  });

  test("is a commit as it was, whatever has happened since, and is stored once", async () => {
    const path = repositoryWith({
      "calc.py": "old",
      ".gitattributes": "calc.py export-ignore",
      "café.bin": Buffer.from([0, 10, 255]),
    });
    symlinkSync("calc.py", join(path, "link"));
    git(path, "add", ".");
    git(path, "commit", "-m", "Link");
    git(path, "tag", "before");
    writeFileSync(join(path, "calc.py"), "the answer");
    git(path, "commit", "-am", "Fix");

    const { tree, set, task } = await load(
      ["a", "b"].map((id) => ({ ...TASK, id, repository: { path, commit: "before" } })),
    );
    const files = await tree();

    expect([...files.keys()]).toEqual([".gitattributes", "café.bin", "calc.py", "link"]);
    expect([files.get("calc.py")!.bytes.toString(), files.get("link")!.kind]).toEqual(["old", "link"]);
    expect([...files.get("café.bin")!.bytes]).toEqual([0, 10, 255]);
    expect(set.tasks.get("b")!.repository!.tree).toEqual(task.repository!.tree);
  });

  test("holds neither its own task, its hidden tests nor a secret, but keeps a fixture and a registry", async () => {
    const dir = folderWith({
      "task.json": JSON.stringify({
        ...TASK,
        repository: { path: "." },
        tests: { command: "pytest", files: "hidden" },
      }),
      "hidden/test_it.py": "canary",
      "calc.py": "",
      ".env": "KEY=canary",
      ".npmrc": "@auth:registry=https://me:canary@npm.example/\n//npm.example/:_authToken=canary\n_password=canary\n",
      "tests/server.key": "fixture",
    });
    const { tree, notices } = await load([join(dir, "task.json")]);
    const files = await tree();

    expect([...files.keys()]).toEqual([".npmrc", "calc.py", "tests/server.key"]);
    expect(files.get(".npmrc")!.bytes.toString()).toBe("@auth:registry=https://npm.example/\n");
    expect(notices.join()).toContain("no check gets them: .env");
  });

  test("Yarn's settings lose their tokens too", () => {
    const text = 'npmScopes:\n  my:\n    npmRegistryServer: "https://npm.example"\n    npmAuthToken: canary\n';

    expect(
      withoutSecretFiles(treeOf({ ".yarnrc.yml": text }))
        .get(".yarnrc.yml")!
        .bytes.toString(),
    ).toBe(text.replace(/ *npmAuth.*\n/, ""));
  });

  test("may hold JSON of its own inside a folder of tasks", async () => {
    const dir = folderWith({
      "one.json": JSON.stringify({ ...TASK, repository: { path: "app" } }),
      "app/package.json": '{"name":"app"}',
    });

    expect((await load([dir])).tasks.map(({ id }) => id)).toEqual(["one"]);
  });

  test.each([
    [{ repository: { path: "/no/such" } }, "repository.path: /no/such is not a folder"],
    [{ repository: {} }, 'needs a "path", or a "workdir"'],
    [{ repository: { workdir: "/app" } }, `is a folder in the task's "image"`],
    [{ repository: { workdir: "app" }, image: "a" }, "must be the absolute path"],
    [{ repository: { workdir: "/app/../etc" }, image: "a" }, "must be the absolute path"],
    [{ repository: { workdir: "/opt/tillgreen" }, image: "a" }, "the sandbox needs for itself"],
    [{ repository: { workdir: "/app", path: "." }, image: "a" }, "Leave one out"],
    [{ repository: { workdir: "/app" }, image: "a", tests: { code: "assert f()" } }, 'its tests are a "command"'],
    [{ tests: { command: "pytest", must_pass: [] } }, "is empty, so it could not fail"],
  ])("%j is refused", (fields, message) => expect(load([{ ...TASK, ...fields }])).rejects.toThrow(message));

  test("an unknown commit is named, and a request can name no folder", async () => {
    const path = repositoryWith(PYTHON.files);

    await expect(load([{ ...TASK, repository: { path, commit: "--nope" } }])).rejects.toThrow(
      /repository.commit: git cannot read/,
    );
    await expect(load(new SentTasks([recordOf({ ...TASK, repository: { path } }, "task")]))).rejects.toThrow(
      "names a folder",
    );
  });
});

describe("SWE-bench", () => {
  const INSTANCE = {
    instance_id: "django__django-1",
    repo: "django/django",
    version: "3.0",
    base_commit: "a".repeat(40),
    problem_statement: "It breaks.",
    hints_text: "canary",
    patch: "the reference",
    test_patch: "diff --git a/tests/app/tests.py b/tests/app/tests.py\ndiff --git a/tests/a.json b/tests/a.json\n",
    FAIL_TO_PASS: '["test_a (app.tests.A)"]',
    PASS_TO_PASS: ["test_b (app.tests.A)"],
  };

  test("an instance gets its official image and its repository's command, and a pattern names another image", async () => {
    const { task, set } = await load([INSTANCE]);

    expect(task).toMatchObject({
      image: "swebench/sweb.eval.x86_64.django_1776_django-1:latest",
      repository: { workdir: "/testbed" },
      tests: { must_pass: ["test_a (app.tests.A)"], command: expect.stringMatching(/--parallel 1 app.tests$/) },
    });
    expect(task.metadata).not.toContain("canary");

    useImagePattern(set.tasks, "mine/{repo}:{version}-{id}");
    expect([...set.tasks][0]!.image).toBe("mine/django/django:3.0-django__django-1");
  });

  test("a row with its own script is run by that, and one that cannot be scored is left out", async () => {
    const eval_script =
      "#!/bin/bash\nexport A=1\ngit apply - <<'END'\nexport CANARY=1\nEND\n: '>>>>> Start Test Output'\npytest -rA x.py\n: '>>>>> End Test Output'\n";
    const { task, set } = await load([
      { ...INSTANCE, repo: "new/one", image: "own:1", eval_script, log_parser: "parse_log_pytest" },
      { ...INSTANCE, instance_id: "unknown", repo: "new/one" },
    ]);

    expect(task).toMatchObject({ image: "own:1", tests: { command: expect.stringMatching(/\npytest -rA x.py\n$/) } });
    expect(task.repository!.prepare).toMatch(/export A=1$/);
    expect(set.leftOut).toEqual([{ task_id: "unknown", reason: expect.stringContaining("whose tests are not known") }]);
  });

  const prediction = { instance_id: "django__django-1", model_name_or_path: "m", model_patch: "```x\n" };

  test.each([
    ["p.jsonl", jsonl([prediction]), "```x\n"],
    ["p.json", JSON.stringify([{ ...prediction, model_patch: null }]), ""],
    ["p.json", JSON.stringify({ [prediction.instance_id]: prediction }), "```x\n"],
    [
      "p.jsonl",
      jsonl([{ task_id: prediction.instance_id, solution: "So:\n```diff\n--- a\n+++ b\n```\n" }]),
      "--- a\n+++ b\n",
    ],
    ["p.jsonl", jsonl([INSTANCE]), "the reference"],
  ])("predictions in %s: %#", async (name, text, patch) => {
    const { set } = await load([INSTANCE]);
    const drafts = [];
    for await (const { draft } of readCandidates(fileWith(name, text), set, () => {})) drafts.push(draft.files);

    expect(drafts).toEqual([[{ path: "fix.patch", content: patch }]]);
  });
});

describe("a member of a workspace", () => {
  test.each([
    [{ "package.json": '\ufeff{"workspaces":["libs/*"]}' }, "package.json", true],
    [{ "package.json": '{"workspaces":{"packages":["./libs/**"]}}' }, "package.json", true],
    [{ "pnpm-workspace.yaml": "packages:\n  - libs/*\n" }, "package.json", true],
    [{ "pnpm-workspace.yaml": "packages:\n  - libs/*\n  - '!libs/a'\n" }, "package.json", false],
    [{ "package.json": '{"workspaces":["apps/*"]}' }, "package.json", false],
    [{ "package.json": '{"workspaces":["libs/*"]}', "libs/a/.git": "" }, "package.json", false],
    [{ "Cargo.toml": '[workspace]\nmembers = ["libs/*"]' }, "Cargo.toml", true],
    [{ "pyproject.toml": '[tool.uv.workspace]\nmembers = ["libs/*"]' }, "pyproject.toml", true],
    [{ "go.work": "use (\n\t./libs/a\n)" }, "go.mod", true],
    [{ "pom.xml": "<module>libs/a</module>" }, "pom.xml", true],
    [{ "settings.gradle.kts": 'include(":libs:a")' }, "build.gradle", true],
  ])("under %j", (files, manifest, isMember) => {
    const top = folderWith({ ...files, [`libs/a/${manifest}`]: "" });

    expect(topOf(join(top, "libs/a"))).toBe(isMember ? top : join(top, "libs/a"));
  });

  test("of Maven's is not left to ask a registry for its sibling", () => {
    const top = folderWith({
      "a/pom.xml": "<parent><groupId>my</groupId></parent><dependency><groupId>my</groupId></dependency>",
    });

    expect(() => assertMavenFindsSiblings(top, "a", "mvn test")).toThrow("mvn test -pl a -am");
  });
});

describe("a project's own toolchain", () => {
  const plan = (command: string, files: Record<string, string>) =>
    planProject(workspaceOf({ base: treeOf(files) }, command, {}), true);

  test.each([
    ["pnpm@9.1.0+sha512.abc", "pnpm@9.1.0"],
    ["yarn@1.22.19", "yarn@1.22.19"],
    ["yarn@4.5.0", "@yarnpkg/cli-dist@4.5.0"],
  ])("%s is installed as it is pinned", (packageManager, name) => {
    const { project } = plan("npm test", { "package.json": JSON.stringify({ packageManager }) });

    expect(project!.steps).toEqual([`npm install --global --force ${name}`]);
  });

  test.each([
    ["node --test", { "package.json": '{"engines":{"node":">=22.1"}}' }, "node:22"],
    ["node --test", { "package.json": '{"engines":{"node":"^20.19 || >=22"}}' }, undefined],
    ["pytest", { "pyproject.toml": '[project]\nrequires-python = ">=3.14"' }, "python:3.14"],
    ["pytest", { "pyproject.toml": '[project]\nrequires-python = ">=3.9,<4"' }, undefined],
  ])("`%s` with %j needs the image %s", (command, files, image) => {
    expect(/the image (\S+),/.exec(plan(command, files).too_old ?? "")?.[1]).toBe(image);
  });
});
