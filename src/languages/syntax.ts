import { createRequire } from "node:module";
import type { Tree } from "@lezer/common";
import type { LRParser } from "@lezer/lr";
import { LANGUAGES, type Language } from "./languages.js";

const require = createRequire(import.meta.url);

const parsers = new Map<Language, LRParser>();

/** The syntax tree of any text. What does not parse becomes error nodes. Nothing is run. */
export function parseCode(language: Language, text: string): Tree {
  const parser = parsers.get(language) ?? loadParser(language);
  parsers.set(language, parser);

  return parser.parse(text);
}

/** Each grammar takes some milliseconds to load, and most commands need none. */
function loadParser(language: Language): LRParser {
  const { grammar, title } = LANGUAGES[language];
  if (!grammar) throw new TypeError(`there is no grammar for ${title}`);

  const { parser }: { parser: LRParser } = require(grammar.name);

  return grammar.dialect ? parser.configure({ dialect: grammar.dialect }) : parser;
}
