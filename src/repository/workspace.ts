import { randomUUID } from "node:crypto";
import { posix } from "node:path";
import { invocationOf, type Invocation, type ReadFile } from "./invocation.js";
import { type Change, type Draft, patchDraft } from "../draft/draft.js";
import { PATCH_FILE, type Repository } from "../draft/repository.js";
import type { Environment } from "../host/environment.js";
import { PLACES } from "../sandbox/docker/restrictions.js";
import { readTree } from "./tree/disk.js";
import { patchOf } from "./tree/patch.js";
import { protectionOf, type Protection } from "./tree/protection.js";
import { ignoredSecrets, isSecret, withholding } from "./tree/secrets.js";
import { textOf } from "./tree/text.js";
import { changesBetween, fileAfter, type Tree } from "./tree/tree.js";

/** Attempt 1 of `fix`. */
export const UNTOUCHED: Draft = { ...patchDraft(""), changes: [] };

/** A repository's files, wherever they came from. */
export interface Checkout {
  base: Tree;

  /** For one that is in an image: the committed version of each file that differs there, and the space that the tree takes. */
  inImage?: { committed: Tree; room: number };
}

/** A repository as it was before any draft, and all that follows from it and a command. It holds no hidden test. */
export interface Workspace extends Checkout {
  command: string;
  /** The absolute path by which the command may name the tree, and the folder within it that the command runs in. */
  root: string;
  folder: string;
  prepare: string | undefined;

  /** Whether `root` is the user's real tree, on this machine. */
  isOnDisk: boolean;

  read: ReadFile;
  invocation: Invocation;
  protection: Protection;
  withoutSecrets: (text: string) => string;

  /** What an agent has written to files that may be secret, and the names that stand for that in the record. */
  withheld: Map<string, string>;
}

/** With `real`, the secrets of that tree and that environment are withheld too. */
export function workspaceOf(
  { base, inImage }: Checkout,
  command: string,
  repository: Repository,
  real?: { root: string; env: Environment },
): Workspace {
  const { folder = ".", workdir = PLACES.candidate.home } = repository;
  const root = real?.root ?? workdir;
  const read: ReadFile = (path) => textOf(base.get(path));

  const inside = commandIn(posix.relative(`/${folder}`, "/") || ".", { command, root });
  const invocation = invocationOf(inside, read, [...base.keys()], folder);
  const ignored = real ? ignoredSecrets(root, invocation.folders) : [];

  return {
    base,
    inImage,
    command,
    root,
    folder,
    prepare: repository.prepare,
    isOnDisk: real !== undefined,
    read,
    invocation,
    protection: protectionOf(base, invocation, { ...repository, root }),
    withoutSecrets: withholding(new Map([...ignored, ...base]), real?.env ?? {}),
    withheld: new Map(),
  };
}

/** The command for a copy of the tree. An absolute path into the tree must lead into the copy. */
export function commandIn(copy: string, { command, root }: Pick<Workspace, "command" | "root">): string {
  return command.replace(new RegExp(`${patternFor(root)}(?![\\w.-])`, "g"), (found) => found.replace(root, () => copy));
}

/** A text in which the paths inside these folders have become relative. */
export function relativeTo(folders: readonly string[], text: string): string {
  return text.replace(new RegExp(`(${folders.map(patternFor).join("|")})/`, "g"), "");
}

/** It matches a folder or its URL, but not the same words in the middle of another path. */
function patternFor(folder: string): string {
  return `(?<![\\w./-])(?:file://)?${folder.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")}`;
}

/** The changes that a check uses, which are also the only ones that are ever applied or saved as a patch. */
export function permitted(workspace: Workspace, draft: Pick<Draft, "changes">): Change[] {
  return changesIn(workspace, draft).filter((change) => !workspace.protection.forbids(change));
}

export function forbidden(workspace: Workspace, draft: Pick<Draft, "changes">): Change[] {
  return changesIn(workspace, draft).filter((change) => workspace.protection.forbids(change));
}

function changesIn({ withheld }: Workspace, { changes = [] }: Pick<Draft, "changes">): Change[] {
  return changes.map((change) => {
    if (!change.withheld) return change;

    const [content] = [...withheld].find(([, name]) => name === change.content) ?? [];
    if (content === undefined) throw new TypeError(`the text of ${change.path} was withheld by another process`);

    return { ...change, content, withheld: undefined };
  });
}

export function draftOfTree(workspace: Workspace, tree: Tree): Draft {
  const changes = changesBetween(workspace.base, tree);

  return { files: patchFile(workspace, changes), changes };
}

/**
 * What an outside writer has made of the real tree by now. A draft is recorded, so neither its changes nor its patch hold
 * the text of a file that may be secret. Such a run cannot be resumed, so this process alone needs that text.
 */
export async function draftOnDisk(workspace: Workspace, env: Environment): Promise<Draft> {
  const { root, base, withheld } = workspace;
  const changes = changesBetween(base, await readTree(root, env, base.keys()));

  const isOpen = (change: Change): boolean =>
    ![base.get(change.path), fileAfter(change)].some((file) => isSecret(change.path, file));

  const named = (change: Change): Change => {
    const content = withheld.get(change.content) ?? randomUUID();

    withheld.set(change.content, content);
    return { ...change, content, withheld: true };
  };

  return {
    files: patchFile(workspace, changes.filter(isOpen)),
    changes: changes.map((change) => (isOpen(change) ? change : named(change))),
  };
}

function patchFile(workspace: Workspace, changes: Change[]): Draft["files"] {
  return [{ path: PATCH_FILE, content: patchOf(workspace.base, permitted(workspace, { changes })) }];
}
