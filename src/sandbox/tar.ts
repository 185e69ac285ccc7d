import { pack } from "tar-stream";
import type { SandboxFile } from "./sandbox.js";

export async function tarOf(files: readonly SandboxFile[]): Promise<Buffer> {
  const archive = pack();

  // A fixed time keeps the engine's build cache valid.
  for (const { path, content, executable } of files) {
    archive.entry({ name: path, mtime: new Date(0), mode: executable ? 0o755 : 0o644 }, content);
  }
  archive.finalize();

  const pieces: Uint8Array[] = [];
  for await (const piece of archive) if (piece instanceof Uint8Array) pieces.push(piece);

  return Buffer.concat(pieces);
}
