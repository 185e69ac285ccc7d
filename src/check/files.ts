// The files of a container that is open. All that comes out of one is untrusted.

import picomatch from "picomatch";
import { problemWithPaths } from "../draft/paths.js";
import { TillgreenError } from "../errors.js";
import { MIB, showSize } from "../input/quantity.js";
import { PLACES } from "../sandbox/docker/restrictions.js";
import { foldersAbove, isScript } from "../sandbox/files.js";
import type { Act, ActionEnding, SandboxFile } from "../sandbox/sandbox.js";

/** Of one file, and of all that one program brings back. */
export const MOST_FILE_BYTES = 64 * MIB;
const MOST_RETURNED = 100;

export type FileProblem = Exclude<NonNullable<ActionEnding["problem"]>, "no_program">;

const PROBLEMS: Record<FileProblem, string> = {
  missing: "does not exist",
  not_plain: "is not a plain file: it is a folder, a link or a device, or is behind a link",
  too_large: `is larger than ${showSize(MOST_FILE_BYTES)}`,
  no_room: "does not fit. Files may take a fifth of the memory limit, so remove some or raise that",
  denied: "has permissions that forbid it. Change them with chmod",
};

export class FileError extends TillgreenError {
  constructor(
    path: string,
    readonly problem: FileProblem,
  ) {
    super(`${JSON.stringify(path.slice(0, 200))} ${PROBLEMS[problem]}.`);
  }
}

export interface ListedFile {
  path: string;
  bytes: number;
}

/** A path within the sandbox's folder, from a user's way to write it. It throws if it would lead anywhere else. */
export function pathInFolder(given: string): string {
  const path = given.replace(new RegExp(`^(\\./|${PLACES.candidate.home}/)+`), "");
  const bad = problemWithPaths([path]);

  if (bad)
    throw new TillgreenError(`${JSON.stringify(given.slice(0, 200))} ${bad.problem}, within ${PLACES.candidate.home}.`);
  return path;
}

/** The plain files whose paths are safe to use, in order. It stops at 10,000. */
export async function listFiles(act: Act): Promise<{ files: ListedFile[]; isCut: boolean; unsafe: string[] }> {
  const files: ListedFile[] = [];
  const unsafe: string[] = [];

  const { problem } = await act({
    type: "list",
    onOutput(_role, _channel, size, path = "") {
      if (!problemWithPaths([path]) && !path.includes("\ufffd")) files.push({ path, bytes: Number(size.toString()) });
      else unsafe.push(path);
    },
  });

  return { files: files.toSorted((a, b) => (a.path < b.path ? -1 : 1)), isCut: problem !== undefined, unsafe };
}

export async function readFile(act: Act, path: string, bytes = MOST_FILE_BYTES): Promise<Buffer> {
  const pieces: Buffer[] = [];
  assertDone(
    path,
    await act({ type: "get", path, bytes, onOutput: (_role, _channel, piece) => void pieces.push(piece) }),
  );

  return Buffer.concat(pieces);
}

export async function writeFile(act: Act, { path, content, executable }: SandboxFile): Promise<void> {
  if (Buffer.byteLength(content) > MOST_FILE_BYTES) throw new FileError(path, "too_large");

  assertDone(
    path,
    await act({ type: "put", path, content: Buffer.from(content), executable: executable ?? isScript(content) }),
  );
}

function assertDone(path: string, { problem }: ActionEnding): void {
  if (problem) throw new FileError(path, problem === "no_program" ? "denied" : problem);
}

export interface Returned {
  /** Each file's path and its base64. */
  files: [string, string][];
  /** Sentences on what matched and was left out, and on what matched nothing. */
  notes: string[];
}

/** The files that match any of the globs, but for those that are as they were given. */
export async function returnedFiles(
  act: Act,
  globs: readonly string[],
  given: readonly SandboxFile[],
): Promise<Returned> {
  const { files: all, isCut, unsafe } = await listFiles(act);
  const returned: Returned = { files: [], notes: isCut ? ["Only the first 10,000 files were looked at."] : [] };
  const wanted = new Set<ListedFile>();

  for (const glob of globs) {
    // As in a shell, * passes over a hidden file. A folder comes whole.
    const isNamed = picomatch(glob, { nonegate: true });
    const matches = (path: string): boolean => [...foldersAbove(path), path].some((at) => at === glob || isNamed(at));
    const found = all.filter(({ path }) => matches(path));
    const odd = unsafe.find(matches);

    if (odd !== undefined)
      returned.notes.push(`Files with unsafe names were left out, such as ${JSON.stringify(odd.slice(0, 200))}.`);

    for (const file of found) wanted.add(file);
    if (found.length === 0) returned.notes.push(`No plain file matches ${JSON.stringify(glob)}.`);
  }

  const leftOut: string[] = [];
  let room = MOST_FILE_BYTES;

  for (const { path } of wanted) {
    const content =
      returned.files.length < MOST_RETURNED &&
      (await readFile(act, path, room).catch((error: unknown) =>
        error instanceof FileError ? undefined : Promise.reject(error),
      ));

    if (!content) leftOut.push(path);
    else if (!given.some((file) => file.path === path && content.equals(Buffer.from(file.content)))) {
      returned.files.push([path, content.toString("base64")]);
      room -= content.length;
    }
  }

  if (leftOut[0] !== undefined) {
    returned.notes.push(
      `${leftOut.length} of the files were left out, such as ${JSON.stringify(leftOut[0].slice(0, 200))}. ` +
        `At most ${MOST_RETURNED} that can be read come back, of ${showSize(MOST_FILE_BYTES)} in all.`,
    );
  }

  return returned;
}
