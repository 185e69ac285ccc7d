import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { deflateSync } from "node:zlib";
import { structuredPatch } from "diff";
import type { Change } from "../../draft/draft.js";
import { shellWord } from "../../host/shell.js";
import { inline } from "../../record/wording.js";
import { fileAfter, type Tree, type TreeFile } from "./tree.js";

const MODES: Record<TreeFile["kind"], string> = { file: "100644", executable: "100755", link: "120000" };
const BASE85 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
const NOTHING = Buffer.alloc(0);

/** Beyond this many changed lines a diff takes too long, and the file is given whole. */
const MOST_EDITS = 4000;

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
  const [a, b] = [quoted(`a/${path}`), quoted(`b/${path}`)];
  const [from, to] = [before?.bytes ?? NOTHING, after?.bytes ?? NOTHING];
  const header = `diff --git ${a} ${b}\n${modeLines(before, after)}`;

  if (from.equals(to)) return header;

  const isText = [from, to].every((bytes) => isUtf8(bytes) && !bytes.includes(0));
  const hunks = isText ? hunksOf(from.toString(), to.toString()) : undefined;

  return hunks === undefined
    ? `${header}index ${blobId(before)}..${blobId(after)}\nGIT binary patch\n${literal(to)}${literal(from)}`
    : `${header}--- ${before ? a : "/dev/null"}\n+++ ${after ? b : "/dev/null"}\n${hunks}`;
}

function modeLines(before: TreeFile | undefined, after: TreeFile | undefined): string {
  const [old, now] = [before && MODES[before.kind], after && MODES[after.kind]];

  if (!old) return `new file mode ${now}\n`;
  if (!now) return `deleted file mode ${old}\n`;

  return old === now ? "" : `old mode ${old}\nnew mode ${now}\n`;
}

function hunksOf(from: string, to: string): string | undefined {
  const range = (start: number, length: number): string => `${length === 0 ? start - 1 : start},${length}`;

  return structuredPatch("", "", from, to, "", "", { context: 3, maxEditLength: MOST_EDITS })
    ?.hunks.map(({ oldStart, oldLines, newStart, newLines, lines }) =>
      [`@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@`, ...lines, ""].join("\n"),
    )
    .join("");
}

function quoted(path: string): string {
  const escaped = path.replace(/["\\\p{Cc}]/gu, (character) =>
    Array.from(Buffer.from(character), (byte) => `\\${byte.toString(8).padStart(3, "0")}`).join(""),
  );

  return escaped === path && !path.includes(" ") ? path : `"${escaped}"`;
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

/** Below the top of a repository, git would skip every file of the patch without a word. */
export function applyCommand(root: string, patch: string): string {
  let top = root;
  while (!existsSync(join(top, ".git")) && top !== dirname(top)) top = dirname(top);

  const prefix = existsSync(join(top, ".git")) ? relative(top, root) : "";
  return ["git", "apply", ...(prefix ? [`--directory=${inline(prefix)}`] : []), patch].map(shellWord).join(" ");
}
