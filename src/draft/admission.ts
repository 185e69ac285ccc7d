import { foldersAbove } from "../sandbox/files.js";
import { Assignment } from "./assignment.js";
import type { Draft, SourceFile } from "./draft.js";
import { type BadPath, forbiddenPath, problemWithPaths } from "./paths.js";
import { StoredFile } from "./stored-files.js";

const MOST_FILES = 1000;

/** The files of a draft that its task allows and that the tests leave room for, or why there are none. */
export function admitFiles(
  task: Pick<Assignment, "writes">,
  { files }: Draft,
  tests: readonly StoredFile[] = [],
): Draft | string {
  const refusal = ({ path, problem }: BadPath): string => `Its file ${JSON.stringify(path.slice(0, 200))} ${problem}.`;
  const pathsOf = (some: readonly SourceFile[]): string[] => some.map(({ path }) => path);

  if (files.length > MOST_FILES) return `It has more than ${MOST_FILES} files.`;

  const malformed = problemWithPaths(pathsOf(files));
  if (malformed) return refusal(malformed);

  const [main, ...others] = unshadowed(files, tests);
  if (!main) return "It has no file but the tests' own, which cannot be replaced.";

  const forbidden = task.writes && forbiddenPath(pathsOf([main, ...others]), task.writes);
  if (forbidden) return refusal(forbidden);

  return { files: [main, ...others] };
}

/** Tests win over a draft's file at their path, inside them, or in the place of one of their folders. */
export function unshadowed<File extends { path: string }>(
  files: readonly File[],
  tests: readonly { path: string }[],
): File[] {
  const taken = new Set(tests.map(({ path }) => path));
  const folders = new Set(tests.flatMap(({ path }) => foldersAbove(path)));

  return files.filter(({ path }) => !folders.has(path) && ![path, ...foldersAbove(path)].some((at) => taken.has(at)));
}
