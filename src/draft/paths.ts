import { posix } from "node:path";
import picomatch from "picomatch";
import { languageOfFile, LANGUAGES } from "../languages/languages.js";
import { foldersAbove } from "../sandbox/files.js";
import { Assignment } from "./assignment.js";
import { PATCH_FILE } from "./repository.js";

export interface BadPath {
  path: string;

  /** Completes a sentence that starts with the path. */
  problem: string;
}

const DEEPEST_PATH = 32;

/** Tests, and what steers or stands in for a test runner. A glob or a folder in `writes` never allows one. */
const RUNNERS_OWN = new RegExp(
  [
    String.raw`(conftest|sitecustomize|usercustomize|pytest|_pytest|pluggy|unittest)(\.py)?`,
    String.raw`\.?pytest\.(ini|toml)|tox\.ini|setup\.cfg|pyproject\.toml|__pycache__|.*\.(pth|pyc|dist-info|egg-info)`,
    String.raw`test_.*\.py|.*_test\.(py|go)|.*[._-](test|spec)\.[cm]?[jt]sx?|test(-.*)?\.[cm]?[jt]s`,
    String.raw`package\.json|node_modules|\.npmrc|\.mocharc.*|(jest|vitest|vite|babel)\.config\..*`,
    String.raw`go\.(mod|work)|Cargo\.toml|build\.rs|\.cargo|(GNUm|M|m)akefile`,
  ]
    .map((names) => `^(${names})$`)
    .join("|"),
);

/** Why these paths cannot be written side by side inside one folder, if they cannot. */
export function problemWithPaths(paths: readonly string[]): BadPath | undefined {
  const all = new Set(paths);
  const seen = new Set<string>();

  for (const path of paths) {
    if (Buffer.byteLength(path) > 1000) return { path, problem: "is too long a path" };

    const parts = path.split("/");
    if (parts.length > DEEPEST_PATH) return { path, problem: `is more than ${DEEPEST_PATH} folders deep` };

    if (
      parts.some(
        (part) => /^(\.{0,2}|\.git|\.tillgreen.*)$|[\\\p{Cc}\p{Cs}]/iu.test(part) || Buffer.byteLength(part) > 255,
      )
    ) {
      return { path, problem: 'must be a plain relative path, such as "helpers/text.py"' };
    }
    if (foldersAbove(path).some((folder) => all.has(folder))) return { path, problem: "is inside another file" };
    if (seen.has(path)) return { path, problem: "is given twice" };

    seen.add(path);
  }

  return undefined;
}

/** The first of these paths that `writes` does not allow. */
export function forbiddenPath(paths: readonly string[], writes: readonly string[]): BadPath | undefined {
  const inside = writes.map((entry) => `${entry.replace(/\/$/, "")}/**`);
  const matches = picomatch([...writes, ...inside]);

  for (const path of paths.filter((given) => !writes.includes(given))) {
    if (!matches(path)) return { path, problem: `is not among the files that may be written: ${writes.join(", ")}` };
    if (steersRunner(path)) {
      return { path, problem: "is a test, or would change how the tests are run, so it may not be written" };
    }
  }

  return undefined;
}

export function steersRunner(path: string): boolean {
  return path.split("/").some((part) => RUNNERS_OWN.test(part));
}

function isOneFile(entry: string): boolean {
  return !picomatch.scan(entry).isGlob && posix.extname(entry) !== "" && !entry.endsWith("/");
}

/** Where a draft that is one text goes. */
export function mainPathOf({
  language,
  module,
  writes = [],
  repository,
}: Pick<Assignment, "language" | "module" | "writes" | "repository">): string {
  if (repository) return PATCH_FILE;

  const usual = LANGUAGES[language].mainFile;
  const stem = language === "python" ? module?.replaceAll(".", "/") : module;
  const mainFile = stem === undefined ? usual : stem + posix.extname(usual);

  const files = writes.filter(isOneFile);
  if (files.includes(mainFile)) return mainFile;

  return files.find((path) => languageOfFile(path) === language) ?? files[0] ?? mainFile;
}

export function moduleOf({ module = "solution" }: Pick<Assignment, "module">): string {
  return module;
}

export function takesSeveralFiles({ writes = [], repository }: Pick<Assignment, "writes" | "repository">): boolean {
  return !repository && (writes.length > 1 || !writes.every(isOneFile));
}
