// The tree as a run folder holds it: without the files that may be secret, of which it has only the paths.

import { createHash } from "node:crypto";
import { createReadStream, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import type { StoredTree } from "../../draft/repository.js";
import { messageOf, TillgreenError } from "../../errors.js";
import { jsonIn, readText } from "../../input/text.js";
import { FILES } from "../../record/folder.js";
import { parseStored } from "../../record/lines.js";
import { readArchive } from "../../repository/tree/archive.js";
import { readTreeFile } from "../../repository/tree/disk.js";
import { withoutSecretFiles } from "../../repository/tree/secrets.js";
import { filesOf, type Tree } from "../../repository/tree/tree.js";
import { roomFor } from "../../sandbox/docker/restrictions.js";

const Paths = z.array(z.string().refine((path) => !path.split("/").includes("..")));

/** What of a tree is stored, and the paths of the files that are not, or not whole. */
export function splitForRecord(tree: Tree): { stored: Tree; withheld: string[] } {
  const stored = withoutSecretFiles(tree);

  return { stored, withheld: [...tree.keys()].filter((path) => stored.get(path) !== tree.get(path)) };
}

/** The archive in a run folder, named as a task names its tree. */
export function storedTreeIn(dir: string, tree: Tree): StoredTree {
  const content = readFileSync(join(dir, FILES.tree));

  return {
    hash: createHash("sha256").update(content).digest("hex"),
    bytes: content.length,
    archive: "tar",
    room: roomFor(filesOf(tree)),
  };
}

/** The tree that a run began with. Tests may need its secrets, so those are read from the real tree as they are now. */
export async function loadRecordedTree(dir: string, root: string): Promise<Tree> {
  const archive = join(dir, FILES.tree);
  const tree = new Map(
    await readArchive(createReadStream(archive)).catch((error: unknown) => {
      throw new TillgreenError(`${archive} cannot be read (${messageOf(error)}). Restore it, or start a new run.`);
    }),
  );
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
