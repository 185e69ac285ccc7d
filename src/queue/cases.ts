import { createHash } from "node:crypto";
import type { Redis } from "ioredis";
import { LRUCache } from "lru-cache";
import { type CaseSource, StoredCases } from "../check/case-list.js";
import { TillgreenError } from "../errors.js";
import { LARGEST_RECORD } from "../input/bounds.js";
import { MIB } from "../input/quantity.js";
import { SandboxFault } from "../sandbox/sandbox.js";

// Stored cases travel through Redis in pieces, as fields of a hash that belongs to their run or their request.

const PIECE_BYTES = MIB;

/** What a worker keeps of cases that it has fetched. Cases that are larger still are kept alone. */
const CACHE_BYTES = 64 * MIB;

export function fieldsOf({ hash, bytes }: StoredCases): string[] {
  return Array.from({ length: Math.ceil(bytes / PIECE_BYTES) }, (_, number) => `${hash}:${number}`);
}

export async function uploadCases(
  stored: StoredCases,
  source: CaseSource,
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
      `The cases ${stored.hash}.jsonl are not as they were stored. Restore that file, or start a new run.`,
    );
  }
  if (bytes > 0) await put(fields.shift() ?? "", Buffer.concat(pending));
}

/** A worker's cases, by their hash. Runs share it, so nothing enters that does not match its hash. */
export class CaseCache {
  private readonly known = new LRUCache<string, Promise<Buffer[]>>({ maxSize: CACHE_BYTES });

  constructor(private readonly redis: Redis) {}

  /** The cases under one of Redis's keys. */
  sourceAt(key: string): CaseSource {
    const piecesOf = (stored: StoredCases): Promise<Buffer[]> => this.piecesOf(key, stored);

    return async function* (stored) {
      yield* await piecesOf(stored);
    };
  }

  private async piecesOf(key: string, stored: StoredCases): Promise<Buffer[]> {
    // Another run's fetch may have failed because that run was stopped.
    const known = await this.known.get(stored.hash)?.catch(() => undefined);
    if (known) return known;

    const pieces = this.fetch(key, stored);
    this.known.set(stored.hash, pieces, { size: Math.max(1, Math.min(Math.ceil(stored.bytes), CACHE_BYTES)) });

    return pieces;
  }

  private async fetch(key: string, stored: StoredCases): Promise<Buffer[]> {
    if (stored.bytes > 4 * LARGEST_RECORD) throw new TillgreenError("A task's cases are larger than any can be.");

    const hash = createHash("sha256");
    const pieces: Buffer[] = [];

    for (const field of fieldsOf(stored)) {
      const piece = await this.redis.hgetBuffer(key, field);
      if (!piece) break;

      hash.update(piece);
      pieces.push(piece);
    }
    if (hash.digest("hex") !== stored.hash) throw new SandboxFault("Redis does not have the task's cases");

    return pieces;
  }
}
