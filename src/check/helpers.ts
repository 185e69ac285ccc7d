import { createHash } from "node:crypto";
import type { Assignment } from "../draft/assignment.js";
import { MIB } from "../input/quantity.js";
import type { Workspace } from "../repository/workspace.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import { compile, type Compiled, type Source } from "./compile.js";
import { LoadingCache } from "./loading-cache.js";

/** What a check needs besides its task: for a program of the task's own, such as a checker, and for its repository. */
export interface Helpers {
  images: Readonly<Record<string, string>>;
  compiled: CompiledHelpers;
  /** For a task with a repository. It throws as the sandbox does. */
  workspaceFor?: (task: Assignment, command: string) => Promise<Workspace>;
}

/** Has a worker compile each such program once, however many checks want it at the same time. */
export class CompiledHelpers {
  private readonly cache = new LoadingCache(128 * MIB, bytesOf);

  /** It throws as the sandbox does. */
  of(sandbox: Sandbox, source: Source, signal?: AbortSignal): Promise<Compiled> {
    const key = createHash("sha256").update(JSON.stringify(source)).digest("hex");

    return this.cache.get(key, () => compile(sandbox, source, signal));
  }
}

function bytesOf(compiled: Compiled): number {
  return "errors" in compiled
    ? 1 + compiled.errors.length
    : compiled.files.reduce((total, { content }) => total + content.length, 1);
}
