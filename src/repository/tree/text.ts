import { isUtf8 } from "node:buffer";
import { diffArrays } from "diff";
import type { TreeFile } from "./tree.js";

const MARK = "\ufeff";

const SOURCE = /\.([cm]?[jt]sx?|vue|svelte|pyi?|pyx|go|rs|java|kt|scala|[ch](c|pp|xx)?|cs|rb|php|swift|lua|pl|exs?)$/;

const texts = new WeakMap<TreeFile, string | undefined>();

export function isSource(path: string): boolean {
  return SOURCE.test(path);
}

/** A file as a writer sees it, with plain line ends and no byte order mark. Links and binary files have no text. */
export function textOf(file: TreeFile | undefined): string | undefined {
  if (!file || texts.has(file)) return file && texts.get(file);

  const isText = file.kind !== "link" && !file.bytes.includes(0) && file.bytes.length < 2 ** 24;
  const text = isText ? new TextDecoder().decode(file.bytes).replaceAll("\r\n", "\n") : undefined;

  texts.set(file, text);
  return text;
}

/** The inverse: new text with the mark and line ends of the old file. One that is not UTF-8 would be damaged. */
export function bytesLike(old: Buffer, text: string): Buffer | undefined {
  if (!isUtf8(old)) return undefined;

  const before = old.toString();

  return Buffer.from((before.startsWith(MARK) ? MARK : "") + withLineEndsOf(unmarked(before), unmarked(text)));
}

function unmarked(text: string): string {
  return text.startsWith(MARK) ? text.slice(1) : text;
}

/** A line that is unchanged keeps its end, and a new one gets the commonest. */
function withLineEndsOf(before: string, after: string): string {
  const linesOf = (text: string): string[] => text.split(/(?<=\n)/);
  const bare = (line: string): string => line.replace(/\r\n$/, "\n");

  const old = linesOf(before);
  const withReturns = old.filter((line) => line.endsWith("\r\n")).length;
  const ends = old.filter((line) => line.endsWith("\n")).length;
  const usual = (lines: string): string => lines.replace(/\r?\n/g, withReturns * 2 > ends ? "\r\n" : "\n");

  if (withReturns === 0 || withReturns === ends) return usual(after);

  let at = 0;

  return diffArrays(old.map(bare), linesOf(after).map(bare))
    .map(({ added, removed, value }) => {
      if (added) return usual(value.join(""));

      at += value.length;
      return removed ? "" : old.slice(at - value.length, at).join("");
    })
    .join("");
}
