import { stat } from "node:fs/promises";
import { splitLines } from "../input/lines.js";
import { KIB } from "../input/quantity.js";
import { jsonIn } from "../input/text.js";
import { RecordedEvent } from "./events.js";
import { readPieces } from "./lines.js";

/** Closer than this, reading on is as quick as seeking. */
const NEAR_ENOUGH = 64 * KIB;

/**
 * Where to start reading a run's events so that none after number `seq` is missed. Events are in order, so this takes
 * a few reads, however long the record is.
 */
export async function offsetNear(path: string, seq: number): Promise<number> {
  let [low, high] = [0, seq === 0 ? 0 : (await stat(path)).size];

  while (high - low > NEAR_ENOUGH) {
    const middle = Math.floor((low + high) / 2);
    const next = await firstEventAfter(path, middle);

    if (next && next.seq <= seq) low = next.end;
    else high = middle;
  }

  return low;
}

async function firstEventAfter(path: string, offset: number): Promise<{ seq: number; end: number } | undefined> {
  let isWholeLine = false;

  for await (const { text, end } of splitLines(readPieces(path, offset), offset)) {
    const seq = isWholeLine ? RecordedEvent.safeParse(jsonIn(text)).data?.seq : undefined;
    if (seq !== undefined) return { seq, end };

    isWholeLine = true;
  }

  return undefined;
}
