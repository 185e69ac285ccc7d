import type { VNode } from "preact";

/** This many characters fit beside a second column on a phone. */
const LONGEST_UNBROKEN = 18;

/** An id or a path. A line breaks only after one of its separators, and never inside a short one. */
export function Name({ text }: { text: string }): VNode {
  const pieces = text.length > LONGEST_UNBROKEN ? text.split(/(?<=[/_:\s-]|\D\.)(?![/_.:\s-])/) : [text];

  return (
    <span class={text.length > LONGEST_UNBROKEN ? "name" : "name short"} title={pieces.length > 1 ? text : undefined}>
      {pieces.flatMap((piece, at) => (at === 0 ? [piece] : [<wbr key={at} />, piece]))}
    </span>
  );
}
