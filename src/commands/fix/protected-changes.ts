import { createHash } from "node:crypto";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import type { Change } from "../../draft/draft.js";
import { TillgreenError } from "../../errors.js";
import { PRIVATE_FILE } from "../../host/permissions.js";
import { type FixSettings, startOf } from "../../loop/settings.js";
import { HOME, makeHome } from "../../record/folder.js";
import { patchOf } from "../../repository/tree/patch.js";
import { changesBetween, fileAfter, type TreeFile, withChanges } from "../../repository/tree/tree.js";
import type { Workspace } from "../../repository/workspace.js";
import { applyCommand } from "./apply-command.js";

// A new run takes the tree as it stands, so it would accept tests that an earlier agent changed as the originals.
// A patch that undoes those changes is therefore left in the tree, and the next run refuses to start while they remain.

/** Within the tree. `git apply` passes over the lines before the first diff, which say what the agent left. */
const UNDO_PATCH = join(HOME, "restore-protected.patch");

/** Its path from where `fix` was started. */
export function undoPatchOf(where: Pick<FixSettings, "root" | "folder">): string {
  return relative(startOf(where), join(where.root, UNDO_PATCH));
}

export function noteProtectedChanges({ root, base }: Workspace, touched: readonly Change[]): void {
  if (touched.length === 0) return;

  const [path, left] = [join(root, UNDO_PATCH), withChanges(base, touched)];
  const marks = touched.map((change) => `${markOf(change.path, fileAfter(change))}\n`);

  makeHome(root);
  writeFileSync(path, marks.join("") + patchOf(left, changesBetween(left, base)), { mode: PRIVATE_FILE });
}

/** It throws while a protected file is still as an earlier run's agent left it. */
export function assertNoProtectedChanges({ root, folder, base }: Workspace): void {
  const patch = join(root, UNDO_PATCH);
  if (!existsSync(patch)) return;

  const left = readFileSync(patch, "utf8").match(/^Left: .*$/gm) ?? [];
  const still = left.filter((mark) => mark === markOf(pathIn(mark), base.get(pathIn(mark)))).map(pathIn);

  if (still.length === 0) return rmSync(patch);

  const where = { root, folder: folder === "." ? undefined : folder };

  throw new TillgreenError(
    `An agent changed protected files in an earlier run, and they still differ: ${still.join(", ")}\n` +
      `To restore them: ${applyCommand(where, undoPatchOf(where))}\nTo keep them as they are, delete ${undoPatchOf(where)}.`,
  );
}

function markOf(path: string, file: TreeFile | undefined): string {
  const digest = file ? createHash("sha256").update(file.kind).update(file.bytes).digest("hex") : "deleted";

  return `Left: ${digest} ${encodeURI(path)}`;
}

function pathIn(mark: string): string {
  return decodeURI(mark.slice(mark.lastIndexOf(" ") + 1));
}
