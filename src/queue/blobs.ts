import { createHash } from "node:crypto";
import type { Redis } from "ioredis";
import { LRUCache } from "lru-cache";
import { TillgreenError } from "../errors.js";
import type { BlobSource, StoredBlob } from "../input/blob.js";
import { LARGEST_RECORD } from "../input/bounds.js";
import { MIB } from "../input/quantity.js";
import { SandboxFault } from "../sandbox/sandbox.js";

// Blobs travel through Redis in pieces, as fields of a hash that belongs to their run or their request.

const PIECE_BYTES = MIB;

/** What a worker keeps of the blobs that it has fetched. One that is larger still is kept alone. */
const CACHE_BYTES = 64 * MIB;

export function fieldsOf({ hash, bytes }: StoredBlob): string[] {
  return Array.from({ length: Math.ceil(bytes / PIECE_BYTES) }, (_, number) => `${hash}:${number}`);
}

export async function uploadBlob(
  stored: StoredBlob,
  source: BlobSource,
  put: (field: string, piece: Buffer) => Promise<unknown>,
): Promise<void> {
  const hash = createHash("sha256");
  const fields = fieldsOf(stored);
  const pending: Buffer[] = [];
  let bytes = 0;

  for await (const piece of source(stored)) {
    hash.update(piece);
    pending.push(piece);

    for (bytes += piece.length; bytes >= PIECE_BYTES; bytes -= PIECE_BYTES) {
      const whole = Buffer.concat(pending.splice(0));
      pending.push(whole.subarray(PIECE_BYTES));
      await put(fields.shift() ?? "", whole.subarray(0, PIECE_BYTES));
    }
  }

  if (hash.digest("hex") !== stored.hash) {
    throw new TillgreenError(
      `The ${stored.archive ? "tree" : "cases"} ${stored.hash} in the run folder changed after being stored. Restore that file, or start a new run.`,
    );
  }
  if (bytes > 0) await put(fields.shift() ?? "", Buffer.concat(pending));
}

/** A worker's blobs, by their hash. Runs share it, so nothing enters that does not match its hash. */
export class BlobCache {
  private readonly known = new LRUCache<string, Promise<Buffer[]>>({ maxSize: CACHE_BYTES });

  constructor(private readonly redis: Redis) {}

  /** The blobs under one of Redis's keys. */
  sourceAt(key: string): BlobSource {
    const piecesOf = (stored: StoredBlob): Promise<Buffer[]> => this.piecesOf(key, stored);

    return async function* (stored) {
      yield* await piecesOf(stored);
    };
  }

  private async piecesOf(key: string, stored: StoredBlob): Promise<Buffer[]> {
    // Another run's fetch may have failed because that run was stopped.
    const known = await this.known.get(stored.hash)?.catch(() => undefined);
    if (known) return known;

    const pieces = this.fetch(key, stored);
    this.known.set(stored.hash, pieces, { size: Math.max(1, Math.min(Math.ceil(stored.bytes), CACHE_BYTES)) });

    return pieces;
  }

  private async fetch(key: string, stored: StoredBlob): Promise<Buffer[]> {
    if (stored.bytes > 8 * LARGEST_RECORD)
      throw new TillgreenError("A task's cases or tree are larger than any can be.");

    const hash = createHash("sha256");
    const pieces: Buffer[] = [];

    for (const field of fieldsOf(stored)) {
      const piece = await this.redis.hgetBuffer(key, field);
      if (!piece) break;

      hash.update(piece);
      pieces.push(piece);
    }
    if (hash.digest("hex") !== stored.hash) throw new SandboxFault("Redis does not have the task's cases or tree");

    return pieces;
  }
}
