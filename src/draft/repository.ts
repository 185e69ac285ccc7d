import { z } from "zod";
import { StoredBlob } from "../input/blob.js";
import { commitId, Project, workdir } from "../sandbox/image-spec.js";

/** The one file of a draft that is a change to a repository. */
export const PATCH_FILE = "fix.patch";

/** An archive, and the room that its files take in a container. */
export const StoredTree = StoredBlob.extend({ room: z.number() });
export type StoredTree = z.infer<typeof StoredTree>;

/** What a task's drafts are changes to. It has a `tree`, or a `workdir` in the task's image. */
export const Repository = z.object({
  tree: StoredTree.optional(),
  workdir: workdir.optional(),
  /** With a workdir: what patches were made against, where that is not quite what the image has. */
  commit: commitId.optional(),

  /** For bash: what puts its environment in place, before any command. */
  prepare: z.string().optional(),

  /** Where commands run, if not at the top. */
  folder: z.string().optional(),
  /** Patterns that add to what is protected, and that take from it. */
  protect: z.array(z.string()).optional(),
  allow: z.array(z.string()).optional(),

  project: Project.optional(),
  /** Says so if the project asks for a newer toolchain than its image has. */
  too_old: z.string().optional(),
});
export type Repository = z.infer<typeof Repository>;
