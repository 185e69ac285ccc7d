import { randomUUID } from "node:crypto";
import { DEEPEST_DOCUMENT, TOO_DEEP } from "./bounds.js";
import { Float } from "./value.js";

// JSON.parse rounds large integers, cannot tell 1.0 from 1, refuses the NaN that Python writes, moves keys such as "2"
// to the front and keeps only the last of two equal keys. So such literals are put in marked strings before it runs.
// Parsers that are written in JavaScript need up to 35 times a text's size in memory, or change some strings.

/** No input can know it. */
const MARK = `${randomUUID()}:`;
const MARKED = new RegExp(`"${MARK}(-?\\d+)"`, "g");

const LITERAL = /-?(?:0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?|-?Infinity|NaN/y;

export interface MarkedJson {
  json: string;
  isMarked: boolean;
  /** The offset of each of the outermost object's keys in the original text. */
  keys: Map<string, number>;
  /** What JSON.parse would take in silence. */
  flaw?: { offset: number; problem: string };
}

/** Lines stay where they are, and valid JSON stays valid. */
export function markJson(text: string): MarkedJson {
  const pieces: string[] = [];
  const keys = new Map<string, number>();
  /** For each open object, its keys so far. A list has none. */
  const open: (Set<string> | undefined)[] = [];
  let flaw: MarkedJson["flaw"];
  let [copied, quote, afterQuote] = [0, 0, 0];

  const mark = (start: number, end: number, literal: string): void => {
    pieces.push(text.slice(copied, start), `"${MARK}${literal}"`);
    copied = end;
  };

  for (let at = 0; at < text.length && !flaw; at++) {
    const character = text.charAt(at);

    if (character === '"') {
      quote = at;
      at = closingQuote(text, at + 1);
      if (at === -1) break;
      afterQuote = at + 1;
    } else if (character === ":") {
      const key = text.slice(quote + 1, afterQuote - 1);
      const known = open.at(-1);

      if (known?.has(key)) flaw = { offset: at, problem: `the key "${key}" appears twice. Remove one.` };
      known?.add(key);
      if (open.length === 1) keys.set(key, quote);
      if (open.length > 1 && quote >= copied && /^\d+$/.test(key)) mark(quote, afterQuote, key);
    } else if (character === "{" || character === "[") {
      if (open.push(character === "{" ? new Set() : undefined) > DEEPEST_DOCUMENT)
        flaw = { offset: at, problem: TOO_DEEP };
    } else if (character === "}" || character === "]") {
      open.pop();
    } else if (character > ",") {
      LITERAL.lastIndex = at;
      if (!LITERAL.test(text)) continue;

      const literal = text.slice(at, LITERAL.lastIndex);
      if (!survivesParsing(literal)) mark(at, LITERAL.lastIndex, literal);
      at += literal.length - 1;
    }
  }

  return { json: copied === 0 ? text : pieces.join("") + text.slice(copied), isMarked: copied > 0, keys, flaw };
}

function survivesParsing(literal: string): boolean {
  const number = Number(literal);

  return isInteger(literal) ? Number.isSafeInteger(number) : Number.isFinite(number) && !Number.isInteger(number);
}

function isInteger(literal: string): boolean {
  return /^-?\d+$/.test(literal);
}

/** Restores what was marked in parsed JSON, as a FileRecord's `exact()` or as its `value`. What has no mark is not copied. */
export function unmarked(parsed: unknown, isExact: boolean): unknown {
  if (typeof parsed === "string")
    return parsed.startsWith(MARK) ? numberOf(parsed.slice(MARK.length), isExact) : parsed;
  if (typeof parsed !== "object" || parsed === null) return parsed;

  if (Array.isArray(parsed)) {
    const items = parsed.map((item) => unmarked(item, isExact));

    return items.every((item, index) => item === parsed[index]) ? parsed : items;
  }

  let [hasChanged, hasMarkedKey] = [false, false];
  const entries = Object.entries(parsed).map(([key, given]): [string, unknown] => {
    const value = unmarked(given, isExact);
    hasChanged ||= value !== given;
    hasMarkedKey ||= key.startsWith(MARK);

    return [key.replace(MARK, ""), value];
  });

  if (hasMarkedKey && isExact) return new Map(entries);
  return hasChanged || hasMarkedKey ? Object.fromEntries(entries) : parsed;
}

function numberOf(literal: string, isExact: boolean): unknown {
  if (isInteger(literal)) return BigInt(literal);

  const number = Number(literal);
  if (!Number.isFinite(number)) return isExact ? number : null;

  return isExact ? new Float(number) : number;
}

/** JSON.parse, but an integer that a number cannot hold becomes a bigint. */
export function parseJson(text: string): unknown {
  return /\d{16}/.test(text) ? unmarked(JSON.parse(markJson(text).json), false) : JSON.parse(text);
}

/** JSON.stringify, but a bigint becomes its digits. */
export function stringifyJson(value: unknown, indent?: number): string {
  const json = JSON.stringify(value, (_key, item: unknown) => (typeof item === "bigint" ? MARK + item : item), indent);

  return json.replace(MARKED, "$1");
}

/** The offset of the next quote that no backslash escapes, or -1. */
export function closingQuote(text: string, from: number): number {
  let at = text.indexOf('"', from);
  while (at !== -1 && isEscaped(text, at)) at = text.indexOf('"', at + 1);

  return at;
}

export function isEscaped(text: string, offset: number): boolean {
  let start = offset;
  while (text[start - 1] === "\\") start -= 1;

  return (offset - start) % 2 === 1;
}
