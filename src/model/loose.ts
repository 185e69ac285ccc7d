// What models write when no schema binds them.

import { draftOf, mainCode, type Draft } from "../task/draft.js";
import { defines } from "../task/fence.js";
import type { Brief } from "../task/task.js";
import { jsonIn } from "../task/text.js";
import { isPlainObject } from "../task/value.js";

/** Some servers leave a model's thoughts in its reply. */
export function withoutThoughts(text: string): string {
  return text.replace(/^\s*<think>[^]*?(<\/think>|$)/, "").trim();
}

/** The one JSON object in a text, fenced or among sentences. Of two it takes neither, since they may disagree. */
export function jsonAmid(text: string): unknown {
  return jsonIn(text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1));
}

/** A draft that was written with no JSON around it, if that is what this text is. */
export function looseDraftIn(text: string, brief: Brief): Draft | undefined {
  const isAttemptAtJson = /^(```(json)?\s*)?\{\s*"(code|notes|files|answer)"/m.test(text);
  if (text === "" || isAttemptAtJson) return undefined;

  const draft = draftOf(brief, text);
  if (brief.kind === "prose") return draft;

  const isCode = draft.unwrapped ? !text.startsWith("```json") : defines(text, brief.entry_point || "main");
  return isCode && mainCode(draft).trim() !== "" ? draft : undefined;
}

/** Small models sometimes escape their code twice, which makes it one line with a backslash outside any string. */
export function withLineBreaks(code: string): string {
  const outsideStrings = code.replace(/(["'`])(?:\\.|(?!\1)[^\\])*\1/g, "");
  const isEscapedTwice = !code.trim().includes("\n") && /[:;{]\\n/.test(outsideStrings);

  return isEscapedTwice ? code.replace(/\\([nt"\\])/g, (escape) => String(jsonIn(`"${escape}"`))) : code;
}

/**
 * Whether a draft's JSON string was closed too soon. Under a grammar that happens at the first quotation mark or line
 * break that a model does not escape: at once if it starts with three quotes, after a fence, or in the middle of a line.
 */
export function isMisquoted(json: unknown): boolean {
  const draft = isPlainObject(json) ? (json.code ?? json.answer) : undefined;

  return typeof draft === "string" && /^\s*(```\w*\s*)?$|([^\s.!?;})] |[([=])$/.test(draft);
}
