import { join, posix } from "node:path";
import { z } from "zod";
import { problemWithPaths } from "../draft/paths.js";
import { GeneratorReply } from "../loop/replies.js";
import { foldersAbove, isScript } from "../sandbox/files.js";
import { statusOf } from "../repository/tree/disk.js";
import { ignoredBy, isLeftOut } from "../repository/tree/listing.js";
import { isSecret, WITHHELD } from "../repository/tree/secrets.js";
import { bytesLike, textOf } from "../repository/tree/text.js";
import type { Tree, TreeFile } from "../repository/tree/tree.js";
import type { Workspace } from "../repository/workspace.js";

const MOST_LINES_QUOTED = 20;

export const EditsReply = z.object({
  edits: z
    .array(
      z.object({
        path: z.string(),
        search: z.string().describe("Whole lines of the file, copied exactly, and enough of them to occur only once"),
        replace: z.string().describe("The lines that take their place"),
      }),
    )
    .describe("Changes to existing files, made in this order"),
  files: z
    .array(z.object({ path: z.string(), content: z.string().describe("The whole file, without Markdown fences") }))
    .describe("New files, and short ones that are written anew. Usually empty"),
  delete: z.array(z.string()).describe("Paths of files to remove. Usually empty"),
  notes: GeneratorReply.shape.notes.describe("One or two sentences for the user on what was wrong"),
});

const { edits, files, delete: deletions } = EditsReply.shape;
const orNone = <Item>(list: z.ZodType<Item[]>): z.ZodType<Item[]> => list.nullish().transform((items) => items ?? []);

/** A list that is left out is empty, but one that is malformed is not. */
export const Edits = z.object({
  edits: orNone(edits),
  files: orNone(files),
  delete: orNone(deletions),
  notes: z.string().catch(""),
});
export type Edits = z.infer<typeof Edits>;

/** Why edits cannot be made, in words for their writer. */
export class Objection extends Error {}

/** The tree with all of the edits made. It throws an Objection if any cannot be. */
export function edited(workspace: Workspace, start: Tree, reply: Omit<Edits, "notes">): Tree {
  const tree = new Map(start);

  const write = (path: string, text: string): void => {
    if (text.includes(WITHHELD))
      throw new Objection(`${path} would hold ${WITHHELD}. Edit around the lines that have it`);
    tree.set(path, fileWith(text, path, tree.get(path) ?? start.get(path)));
  };

  for (const path of reply.delete.map((given) => writable(workspace, tree, given))) {
    if (!tree.delete(path)) throw new Objection(`there is no file ${path} to delete`);
  }

  for (const { path, content } of reply.files) write(writable(workspace, tree, path), content);

  for (const { path: given, search, replace } of reply.edits) {
    const path = writable(workspace, tree, given);
    const text = textOf(tree.get(path));

    if (!tree.has(path) && search === "") write(path, replace);
    else if (text === undefined) throw new Objection(`there is no text file ${path} to edit`);
    else write(path, replaced(path, text, search.replaceAll("\r\n", "\n"), replace));
  }

  return tree;
}

/** A command's output may name a file by its path in the sandbox, or from the folder that it runs in. */
export function pathIn({ root, folder }: Workspace, tree: Tree, given: string): string {
  const prefix = ["./", "/work/", `${root}/`].find((start) => given.startsWith(start)) ?? "";
  const path = given.slice(prefix.length);

  return !tree.has(path) && tree.has(posix.join(folder, path)) ? posix.join(folder, path) : path;
}

/** A protected path counts as writable here. The check leaves it out, and says so. */
function writable(workspace: Workspace, tree: Tree, given: string): string {
  const { root, isOnDisk, base, read, protection } = workspace;
  const path = pathIn(workspace, tree, given);
  const refuse = (problem: string): Objection => new Objection(`${JSON.stringify(given.slice(0, 200))} ${problem}`);

  if (isSecret(path, tree.get(path))) throw refuse("may hold secrets, and cannot be written");
  if (tree.get(path)?.kind === "link") throw refuse("is a link. Write the file that it leads to");
  if (tree.has(path) || base.has(path)) return path;

  const malformed = problemWithPaths([path]);
  if (malformed) throw refuse(malformed.problem);

  const taken = [...new Set([...base.keys(), ...tree.keys()])];
  if (taken.some((other) => other.startsWith(`${path}/`))) throw refuse("is a folder");
  if (foldersAbove(path).some((folder) => base.has(folder) || tree.has(folder)))
    throw refuse("is inside a file or a link");

  const twin = taken.find((other) => other.toLowerCase() === path.toLowerCase());
  if (twin !== undefined) throw refuse(`differs from ${twin} only in case`);

  const isUnseen =
    isLeftOut(path) || ignoredBy(read)(path) || (isOnDisk && statusOf(join(root, posix.normalize(path))) !== undefined);
  if (isUnseen && !protection.covers(path))
    throw refuse("is ignored, or is no part of the tree that is being repaired");

  return path;
}

function fileWith(text: string, path: string, old: TreeFile | undefined): TreeFile {
  if (!old) return { kind: isScript(text) ? "executable" : "file", bytes: Buffer.from(text) };
  if (textOf(old) === undefined) throw new Objection(`${path} is binary, and cannot be written as text`);

  const bytes = bytesLike(old.bytes, text);
  if (!bytes) throw new Objection(`${path} is not in UTF-8, so it cannot be edited as text`);

  return { kind: old.kind, bytes };
}

function replaced(path: string, text: string, search: string, replace: string): string {
  const at = text.indexOf(search);
  const quoted = JSON.stringify(search.slice(0, 300));

  if (at === -1) throw new Objection(`${path} does not contain ${quoted}${nearest(text, search)}`);
  if (text !== "" && text.includes(search, at + 1)) {
    throw new Objection(`${path} contains ${quoted} more than once. Search for more of the lines around it`);
  }

  return text.slice(0, at) + replace + text.slice(at + search.length);
}

/** A search usually fails on its indentation, or on one line that was misremembered. */
function nearest(text: string, search: string): string {
  const lines = text.split("\n");
  const wanted = search.split("\n").map((line) => line.trim());
  const anchor = wanted.toSorted((a, b) => b.length - a.length).find((line) => line && text.includes(line));
  if (anchor === undefined) return "";

  const start = Math.max(0, lines.findIndex((line) => line.includes(anchor)) - wanted.indexOf(anchor));
  const found = lines.slice(start, start + Math.min(wanted.length, MOST_LINES_QUOTED)).join("\n");

  return `. The nearest is ${JSON.stringify(found.slice(0, 2000))}`;
}
