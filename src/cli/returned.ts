import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join, parse } from "node:path";
import { messageOf, TillgreenError } from "../errors.js";
import { inline } from "../record/wording.js";
import { readTreeFile, statusOf } from "../repository/tree/disk.js";
import { foldersAbove } from "../sandbox/files.js";

/**
 * Writes a file that a program made into a folder, and returns its path. The program chose its name, so it replaces a
 * file only if the user gave that very name, and goes through no link. `others` are the paths of all that came with it.
 */
export function saveReturned(
  folder: string,
  path: string,
  content: Buffer,
  isNamed: boolean,
  others: readonly string[],
): string {
  const blocked = foldersAbove(path).find((above) => statusOf(join(folder, above))?.isDirectory() === false);
  if (blocked)
    throw new TillgreenError(
      `${inline(path)} was not saved, since ${inline(blocked)} is a link or a file. Choose another folder with --out.`,
    );

  const { dir, name, ext } = parse(join(folder, path));
  const isFree = (other: string): boolean => {
    const status = statusOf(other);

    return !status || (status.isFile() && (isNamed || readTreeFile(other, status)?.bytes.equals(content) === true));
  };

  const reserved = new Set(others.filter((other) => other !== path).map((other) => join(folder, other)));

  let target = join(folder, path);
  for (let number = 2; reserved.has(target) || !isFree(target); number++) target = join(dir, `${name}.${number}${ext}`);

  try {
    const temporary = join(dirname(target), `.tillgreen-${process.pid}`);

    mkdirSync(dirname(target), { recursive: true });
    writeFileSync(temporary, content, { flag: "wx" });
    renameSync(temporary, target);
  } catch (error) {
    throw new TillgreenError(
      `${inline(path)} could not be saved (${inline(messageOf(error))}). Choose another folder with --out.`,
    );
  }

  return target;
}
