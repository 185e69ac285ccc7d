import { extname } from "node:path";
import { z } from "zod";
import { TillgreenError } from "../errors.js";
import { namesOf } from "../input/fields.js";
import type { ImageSpec } from "../sandbox/image-spec.js";
import type { Adapter } from "./adapters/adapter.js";
import { bash } from "./bash.js";
import { cpp } from "./cpp.js";
import { go } from "./go.js";
import { java } from "./java.js";
import { javascript } from "./javascript.js";
import type { LanguageRecord } from "./language.js";
import { python } from "./python.js";
import { rust } from "./rust.js";
import { typescript } from "./typescript.js";

export const LANGUAGES = { python, javascript, typescript, go, rust, java, cpp, bash } satisfies Record<
  string,
  LanguageRecord
>;

export const Language = namesOf(LANGUAGES);
export type Language = keyof typeof LANGUAGES;

export function languageNamed(name: string): Language | undefined {
  const folded = name.toLowerCase();

  return Language.options.find((language) => language === folded || LANGUAGES[language].aliases.includes(folded));
}

export function languageOfFile(path: string): Language | undefined {
  return Language.options.find((language) => LANGUAGES[language].extensions.includes(extname(path).toLowerCase()));
}

/** Whether a file in one language can be a solution or a test in the other, as with JavaScript and TypeScript. */
export function shareToolchain(one: Language | undefined, other: Language): boolean {
  return one !== undefined && LANGUAGES[one].toolchain === LANGUAGES[other].toolchain;
}

export function isCompiled(language: Language): boolean {
  return LANGUAGES[language].compiled !== undefined;
}

export function saysOutOfMemory(language: Language, printed: string): boolean {
  return LANGUAGES[language].outOfMemory?.test(printed) ?? false;
}

/** For a task that was found to suit its kind of test. */
export function adapterFor(language: Language): Adapter {
  const { adapter, title } = LANGUAGES[language];
  if (!adapter) throw new TillgreenError(`${title} can be tested only with "code", "stdio" or "command".`);

  return adapter;
}

export function specOfProgram(language: Language, image?: string, packages: readonly string[] = []): ImageSpec {
  return { toolchain: LANGUAGES[language].toolchain, image, packages, needs: "toolchain", needsNpm: false };
}

/** Whether the language has an adapter for `cases` and `code`, and a registry for `packages`. */
export function isScripting(language: Language): boolean {
  return LANGUAGES[language].adapter !== undefined;
}

/** A language as people write it, in a task file or on the command line. */
export const writtenLanguage = z.preprocess(
  (name) => (typeof name === "string" ? (languageNamed(name) ?? name) : name),
  Language,
);

/** The language of a task whose drafts write these files, if they show it. */
export function languageOfFiles(paths: readonly string[]): Language | undefined {
  return paths.map(languageOfFile).find((language) => language && !LANGUAGES[language].goesWithAny);
}

/** What a whole program is called, where it is nobody's solution. */
export function programFileOf(language: Language): string {
  return LANGUAGES[language].mainFile.replace("solution", "main");
}
