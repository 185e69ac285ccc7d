import { resolve } from "node:path";
import { z } from "zod";
import { problemWithPaths } from "../draft/paths.js";
import { readStoredFiles, storedFile } from "../draft/stored-files.js";
import { messageOf } from "../errors.js";
import { fields, words } from "../input/fields.js";
import { isFolder } from "../input/files.js";
import { quantity } from "../input/quantity.js";
import { readText } from "../input/text.js";
import { toValue, type Value } from "../input/value.js";
import type { Case, StoredFile, Suite } from "./task.js";

export const NAME = /^[\p{ID_Start}_$][\p{ID_Continue}$]*$/u;

const value = z.unknown().transform((data, context): Value => {
  try {
    return toValue(data);
  } catch (error) {
    context.addIssue({ code: "custom", message: messageOf(error) });
    return z.NEVER;
  }
});

const writtenCase = fields({
  args: z.array(value, { error: "must be a list with one item for each argument, such as [2, 3]" }),
  returns: value.optional(),
  raises: z
    .string()
    .transform((name) => name.replace(/^[\w.]+\./, ""))
    .pipe(z.string().regex(NAME, "must be the name of an exception class, such as ValueError"))
    .optional(),
}).transform(({ args, returns, raises }, context): Case => {
  if (raises !== undefined && returns === undefined) return { args, raises };
  if (returns !== undefined && raises === undefined) return { args, returns };

  context.addIssue({ code: "custom", message: 'needs exactly one of "returns" and "raises"' });
  return z.NEVER;
});

/** A file's numbers arrive as they were written. A library caller's float has no one spelling. */
const stream = z.union([z.string(), z.int().transform(String), z.bigint().transform(String)], {
  error: ({ input }) => (input === undefined ? "is missing" : 'must be text. Put it in quotes, such as "1.50"'),
});

const writtenStdio = fields({ input: stream.default(""), output: stream }, "must be { input: ..., output: ... }");

const NO_CASES = "is empty, so it could not fail. Add a case";

/** Text by path. A file whose name is a number makes YAML's mapping a Map. */
export const textsByPath = z.preprocess(
  (given) => (given instanceof Map ? Object.fromEntries(given) : given),
  z.record(z.string(), z.string()),
);

/** `tests` or `holdout` in a task file, whose paths start from `folder`. With none, it may name no file. */
export function writtenSuite(folder: string | undefined): z.ZodType<Suite> {
  return fields(
    {
      cases: z.array(writtenCase).min(1, NO_CASES).optional(),
      stdio: z.array(writtenStdio).min(1, NO_CASES).optional(),
      tolerance: quantity("a number that is 0 or more, such as 1e-6", (tolerance) => tolerance >= 0).optional(),
      code: words.optional(),
      code_file: words.optional(),
      command: words.refine((text) => !text.includes("\0"), "holds a zero byte").optional(),
      trust: z.enum(["sealed", "shared"]).optional(),
      files: z.union([words, textsByPath], "must name a folder, or map each path to its text").optional(),
    },
    'must hold "cases:", "code:", "stdio:" or "command:"',
  ).transform(({ cases, stdio, tolerance, code, code_file, command, files, trust }, context): Suite => {
    const refuse = (message: string, ...path: string[]): never => {
      context.addIssue({ code: "custom", message, path });
      return z.NEVER;
    };

    if ([cases, stdio, code, code_file, command].filter((given) => given !== undefined).length !== 1) {
      return refuse('needs exactly one of "cases", "code", "code_file", "stdio" and "command"');
    }
    if (files !== undefined && (cases ?? stdio)) return refuse('applies only to "code" and "command"', "files");
    if (trust !== undefined && (code ?? code_file) === undefined) return refuse('applies only to "code"', "trust");

    if (cases) return { kind: "cases", cases, tolerance: tolerance ?? 0 };
    if (stdio) return { kind: "stdio", cases: stdio, tolerance: tolerance ?? 0 };
    if (tolerance !== undefined) return refuse('applies only to "cases" and "stdio"', "tolerance");

    if (folder === undefined && code_file !== undefined)
      return refuse('names a file. Send its text as "code"', "code_file");
    if (folder === undefined && typeof files === "string")
      return refuse("names a folder. Map each path to its text", "files");

    const read = <Read>(key: string, reader: () => Read): Read => {
      try {
        return reader();
      } catch (error) {
        return refuse(messageOf(error), key);
      }
    };

    const stored = files === undefined ? undefined : read("files", () => testFiles(files, folder ?? ""));
    if (command !== undefined) return { kind: "command", command, files: stored ?? [] };

    const source = code ?? read("code_file", () => readText(resolve(folder ?? "", code_file ?? "")));
    if (typeof source === "string" && source.trim() === "") return refuse("names an empty file", "code_file");

    return { kind: "code", code: source, files: stored, trust };
  });
}

function testFiles(written: string | Record<string, string>, folder: string): StoredFile[] {
  if (typeof written === "string" && !isFolder(resolve(folder, written))) {
    throw new Error(`${resolve(folder, written)} is not a folder. Name one, or map each path to its text`);
  }

  const files =
    typeof written === "string"
      ? readStoredFiles(resolve(folder, written), "")
      : Object.entries(written).map(([path, content]) => storedFile(path.replace(/^\.\//, ""), content));

  const bad = problemWithPaths(files.map(({ path }) => path));
  if (bad) throw new Error(`${JSON.stringify(bad.path)} ${bad.problem}`);

  return files;
}
