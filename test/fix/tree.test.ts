import { chmodSync, cpSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { applyChanges, conflictsIn } from "../../src/repository/tree/apply.js";
import { archiveOf, readArchive } from "../../src/repository/tree/archive.js";
import { createTreeFile, readTree } from "../../src/repository/tree/disk.js";
import { patchOf } from "../../src/repository/tree/patch.js";
import { isSecret, withholding } from "../../src/repository/tree/secrets.js";
import { bytesLike } from "../../src/repository/tree/text.js";
import { changesBetween, type Tree, type TreeFile } from "../../src/repository/tree/tree.js";
import { fileWith, folderWith } from "../support/files.js";
import { git, repositoryWith, snapshot, treeOf } from "../support/repos.js";

const pathsIn = async (dir: string) => [...(await readTree(dir, process.env)).keys()];

describe("a snapshot", () => {
  const files = {
    ".gitignore": "*.tmp\nbuild/\n",
    "a.py": "",
    "a.tmp": "",
    "build/x": "",
    "sub/.gitignore": "!keep.tmp\n",
    "sub/keep.tmp": "",
    "sub/ü b.py": "",
  };
  const kept = [".gitignore", "a.py", "sub/.gitignore", "sub/keep.tmp", "sub/ü b.py"];

  test.each([repositoryWith, folderWith])("leaves out what is ignored, litter and runs: %#", async (make) => {
    const dir = make(files);
    const litter = [
      "node_modules/x/i.js",
      "sub/__pycache__/a.pyc",
      ".claude/signals/x",
      "out/run.json",
      "out/inputs/tasks.jsonl",
      "e/pyvenv.cfg",
      "e/bin/activate",
    ];
    cpSync(folderWith(Object.fromEntries(litter.map((path) => [path, ""]))), dir, { recursive: true });

    expect(await pathsIn(dir)).toEqual(kept);
  });

  test("has submodules and tracked files that are ignored, and no deleted ones", async () => {
    const dir = repositoryWith(files);
    git(dir, "submodule", "add", repositoryWith({ "inner.py": "" }), "lib");
    git(dir, "add", "--force", "a.tmp");
    rmSync(join(dir, "a.py"));

    expect(await pathsIn(dir)).toEqual([".gitignore", ".gitmodules", "a.tmp", "lib/inner.py", ...kept.slice(2)]);
  });

  test("works in a folder that the repository around it ignores", async () => {
    expect(await pathsIn(join(repositoryWith(files), "build"))).toEqual(["x"]);
  });

  test("follows no link, even one that has replaced a tracked folder", async () => {
    const dir = repositoryWith({ "sub/a": "" });
    rmSync(join(dir, "sub"), { recursive: true });
    symlinkSync(folderWith({ a: "outside" }), join(dir, "sub"));

    expect([...(await readTree(dir, process.env))].map(([path, { kind }]) => [path, kind])).toEqual([["sub", "link"]]);
  });
});

test("for any two trees, git's way with our patch, our own and the archive all give the second", async () => {
  const bytes = fc.oneof(
    fc.uint8Array({ maxLength: 200 }).map((some) => Buffer.from(some)),
    fc
      .array(fc.constantFrom("a\n", "b\r\n", "\n", "-- c\n", "é", "\r", "\\"), { maxLength: 30 })
      .map((lines) => Buffer.from(lines.join(""))),
  );
  const file = fc.oneof(
    { weight: 4, arbitrary: fc.record({ kind: fc.constantFrom("file", "executable"), bytes }) },
    fc.record({ kind: fc.constant("link"), bytes: fc.constantFrom(Buffer.from("x"), Buffer.from("../y z")) }),
  ) as fc.Arbitrary<TreeFile>;
  const path = fc.constantFrom("a", "b c", 'd/"e"', "ü\\f", "-g\th", `${"long/".repeat(30)}i`);
  const tree = fc.array(fc.tuple(path, file)).map((entries): Tree => new Map(entries));

  await fc.assert(
    fc.asyncProperty(tree, tree, async (before, after) => {
      const [ours, theirs] = [folderWith(), folderWith()];
      for (const dir of [ours, theirs]) for (const [name, content] of before) createTreeFile(join(dir, name), content);

      const changes = changesBetween(before, after);
      expect(conflictsIn(ours, before, changes)).toEqual([]);
      applyChanges(ours, changes);
      if (changes.length > 0) git(theirs, "apply", fileWith("p.patch", patchOf(before, changes)));

      const archived = await readArchive([await archiveOf(after, "tar.gz")], "tar.gz");
      for (const result of [await readTree(ours, process.env), await readTree(theirs, process.env), archived]) {
        expect(changesBetween(after, result)).toEqual([]);
      }
    }),
    { numRuns: 60 },
  );
});

describe("applying", () => {
  const written = (path: string) => ({ path, kind: "file" as const, content: "new" });

  test("undoes everything if one file cannot be put in place", () => {
    const dir = folderWith({ a: "old", gone: "old", "z/in-the-way": "" });
    chmodSync(join(dir, "a"), 0o600);
    const before = snapshot(dir);
    const changes = [written("a"), { ...written("gone"), kind: "deleted" as const }, written("n/e/w"), written("z")];

    expect(() => applyChanges(dir, changes)).toThrow("EISDIR");
    expect(snapshot(dir)).toEqual(before);
  });

  test("finds a conflict in whatever is in the way, or leads out of the tree", () => {
    const dir = folderWith({ made: "mine", same: "new" });
    mkdirSync(join(dir, "folder"));
    symlinkSync(folderWith(), join(dir, "link"));
    writeFileSync(join(dir, "file"), "");
    const bad = ["made", "folder", "link/x", "file/x", "../x", ".git/hooks/x", "removed"];

    expect(conflictsIn(dir, treeOf({ removed: "old" }), [...bad, "same", "fresh"].map(written))).toEqual(bad);
  });
});

test.each([
  ["mixed line ends", "a\r\nb\nc\r\n", "a\nb\nnew\nc\n", "a\r\nb\nnew\r\nc\r\n"],
  ["a file that is not UTF-8", "caf\xe9\n", "x\n", undefined],
])("an edit keeps %s", (_name, old, text, wanted) => {
  expect(bytesLike(Buffer.from(old, "latin1"), text)?.toString("latin1")).toBe(wanted);
});

test("secrets are known by name and by content, and only their values are withheld", () => {
  const secret = [
    ".env",
    "a/.env.local",
    "prod.env",
    ".npmrc",
    "k.pem",
    "id_ed25519",
    "config/secrets.yml",
    ".aws/config",
    ...".flaskenv .docker/config.json token.json a.tfstate.backup a.tfvars.json secrets/db.password prod.env.local".split(
      " ",
    ),
  ];
  const ordinary = [".env.example", "env.py", "secrets.py", "src/secrets/index.ts", "keys.js", "credentials.ts"];
  expect([...secret, ...ordinary].filter((path) => isSecret(path))).toEqual(secret);

  const tree = treeOf({
    ".env": 'MODE=development\nDB=postgres://u:pa55-word@h/d\nexport API_KEY="k 1 2 3"\n',
    "notes.txt": `-----BEGIN RSA PRIVATE KEY-----\n${"Ab1".repeat(10)}\n`,
  });
  const text = `development pa55-word k 1 2 3 ${"Ab1".repeat(10)} v-12345 /home/me ghp_${"a".repeat(36)}`;

  expect(
    withholding(tree, { MY_TOKEN: "v-12345", OLDPWD: "/home/me" })(text).replaceAll("[secret withheld]", "_"),
  ).toBe("development _ _ _ _ /home/me _");
});

test("a password that no name stands beside is withheld too", () => {
  const tree = treeOf({
    ".netrc": "machine x.test login me password first-123\n",
    ".pgpass": "localhost:5432:db:me:second-123\r\n",
    "secrets/db.txt": "third-123\n",
    ".aws/config": "[default]\nregion = here\n",
  });

  expect(withholding(tree, {})("first-123 second-123 third-123 [default]").replaceAll("[secret withheld]", "_")).toBe(
    "_ _ _ [default]",
  );
});

test("a password in an environment variable such as MYSQL_PWD is withheld, and the working directory is not", () => {
  const withhold = withholding(new Map(), { MYSQL_PWD: "Tr0ub4dor", PWD: "/home/me/project" });

  expect(withhold("Tr0ub4dor in /home/me/project")).toBe("[secret withheld] in /home/me/project");
});
