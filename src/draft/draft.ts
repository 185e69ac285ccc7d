import { extname } from "node:path";
import { z } from "zod";
import { languageOfFile } from "../languages/languages.js";
import { Assignment, topNameOf, WrittenDraft } from "./assignment.js";
import { inHolder, readContinuation } from "./continuation.js";
import { mainPathOf } from "./paths.js";
import { Extraction, readCode, readText } from "./reply/read.js";
import { PATCH_FILE } from "./repository.js";

export const SourceFile = z.object({ path: z.string(), content: z.string() });
export type SourceFile = z.infer<typeof SourceFile>;

/** What became of one path of a working tree. A link's content is its target. */
export const Change = z.object({
  path: z.string(),
  kind: z.enum(["file", "executable", "link", "deleted"]),
  content: z.string(),
  base64: z.boolean().optional(),

  /** The file may be secret, so `content` is only a name for it, which the process that made the draft knows. */
  withheld: z.boolean().optional(),
});
export type Change = z.infer<typeof Change>;

/** A candidate's files, the main one first. Their paths are as they were given, so check them before any use. */
export const Draft = z.object({
  files: z.tuple([SourceFile], SourceFile),

  /** The code came in a Markdown fence, which was taken off. */
  unwrapped: z.boolean().optional(),

  /** What else was done to the reply. */
  extraction: z.array(Extraction).optional(),

  /** From a writer that had the repository: how its tree differs. The one file is then a patch that says the same. */
  changes: z.array(Change).optional(),
});
export type Draft = z.infer<typeof Draft>;

export type Drafted = Pick<
  Assignment,
  "language" | "entry_point" | "module" | "writes" | "continuation" | "repository"
>;

/**
 * A draft from what a model wrote, live, in a recording or as a sample. `isProgram` says that it is run and not
 * imported, and `start` is the code that a text continues.
 */
export function readDraft(task: Drafted, written: WrittenDraft, isProgram: boolean, start = ""): Draft {
  if (typeof written !== "string") {
    // A sample may give its patch as { patch: text }.
    const { patch, ...others } = written;
    if (task.repository && patch !== undefined && Object.keys(others).length === 0) return readPatch(patch);

    const files = Object.entries(written).map(([path, content]) => ({ path, content }));
    return draftOfFiles(task, files);
  }

  if (task.repository) return readPatch(written);

  const { language, continuation } = task;
  const goal = { language, isProgram, entryPoint: topNameOf(task.entry_point), start };
  const path = mainPathOf(task);

  const { content, unwrapped, extraction } =
    languageOfFile(path) !== language
      ? readText(written, extname(path).slice(1))
      : continuation && start !== ""
        ? readContinuation(written, goal, continuation)
        : readCode(written, goal);

  const file = { path, content: inHolder(content, continuation?.holder) };

  return { files: [file], ...(unwrapped && { unwrapped }), ...(extraction.length > 0 && { extraction }) };
}

/** A text that is a patch as it stands may quote fences and tags, and is never altered. */
function readPatch(text: string): Draft {
  if (/^\s*(diff |--- |Index: |From [\da-f]{40} |$)/.test(text)) return patchDraft(text);

  const { content, unwrapped, extraction } = readText(text, "diff", (blocks) =>
    blocks.findLast(({ code }) => /^(\+\+\+|diff --git) /m.test(code)),
  );

  return { ...patchDraft(content), ...(unwrapped && { unwrapped }), ...(extraction.length > 0 && { extraction }) };
}

export function patchDraft(patch: string): Draft {
  return { files: [{ path: PATCH_FILE, content: patch }] };
}

/** For a task with a repository. Any other draft of one is whole files, to be laid over it. */
export function isPatch({ files }: Draft): boolean {
  return files.length === 1 && files[0].path === PATCH_FILE;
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

/** The inverse of `readDraft`. */
export function writtenDraft(task: Drafted, { files }: Draft): WrittenDraft {
  return files.length === 1 && files[0].path === mainPathOf(task)
    ? files[0].content
    : Object.fromEntries(files.map(({ path, content }) => [path, content]));
}
