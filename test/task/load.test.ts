import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import type { TaskSources } from "../../src/task/entries.js";
import { loadRecordings } from "../../src/task/recording.js";
import { Task } from "../../src/task/task.js";
import { fileWith, folderWith, jsonl } from "../support/files.js";
import { addTask, addTasks, loadCandidates, loadTasks } from "../support/tasks.js";

const YAML = "prompt: Add.\nentry_point: add\ntests:\n  cases:\n    - { args: [1, 2], returns: 3 }\n";

async function problemWith(
  name: string,
  content: string | Buffer,
  load: (path: string) => unknown = (path) => loadTasks([path]),
) {
  const path = fileWith(name, content);

  try {
    await load(path);
  } catch (error: any) {
    if (error.name !== "TillgreenError") throw error;
    return error.message.replaceAll(path, name);
  }
  throw new Error("it was accepted");
}

describe("a task file", () => {
  test("gets its defaults", async () => {
    expect(await loadTasks([fileWith("my-task.YML", YAML)])).toMatchObject([
      {
        id: "my-task",
        language: "python",
        limits: { timeout: 10, memory: 512 << 20, cpus: 1, pids: 64, output: 1 << 20 },
      },
    ]);
  });

  test("takes limits as people write them", async () => {
    const [task] = await loadTasks([
      fileWith("t.yaml", `${YAML}limits: { timeout: 1500ms, memory: 1.5GB, cpus: 2.0, output: 64k }`),
    ]);

    expect(task!.limits).toEqual({ timeout: 1.5, memory: 1.5 * 2 ** 30, cpus: 2, pids: 64, output: 65_536 });
  });

  test.each(["t.yaml", "t.json", "t.jsonl"])("keeps numbers and keys exact in %s", async (name) => {
    const args = '[9007199254740993, 1.0, 1, 1e3, {"b": 1, "2": 2, "__proto__": 3}, {"__proto__": 4}]';
    const text = `{"prompt": "p", "entry_point": "f", "tests": {"cases": [{"args": ${args}, "returns": null}]}}\n`;

    expect((await loadTasks([fileWith(name, text)]))[0]!.tests).toMatchObject({
      cases: [
        {
          args: [
            ["int", "20000000000001"],
            ["float", "1.0"],
            1,
            ["float", "1000.0"],
            ["dict", "b", 1, "2", 2, "__proto__", 3],
            ["dict", "__proto__", 4],
          ],
          returns: null,
        },
      ],
    });
  });

  test("may use anchors, merges, sets and bytes", async () => {
    const cases = "[{ args: [!!set { a }, !!binary aGk=], returns: '(x)' }]";
    const text = `- &base { id: a, prompt: p, entry_point: f, tests: { cases: ${cases} } }\n- { id: b, <<: *base, prompt: q }`;
    const tests = {
      cases: [
        {
          args: [
            ["set", "a"],
            ["bytes", "6869"],
          ],
          returns: "(x)",
        },
      ],
    };

    expect(await loadTasks([fileWith("t.yaml", text)])).toMatchObject([
      { id: "a", prompt: "p", tests },
      { id: "b", prompt: "q", tests },
    ]);
  });

  test("is found through a linked folder, once", async () => {
    const dir = folderWith();
    symlinkSync(folderWith({ "linked.yaml": YAML }), join(dir, "elsewhere"));
    symlinkSync(dir, join(dir, "loop"));

    expect(await loadTasks([dir])).toMatchObject([{ id: "linked" }]);
  });

  test("finds code_file beside itself, in a folder whose other files are passed over", async () => {
    const dir = folderWith({
      "b/task10.yaml": "prompt: p\nentry_point: f\ntests: { code_file: checks/t.py }",
      "b/checks/t.py": "assert f()",
      "b/task9.yaml": YAML,
      "a.jsonl": jsonl(addTasks(2)),
      "a.replay.jsonl": "not tasks",
      ".hidden/x.yaml": "not tasks",
      "out/run.json": "{}",
      "out/inputs/tasks.jsonl": "not tasks",
    });
    const tasks = await loadTasks([dir]);

    expect(tasks.map(({ id }) => id)).toEqual(["add-0", "add-1", "task9", "task10"]);
    expect(tasks[3]!.tests).toEqual({ kind: "code", code: "assert f()" });
  });
});

describe("a bad task file is refused with its file, line and field", () => {
  test.each([
    [YAML.replace("entry_point", "entrypoint"), 't.yaml:2: entrypoint: unknown key. Did you mean "entry_point"?'],
    [YAML.replace("returns", "retuns"), 't.yaml:5: tests.cases[0].retuns: unknown key. Did you mean "returns"?'],
    [`${YAML}limits:\n  cpus: 1\n  time: 3`, 't.yaml:8: limits.time: unknown key. Did you mean "timeout"?'],
    [
      `${YAML}limits: { banana: 3 }`,
      "t.yaml:6: limits.banana: unknown key. The keys here are timeout, memory, cpus, pids, output.",
    ],
    [
      `${YAML}limits: { memory: 512 }`,
      "t.yaml:6: limits.memory: must be a size from 32m to 1024g, such as 512m or 2g.",
    ],
    [`${YAML}limits: { timeout: soon }`, "t.yaml:6: limits.timeout: must be a time"],
    [YAML.replace("[1, 2]", "1"), "t.yaml:5: tests.cases[0].args: must be a list with one item for each argument"],
    [YAML.replace(", returns: 3", ""), 't.yaml:5: tests.cases[0]: needs exactly one of "returns" and "raises".'],
    [
      `${YAML}  code: assert add`,
      't.yaml:3: tests: needs exactly one of "cases", "code", "code_file", "stdio" and "command".',
    ],
    [YAML.replace(/\n +- .*/, " []"), "t.yaml:4: tests.cases: is empty"],
    [
      YAML.replace(/cases:[^]*/, "code_file: /nonexistent.py"),
      "t.yaml:4: tests.code_file: /nonexistent.py: there is no such file.",
    ],
    [YAML.replace("prompt: Add.\n", ""), "t.yaml:1: prompt: is missing."],
    [
      YAML.replace("add", "add; import os"),
      "t.yaml:2: entry_point: must be the name of a function or class, or Class.method.",
    ],
    [`${YAML}language: cobol`, "t.yaml:6: language: must be one of python, javascript"],
    [`${YAML}research: {}`, "t.yaml:6: research.allowed_domains: is required. List the sites"],
    [`${YAML}research: { allowed_domains: [] }`, "t.yaml:6: research.allowed_domains: is empty."],
    [
      `${YAML}research: { allowed_domains: ["https://a.org"] }`,
      "t.yaml:6: research.allowed_domains[0]: must be a domain in ASCII",
    ],
    [
      `${YAML}research: { allowed_domains: ["*.a.org"] }`,
      "t.yaml:6: research.allowed_domains[0]: must be a domain in ASCII",
    ],
    [
      `${YAML}research: { allowed_domains: [p\u0443thon.org] }`,
      "t.yaml:6: research.allowed_domains[0]: must be a domain in ASCII",
    ],
    [`${YAML}rubric: { criteria: [] }`, "t.yaml:6: rubric.criteria: is empty."],
    [
      `${YAML}rubric: { criteria: [a], min_score: 6 }`,
      "t.yaml:6: rubric.min_score: must be a whole number from 1 to 5.",
    ],
    [`${YAML}rubric: [a]`, "t.yaml:6: rubric: must be a mapping, such as"],
    [`${YAML}rubric:\n  criteria:\n    - Tone: calm`, "t.yaml:8: rubric.criteria[0]: must be text. Put quotes"],
    [`${YAML}system: Be brief`, "t.yaml:6: system: must say whose prompt it is"],
    [`${YAML}tools: [shell]`, "t.yaml:6: tools[0]: must be run_code."],
    ["prompt: Explain", 't.yaml:1: this task has neither "tests" nor a "rubric"'],
    ["prompt: p\nrubric: { criteria: [a] }\nholdout: { code: f() }", 't.yaml:3: holdout: needs "tests" beside it.'],
    [
      `${YAML}language: go`,
      't.yaml:3: tests: "cases" needs Python, JavaScript or TypeScript. Test Go with "code", "stdio"',
    ],
    [`${YAML}packages: ["--index-url=x"]`, 't.yaml:6: packages: "--index-url=x" must be the name of a package'],
    [`${YAML}packages: ["a @ file:///etc"]`, 't.yaml:6: packages: "a @ file:///etc" must be the name of a package'],
    [`${YAML}image: "a\\nRUN b"`, "t.yaml:6: image: must be the name of an image"],
    [`${YAML}writes: [../a.py]`, 't.yaml:6: writes: "../a.py" must be a plain relative path'],
    [`${YAML}writes: [a.txt]`, 't.yaml:3: tests: "cases" runs a Python file, and "writes" starts with none.'],
    [YAML.replace("returns: 3", "returns: !date 2024-01-01"), "t.yaml:3: tests: a case holds a !date"],
    [YAML.replace("returns: 3", "returns: undefined"), "t.yaml:5: write !undefined for JavaScript's undefined"],
    ["prompt: p\ntests: { command: pytest, files: absent }", "t.yaml:2: tests.files: "],
    ["prompt: p\ntests: { command: pytest, files: { ../a: b } }", 't.yaml:2: tests.files: "../a" must be a plain'],
    [
      "prompt: p\ntests: { command: pytest, files: { solution.py: a } }",
      "t.yaml:2: tests: its files include solution.py",
    ],
    ["prompt: p\ntests: { stdio: [{ input: a }] }", "t.yaml:2: tests.stdio[0].output: is missing."],
    [`${YAML}prompt: again`, "t.yaml:6: this key appears twice."],
    [YAML.replace("  cases", "\tcases"), "t.yaml:4: YAML does not allow tabs"],
    [YAML.replace("Add.", "Note: add"), "t.yaml:1: this is not valid YAML."],
    [`${YAML}---\n${YAML}`, "t.yaml:1: id: is missing."],
    [YAML.replace("returns: 3", "returns: None"), "t.yaml:5: write null for Python's None"],
    [YAML.replace("[1, 2]", "[(1, 2)]"), "t.yaml:5: write a tuple as a list"],
    [
      YAML.replace("returns", "kwargs: {}, returns"),
      "t.yaml:5: tests.cases[0].kwargs: unknown key. The keys here are args,",
    ],
    [YAML.replace("  cases:\n", ""), 't.yaml:3: tests: must hold "cases:"'],
    [
      YAML.replace("entry_point: ", "entry_point:\u00a0"),
      "t.yaml:2: this is not valid YAML (Implicit keys need to be on a single line). The line holds a no-break space",
    ],
    ["just words", "t.yaml:1: must be a mapping"],
    [" \n", "t.yaml: the file is empty."],
  ])("%#", async (content, message) => {
    expect((await problemWith("t.yaml", content)).slice(0, message.length)).toBe(message);
  });

  test("in JSON and JSON Lines too", async () => {
    const pretty = JSON.stringify([addTask(), addTask({ id: "b", limits: { cpu: 1 } })], null, 2);
    const line = pretty.split("\n").findIndex((text) => text.includes('"cpu"')) + 1;

    expect(await problemWith("t.json", pretty)).toBe(`t.json:${line}: limits.cpu: unknown key. Did you mean "cpus"?`);
    expect(await problemWith("t.json", pretty.replace('"cpu": 1', '"cpu": one'))).toMatch(
      `t.json:${line}: this is not valid JSON`,
    );
    expect(await problemWith("t.json", pretty.replace('"cpu": 1', '"cpu" 1'))).toMatch(
      `t.json:${line}: this is not valid JSON`,
    );
    expect(await problemWith("t.jsonl", `\n${jsonl([addTask(), addTask({ prompt: 1 })])}`)).toBe(
      "t.jsonl:3: prompt: must be text.",
    );
    expect(await problemWith("t.jsonl", jsonl(addTasks(2)).slice(0, -20))).toMatch("t.jsonl:2: this line is cut off.");
    expect(await problemWith("t.jsonl", jsonl([addTask(), addTask()]))).toMatch(
      't.jsonl:2: the id "add" is already used at t.jsonl:1.',
    );
    expect(await problemWith("t.jsonl", Buffer.from('{}\n"caf\xe9"', "latin1"))).toMatch(
      "t.jsonl:2: this is not UTF-8 text.",
    );
  });

  test("an alias bomb and endless nesting", async () => {
    const levels = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]`);

    expect(await problemWith("t.yaml", `a0: &a0 x\n${levels.join("\n")}`)).toMatch("aliases expand to too much");
    expect(await problemWith("t.yaml", "a: &a [*a]")).toMatch("needs an anchor that ends before it");

    const merges = levels.map((level) => level.replace(/\[.*/, "{ <<: $& }"));
    const documents = `a0: &a0 x\n${levels.slice(0, 11).join("\n")}\n---\n`.repeat(300);

    expect(await problemWith("t.yaml", `a0: &a0 { x: 1 }\n${merges.join("\n")}`)).toMatch("aliases expand to too much");
    expect(await problemWith("t.yaml", documents)).toMatch("aliases expand to too much");
    expect(await problemWith("t.yaml", `a: ${"[".repeat(20_000)}${"]".repeat(20_000)}`)).toMatch(
      "nested more than 100 levels",
    );
  });
});

describe("files as people save them give the same tasks", () => {
  const tasks = [addTask({ prompt: "Crème\r\nbrûlée 😀" }), addTask({ id: "other" })];
  const text = jsonl(tasks);

  test.each<[string, string, string | Buffer]>([
    ["a byte-order mark", "t.jsonl", `\ufeff${text}`],
    ["UTF-16", "t.jsonl", Buffer.from(`\ufeff${text}`, "utf16le")],
    ["UTF-16, big-endian", "t.jsonl", Buffer.from(`\ufeff${text}`, "utf16le").swap16()],
    ["CRLF and blank lines", "t.jsonl", text.replaceAll("\n", "\r\n\r\n")],
    ["no final newline", "T.JSONL", text.trim()],
    ["an array where lines were expected", "t.jsonl", JSON.stringify(tasks, null, "\t")],
    ["lines where an array was expected", "t.json", text],
    ["gzip", "t.jsonl.gz", gzipSync(text)],
  ])("%s", async (_name, name, content) => {
    const loaded = async (sources: TaskSources) => (await loadTasks(sources)).map((task) => Task.parse(task));

    expect(await loaded([fileWith(name, content)])).toEqual(await loaded(tasks));
  });

  test("but UTF-16 without a byte-order mark is refused", async () => {
    for (const content of [Buffer.from(text, "utf16le"), Buffer.from(text, "utf16le").swap16()]) {
      expect(await problemWith("t.jsonl", content)).toBe(
        "t.jsonl: this looks like UTF-16 without a byte-order mark. Save the file as UTF-8.",
      );
    }
  });
});

describe("HumanEval", () => {
  const row = {
    task_id: 7,
    prompt: "import os\n\n@cache\ndef f(x):\n",
    entry_point: "f",
    test: "def check(c):\n    assert c(1)\n",
  };

  test("the prompt's start is the preamble, and check is called once", async () => {
    const [task, called] = await loadTasks([row, { ...row, task_id: 8, test: `${row.test}check(f)\n` }]);

    expect(task).toMatchObject({ id: "7", preamble: "import os\n\n", tests: { code: `${row.test}\n\ncheck(f)\n` } });
    expect(called!.tests).toEqual({ kind: "code", code: `${row.test}check(f)\n` });
  });

  test("a file whose `test` is the weak suite is refused", async () => {
    expect(await problemWith("t.jsonl", jsonl([{ ...row, plus_input: [] }]))).toMatch(
      /t.jsonl:1: base_input: is missing/,
    );
  });
});

test("bad samples and recordings are refused with their line", async () => {
  const samples = (...rows: object[]) =>
    problemWith("s.jsonl", jsonl(rows), async (path) => loadCandidates(path, await loadTasks([addTask()]), () => {}));
  const good = { task_id: "add", solution: "" };

  expect(await samples(good, { task_id: "ad", solution: "" })).toBe(
    's.jsonl:2: task_id: there is no task "ad". Did you mean "add"?',
  );
  expect(await samples({ task_id: "add", code: "" })).toMatch(
    's.jsonl:1: a sample needs one of "completion", "solution", "files" and "patch"',
  );

  for (const path of ["../x.py", "/etc/x", "a//b", "solution.py/x", ".tillgreen-job.json"]) {
    expect(await samples({ task_id: "add", files: { "solution.py": "", [path]: "" } })).toMatch(
      `s.jsonl:1: files: ${JSON.stringify(path)}`,
    );
  }

  expect(await problemWith("r.jsonl", jsonl([{ task_id: "add", drafts: "x" }]), loadRecordings)).toBe(
    "r.jsonl:1: drafts: must be a list.",
  );
  await expect(loadTasks([join(folderWith(), "absent.yaml")])).rejects.toThrow("absent.yaml: there is no such file.");
});
