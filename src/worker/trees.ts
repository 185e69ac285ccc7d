import { Workspaces } from "../check/repository/workspaces.js";
import type { Assignment } from "../draft/assignment.js";
import { TillgreenError } from "../errors.js";
import type { BlobSource } from "../input/blob.js";
import type { Reply } from "../queue/requests.js";
import { archiveOf, loadTree, readArchive } from "../repository/tree/archive.js";
import { textOf } from "../repository/tree/text.js";
import type { Checkout, Workspace } from "../repository/workspace.js";
import { SandboxFault } from "../sandbox/sandbox.js";
import type { Task } from "../task/task.js";

/** A repository that lives in an image: a name for that image, and a way to read it. */
export interface InImage {
  key: string;
  read: () => Promise<Checkout>;
}

/** A worker's way to the repositories of its tasks. */
export class Trees {
  private readonly workspaces = new Workspaces();

  /** `own` is the tree of the command that this worker serves, with the secrets that no stored copy has. */
  constructor(private readonly own?: Workspace) {}

  async workspaceFor(
    task: Assignment,
    command: string,
    source: BlobSource,
    inImage: () => InImage,
  ): Promise<Workspace> {
    if (this.own) return this.own;

    const { tree } = task.repository ?? {};
    const { key, read } = tree
      ? { key: tree.hash, read: async () => ({ base: await loadTree(tree, source) }) }
      : inImage();

    return this.workspaces.of(key, read, task, command);
  }

  async checkoutOf({ key, read }: InImage): Promise<Checkout> {
    return (await this.workspaces.load(key, read)).checkout;
  }
}

/** What a writer sees follows from the tests' command, and never from a holdout's. */
export function commandOf({ tests }: Task): string {
  return tests?.kind === "repository" ? tests.command : "";
}

/** A model worker has no engine, so a check worker sends it what is in an image. Only text is of use to a model. */
export async function replyWith({ base }: Checkout): Promise<Reply> {
  const texts = Array.from(base, ([path, file]) => {
    const isKept = file.kind === "link" || textOf(file) !== undefined;

    return [path, isKept ? file : { ...file, bytes: Buffer.alloc(1) }] as const;
  });

  return { tree: (await archiveOf(new Map(texts), "tar.gz")).toString("base64") };
}

/** The inverse. It throws as a sandbox does. */
export async function checkoutIn({ tree, fatal, entry }: Reply): Promise<Checkout> {
  if (fatal !== undefined) throw new TillgreenError(fatal);
  if (tree === undefined)
    throw new SandboxFault(entry?.type === "fault" ? entry.message : "no check worker sent the tree");

  return { base: await readArchive([Buffer.from(tree, "base64")], "tar.gz") };
}
