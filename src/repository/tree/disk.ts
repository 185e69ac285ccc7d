import { lstatSync, mkdirSync, readFileSync, readlinkSync, type Stats, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { codeOf, messageOf, TillgreenError } from "../../errors.js";
import type { Environment } from "../../host/environment.js";
import { showSize } from "../../input/quantity.js";
import { foldersAbove } from "../../sandbox/files.js";
import { listPaths } from "./listing.js";
import type { Tree, TreeFile } from "./tree.js";

const MOST_BYTES = 2 ** 30;

/** The tree as it stands. `known` paths are read even if they have since been ignored. No link is followed. */
export async function readTree(root: string, env: Environment, known: Iterable<string> = []): Promise<Tree> {
  try {
    const paths = [...new Set([...(await listPaths(root, env)), ...known])].toSorted();
    const folders = new Set(paths.flatMap(foldersAbove));
    const realFolders = new Set([...folders].filter((folder) => statusOf(join(root, folder))?.isDirectory()));

    const found = paths
      .filter((path) => foldersAbove(path).every((folder) => realFolders.has(folder)))
      .map((path) => ({ path, status: statusOf(join(root, path)) }));

    assertReadable(found);

    return new Map(
      found.flatMap(({ path, status }) => {
        const file = readTreeFile(join(root, path), status);
        return file ? [[path, file] as const] : [];
      }),
    );
  } catch (error) {
    if (codeOf(error) === undefined) throw error;
    throw new TillgreenError(`The tree cannot be read (${messageOf(error)}). Put that right, or add it to .gitignore.`);
  }
}

export function assertReadable(found: readonly { path: string; status: { size: number } | undefined }[]): void {
  const misnamed = found.find(({ path, status }) => !status && path.includes("\ufffd"));
  if (misnamed) throw new TillgreenError(`The name ${misnamed.path} is not UTF-8. Rename it, or add it to .gitignore.`);

  const sizes = found.map(({ path, status }) => ({ path, size: status?.size ?? 0 }));
  if (sizes.reduce((total, { size }) => total + size, 0) <= MOST_BYTES) return;

  const largest = sizes.toSorted((a, b) => b.size - a.size).slice(0, 3);
  throw new TillgreenError(
    `The tree holds more than ${showSize(MOST_BYTES)}. Add what the tests do not need to .gitignore. ` +
      `The largest files are ${largest.map(({ path, size }) => `${path} (${showSize(size)})`).join(", ")}.`,
  );
}

export function statusOf(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (codeOf(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

/** Undefined for a folder, a socket and the like, and for a file that has just gone. */
export function readTreeFile(path: string, status = statusOf(path)): TreeFile | undefined {
  try {
    if (status?.isSymbolicLink()) return { kind: "link", bytes: readlinkSync(path, "buffer") };

    return status?.isFile()
      ? { kind: status.mode & 0o100 ? "executable" : "file", bytes: readFileSync(path) }
      : undefined;
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw error;
  }
}

/** It throws if something is already there. */
export function createTreeFile(path: string, { kind, bytes }: TreeFile): void {
  mkdirSync(dirname(path), { recursive: true });

  if (kind === "link") symlinkSync(bytes, path);
  else writeFileSync(path, bytes, { flag: "wx", mode: kind === "executable" ? 0o777 : 0o666 });
}
