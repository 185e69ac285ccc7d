// `stdio` as it is written in a task file.

import { existsSync } from "node:fs";
import { dirname, posix, resolve } from "node:path";
import { z } from "zod";
import { problemWithPaths } from "../../draft/paths.js";
import { storedFile, type StoredFile } from "../../draft/stored-files.js";
import { fields, taking, words } from "../../input/fields.js";
import type { Path } from "../../input/file-record.js";
import { readLines } from "../../input/text.js";
import { Float } from "../../input/value.js";
import { languageOfFile, LANGUAGES, writtenLanguage } from "../../languages/languages.js";
import type { SuiteReading } from "../kinds/kind.js";
import { readUnder, textsByPath, tolerance } from "../kinds/parts.js";
import { type Checker, Protocol, sizeOf, type StdioCase, type StdioSuite } from "./suite.js";

/** A file's numbers arrive as they were written. A library caller's float has no one spelling. */
const stream = taking({ type: ["string", "number", "boolean", "null"] }).transform((given, context) => {
  if (given instanceof Float && given.text !== undefined) return given.text;
  if (typeof given === "string" || typeof given === "bigint" || typeof given === "boolean" || given === null)
    return String(given);
  if (typeof given === "number" && Number.isSafeInteger(given)) return String(given);

  context.addIssue({
    code: "custom",
    message: given === undefined ? "is missing" : 'must be text. Put it in quotes, such as "1.50"',
  });

  return z.NEVER;
});

export const writtenCase = fields(
  {
    input: stream.optional().describe("What the program reads"),
    output: stream.optional().describe("What it must print"),
    input_file: words.optional().describe("The path of a file that holds the input, from this file's folder"),
    output_file: words.optional().describe("The same for the output"),
  },
  "must be { input: ..., output: ... }",
);

const writtenChecker = fields(
  {
    language: writtenLanguage.optional().describe("The default is that of code_file, or python"),
    code: words.optional().describe("The checker's source"),
    code_file: words.optional().describe("The path of its source. Headers that it includes are taken along"),
    files: textsByPath.optional().describe("Further sources, such as testlib.h: each one's text by its path"),
    protocol: Protocol.default("testlib").describe("How it is called, and which exit codes accept and reject"),
  },
  "must be { language: ..., code_file: ... }",
);

export const OPTIONS = {
  tolerance,
  compare: z.enum(["lines", "tokens"]).optional().describe("With tokens, no white space in the output counts"),
  ignore_case: z.boolean().optional().describe("Whether YES is as good as yes"),
  checker: writtenChecker.optional().describe("A program that judges each output, where several can be right"),
};

export async function readStdio(reading: SuiteReading): Promise<StdioSuite> {
  const { checker: written, ...rules } = reading.parse(OPTIONS);

  const needless = Object.entries(rules).find(([, value]) => value)?.[0];
  if (written && needless)
    throw reading.refuse("does nothing beside a checker, which decides alone. Take it out", needless);

  const checker = written && readChecker(reading, written);
  const cases = await reading.keep(casesIn(reading, checker !== undefined), sizeOf);

  return { kind: "stdio", cases, ...rules, checker };
}

function* casesIn(reading: SuiteReading, hasChecker: boolean): Generator<StdioCase> {
  let index = 0;

  for (const written of reading.each("stdio", writtenCase)) {
    const textOf = (key: keyof StdioCase): string | undefined => {
      const [text, file] = [written[key], written[`${key}_file`]];
      if (file === undefined) return text;
      if (text !== undefined)
        throw reading.refuse(`takes the place of "${key}". Give one`, "stdio", index, `${key}_file`);

      return textIn(reading, file, ["stdio", index, `${key}_file`]);
    };

    const [input = "", output] = [textOf("input"), textOf("output")];
    if (output === undefined && !hasChecker) throw reading.refuse("is missing", "stdio", index, "output");

    yield { input, output: output ?? "" };
    index += 1;
  }
}

function readChecker(reading: SuiteReading, written: z.output<typeof writtenChecker>): Checker {
  const { code, code_file, protocol } = written;
  if ((code === undefined) === (code_file === undefined))
    throw reading.refuse('needs exactly one of "code" and "code_file"', "checker");

  const language = written.language ?? (code_file === undefined ? "python" : languageOfFile(code_file));
  if (!language) throw reading.refuse("is missing, and the file's name does not show it", "checker", "language");

  const { mainFile } = LANGUAGES[language];
  const source = code ?? textIn(reading, code_file ?? "", ["checker", "code_file"]);
  if (source.trim() === "") throw reading.refuse("names an empty file", "checker", "code_file");

  const texts = new Map([[mainFile, source], ...Object.entries(written.files ?? {})]);
  if (language === "cpp" && code_file !== undefined) addHeaders(reading, dirname(code_file), texts);

  const bad = problemWithPaths([
    mainFile,
    ...[...texts.keys()].slice(1),
    ...(texts.get(mainFile) === source ? [] : [mainFile]),
  ]);
  if (bad) throw reading.refuse(`${JSON.stringify(bad.path)} ${bad.problem}`, "checker", "files");

  const others = [...texts].slice(1).map(([path, text]): StoredFile => storedFile(path, text));

  return { language, protocol, files: [storedFile(mainFile, source), ...others] };
}

/** Adds the files in or under the checker's folder that it includes, and those that they do. */
function addHeaders(reading: SuiteReading, folder: string, texts: Map<string, string>): void {
  for (const [from, text] of texts) {
    for (const [, name = ""] of text.matchAll(/^\s*#\s*include\s*["<](.+?)[">]/gm)) {
      const path = posix.join(posix.dirname(from), name);
      const isThere =
        !problemWithPaths([path]) && path.includes(".") && existsSync(resolve(reading.folder ?? "", folder, path));

      if (isThere && !texts.has(path)) texts.set(path, textIn(reading, `${folder}/${path}`, ["checker", "code_file"]));
    }
  }
}

function textIn(reading: SuiteReading, path: string, key: Path): string {
  const { folder, refuse } = reading;
  if (folder === undefined) throw refuse("names a file. Send its text instead", ...key);

  return readUnder(reading, key, () => readLines(resolve(folder, path)));
}
