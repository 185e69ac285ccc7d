import { randomBytes } from "node:crypto";
import { chmodSync, chownSync, mkdirSync, renameSync, rmSync, type Stats } from "node:fs";
import { dirname, join } from "node:path";
import type { Change } from "../../draft/draft.js";
import { foldersAbove } from "../../sandbox/files.js";
import { createTreeFile, readTreeFile, statusOf } from "./disk.js";
import { fileAfter, isSame, type Tree, type TreeFile } from "./tree.js";

/** The paths that are neither as they were in the base nor as the changes would leave them, or cannot be reached. */
export function conflictsIn(root: string, base: Tree, changes: readonly Change[]): string[] {
  const isInConflict = (change: Change): boolean => {
    const { path } = change;
    if (path.split("/").some((part) => /^(\.{0,2}|\.git)$/i.test(part))) return true;
    if (foldersAbove(path).some((folder) => statusOf(join(root, folder))?.isDirectory() === false)) return true;

    const file = readTreeFile(join(root, path));
    if (!file && statusOf(join(root, path))) return true;

    return !isSame(file, base.get(path)) && !isSame(file, fileAfter(change));
  };

  return changes.filter(isInConflict).map(({ path }) => path);
}

/**
 * Makes all of the changes, or throws and makes none. It never waits, so no handler of a signal can run in between.
 * Every file is written beside its place before the first is renamed into it.
 */
export function applyChanges(root: string, changes: readonly Change[]): void {
  const undoSteps: (() => void)[] = [];
  const temporaries: string[] = [];

  const stage = (path: string, file: TreeFile | undefined): string | undefined => {
    if (!file) return undefined;

    const newFolder = mkdirSync(dirname(path), { recursive: true });
    if (newFolder) undoSteps.push(() => rmSync(newFolder, { recursive: true, force: true }));

    const temporary = join(dirname(path), `.tillgreen-${randomBytes(6).toString("hex")}`);
    temporaries.push(temporary);
    createTreeFile(temporary, file);
    if (file.kind !== "link") copyOwnerAndMode(temporary, file, statusOf(path));

    return temporary;
  };

  const place = (path: string, temporary: string | undefined): void =>
    temporary ? renameSync(temporary, path) : rmSync(path);

  try {
    const moves = changes
      .map((change) => ({ path: join(root, change.path), after: fileAfter(change) }))
      .map((move) => ({ ...move, before: readTreeFile(move.path) }))
      .filter(({ before, after }) => !isSame(before, after))
      .map(({ path, before, after }) => ({ path, old: stage(path, before), fresh: stage(path, after) }));

    for (const { path, old, fresh } of moves) {
      place(path, fresh);
      undoSteps.push(() => place(path, old));
    }
  } catch (error) {
    for (const undo of undoSteps.toReversed()) undo();
    throw error;
  } finally {
    for (const temporary of temporaries) if (statusOf(temporary)) rmSync(temporary);
  }
}

/** Gives a file the owner and the mode of the one that it replaces. */
function copyOwnerAndMode(path: string, { kind }: TreeFile, old: Stats | undefined): void {
  if (!old?.isFile()) return;
  if (process.getuid?.() === 0) chownSync(path, old.uid, old.gid);

  const mode = old.mode & 0o7777;
  const isExecutable = kind === "executable";
  const switched = isExecutable ? mode | ((mode & 0o444) >> 2) : mode & ~0o111;

  chmodSync(path, Boolean(mode & 0o100) === isExecutable ? mode : switched);
}
