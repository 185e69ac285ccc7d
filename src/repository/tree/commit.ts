import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { TillgreenError } from "../../errors.js";
import type { Environment } from "../../host/environment.js";
import { assertReadable } from "./disk.js";
import { withoutGitSettings } from "./listing.js";
import type { Tree, TreeFile } from "./tree.js";

const ENTRY = /^(\d+) (blob|commit) ([\da-f]+) +(\d+|-)\t(.*)$/s;
const KINDS: Record<string, TreeFile["kind"]> = { "100755": "executable", "120000": "link" };

/** What a commit holds under a folder of its repository. No checkout is touched, and none of the history comes along. */
export async function readCommit(folder: string, commit: string, env: Environment): Promise<Tree> {
  const listing = await git(folder, env, ["ls-tree", "-r", "-z", "--long", "--end-of-options", commit]);
  const entries = listing
    .toString()
    .split("\0")
    .filter(Boolean)
    .map((line) => {
      const [, mode = "", type, id = "", size, path = ""] = ENTRY.exec(line) ?? [];
      return { mode, isBlob: type === "blob", id, size: Number(size), path };
    });

  const blobs = entries.filter(({ isBlob }) => isBlob);
  assertReadable(blobs.map(({ path, size }) => ({ path, status: path.includes("\ufffd") ? undefined : { size } })));

  const contents = await git(folder, env, ["cat-file", "--batch"], blobs.map(({ id }) => `${id}\n`).join(""));
  const tree = new Map<string, TreeFile>();
  let offset = 0;

  for (const { mode, size, path } of blobs) {
    const start = contents.indexOf("\n", offset) + 1;

    tree.set(path, { kind: KINDS[mode] ?? "file", bytes: contents.subarray(start, start + size) });
    offset = start + size + 1;
  }

  // A submodule that was never checked out is empty, as it is in a clone.
  for (const { id, path } of entries.filter((entry) => !entry.isBlob && existsSync(join(folder, entry.path, ".git")))) {
    for (const [inner, file] of await readCommit(join(folder, path), id, env)) tree.set(`${path}/${inner}`, file);
  }

  return tree;
}

function git(cwd: string, env: Environment, args: string[], input = ""): Promise<Buffer> {
  const settings = { ...withoutGitSettings(env), LC_ALL: "C", GIT_NO_LAZY_FETCH: "1" };

  return new Promise((resolve, reject) => {
    const child = execFile(
      "git",
      args,
      { cwd, env: settings, encoding: "buffer", maxBuffer: Infinity },
      (error, out, err) => {
        const said = err
          .toString()
          .trim()
          .replace(/^fatal: /, "");

        if (error) reject(new TillgreenError(`git cannot read it in ${cwd}: ${said || "git is not installed"}`));
        else resolve(out);
      },
    );

    child.stdin?.on("error", () => {}).end(input);
  });
}
