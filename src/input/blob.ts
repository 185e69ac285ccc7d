import { z } from "zod";

/** Bulky bytes that a task only names, by their SHA-256: its many cases, or its tree. */
export const StoredBlob = z.object({
  hash: z.string().regex(/^[\da-f]{64}$/),
  bytes: z.number(),
  /** How a tree is packed. Cases are JSON Lines. */
  archive: z.enum(["tar", "tar.gz"]).optional(),
});
export type StoredBlob = z.infer<typeof StoredBlob>;

/** Gives a blob's bytes: from a run folder, from Redis, or from where they were put while loading. */
export type BlobSource = (stored: StoredBlob) => AsyncIterable<Buffer> | Iterable<Buffer>;
