import { closeSync, createReadStream, openSync, readSync } from "node:fs";
import { open, rename } from "node:fs/promises";
import type { z } from "zod";
import { TillgreenError } from "../errors.js";
import { PRIVATE_FILE } from "../host/permissions.js";
import { splitLines } from "../input/lines.js";
import type { Span } from "../input/spool.js";
import { jsonIn, unreadable } from "../input/text.js";

/**
 * Reads a JSON Lines file of a run folder, with the offset at which each line ends. A last line that lacks its
 * newline or is not JSON is one whose writer died, and is passed over. `from` is an earlier line's end.
 */
export async function* readLines<Row>(
  path: string,
  schema: z.ZodType<Row>,
  from = 0,
  parse: (text: string) => unknown = JSON.parse,
): AsyncGenerator<{ row: Row; end: number }> {
  let number = 0;
  let torn: TillgreenError | undefined;

  for await (const { text, end } of splitLines(readPieces(path, from), from)) {
    number += 1;
    if (text.trim() === "") continue;
    if (torn) throw torn;

    const json = jsonIn(text, parse);
    const place = from === 0 ? `${path}:${number}` : `${path}, before byte ${end}`;

    if (json === undefined) torn = damaged(place);
    else yield { row: parseStored(json, schema, place), end };
  }
}

/** Reads single lines of such a file again. The file is open only until the next turn of the event loop. */
export class LineReader<Row> {
  private file: number | undefined;

  constructor(
    private readonly path: string,
    private readonly schema: z.ZodType<Row>,
    private readonly parse?: (text: string) => unknown,
  ) {}

  read({ offset, bytes }: Span): Row {
    const line = Buffer.allocUnsafe(bytes);
    const text = line.toString("utf8", 0, readSync(this.file ?? this.open(), line, 0, bytes, offset));

    return parseStored(jsonIn(text, this.parse), this.schema, `${this.path}, after byte ${offset}`);
  }

  private open(): number {
    try {
      const file = openSync(this.path, "r");
      setImmediate(() => {
        this.file = undefined;
        closeSync(file);
      });

      return (this.file = file);
    } catch (error) {
      throw unreadable(this.path, error);
    }
  }
}

export async function* readPieces(path: string, start = 0): AsyncGenerator<Buffer> {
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

/** Writes a file that is either whole or absent after a crash. */
export async function writeWhole(
  path: string,
  pieces: Iterable<string | Buffer> | AsyncIterable<string | Buffer>,
): Promise<void> {
  const partial = `${path}.partial`;
  const file = await open(partial, "w", PRIVATE_FILE);

  try {
    for await (const piece of pieces) await file.appendFile(piece);
    await file.datasync();
  } finally {
    await file.close();
  }

  await rename(partial, path);
}

export function* asLines(
  rows: Iterable<unknown>,
  stringify: (row: unknown) => string = JSON.stringify,
): Generator<string> {
  for (const row of rows) yield `${stringify(row)}\n`;
}
