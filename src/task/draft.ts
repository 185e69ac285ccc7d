import { z } from "zod";
import { defines, insideFence } from "./fence.js";
import { languageOfFile } from "./language.js";
import { mainPathOf } from "./paths.js";
import type { Task, WrittenDraft } from "./task.js";

export const SourceFile = z.object({ path: z.string(), content: z.string() });
export type SourceFile = z.infer<typeof SourceFile>;

/** What became of one path of a working tree. A link's content is its target. */
export const Change = z.object({
  path: z.string(),
  kind: z.enum(["file", "executable", "link", "deleted"]),
  content: z.string(),
  base64: z.boolean().optional(),
});
export type Change = z.infer<typeof Change>;

/** A candidate's files, the main one first. Their paths are as they were given, so check them before any use. */
export const Draft = z.object({
  files: z.tuple([SourceFile], SourceFile),

  /** The code came in a Markdown fence, which was taken off. */
  unwrapped: z.boolean().optional(),

  /** For `fix`: how the tree differs from the one that the run began with. The one file is then a patch. */
  changes: z.array(Change).optional(),
});
export type Draft = z.infer<typeof Draft>;

type Drafted = Pick<Task, "language" | "entry_point" | "writes">;

/** A draft from what a model wrote. `start` is the code that a text continues. */
export function draftOf(task: Drafted, written: WrittenDraft, start = ""): Draft {
  if (typeof written !== "string") {
    const files = Object.entries(written).map(([path, content]) => ({ path, content }));
    return draftOfFiles(task, files);
  }

  const fileOf = (content: string): Draft["files"] => [{ path: mainPathOf(task), content }];

  // In Markdown a fence is part of the text.
  const inside = mainPathOf(task).endsWith(".md") ? undefined : insideFence(written, task.entry_point, task.language);
  if (inside === undefined) return { files: fileOf(start + written) };

  // Asked to continue a function, a chat model often writes the whole file.
  return { files: fileOf(defines(inside, task.entry_point) ? inside : start + inside), unwrapped: true };
}

export function draftOfFiles(task: Drafted, files: readonly SourceFile[]): Draft {
  const inLanguage = files.filter(({ path }) => languageOfFile(path) === task.language);

  const main = files.find(({ path }) => path === mainPathOf(task)) ??
    inLanguage.find(({ path }) => /^(main|solution)\.\w+$/i.test(path)) ??
    inLanguage[0] ??
    files[0] ?? { path: mainPathOf(task), content: "" };

  return { files: [main, ...files.filter((file) => file !== main)] };
}

export function mainCode(draft: Draft): string {
  return draft.files[0].content;
}

/** The inverse of `draftOf`. */
export function writtenDraft(task: Drafted, { files }: Draft): WrittenDraft {
  return files.length === 1 && files[0].path === mainPathOf(task)
    ? files[0].content
    : Object.fromEntries(files.map(({ path, content }) => [path, content]));
}
