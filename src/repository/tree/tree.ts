import { isUtf8 } from "node:buffer";
import type { Change } from "../../draft/draft.js";
import type { SandboxFile } from "../../sandbox/sandbox.js";

/** A link's bytes are its target. */
export interface TreeFile {
  kind: Exclude<Change["kind"], "deleted">;
  bytes: Buffer;
}

/** A working tree in memory, by paths that are relative to its root and written with slashes. */
export type Tree = ReadonlyMap<string, TreeFile>;

export function isSame(one: TreeFile | undefined, other: TreeFile | undefined): boolean {
  return one && other ? one.kind === other.kind && one.bytes.equals(other.bytes) : one === other;
}

/** In the order of their paths. */
export function changesBetween(before: Tree, after: Tree): Change[] {
  const paths = [...new Set([...before.keys(), ...after.keys()])];

  return paths
    .filter((path) => !isSame(before.get(path), after.get(path)))
    .toSorted()
    .map((path) => changeTo(path, after.get(path)));
}

function changeTo(path: string, file: TreeFile | undefined): Change {
  if (!file) return { path, kind: "deleted", content: "" };

  return isUtf8(file.bytes)
    ? { path, kind: file.kind, content: file.bytes.toString() }
    : { path, kind: file.kind, content: file.bytes.toString("base64"), base64: true };
}

export function fileAfter({ kind, content, base64 }: Change): TreeFile | undefined {
  return kind === "deleted" ? undefined : { kind, bytes: Buffer.from(content, base64 ? "base64" : "utf8") };
}

export function withChanges(tree: Tree, changes: readonly Change[]): Tree {
  const changed = new Map(tree);

  for (const change of changes) {
    const file = fileAfter(change);

    if (file) changed.set(change.path, file);
    else changed.delete(change.path);
  }

  return changed;
}

export function filtered(tree: Tree, isKept: (path: string, file: TreeFile) => boolean): Tree {
  return new Map([...tree].filter(([path, file]) => isKept(path, file)));
}

export function sizeOf(tree: Tree): number {
  return [...tree.values()].reduce((total, { bytes }) => total + bytes.length, 0);
}

/** All but its links. */
export function filesOf(tree: Tree): SandboxFile[] {
  return [...tree]
    .filter(([, { kind }]) => kind !== "link")
    .map(([path, { kind, bytes }]) => ({ path, content: bytes, executable: kind === "executable" }));
}

/** What is under a folder, by paths from there. */
export function subtree(tree: Tree, folder: string): Tree {
  const inside = [...tree].filter(([path]) => path.startsWith(`${folder}/`));

  return new Map(inside.map(([path, file]) => [path.slice(folder.length + 1), file]));
}
