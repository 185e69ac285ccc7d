import { basename, dirname, extname, relative, sep } from "node:path";
import { z } from "zod";
import { problemWithPaths } from "../draft/paths.js";
import { readStoredFiles, storedFile, unstored } from "../draft/stored-files.js";
import { TillgreenError } from "../errors.js";
import { fields, parseFields } from "../input/fields.js";
import { readText } from "../input/text.js";
import { Language, languageOfFile, LANGUAGES, writtenLanguage, programFileOf } from "../languages/languages.js";
import type { SandboxFile } from "../sandbox/sandbox.js";
import type { ExecOptions } from "./options/exec.js";

/** The path of a program, or its text. */
export type ExecSource = string | { code: string; language?: Language };

const Source = fields({ code: z.string(), language: writtenLanguage.optional() });

/** A program's language and its files, the main one first. */
export function readProgram(
  source: ExecSource,
  { language: given, files = [] }: { language?: Language; files?: ExecOptions["files"] },
): { language: Language; files: [SandboxFile, ...SandboxFile[]] } {
  const { path, code, language } =
    typeof source === "string"
      ? { path: source, language: given ?? languageOfPath(source), code: readText(source) }
      : {
          path: undefined,
          language: given,
          ...parseFields(Source, source, (at) => ["exec's first argument", ...at.map(String)].join(": ")),
        };

  const others = isList(files)
    ? files.flatMap((file) => readStoredFiles(file, placeOf(file, dirname(path ?? "."))))
    : Object.entries(files).map(([name, content]) => storedFile(name, content));

  // A folder may hold the program too.
  const rest = others.filter((file) => file.path !== basename(path ?? ""));

  const mainName = nameFor(language ?? "python", path);
  const main = {
    path: path !== undefined && rest.some((file) => file.path === mainName) ? `run-${mainName}` : mainName,
    content: code,
  };

  const bad = problemWithPaths([main, ...rest].map((file) => file.path));
  if (bad) throw new TillgreenError((name) => `${name("files")}: ${JSON.stringify(bad.path)} ${bad.problem}.`);

  return { language: language ?? "python", files: [main, ...rest.map(unstored)] };
}

function isList(files: NonNullable<ExecOptions["files"]>): files is readonly string[] {
  return Array.isArray(files);
}

function languageOfPath(path: string): Language {
  const language = extname(path) === "" ? "python" : languageOfFile(path);
  if (language) return language;

  throw new TillgreenError(
    (name) =>
      `${path}: its name does not say what language it is in. Give ${name("language")}, one of ${Language.options.join(", ")}.`,
  );
}

/** A program keeps its name where that is harmless. */
function nameFor(language: Language, path = ""): string {
  const name = basename(path);
  const { extensions, renamesPrograms } = LANGUAGES[language];
  const isPlain = /^[a-z][\w-]{0,99}\.\w+$/i.test(name) && extensions.includes(extname(name));
  return isPlain && !renamesPrograms ? name : programFileOf(language);
}

/** A file's path in the sandbox: relative to the program's folder if it is under that, and otherwise its bare name. */
function placeOf(file: string, folder: string): string {
  const parts = relative(folder, file).split(sep);

  return parts[0] === ".." ? basename(file) : parts.join("/");
}
