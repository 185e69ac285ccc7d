import { structuredPatch } from "diff";
import { linesOf, type Line } from "./highlight.js";

const MOST_EDITS = 3000;

export interface Diff {
  /** The changes, each among its neighbours. */
  lines: Line[];
  whole: Line[];
}

/** Each side is highlighted whole, since a hunk may begin inside a string. Undefined if they differ too much. */
export function diffOf(earlier: string, text: string, language: string | undefined): Diff | undefined {
  const ended = (some: string): string => (some === "" || some.endsWith("\n") ? some : `${some}\n`);
  const patch = structuredPatch("", "", ended(earlier), ended(text), "", "", { context: 3, maxEditLength: MOST_EDITS });
  if (!patch) return undefined;

  const [before, whole] = [linesOf(earlier, language), linesOf(text, language)];
  const lines: Line[] = [];
  let now = 0;

  const skipTo = (line: number): void => {
    const count = line - now;
    if (count > 0)
      lines.push({ change: "gap", tokens: [{ text: `${count} unchanged line${count === 1 ? "" : "s"}` }] });
    now = line;
  };

  for (const hunk of patch.hunks) {
    let then = hunk.oldStart - 1;
    skipTo(hunk.newStart - 1);

    for (const [sign] of hunk.lines) {
      if (sign === "-") lines.push({ change: "removed", tokens: before[then]?.tokens ?? [] });
      else lines.push({ tokens: [], ...whole[now++], change: sign === "+" ? "added" : undefined });
      if (sign !== "+") then += 1;
    }
  }
  if (text !== "") skipTo(whole.length);

  return { lines, whole };
}
