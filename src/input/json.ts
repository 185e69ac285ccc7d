import { messageOf, TillgreenError } from "../errors.js";
import { DEEPEST_DOCUMENT, LARGEST_DOCUMENT, MOST_RECORDS, TOO_DEEP, tooMany } from "./bounds.js";
import type { FileRecord } from "./file-record.js";
import { lineAt } from "./text.js";
import { readYaml, type YamlDocument } from "./yaml.js";

/** A complete JSON object or array within a file's text. */
interface Span {
  start: number;
  end: number;
  line: number;

  /** The objects and lists directly inside it, and for those of an object, their keys as JSON. */
  items: Span[];
  key?: string;
}

/**
 * Reads a file of JSON objects or arrays, one after another. That covers a JSON file, JSON Lines, and whatever
 * joining or reformatting those gives.
 */
export function* jsonRecords(file: string, text: string): Generator<FileRecord> {
  let count = 0;

  for (const span of spansIn(file, text)) {
    const records = recordsIn(file, text, span);
    if ((count += records.length) > MOST_RECORDS) throw tooMany(file);

    yield* records;
  }
}

/** The records under one key of a text that is known to be a JSON object. Each is located by its place there. */
export function recordsUnder(key: string, text: string): FileRecord[] {
  const [whole] = spansIn("the body", text);
  const span = whole?.items.findLast((item) => item.key !== undefined && JSON.parse(item.key) === key);
  const json = span ? text.slice(span.start, span.end) : "";

  return Array.from(jsonRecords(key, json), (record, index) => ({
    ...record,
    locate: () => (json.startsWith("[") ? `${key}[${index}]` : key),
  }));
}

/** Finds where each document ends. It also catches what JSON.parse would take in silence: depth and repeated keys. */
function* spansIn(file: string, text: string): Generator<Span> {
  const token = /[[\]{}":]|[^\s[\]{}":]+/g;
  const refuse = (offset: number, problem: string): TillgreenError =>
    new TillgreenError(`${file}:${lineAt(text, offset)}: ${problem}`);

  // For each object that is open, its keys so far. An array has none.
  const open: (Set<string> | undefined)[] = [];
  let span: Span = { start: 0, end: 0, line: 1, items: [] };
  let latest = span;
  let lastString = { start: 0, end: 0 };

  const spanFrom = (start: number): Span =>
    (latest = { start, end: 0, line: latest.line + linesBetween(text, latest.start, start), items: [] });

  for (let match = token.exec(text); match; match = token.exec(text)) {
    const { 0: found, index } = match;

    if (found === "{" || found === "[") {
      if (open.length === 0) span = spanFrom(index);
      if (open.length === 1 && span.items.push(spanFrom(index)) > MOST_RECORDS) throw tooMany(file);
      if (open.length === 1 && open[0]) latest.key = text.slice(lastString.start, lastString.end);
      if (open.push(found === "{" ? new Set() : undefined) > DEEPEST_DOCUMENT) throw refuse(index, TOO_DEEP);
    } else if (open.length === 0) {
      throw refuse(index, `this is not valid JSON (an entry starts with "{", not ${quote(found)}).`);
    } else if (found === "}" || found === "]") {
      open.pop();
      if (open.length === 1) latest.end = index + 1;
      if (open.length === 0) yield { ...span, end: index + 1 };
    } else if (found === '"') {
      lastString = { start: index, end: endOfString(text, index) };
      if (lastString.end === -1) break;
      token.lastIndex = lastString.end;
    } else if (found === ":") {
      const key = text.slice(lastString.start, lastString.end);
      const keys = open.at(-1);

      if (keys?.has(key))
        throw problemIn(file, text, span, index) ?? refuse(index, `the key ${key} appears twice. Remove one.`);
      keys?.add(key);
    }
  }

  if (open.length > 0) throw unfinished(file, text, span);
}

/** The offset after a string's closing quote, or -1 if its line has none. */
function endOfString(text: string, opening: number): number {
  const special = /["\\\n]/g;
  special.lastIndex = opening + 1;

  for (let match = special.exec(text); match && match[0] !== "\n"; match = special.exec(text)) {
    if (match[0] === '"') return match.index + 1;
    special.lastIndex += 1;
  }

  return -1;
}

function linesBetween(text: string, start: number, end: number): number {
  return lineAt(text.slice(start, end), Infinity) - 1;
}

function recordsIn(file: string, text: string, span: Span): FileRecord[] {
  const json = strict(text.slice(span.start, span.end));

  let parsed: unknown;
  try {
    parsed = JSON.parse(json);
  } catch (error) {
    throw notJson(file, json, span.line, messageOf(error));
  }

  if (!Array.isArray(parsed)) return [recordAt(file, text, span, parsed, "")];

  const stray = parsed.findIndex((item) => typeof item !== "object" || item === null);
  if (stray !== -1) throw new TillgreenError(`${file}:${span.line}: entry ${stray + 1} of this list is not an object.`);

  // Where a whole list is on one line, the line alone says little.
  const isOneLine = !json.includes("\n");
  return span.items.map((item, index) =>
    recordAt(file, text, item, parsed[index], isOneLine ? `: entry ${index + 1}` : ""),
  );
}

function recordAt(file: string, text: string, { start, end, line }: Span, value: unknown, entry: string): FileRecord {
  const json = text.slice(start, end);

  // JSON is YAML too, and the YAML reader knows positions and large integers.
  const document = (): YamlDocument | undefined => readYaml(file, asYaml(json), line)[0];

  return {
    value,
    exact: () => document()?.value,

    locate(path = []) {
      const isWorthSearching = path.length > 0 && json.includes("\n") && json.length <= LARGEST_DOCUMENT;
      return `${file}:${isWorthSearching ? document()?.lineOf(path) : line}${entry}`;
    },
  };
}

/** Python writes NaN and Infinity into JSON, as in a sample's log-probability. Where exactness is not needed they are null. */
function strict(json: string): string {
  return replaceNonFinite(json, () => "null");
}

function asYaml(json: string): string {
  return replaceNonFinite(json, (name) => name.replace("NaN", ".nan").replace("Infinity", ".inf")).replace(
    /\r(?!\n)/g,
    " ",
  );
}

function replaceNonFinite(json: string, replacement: (name: string) => string): string {
  if (!/NaN|Infinity/.test(json)) return json;

  return json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"?|-?Infinity|NaN/g, (found) =>
    found.startsWith('"') ? found : replacement(found),
  );
}

/** A syntax error before `offset`, which would explain why things make no sense there. */
function problemIn(file: string, text: string, span: Span, offset: number): TillgreenError | undefined {
  const json = strict(text.slice(span.start, offset));

  try {
    JSON.parse(json);
    return undefined;
  } catch (error) {
    const isOnlyCutShort = offsetOfProblem(json, messageOf(error)) >= json.trimEnd().length;
    return isOnlyCutShort ? undefined : notJson(file, json, span.line, messageOf(error));
  }
}

function unfinished(file: string, text: string, span: Span): TillgreenError {
  const end = text.trimEnd().length;
  const lastLine = lineAt(text, end);

  const cutOff = `${file}:${lastLine}: the ${lastLine === span.line ? "last line" : "file"} is cut off. Complete or delete its last entry.`;
  return problemIn(file, text, span, end) ?? new TillgreenError(cutOff);
}

function notJson(file: string, json: string, firstLine: number, problem: string): TillgreenError {
  const offset = offsetOfProblem(json, problem);

  // In JSON Lines, a line that is cut off is noticed only after its end.
  const endOfFirstLine = /\r?\n\s*\{/.exec(json)?.index ?? Infinity;
  if (json.startsWith("{") && offset >= endOfFirstLine && lineAt(json, endOfFirstLine) === 1) {
    return new TillgreenError(`${file}:${firstLine}: this line is cut off. Complete or delete it.`);
  }

  const cause = problem.replace(/(, (\.\.\.)?"[^]*| in JSON at position[^]*| at position[^]*)$/, "");
  return new TillgreenError(`${file}:${firstLine - 1 + lineAt(json, offset)}: this is not valid JSON (${cause}).`);
}

/** V8 gives a position for most errors, and quotes ten characters on each side for the rest. */
function offsetOfProblem(json: string, problem: string): number {
  const position = /at position (\d+)/.exec(problem)?.[1];
  if (position !== undefined) return Number(position);

  const [, isCut, quoted] = /, (\.\.\.)?"([^]*)"(?:\.\.\.)? is not valid JSON$/.exec(problem) ?? [];
  return quoted === undefined ? json.length : json.indexOf(quoted) + (isCut ? 10 : 0);
}

function quote(text: string): string {
  return JSON.stringify(text.slice(0, 20));
}
