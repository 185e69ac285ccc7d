import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { isScript } from "./files.js";
import type { SandboxFile } from "./sandbox.js";

export const SOURCES = fileURLToPath(new URL("../../sandbox-images", import.meta.url));

/** Caches and the settings of linters are no part of an image. */
const NOT_SOURCE = /^\.|^__pycache__$|^pyproject\.toml$|^tsconfig\.json$|_test\.go$/;

/** The files of a folder in sandbox-images/. A mode may not survive npm, so scripts are known by their first line. */
export function readSources(name: string, sources = SOURCES): SandboxFile[] {
  const folder = join(sources, name);

  return pathsUnder(folder, "")
    .toSorted()
    .map((path) => ({ path, content: readFileSync(join(folder, path)) }))
    .map((file) => ({ ...file, executable: isScript(file.content) }));
}

/** The folders of sandbox-images/ that make an image. */
export function imageNames(): string[] {
  return readdirSync(SOURCES).filter((name) => existsSync(join(SOURCES, name, "Dockerfile")));
}

function pathsUnder(folder: string, prefix: string): string[] {
  return readdirSync(join(folder, prefix), { withFileTypes: true })
    .filter(({ name }) => !NOT_SOURCE.test(name))
    .flatMap((entry) => (entry.isDirectory() ? pathsUnder(folder, `${prefix}${entry.name}/`) : [prefix + entry.name]));
}
