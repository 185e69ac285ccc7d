import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { fix, resume, type RunEvent } from "../../src/index.js";
import { processesNaming, startProgram, until } from "../support/cli.js";
import { folderWith, read } from "../support/files.js";
import { git, NODE, PYTHON, repairOf, repositoryWith } from "../support/repos.js";

/** Repeats run in the same copy, and need not wait. */
const SLOW_AT_FIRST = "test -e slept || sleep 1; touch slept; pytest";

const signal = (cwd: string, name: string) => join(cwd, ".claude/signals", name);

describe.each([PYTHON, NODE])("with $command", ({ command, files, source, test: testFile }) => {
  test("an agent gets the feedback on stdin, once an attempt, and can undo what it was told off for", async () => {
    const [cwd, log] = [repositoryWith(files), folderWith()];
    const agent = `cat /dev/stdin >>${log}/heard; sed -i 's/a - b/a + b/' ${source}
      if git diff --quiet ${testFile}; then echo >>${testFile}; else git checkout -q ${testFile}; fi; echo finished >/dev/stderr`;
    const printed: string[] = [];
    const summary = await fix(command, { cwd, agent, onOutput: (_stream, bytes) => printed.push(String(bytes)) });

    expect(summary).toMatchObject({
      status: "green",
      solved_by_attempt: [0, 0, 1, 1, 1],
      fix: { applied: true, files: [source] },
    });
    expect(read(log, "heard")).toMatch(
      /Attempt 1 of 5 failed[^]*1 of 2 tests failed[^]*Attempt 2 of 5[^]*were touched/,
    );
    expect(printed.join("")).toBe("finished\nfinished\n");
  });

  test("an agent that speaks in signals is heard, however quick, and stale ones are not", async () => {
    const [cwd, log] = [repositoryWith(files), folderWith()];
    mkdirSync(signal(cwd, ""), { recursive: true });
    writeFileSync(signal(cwd, "fix.applied"), "");
    writeFileSync(signal(cwd, "feedback.done"), "stale");

    const agent = `s=.claude/signals
      for n in 1 2; do
        until grep -qs "\\"attempt\\":$n," $s/feedback.pending; do sleep 0.005; done
        cp $s/feedback.pending ${log}/$n; ls $s >${log}/listed
        [ $n = 1 ] || sed -i 's/a - b/a + b/' ${source}
        echo '{}' >$s/fix.applied
      done`;
    startProgram("sh", ["-c", agent], { cwd });
    await fix(command, { cwd, signals: true });

    expect(JSON.parse(read(log, "1"))).toEqual({
      status: "fail",
      attempt: 1,
      max_attempts: 5,
      test_command: command,
      error_output: expect.stringContaining("1 of 2 tests failed"),
      instruction: expect.stringContaining("fix.applied"),
    });
    expect(read(log, "listed")).toBe("feedback.pending\n");
    expect(read(signal(cwd, "feedback.done"))).toBe('{"status":"pass","attempt":3}\n');
    expect(["feedback.pending", "fix.applied"].map((name) => existsSync(signal(cwd, name)))).toEqual([false, false]);
  });
});

test("nothing that the tests print enters an agent's command line", async () => {
  const cwd = repositoryWith({ "check.sh": "echo '$(touch a) `touch b`\"; touch c'; exit 1\n", "main.txt": "" });
  await fix("sh check.sh", { cwd, agent: 'echo "$0 $*" >args; cat >heard', maxAttempts: 2 });

  expect(read(cwd, "args")).toBe("sh \n");
  expect(read(cwd, "heard")).toContain("$(touch a)");
  expect(["a", "b", "c"].filter((name) => existsSync(join(cwd, name)))).toEqual([]);
});

test("an agent that hangs is stopped with all that it started, and one that is missing stops the run", async () => {
  const cwd = repositoryWith(PYTHON.files);
  const agent = "trap '' TERM; sleep 987.123 & sleep 987.123";
  const { row, out } = repairOf(await fix(PYTHON.command, { cwd, agent, agentTimeout: "300ms" }));

  expect(row).toMatchObject({ outcome: "unsolved", reason: "the agent changed nothing, and was stopped after 300 ms" });
  await until(() => processesNaming("987.123").length === 0);
  await expect(resume(out)).rejects.toThrow("run `tillgreen fix` again");

  expect((await fix(PYTHON.command, { cwd, agent: "exit 3" })).stopped).toContain("3 and changed nothing");
  expect((await fix(PYTHON.command, { cwd, agent: "no-such-agent" })).stopped).toContain(
    "--agent: its command cannot start",
  );
});

test("a test that an agent changes while the check runs is not green", async () => {
  const cwd = repositoryWith(PYTHON.files);
  const onEvent = (event: RunEvent) => {
    if (event.type === "step" && event.entry.type === "draft") writeFileSync(join(cwd, PYTHON.test), "");
  };
  const summary = await fix(SLOW_AT_FIRST, {
    cwd,
    agent: "sed -i 's/a - b/a + b/' calc.py",
    maxAttempts: 2,
    onEvent,
  });

  expect(summary).toMatchObject({ status: "red", fix: { protected_changed: [PYTHON.test] } });
});

test("nor is a fix that it takes back meanwhile, though a log may grow", async () => {
  const changing = (path: string, text: string) => {
    const cwd = repositoryWith({ ...PYTHON.files, "out.txt": "so far\n" });
    const onEvent = (event: RunEvent) => {
      if (event.type === "step" && event.entry.type === "draft") writeFileSync(join(cwd, path), text);
    };

    return fix(SLOW_AT_FIRST, { cwd, agent: "sed -i 's/a - b/a + b/' calc.py", maxAttempts: 2, onEvent });
  };

  expect(repairOf(await changing("calc.py", "broken")).row.feedback).toContain("calc.py changed meanwhile");
  expect((await changing("out.txt", "so far\nmore\n")).status).toBe("green");
});

test("a test that an agent left changed does not become the next run's original", async () => {
  const cwd = repositoryWith(PYTHON.files);
  const cheat = () => fix(PYTHON.command, { cwd, agent: `sed -i 's/== 5/== -1/' ${PYTHON.test}`, maxAttempts: 2 });
  const again = () => fix(PYTHON.command, { cwd, maxAttempts: 1 });

  await cheat();
  await expect(again()).rejects.toThrow(/still differ: tests.test_calc.py\n.*git apply .tillgreen.restore-protected/);

  git(cwd, "apply", ".tillgreen/restore-protected.patch");
  expect(git(cwd, "status", "--porcelain")).toBe("");

  const { dir } = await cheat();
  rmSync(join(cwd, ".tillgreen/restore-protected.patch"));
  expect((await again()).status).toBe("green");
  expect(read(dir, "inputs/protected.txt")).toBe("tests/\nconftest.py\n");
});

test("on the host, an agent's change to an installed package is no fix", async () => {
  const cwd = repositoryWith({ ".gitignore": "node_modules\n", "node_modules/one/index.js": "throw 1", "a.js": "" });
  const agent = "echo >node_modules/one/index.js";
  const { row } = repairOf(await fix(`node -e 'require("one")'`, { cwd, agent, onHost: true, maxAttempts: 2 }));

  expect(row).toMatchObject({ outcome: "unsolved", feedback: expect.stringContaining("no change to the tree") });
});

test("signals do not wait after the last attempt, and give up on a silent agent", async () => {
  const cwd = repositoryWith(PYTHON.files);

  expect((await fix(PYTHON.command, { cwd, signals: true, maxAttempts: 1 })).status).toBe("red");
  expect(read(signal(cwd, "feedback.done"))).toBe('{"status":"exhausted","attempts":1}\n');

  const { row } = repairOf(await fix(PYTHON.command, { cwd, signals: true, agentTimeout: "200ms" }));
  expect(row.reason).toContain("within 200 ms");
  expect(existsSync(signal(cwd, "feedback.pending"))).toBe(false);
});

test("a second run in the same tree is refused, and an interrupted one releases its agent", async () => {
  const cwd = repositoryWith(PYTHON.files);
  const stop = new AbortController();
  const first = fix(PYTHON.command, { cwd, signals: true, signal: stop.signal });

  await until(() => existsSync(signal(cwd, "feedback.pending")));
  await expect(fix(PYTHON.command, { cwd, signals: true })).rejects.toThrow("another tillgreen process");
  expect(existsSync(signal(cwd, "feedback.pending"))).toBe(true);

  stop.abort();
  expect(await first).toMatchObject({ status: "unfinished", stopped: "It was interrupted." });
  expect(JSON.parse(read(signal(cwd, "feedback.done"))).status).toBe("exhausted");
});
