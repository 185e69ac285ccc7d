import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { extract } from "tar-stream";
import { messageOf, TillgreenError } from "../../errors.js";
import { tarOf } from "../../sandbox/docker/tar.js";
import type { Tree, TreeFile } from "./tree.js";

export function archiveOf(tree: Tree): Promise<Buffer> {
  return tarOf(
    Array.from(tree, ([path, { kind, bytes }]) =>
      kind === "link"
        ? { path, content: "", link: bytes.toString() }
        : { path, content: bytes, executable: kind === "executable" },
    ),
  );
}

export async function readArchive(path: string): Promise<Tree> {
  const tree = new Map<string, TreeFile>();
  const entries = extract();

  createReadStream(path)
    .on("error", (error) => entries.destroy(error))
    .pipe(entries);

  try {
    for await (const entry of entries) {
      const { name, type, linkname, mode } = entry.header;
      const bytes = await buffer(entry);

      if (type === "symlink") tree.set(name, { kind: "link", bytes: Buffer.from(linkname ?? "") });
      else tree.set(name, { kind: mode & 0o100 ? "executable" : "file", bytes });
    }
  } catch (error) {
    throw new TillgreenError(`${path} cannot be read (${messageOf(error)}). Restore it, or start a new run.`);
  }

  return tree;
}
