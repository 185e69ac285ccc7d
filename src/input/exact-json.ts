import { randomUUID } from "node:crypto";
import { DEEPEST_DOCUMENT, TOO_DEEP } from "./bounds.js";
import { Float, isPlainObject, plainData } from "./value.js";

// JSON.parse rounds large integers, cannot tell 1.0 from 1, refuses the NaN that Python writes, moves keys such as "2"
// to the front and keeps only the last of two equal keys. So such literals are put in marked strings before it runs.
// Parsers that are written in JavaScript need up to 35 times a text's size in memory, or change some strings.

/** The usual mark is short, since there may be millions. A text that contains it gets the long one, which is random. */
const SHORT_MARK = "\x7f";
const LONG_MARK = `${randomUUID()}:`;
const MARKED_INTEGER = new RegExp(`"${LONG_MARK}(-?\\d+)"`, "g");

/** Reading an integer takes more than linear time. */
const MOST_DIGITS = 100_000;

const LITERAL = /-?(?:0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?|-?Infinity|NaN/y;

export interface MarkedJson {
  json: string;
  /** What starts each marked string, if there is any. */
  mark: string | undefined;
  /** The offset of each of the outermost object's keys in the original text. */
  keys: Map<string, number>;
  /** A problem that JSON.parse would not report, such as a repeated key. */
  flaw?: { offset: number; problem: string };
}

/** Lines stay where they are, and valid JSON stays valid. */
export function markJson(text: string): MarkedJson {
  const mark = text.includes(SHORT_MARK) || /\\u007f/i.test(text) ? LONG_MARK : SHORT_MARK;
  const keys = new Map<string, number>();
  /** For each open object, its keys so far. A list has none. */
  const open: (Set<string> | undefined)[] = [];
  const pieces: string[] = [];
  let flaw: MarkedJson["flaw"];
  let json = "";
  let [copied, quote, afterQuote, stdioDepth] = [0, -1, 0, Infinity];

  const replace = (start: number, end: number, literal: string): void => {
    if (pieces.push(text.slice(copied, start), `"${mark}${literal}"`) > 10_000) json += pieces.splice(0).join("");
    copied = end;
  };

  for (let at = 0; at < text.length && !flaw; at++) {
    const character = text.charAt(at);

    if (character === '"') {
      quote = at;
      at = closingQuote(text, at + 1);
      if (at === -1) break;
      afterQuote = at + 1;
    } else if (character === ":" && quote === -1) {
      flaw = { offset: at, problem: "this is not valid JSON (a key needs double quotes)." };
    } else if (character === ":") {
      const key = text.slice(quote + 1, afterQuote - 1);
      const known = open.at(-1);

      if (known?.has(key)) flaw = { offset: at, problem: `the key "${key}" appears twice. Remove one.` };
      known?.add(key);
      if (open.length === 1) keys.set(key, quote);
      if (open.length > 1 && /^\d+$/.test(key)) replace(quote, afterQuote, key);
      if (open.length <= stdioDepth) stdioDepth = key === "stdio" ? open.length : Infinity;
      quote = -1;
    } else if (character === "{" || character === "[") {
      if (open.push(character === "{" ? new Set() : undefined) > DEEPEST_DOCUMENT)
        flaw = { offset: at, problem: TOO_DEEP };
      quote = -1;
    } else if (character === "}" || character === "]") {
      open.pop();
    } else if (character > ",") {
      const end = endOfLiteral(text, at);
      const literal = end.isSmallInteger ? "" : text.slice(at, end.offset);

      if (literal.length > MOST_DIGITS)
        flaw = { offset: at, problem: `a number has more than ${MOST_DIGITS} digits. Write it as text.` };
      // A program reads and prints text, in which 1.50 is not 1.5.
      else if (literal !== "" && (open.length > stdioDepth || !survivesParsing(literal)))
        replace(at, end.offset, literal);
      at = Math.max(at, end.offset - 1);
      quote = -1;
    }
  }

  return copied === 0
    ? { json: text, mark: undefined, keys, flaw }
    : { json: json + pieces.join("") + text.slice(copied), mark, keys, flaw };
}

/** Most numbers are a few digits, which are passed over without a regular expression. */
function endOfLiteral(text: string, start: number): { offset: number; isSmallInteger: boolean } {
  let offset = start;
  while (text.charCodeAt(offset) >= 48 && text.charCodeAt(offset) <= 57) offset += 1;

  const next = text.charAt(offset);
  if (offset > start && offset - start < 16 && next !== "." && next !== "e" && next !== "E")
    return { offset, isSmallInteger: true };

  LITERAL.lastIndex = start;

  return { offset: LITERAL.test(text) ? LITERAL.lastIndex : start, isSmallInteger: false };
}

function survivesParsing(literal: string): boolean {
  const number = Number(literal);

  return isInteger(literal) ? Number.isSafeInteger(number) : Number.isFinite(number) && !Number.isInteger(number);
}

/** Restores in place what was marked in parsed JSON. It yields now and then, so that its caller can let other work be done. */
export function* unmark(parsed: unknown, mark: string): Generator<void, unknown> {
  const unvisited: (unknown[] | Record<string, unknown> | Map<string, unknown>)[] = [];
  const floats = new Map<string, unknown>();

  const restored = (item: unknown): unknown => {
    if (typeof item === "string" && item.startsWith(mark)) {
      const number = floats.get(item) ?? numberOf(item.slice(mark.length));
      if (floats.size < 1000) floats.set(item, number);

      return number;
    }
    if (!Array.isArray(item) && !isPlainObject(item)) return item;

    // An object would move the keys that look like integers to the front.
    const isOrdered = !Array.isArray(item) && Object.keys(item).some((key) => key.startsWith(mark));
    const container = isOrdered
      ? new Map(Object.entries(item).map(([key, value]) => [key.replace(mark, ""), value]))
      : item;
    unvisited.push(container);

    return container;
  };

  const whole = restored(parsed);

  for (let next, count = 0; (next = unvisited.pop());) {
    if (next instanceof Map) for (const [key, value] of next) next.set(key, restored(value));
    else if (!Array.isArray(next)) for (const key of Object.keys(next)) next[key] = restored(next[key]);
    else {
      for (let index = 0; index < next.length; index++) {
        next[index] = restored(next[index]);
        if (++count % 10_000 === 0) yield;
      }
    }
    if (++count % 10_000 === 0) yield;
  }

  return whole;
}

function numberOf(literal: string): bigint | number | Float {
  if (!isInteger(literal)) return new Float(Number(literal), literal);

  return Number.isSafeInteger(Number(literal)) ? Number(literal) : BigInt(literal);
}

function isInteger(literal: string): boolean {
  return /^-?\d+$/.test(literal);
}

/** JSON.parse, but an integer that a number cannot hold becomes a bigint. */
export function parseJson(text: string): unknown {
  const { json, mark } = /\d{16}/.test(text) ? markJson(text) : { json: text, mark: undefined };
  if (mark === undefined) return JSON.parse(json);

  return plainData(unmarked(json, mark));
}

function unmarked(json: string, mark: string | undefined): unknown {
  if (mark === undefined) return JSON.parse(json);

  for (const steps = unmark(JSON.parse(json), mark); ;) {
    const { done, value } = steps.next();
    if (done) return value;
  }
}

/** JSON that a file holds inside a string, as exact as a record's own values. It throws if the text is not JSON. */
export function parseExactJson(text: string): unknown {
  // Only the keys of an inner mapping keep their order.
  const { json, mark, flaw } = markJson(`[${text}]`);
  if (flaw) throw new SyntaxError(flaw.problem);

  const values = unmarked(json, mark);
  if (!Array.isArray(values) || values.length !== 1) throw new SyntaxError("this is not one value");

  return values[0];
}

/** The inverse, as Python would write it: a float stays one, and NaN is bare. */
export function stringifyExactJson(value: unknown): string {
  if (value instanceof Float) return value.text ?? value.value.toExponential();
  if (typeof value === "bigint" || typeof value === "number") return String(value);
  if (Array.isArray(value)) return `[${value.map(stringifyExactJson).join()}]`;

  const entries = value instanceof Map ? [...value] : isPlainObject(value) && Object.entries(value);

  return entries
    ? `{${entries.map(([key, item]) => `${JSON.stringify(String(key))}:${stringifyExactJson(item)}`).join()}}`
    : JSON.stringify(value ?? null);
}

/** JSON.stringify, but a bigint becomes its digits. */
export function stringifyJson(value: unknown, indent?: number): string {
  const json = JSON.stringify(
    value,
    (_key, item: unknown) => (typeof item === "bigint" ? LONG_MARK + item : item),
    indent,
  );

  return json.replace(MARKED_INTEGER, "$1");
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
