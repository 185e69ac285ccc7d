import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { promisify } from "node:util";
import { createGunzip, gzip } from "node:zlib";
import { extract } from "tar-stream";
import type { StoredTree } from "../../draft/repository.js";
import { messageOf, TillgreenError } from "../../errors.js";
import type { BlobSource, StoredBlob } from "../../input/blob.js";
import { roomFor } from "../../sandbox/docker/restrictions.js";
import { tarOf } from "../../sandbox/docker/tar.js";
import { SandboxFault } from "../../sandbox/sandbox.js";
import { filesOf, type Tree, type TreeFile } from "./tree.js";

type Packing = StoredBlob["archive"];

export async function archiveOf(tree: Tree, packing: Packing = "tar"): Promise<Buffer> {
  const tar = await tarOf(
    Array.from(tree, ([path, { kind, bytes }]) =>
      kind === "link"
        ? { path, content: "", link: bytes.toString() }
        : { path, content: bytes, executable: kind === "executable" },
    ),
  );

  return packing === "tar" ? tar : promisify(gzip)(tar, { level: 1 });
}

/** Nothing is written to disk, so its paths can lead nowhere. */
export async function readArchive(pieces: ReturnType<BlobSource>, packing: Packing = "tar"): Promise<Tree> {
  const tree = new Map<string, TreeFile>();
  const entries = extract();

  const read = async (): Promise<void> => {
    for await (const entry of entries) {
      const { name, type, linkname, mode } = entry.header;
      const [path, bytes] = [name.replace(/^\.\//, ""), await buffer(entry)];

      if (type === "symlink") tree.set(path, { kind: "link", bytes: Buffer.from(linkname ?? "") });
      const twin = type === "link" && tree.get(linkname?.replace(/^\.\//, "") ?? "");
      if (twin) tree.set(path, twin);
      if (type === "file") tree.set(path, { kind: mode & 0o100 ? "executable" : "file", bytes });
    }
  };

  const source = Readable.from(pieces);
  await Promise.all([
    packing === "tar" ? pipeline(source, entries) : pipeline(source, createGunzip(), entries),
    read(),
  ]);

  return tree;
}

export async function storeTree(
  tree: Tree,
  archive: Packing,
  keep: (content: Buffer) => StoredBlob,
): Promise<StoredTree> {
  return { ...keep(await archiveOf(tree, archive)), archive, room: roomFor(filesOf(tree)) };
}

export function loadTree(stored: StoredBlob, source: BlobSource): Promise<Tree> {
  return readArchive(source(stored), stored.archive).catch((error: unknown) => {
    if (error instanceof SandboxFault || error instanceof TillgreenError) throw error;

    throw new TillgreenError(`A stored tree cannot be read (${messageOf(error)}). Restore it, or start a new run.`);
  });
}
