import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { deflateSync } from "node:zlib";
import { formatPatch, structuredPatch } from "diff";
import type { Change } from "../../draft/draft.js";
import { fileAfter, type Tree, type TreeFile } from "./tree.js";

const MODES: Record<TreeFile["kind"], string> = { file: "100644", executable: "100755", link: "120000" };
const BASE85 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
const NOTHING = Buffer.alloc(0);

/** Beyond `maxEditLength` changed lines a diff takes too long, and the file is given whole. */
const DIFFING = { context: 3, maxEditLength: 4000 };

/** The changes in the form that `git apply` takes, in a repository or outside one. */
export function patchOf(base: Tree, changes: readonly Change[]): string {
  return changes
    .map((change) => {
      const [before, after] = [base.get(change.path), fileAfter(change)];
      const isOtherType = before && after && (before.kind === "link") !== (after.kind === "link");

      return isOtherType
        ? filePatch(change.path, before, undefined) + filePatch(change.path, undefined, after)
        : filePatch(change.path, before, after);
    })
    .join("");
}

function filePatch(path: string, before: TreeFile | undefined, after: TreeFile | undefined): string {
  const [from, to] = [before?.bytes ?? NOTHING, after?.bytes ?? NOTHING];
  const isText = [from, to].every((bytes) => isUtf8(bytes) && !bytes.includes(0));
  const hunks = isText ? structuredPatch("", "", from.toString(), to.toString(), "", "", DIFFING)?.hunks : undefined;
  const hasOtherMode = before?.kind !== after?.kind;

  const text = formatPatch({
    isGit: true,
    isCreate: !before,
    isDelete: !after,
    oldFileName: before ? `a/${path}` : "/dev/null",
    newFileName: after ? `b/${path}` : "/dev/null",
    oldHeader: undefined,
    newHeader: undefined,
    oldMode: before && hasOtherMode ? MODES[before.kind] : undefined,
    newMode: after && hasOtherMode ? MODES[after.kind] : undefined,
    hunks: hunks ?? [],
  });

  // The library can only say that binary files differ, which git cannot apply.
  return hunks || from.equals(to)
    ? text
    : `${text}index ${blobId(before)}..${blobId(after)}\nGIT binary patch\n${literal(to)}${literal(from)}`;
}

function blobId(file: TreeFile | undefined): string {
  return file
    ? createHash("sha1").update(`blob ${file.bytes.length}\0`).update(file.bytes).digest("hex")
    : "0".repeat(40);
}

/** Lines of up to 52 deflated bytes, each led by a letter for its length. */
function literal(bytes: Buffer): string {
  const deflated = deflateSync(bytes);
  const lines = [`literal ${bytes.length}`];

  for (let start = 0; start < deflated.length; start += 52) {
    const piece = deflated.subarray(start, start + 52);
    const padded = Buffer.concat([piece], Math.ceil(piece.length / 4) * 4);
    let line = BASE85.charAt(9 + piece.length);

    for (let at = 0; at < padded.length; at += 4) {
      const word = padded.readUInt32BE(at);
      for (const power of [4, 3, 2, 1, 0]) line += BASE85.charAt(Math.floor(word / 85 ** power) % 85);
    }

    lines.push(line);
  }

  return `${lines.join("\n")}\n\n`;
}
