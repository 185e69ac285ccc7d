import type { AnyNode } from "acorn";

/** Replaces the source from `start` to `end`. */
export interface Edit {
  start: number;
  end: number;
  text: string;

  /** Of an insertion: whether it opens or closes something, and where the other end of that is. */
  opens?: boolean;
  partner?: number;
}

export function around({ start, end }: Pick<AnyNode, "start" | "end">, before: string, after: string): Edit[] {
  return [
    { start, end: start, text: before, opens: true, partner: end },
    { start: end, end, text: after, opens: false, partner: start },
  ];
}

/** Insertions nest, the later outside the earlier. An edit inside what another replaces is dropped. */
export function edited(
  source: string,
  edits: readonly Edit[],
  { start, end } = { start: 0, end: source.length },
): string {
  const ordered = [...edits.entries()].toSorted(([i, a], [j, b]) => a.start - b.start || atOnePlace(a, b, i - j));

  let [text, at] = ["", start];
  for (const [, edit] of ordered) {
    if (edit.start < at) continue;

    text += source.slice(at, edit.start) + edit.text;
    at = edit.end;
  }

  return text + source.slice(at, end);
}

/** What closes comes before what opens, and that before a replacement. Of two alike, the one that reaches further is outside. */
function atOnePlace(a: Edit, b: Edit, age: number): number {
  const rank = ({ opens }: Edit): number => (opens === undefined ? 2 : Number(opens));
  const reach = ({ partner, end }: Edit): number => partner ?? end;

  return rank(a) - rank(b) || reach(b) - reach(a) || (a.opens ? -age : age);
}
