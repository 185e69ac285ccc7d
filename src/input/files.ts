import { readdirSync, realpathSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { TillgreenError } from "../errors.js";
import { unreadable } from "./text.js";

export const EXTENSION = /\.(ya?ml|jsonl?|ndjson|parquet)(\.gz)?$/i;

export const SCHEMA_FILE = "task.schema.json";
/** A recording and the schema for editors may sit beside a task. */
const NO_TASK = /\.(replay\.jsonl|schema\.json)$/i;

/** A file's name without its folder and its extension. */
export function stemOf(file: string): string {
  return basename(file).replace(EXTENSION, "");
}

/** The files of tasks anywhere under a folder, in order of name. */
export function filesAt(path: string): string[] {
  const files = filesUnder(path, new Set());
  if (files.length === 0)
    throw new TillgreenError(`${path}: this folder holds no .yaml, .json, .jsonl or .parquet file.`);

  return files;
}

/** Links are followed, but no folder is read twice. */
function filesUnder(folder: string, visited: Set<string>): string[] {
  const real = realpathSync(folder);
  if (visited.has(real)) return [];
  visited.add(real);

  const byName = new Intl.Collator("en", { numeric: true });
  let entries;

  try {
    entries = readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    throw unreadable(folder, error);
  }

  const isRunFolder = ["run.json", "inputs"].every((wanted) => entries.some(({ name }) => name === wanted));
  if (isRunFolder) return [];

  return entries
    .filter(({ name }) => !name.startsWith(".") && name !== "node_modules")
    .toSorted((a, b) => byName.compare(a.name, b.name))
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      if (isFolder(path)) return filesUnder(path, visited);

      return EXTENSION.test(entry.name) && !NO_TASK.test(entry.name) ? [path] : [];
    });
}

export function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}
