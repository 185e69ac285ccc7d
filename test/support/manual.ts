import { readdirSync } from "node:fs";
import { join } from "node:path";
import { read, ROOT } from "./files.js";

export const PAGES = [
  "README.md",
  ...readdirSync(join(ROOT, "docs")).flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : [])),
];

export const FENCE = /^```(\w*)\n(.*?)^```$/gms;

/** The code blocks in one language. */
export function blocksIn(page: string, language: string): string[] {
  return Array.from(read(ROOT, page).matchAll(FENCE)).flatMap(([, its, code]) => (its === language ? code! : []));
}

export function allBlocks(language: string): [page: string, code: string][] {
  return PAGES.flatMap((page) => blocksIn(page, language).map((code): [string, string] => [page, code]));
}
