import { randomUUID } from "node:crypto";
import { accessSync, appendFileSync, closeSync, constants, openSync, readSync, unlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf, TillgreenError } from "../errors.js";
import { PRIVATE_FILE } from "../host/permissions.js";
import { MIB } from "./quantity.js";

/** Where some bytes are in a file. */
export interface Span {
  offset: number;
  bytes: number;
}

/** The disk is full, which is no fault of the input. */
export class NoRoom extends TillgreenError {}

const KEPT_IN_MEMORY = 4 * MIB;

const forgotten = new FinalizationRegistry<number>((file) => closeSync(file));

/**
 * Room for what is too large to keep in memory. Past a few megabytes it is a temporary file with no name, which the
 * system removes however this process ends.
 */
export class Spool {
  private file: number | undefined;
  /** How many bytes are in the file. The rest are in `recent`. */
  private written = 0;
  private recent = Buffer.alloc(0);
  private used = 0;

  get size(): number {
    return this.written + this.used;
  }

  append(content: string | Buffer): Span {
    const bytes = typeof content === "string" ? Buffer.from(content) : content;
    const offset = this.size;

    if (this.used + bytes.length > KEPT_IN_MEMORY) {
      this.write(this.recent.subarray(0, this.used));
      this.used = 0;
      this.write(bytes);
    } else {
      const needed = this.used + bytes.length;
      if (needed > this.recent.length) this.recent = Buffer.concat([this.recent], 2 * needed);
      this.used += bytes.copy(this.recent, this.used);
    }

    return { offset, bytes: bytes.length };
  }

  read({ offset, bytes }: Span): Buffer {
    const content = Buffer.allocUnsafe(bytes);
    const fromFile = Math.min(bytes, Math.max(0, this.written - offset));

    if (fromFile > 0) readSync(this.file ?? -1, content, 0, fromFile, offset);
    if (fromFile < bytes) this.recent.copy(content, fromFile, offset + fromFile - this.written);

    return content;
  }

  /** A span in pieces of a megabyte. */
  *pieces({ offset, bytes }: Span): Generator<Buffer> {
    for (let at = 0; at < bytes; at += MIB) yield this.read({ offset: offset + at, bytes: Math.min(MIB, bytes - at) });
  }

  /** Frees the space at once. Nothing can be read afterwards. */
  close(): void {
    if (this.file !== undefined) closeSync(this.file);
    forgotten.unregister(this);
    this.file = undefined;
  }

  private write(bytes: Buffer): void {
    const folder = roomyTemporaryFolder();

    try {
      if (this.file === undefined) {
        const path = join(folder, `tillgreen-${randomUUID()}`);
        this.file = openSync(path, "ax+", PRIVATE_FILE);
        forgotten.register(this, this.file, this);
        unlinkSync(path);
      }
      appendFileSync(this.file, bytes);
      this.written += bytes.length;
    } catch (error) {
      throw new NoRoom(
        `Large inputs need room in ${folder} while they are read (${messageOf(error)}). Free some, or set TMPDIR to another folder.`,
      );
    }
  }
}

/** /tmp is often in memory. */
export function roomyTemporaryFolder(): string {
  return !process.env.TMPDIR && isWritable("/var/tmp") ? "/var/tmp" : tmpdir();
}

function isWritable(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK);

    return true;
  } catch {
    return false;
  }
}
