import { closeSync, openSync, readSync, statSync } from "node:fs";
import { join } from "node:path";
import { FILES, isCollected } from "../record/folder.js";

/** Events carry timestamps, so two copies that have diverged never agree on this many bytes at the same offset. */
const COMPARED_BYTES = 4096;

/** Whether one folder of a run holds all that another does: it is the same, or has gone on from there. */
export function holdsAllOf(dir: string, other: string): boolean {
  try {
    const [size, otherSize] = [eventBytesIn(dir), eventBytesIn(other)];
    if (size < otherSize || (size === otherSize && isCollected(other) && !isCollected(dir))) return false;

    return eventsUpTo(dir, otherSize).equals(eventsUpTo(other, otherSize));
  } catch {
    // Both are then listed, and the damaged one says what is wrong with it.
    return false;
  }
}

function eventBytesIn(dir: string): number {
  return statSync(join(dir, FILES.events)).size;
}

function eventsUpTo(dir: string, end: number): Buffer {
  const bytes = Buffer.alloc(Math.min(end, COMPARED_BYTES));
  const file = openSync(join(dir, FILES.events), "r");

  try {
    readSync(file, bytes, 0, bytes.length, end - bytes.length);
    return bytes;
  } finally {
    closeSync(file);
  }
}
