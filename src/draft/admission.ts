import { languageOfFile, LANGUAGES } from "../languages/languages.js";
import type { StoredFile, Suite, Task } from "../task/task.js";
import type { Draft, SourceFile } from "./draft.js";
import { foldersAbove, forbiddenPath, problemWithPaths, type BadPath } from "./paths.js";

const MOST_FILES = 1000;

/** The files of a draft that count, or why none does. Only these enter a sandbox, or are ever written to disk. */
export function admit(task: Task, suite: Suite | undefined, { files }: Draft): Draft | string {
  const refusal = ({ path, problem }: BadPath): string => `Its file ${JSON.stringify(path.slice(0, 200))} ${problem}.`;
  const pathsOf = (some: readonly SourceFile[]): string[] => some.map(({ path }) => path);

  if (files.length > MOST_FILES) return `It has more than ${MOST_FILES} files.`;

  const malformed = problemWithPaths(pathsOf(files));
  if (malformed) return refusal(malformed);

  const [main, ...others] = suite && "files" in suite ? unshadowed(files, suite.files ?? []) : files;
  if (!main) return "It has no file but the tests' own, which cannot be replaced.";

  const forbidden = task.writes && forbiddenPath(pathsOf([main, ...others]), task.writes);
  if (forbidden) return refusal(forbidden);

  if (suite && suite.kind !== "command" && languageOfFile(main.path) !== task.language) {
    return `It has no ${LANGUAGES[task.language].title} file.`;
  }

  return { files: [main, ...others] };
}

/** Tests win over a draft's files. */
function unshadowed(files: readonly SourceFile[], tests: readonly StoredFile[]): SourceFile[] {
  const taken = new Set(tests.map(({ path }) => path));
  const folders = new Set(tests.flatMap(({ path }) => foldersAbove(path)));

  return files.filter(({ path }) => !folders.has(path) && ![path, ...foldersAbove(path)].some((at) => taken.has(at)));
}
