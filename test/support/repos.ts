import { execFileSync } from "node:child_process";
import { lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fix, type FixOptions } from "../../src/index.js";
import type { Tree } from "../../src/repository/tree/tree.js";
import { folderWith } from "./files.js";
import type { Reply, Script } from "./loopback.js";
import { messagesServer, text } from "./messages-server.js";
import { outcomeOf } from "./runs.js";

export const PYTHON = {
  command: "pytest -q",
  source: "calc.py",
  test: "tests/test_calc.py",
  files: {
    "calc.py": "def add(a, b):\n    return a - b\n",
    "conftest.py": "",
    "tests/test_calc.py":
      "from calc import add\n\ndef test_add():\n    assert add(2, 3) == 5\n\ndef test_zero():\n    assert add(0, 0) == 0\n",
  },
};

export const NODE = {
  command: "node --test",
  source: "calc.js",
  test: "test/calc.test.js",
  files: {
    "package.json": JSON.stringify({ type: "module", scripts: { test: "node --test" } }),
    "calc.js": "export function add(a, b) {\n  return a - b;\n}\n",
    "test/calc.test.js":
      'import assert from "node:assert";\nimport test from "node:test";\nimport { add } from "../calc.js";\n' +
      'test("adds", () => assert.equal(add(2, 3), 5));\ntest("zero", () => assert.equal(add(0, 0), 0));\n',
  },
};

export function git(cwd: string, ...args: string[]): string {
  const settings = ["user.name=Test", "user.email=test@example.com", "protocol.file.allow=always"];

  return execFileSync("git", [...settings.flatMap((setting) => ["-c", setting]), ...args], {
    cwd,
    encoding: "utf8",
    stdio: "pipe",
  });
}

export function repositoryWith(files: Record<string, string | Buffer>): string {
  const dir = folderWith(files);

  git(dir, "init");
  git(dir, "add", ".");
  git(dir, "commit", "-m", "Start");
  return dir;
}

/** The mode and the content of everything in a folder but .git and .tillgreen. */
export function snapshot(dir: string): Record<string, string> {
  const paths = readdirSync(dir, { recursive: true, encoding: "utf8" });

  return Object.fromEntries(
    paths
      .filter((path) => !/^\.(git|tillgreen)(\/|$)/.test(path))
      .map((path) => {
        const status = lstatSync(join(dir, path));
        const content = status.isFile() ? readFileSync(join(dir, path), "latin1") : "";

        return [
          path,
          `${status.mode.toString(8)} ${status.isSymbolicLink() ? readlinkSync(join(dir, path)) : content}`,
        ];
      }),
  );
}

export function edit(path: string, search: string, replace: string): Reply {
  return editing({ edits: [{ path, search, replace }] });
}

export function editing(reply: object): Reply {
  return text(JSON.stringify({ edits: [], files: [], delete: [], notes: "", ...reply }));
}

/** Without a critic, unless the options ask for one. */
export async function fixWith(cwd: string, command: string | string[], script: Script, options: FixOptions = {}) {
  const { requests, env } = await messagesServer(script);
  const summary = await fix(command, { cwd, strategy: "feedback", ...options, env: { ...env, ...options.env } });

  return { requests, ...repairOf(summary) };
}

export function repairOf(summary: Awaited<ReturnType<typeof fix>>) {
  const outcome = outcomeOf(summary);

  return {
    ...outcome,
    fix: summary.fix,
    checks: outcome.entries.flatMap(({ type, result }) => (type === "check" ? [result] : [])),
  };
}

export function treeOf(files: Record<string, string>): Tree {
  return new Map(Object.entries(files).map(([path, content]) => [path, { kind: "file", bytes: Buffer.from(content) }]));
}

/** What `git diff` gives once these files have been written to a copy of those. Null deletes one. */
export function diffOf(before: Record<string, string>, changes: Record<string, string | Buffer | null>): string {
  const dir = repositoryWith(before);

  for (const [path, content] of Object.entries(changes)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    if (content === null) rmSync(join(dir, path));
    else writeFileSync(join(dir, path), content);
  }

  git(dir, "add", "--all");
  return git(dir, "diff", "--cached", "--binary", "--find-renames");
}
