// Tasks are often kept in the repository that they are about. No writer may find one there, or its hidden tests.

import { readdirSync, realpathSync, statSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { isFolder } from "../input/files.js";
import { MIB } from "../input/quantity.js";
import { jsonIn, readText } from "../input/text.js";
import { readYaml } from "../input/yaml.js";
import { textOf } from "../repository/tree/text.js";
import { filtered, type Tree } from "../repository/tree/tree.js";

const TASK_FILE = /\.(ya?ml|jsonl?|ndjson)$/i;
const LARGEST_FILE = 16 * MIB;

const Suite = z.object({ files: z.string().optional().catch(undefined) });
const Mention = z.object({ repository: z.object({ path: z.string() }), tests: Suite, holdout: Suite.optional() });
type Mention = z.infer<typeof Mention>;

/** Every task in a file looks at the same files beside it, so those are read once. */
const onDisk = new LRUCache<string, Mention[]>({ max: 10_000 });

/** A tree without the tasks for it, whether they are in it or beside `file`, and without the folders of tests that they name. */
export function withoutTasks(tree: Tree, root: string, file: string | undefined, own: readonly string[]): Tree {
  const inside = [...tree.keys()]
    .filter((path) => TASK_FILE.test(path))
    .map((path) => ({ path: join(root, path), tasks: mentionsIn(path, textOf(tree.get(path)) ?? "") }));

  const named = [...inside, ...(file === undefined ? [] : filesBeside(file))].flatMap(({ path, tasks }) =>
    tasks
      .filter(({ repository }) => realFolder(resolve(dirname(path), repository.path)) === root)
      .flatMap(({ tests, holdout }) => [
        path,
        ...[tests.files, holdout?.files].flatMap((folder) =>
          folder ? realFolder(resolve(dirname(path), folder)) : [],
        ),
      ]),
  );
  const hidden = [...new Set([...own.map((path) => realpathSync(path)), ...named])].map((path) => relative(root, path));

  return filtered(tree, (path) => !hidden.some((other) => path === other || path.startsWith(`${other}/`)));
}

function realFolder(path: string): string {
  return isFolder(path) ? realpathSync(path) : path;
}

function filesBeside(file: string): { path: string; tasks: Mention[] }[] {
  const folder = realpathSync(dirname(file));

  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && TASK_FILE.test(entry.name))
    .map(({ name }) => join(folder, name))
    .flatMap((path) => {
      try {
        const { size, ctimeMs } = statSync(path);
        const key = `${size} ${ctimeMs} ${path}`;
        const tasks = onDisk.get(key) ?? (size > LARGEST_FILE ? [] : mentionsIn(path, readText(path)));
        onDisk.set(key, tasks);

        return { path, tasks };
      } catch {
        // What cannot be read is no task of this user's.
        return [];
      }
    });
}

function mentionsIn(path: string, text: string): Mention[] {
  if (!["repository", "prompt", "tests"].every((key) => text.includes(key))) return [];

  return valuesIn(path, text).flatMap((value) => Mention.safeParse(value).data ?? []);
}

function valuesIn(path: string, text: string): unknown[] {
  if (/json/i.test(path.slice(-6))) return [jsonIn(text) ?? text.split("\n").map((line) => jsonIn(line))].flat();

  try {
    return readYaml(path, text).flatMap(({ value }) => value);
  } catch {
    return [];
  }
}
