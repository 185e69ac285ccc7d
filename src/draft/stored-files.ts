import { isUtf8 } from "node:buffer";
import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { TillgreenError } from "../errors.js";
import { showSize } from "../input/quantity.js";
import { unreadable } from "../input/text.js";
import type { StoredFile } from "../task/task.js";

const MOST_BYTES = 64 * 1024 * 1024;
const MOST_FILES = 10_000;

/** What tools leave in a folder, and no test needs. */
const LITTER = /^(\.git|\.tillgreen.*|node_modules|__pycache__|\.pytest_cache|\.venv|\.DS_Store)$/;

/** Reads a file, or all that is under a folder, to be placed at `path`. A link is read as what it points to. */
export function readStoredFiles(source: string, path: string): StoredFile[] {
  const files: StoredFile[] = [];
  let bytes = 0;

  const visit = (from: string, to: string, above: readonly string[]): void => {
    const status = statSync(from);

    if (status.isDirectory()) {
      const real = realpathSync(from);
      const names = above.includes(real) ? [] : readdirSync(from).filter((name) => !LITTER.test(name));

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

/** A script counts as executable, since neither a task file nor a draft has another way to say so. */
export function isScript(content: string | Buffer): boolean {
  return typeof content === "string" ? content.startsWith("#!") : content.toString("latin1", 0, 2) === "#!";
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
