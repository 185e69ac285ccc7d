import { pack } from "tar-stream";
import type { SandboxFile } from "../sandbox.js";

/** A fixed time keeps the engine's build cache valid. A wheel, being a zip file, can hold none before 1980. */
const WRITTEN = new Date("2000-01-01T00:00:00Z");

/** A supervisor refuses an archive with a link in it. */
export async function tarOf(files: readonly (SandboxFile & { link?: string })[]): Promise<Buffer> {
  const archive = pack();

  for (const { path, content, executable, link } of files) {
    const header = { name: path, mtime: WRITTEN, mode: executable ? 0o755 : 0o644 };

    if (link === undefined) archive.entry(header, content);
    else archive.entry({ ...header, type: "symlink", linkname: link }, "");
  }
  archive.finalize();

  const pieces: Uint8Array[] = [];
  for await (const piece of archive) if (piece instanceof Uint8Array) pieces.push(piece);

  return Buffer.concat(pieces);
}
