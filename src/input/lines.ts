import { KIB } from "./quantity.js";

/** The lines of a stream of bytes, each with the offset after its newline. A last line that has none is left out. */
export async function* splitLines(
  pieces: AsyncIterable<Buffer> | Iterable<Buffer>,
  from = 0,
): AsyncGenerator<{ text: string; end: number }> {
  let pending: Buffer[] = [];
  let offset = from;

  for await (const piece of pieces) {
    let start = 0;

    for (let newline = piece.indexOf(10); newline !== -1; newline = piece.indexOf(10, start)) {
      const rest = piece.subarray(start, newline);
      const text = (pending.length > 0 ? Buffer.concat([...pending, rest]) : rest).toString();
      pending = [];
      start = newline + 1;

      yield { text, end: offset + start };
    }

    pending.push(piece.subarray(start));
    offset += piece.length;
  }
}

/** Joins small pieces of text into pieces that are worth a write each. */
export function* joined(pieces: Iterable<string>): Generator<string> {
  let text = "";

  for (const piece of pieces) {
    if ((text += piece).length < 64 * KIB) continue;

    yield text;
    text = "";
  }

  yield text;
}
