import { isUtf8 } from "node:buffer";
import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { TillgreenError } from "../errors.js";
import { showSize } from "../input/quantity.js";
import { unreadable } from "../input/text.js";
import { isScript } from "../sandbox/files.js";

/** One of the user's files, which need not be text. */
export const StoredFile = z.object({
  path: z.string(),
  content: z.string(),
  base64: z.boolean().optional(),
  executable: z.boolean().optional(),
});

export type StoredFile = z.infer<typeof StoredFile>;

const MOST_BYTES = 64 * 1024 * 1024;
const MOST_FILES = 10_000;

/** What tools leave in a folder, and no test needs. */
const IGNORED = /^(\.git|\.tillgreen.*|node_modules|__pycache__|\.pytest_cache|\.venv|\.DS_Store)$/;

/** Reads a file, or all that is under a folder, to be placed at `path`. A link is read as what it points to. */
export function readStoredFiles(source: string, path: string): StoredFile[] {
  const files: StoredFile[] = [];
  let bytes = 0;

  const visit = (from: string, to: string, above: readonly string[]): void => {
    const status = statSync(from);

    if (status.isDirectory()) {
      const real = realpathSync(from);
      const names = above.includes(real) ? [] : readdirSync(from).filter((name) => !IGNORED.test(name));

      for (const name of names.toSorted()) visit(join(from, name), to ? `${to}/${name}` : name, [...above, real]);
      return;
    }

    if (!status.isFile()) throw new TillgreenError(`${from} is neither a file nor a folder. Take it out.`);

    bytes += status.size;
    if (bytes > MOST_BYTES || files.length >= MOST_FILES) {
      throw new TillgreenError(
        `${source} holds more than ${showSize(MOST_BYTES)} or ${MOST_FILES} files. Put large data into an image.`,
      );
    }

    files.push(storedFile(to, readFileSync(from), (status.mode & 0o100) !== 0));
  };

  try {
    visit(source, path, []);
  } catch (error) {
    if (error instanceof TillgreenError) throw error;
    throw unreadable(error instanceof Error && "path" in error ? String(error.path) : source, error);
  }

  return files;
}

export function storedFile(path: string, content: string | Uint8Array, isExecutable = false): StoredFile {
  const bytes = Buffer.from(content);
  const executable = isExecutable || isScript(bytes) || undefined;

  return isUtf8(bytes)
    ? { path, content: bytes.toString(), executable }
    : { path, content: bytes.toString("base64"), base64: true, executable };
}

export function unstored({ path, content, base64, executable }: StoredFile): {
  path: string;
  content: string | Buffer;
  executable?: boolean;
} {
  return { path, content: base64 ? Buffer.from(content, "base64") : content, executable };
}
