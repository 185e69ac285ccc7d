import { createReadStream } from "node:fs";
import { open, rename } from "node:fs/promises";
import type { z } from "zod";
import { TillgreenError } from "../errors.js";
import { jsonIn, unreadable } from "../input/text.js";

/** A run folder holds hidden tests, prompts and perhaps a whole project, so it is for its owner alone. */
export const PRIVATE_FILE = 0o600;
export const PRIVATE_FOLDER = 0o700;

/**
 * Reads a JSON Lines file of a run folder, with the offset at which each line ends. A last line that lacks its
 * newline or is not JSON is one whose writer died, and is passed over. `from` is an earlier line's end.
 */
export async function* readLines<Row>(
  path: string,
  schema: z.ZodType<Row>,
  from = 0,
): AsyncGenerator<{ row: Row; end: number }> {
  let pending: Buffer[] = [];
  let end = from;
  let number = 0;
  let torn: TillgreenError | undefined;

  for await (const piece of piecesOf(path, from)) {
    let start = 0;

    for (let newline = piece.indexOf("\n"); newline !== -1; newline = piece.indexOf("\n", start)) {
      const line = Buffer.concat([...pending, piece.subarray(start, newline)]);
      pending = [];
      start = newline + 1;
      end += line.length + 1;
      number += 1;

      const text = line.toString();
      if (text.trim() === "") continue;
      if (torn) throw torn;

      const json = jsonIn(text);
      const place = from === 0 ? `${path}:${number}` : `${path}, before byte ${end}`;
      if (json === undefined) torn = damaged(place);
      else yield { row: parseStored(json, schema, place), end };
    }

    pending.push(piece.subarray(start));
  }
}

async function* piecesOf(path: string, start: number): AsyncGenerator<Buffer> {
  try {
    yield* createReadStream(path, { start });
  } catch (error) {
    throw unreadable(path, error);
  }
}

export function parseStored<Row>(json: unknown, schema: z.ZodType<Row>, place: string): Row {
  const result = schema.safeParse(json);
  if (!result.success) throw damaged(place);

  return result.data;
}

function damaged(place: string): TillgreenError {
  return new TillgreenError(`${place}: this is not what tillgreen wrote here. Restore the file, or start a new run.`);
}

export function asLines(rows: readonly unknown[]): string {
  return rows.map((row) => `${JSON.stringify(row)}\n`).join("");
}

/** Writes a file that is either whole or absent after a crash. */
export async function writeWhole(path: string, pieces: Iterable<string | Buffer>): Promise<void> {
  const partial = `${path}.partial`;
  const file = await open(partial, "w", PRIVATE_FILE);

  try {
    for (const piece of pieces) await file.appendFile(piece);
    await file.datasync();
  } finally {
    await file.close();
  }

  await rename(partial, path);
}

export function* inBatches(rows: Iterable<unknown>): Generator<string> {
  const batch: unknown[] = [];

  for (const row of rows) if (batch.push(row) === 256) yield asLines(batch.splice(0));
  yield asLines(batch);
}
