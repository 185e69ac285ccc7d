import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Assignment } from "../draft/assignment.js";
import { MIB } from "../input/quantity.js";
import type { Workspace } from "../repository/workspace.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import { compile, type Compiled, type Source } from "./compile.js";

/** What a check needs besides its task: for a program of the task's own, such as a checker, and for its repository. */
export interface Helpers {
  images: Readonly<Record<string, string>>;
  compiled: CompiledHelpers;
  /** For a task with a repository. It throws as the sandbox does. */
  workspaceFor?: (task: Assignment, command: string) => Promise<Workspace>;
}

/** Has a worker compile each such program once, however many checks want it at the same time. */
export class CompiledHelpers {
  private readonly finished = new LRUCache<string, Compiled>({ maxSize: 128 * MIB, sizeCalculation: bytesOf });
  private readonly underWay = new Map<string, Promise<Compiled>>();

  /** It throws as the sandbox does. */
  async of(sandbox: Sandbox, source: Source, signal?: AbortSignal): Promise<Compiled> {
    const key = createHash("sha256").update(JSON.stringify(source)).digest("hex");

    // Another check's failure or cancellation is not this one's.
    while (this.underWay.has(key)) await Promise.allSettled([this.underWay.get(key)]);

    const known = this.finished.get(key);
    if (known) return known;

    const compiling = compile(sandbox, source, signal)
      .then((compiled) => {
        this.finished.set(key, compiled);
        return compiled;
      })
      .finally(() => this.underWay.delete(key));
    this.underWay.set(key, compiling);

    return compiling;
  }
}

function bytesOf(compiled: Compiled): number {
  return "errors" in compiled
    ? 1 + compiled.errors.length
    : compiled.files.reduce((total, { content }) => total + content.length, 1);
}
