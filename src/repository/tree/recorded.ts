// The tree as a run folder holds it: without the files that may be secret, of which it has only the paths.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { TillgreenError } from "../../errors.js";
import { jsonIn, readText } from "../../input/text.js";
import { FILES } from "../../record/folder.js";
import { parseStored } from "../../record/lines.js";
import { archiveOf, readArchive } from "./archive.js";
import { readTreeFile } from "./disk.js";
import { isSecret } from "./secrets.js";
import { filtered, type Tree } from "./tree.js";

const Paths = z.array(z.string().refine((path) => !path.split("/").includes("..")));

/** The files for a run folder, by their paths in it. */
export async function treeFilesOf(tree: Tree): Promise<Record<string, Buffer | string>> {
  const kept = filtered(tree, (path, file) => !isSecret(path, file));
  const withheld = [...tree.keys()].filter((path) => !kept.has(path));

  return { [FILES.tree]: await archiveOf(kept), [FILES.withheld]: `${JSON.stringify(withheld)}\n` };
}

/** The tree that a run began with. Tests may need its secrets, so those are read from the real tree as they are now. */
export async function recordedTree(dir: string, root: string): Promise<Tree> {
  const tree = new Map(await readArchive(join(dir, FILES.tree)));
  const list = join(dir, FILES.withheld);

  // Format 1 withheld nothing.
  for (const path of existsSync(list) ? parseStored(jsonIn(readText(list)), Paths, list) : []) {
    const file = readTreeFile(join(root, path));
    if (!file) {
      throw new TillgreenError(
        `${path} is gone from ${root}. It may hold secrets, so the run folder has no copy. Put it back, or start a new run.`,
      );
    }

    tree.set(path, file);
  }

  return new Map([...tree].toSorted(([a], [b]) => (a < b ? -1 : 1)));
}
