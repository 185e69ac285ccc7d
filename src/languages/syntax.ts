import { createRequire } from "node:module";
import type { Tree } from "@lezer/common";
import type { LRParser } from "@lezer/lr";
import type { Language } from "./languages.js";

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
  const { parser }: { parser: LRParser } = require(`@lezer/${language === "typescript" ? "javascript" : language}`);

  return language === "typescript" ? parser.configure({ dialect: "ts" }) : parser;
}
