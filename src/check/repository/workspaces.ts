import type { Assignment } from "../../draft/assignment.js";
import { TillgreenError } from "../../errors.js";
import { GIB, KIB, MIB } from "../../input/quantity.js";
import { readArchive } from "../../repository/tree/archive.js";
import { sizeOf, subtree } from "../../repository/tree/tree.js";
import { type Checkout, type Workspace, workspaceOf } from "../../repository/workspace.js";
import { KEPT_FROM_THE_IMAGE } from "../../sandbox/docker/images/derived-image.js";
import { DEFAULT_LIMITS } from "../../sandbox/limits.js";
import type { Sandbox } from "../../sandbox/sandbox.js";
import { LoadingCache } from "../loading-cache.js";

/** A larger tree is still cached, and evicts all others. */
const CACHE_BYTES = 256 * MIB;

/** set-aside.sh has made this archive. */
const ARCHIVE = `${KEPT_FROM_THE_IMAGE}/own.tar.gz`;

interface Loaded {
  checkout: Checkout;
  workspaces: Map<string, Workspace>;
}

/** The repositories that a worker has at hand. Each is loaded once, however many steps want it at the same time. */
export class Workspaces {
  private readonly cache = new LoadingCache<Loaded>(CACHE_BYTES, ({ checkout }) =>
    Math.min(CACHE_BYTES, 1 + sizeOf(checkout.base)),
  );

  /** `key` names the content of the tree that `load` gives. */
  async of(key: string, load: () => Promise<Checkout>, task: Assignment, command: string): Promise<Workspace> {
    const { checkout, workspaces } = await this.load(key, load);
    const { folder, workdir, prepare, protect, allow } = task.repository ?? {};
    const rules = { folder, workdir, prepare, protect, allow };
    const name = JSON.stringify([command, rules]);

    const workspace = workspaces.get(name) ?? workspaceOf(checkout, command, rules);
    workspaces.set(name, workspace);

    return workspace;
  }

  load(key: string, load: () => Promise<Checkout>): Promise<Loaded> {
    return this.cache.get(key, async () => ({ checkout: await load(), workspaces: new Map() }));
  }
}

/** Reads the repository that lives in an image. It throws as the sandbox does. */
export async function readFromImage(sandbox: Sandbox, image: string, signal?: AbortSignal): Promise<Checkout> {
  const printed = { stdout: [] as Buffer[], stderr: [] as Buffer[] };

  const { limit, candidate } = await sandbox.execute(
    {
      image,
      limits: { ...DEFAULT_LIMITS, timeout: 300, output: GIB },
      candidate: { argv: ["cat", ARCHIVE], env: [], files: [], reportBytes: 0 },
      onOutput: (_role, channel, bytes) => void printed[channel === "stdout" ? channel : "stderr"].push(bytes),
    },
    signal,
  );

  if (limit || candidate?.code !== 0) {
    const why = limit
      ? "it holds more than 1 GiB of its own files"
      : Buffer.concat(printed.stderr).toString().slice(0, 300).trim();
    throw new TillgreenError(`The repository in a task's image cannot be read: ${why}. Name another image.`);
  }

  const all = await readArchive(printed.stdout, "tar.gz");
  const room = Number(all.get("kibibytes")?.bytes.toString()) * KIB;

  return { base: subtree(all, "files"), inImage: { committed: subtree(all, "committed"), room } };
}
