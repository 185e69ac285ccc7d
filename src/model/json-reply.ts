// The JSON that models write when a server does not hold them to a schema, or they are too small to keep to one.

import { jsonIn } from "../input/text.js";
import { isPlainObject } from "../input/value.js";

/** No real program is so long a line. */
const LONGEST_LINE_REPAIRED = 8000;

/**
 * The JSON object that a text is, but for a fence and a line of courtesy before and after it. One inside a sentence, or
 * among paragraphs, is only being quoted.
 */
export function jsonAmid(text: string): unknown {
  const lines = text.split("\n").filter((line) => line.trim() !== "");
  const isFence = (line = ""): boolean => /^```(json)?$/i.test(line.trim());

  const start = lines.findIndex((line) => line.startsWith("{"));
  const end = lines.findLastIndex((line, at) => (at === start || line.startsWith("}")) && line.trimEnd().endsWith("}"));
  if (start === -1 || end < start) return undefined;

  const isFenced = isFence(lines[start - 1]) && isFence(lines[end + 1]);
  const [before, after] = [start - Number(isFenced), lines.length - 1 - end - Number(isFenced)];

  return before <= 1 && after <= Number(isFenced) ? jsonIn(lines.slice(start, end + 1).join("\n")) : undefined;
}

/** Whether a text sets out to be a JSON object, well or badly. */
export function startsAsJson(text: string): boolean {
  return /^(.*\n+)?(```\w*\n)?\{\s*"/.test(text);
}

/** Small models sometimes escape their code twice, which makes it one line with a backslash outside any string. */
export function withLineBreaks(code: string): string {
  if (code.length > LONGEST_LINE_REPAIRED || code.trim().includes("\n")) return code;

  const outsideStrings = code.replace(/(["'`])(?:\\.|(?!\1)[^\\])*\1/g, "");
  if (!/[:;{]\\n/.test(outsideStrings)) return code;

  return code.replace(/\\([nt"\\])/g, (escape) => String(jsonIn(`"${escape}"`)));
}

/**
 * Whether a draft's JSON string was closed too soon. Under a grammar that happens at the first quotation mark or line
 * break that a model does not escape: at once if it starts with three quotes, after a fence, or in the middle of a line.
 */
export function endsTooSoon(json: unknown): boolean {
  const { code, answer } = isPlainObject(json) ? json : {};

  if (typeof code === "string") return /^(```\w*)?$/.test(code.trim()) || /(\breturn |[([=,] ?)$/.test(code.slice(-20));
  return typeof answer === "string" && /^$|([\p{L},:] |\()$/u.test(answer.slice(-20));
}
