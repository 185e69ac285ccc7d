import { languageNamed, runsOnNode, type Language } from "./language.js";

const FENCE = /^( *)(`{3,}|~{3,})([^`\n]*)\n?$/;

/** A line that no sentence starts like, in Python and in the languages with braces. */
const STATEMENT =
  /^(?:(?:async )?def \w+ ?\(|class \w+[(:]|import \w[\w.]*(?: as \w+)?\s*$|from [\w.]+ import |\w+ ?= ?\S)|"""|'''/;
const BRACED_STATEMENT = /^(?:\/[/*]|#include|package \w+\s*$|import [("{*]|(?:const|let|var) \w+ ?[=:])|[{;]\s*$/;

interface Block {
  language: string;
  code: string;
  isClosed: boolean;

  /** The line after it. */
  next: number;
}

/**
 * The code inside a Markdown fence, or undefined if the text is not wrapped in one. Prose before or after the fence
 * is dropped. Of several blocks it is the last to define the entry point, or else the first. A fence that follows
 * code, or stands in a string, is part of the program and is left alone.
 */
export function insideFence(text: string, entryPoint: string, language: Language): string | undefined {
  if (!/```|~~~/.test(text)) return undefined;

  const trimmed = text.trimStart();
  const startsWithFence = /^(```|~~~)/.test(trimmed);

  // An indented start is the body of a function.
  if (!startsWithFence && /(^|\n)(\t| {2})[ \t]*$/.test(text.slice(0, text.length - trimmed.length).slice(-200))) {
    return undefined;
  }

  // A model's thoughts may hold code that is in no fence.
  const lines = trimmed.replace(/^<think>[^]*?<\/think>/, "").split(/(?<=\n)/);
  const statement = language === "python" ? STATEMENT : BRACED_STATEMENT;
  const blocks: Block[] = [];

  for (let at = 0; at < lines.length; at++) {
    const block = blockAt(lines, at);

    if (!block && statement.test(lines[at] ?? "")) break;
    if (!block) continue;

    // After prose, a lone fence may well be the end of a block and not its start.
    if (at === 0 || block.isClosed || block.language !== "") blocks.push(block);
    at = block.next - 1;
  }

  const labelled = blocks.filter((block) => isLabelFor(block.language, language));
  const usable = [...blocks.filter((block) => block.language === ""), ...labelled];
  const chosen = usable.findLast(({ code }) => defines(code, entryPoint || "main")) ?? labelled[0] ?? usable[0];

  return (chosen ?? (startsWithFence ? blocks[0] : undefined))?.code;
}

function isLabelFor(label: string, wanted: Language): boolean {
  const named = languageNamed(label);

  return named === wanted || (named !== undefined && runsOnNode(named) && runsOnNode(wanted));
}

const DEFINITION =
  /^(?:export (?:default )?)?(?:async )?(?:def|class|function\*?|const|let|var|func|fn|int) +([^\s(:=<{]+)/gm;

/** The names that a program defines at its top level, as far as its layout shows. */
export function definedIn(code: string): string[] {
  return Array.from(code.matchAll(DEFINITION), ([, name = ""]) => name);
}

export function defines(code: string, name: string): boolean {
  return definedIn(code).includes(name);
}

function blockAt(lines: readonly string[], start: number): Block | undefined {
  const [, indent = "", fence, label = ""] = FENCE.exec(lines[start] ?? "") ?? [];
  if (fence === undefined) return undefined;

  const language = label.trim().split(/\s/, 1)[0] ?? "";

  // A block inside a list is indented along with its fence.
  const codeUpTo = (end?: number): string =>
    lines
      .slice(start + 1, end)
      .map((line) => (line.startsWith(indent) ? line.slice(indent.length) : line))
      .join("");

  let quote: string | undefined;
  let fenceInString: number | undefined;

  for (let at = start + 1; at < lines.length; at++) {
    const line = lines[at] ?? "";

    if (line.trim().startsWith(fence) && /^[`~]+$/.test(line.trim())) {
      if (!quote) return { language, code: codeUpTo(at), isClosed: true, next: at + 1 };
      fenceInString = at;
    }

    for (const [mark] of line.matchAll(/"""|'''/g))
      quote = quote === undefined ? mark : quote === mark ? undefined : quote;
  }

  // Three quotes in a comment can make a string seem to go on for ever.
  if (fenceInString !== undefined && quote) {
    return { language, code: codeUpTo(fenceInString), isClosed: true, next: lines.length };
  }

  const rest = codeUpTo();
  const isClosed = rest.trimEnd().endsWith(fence);

  return { language, code: isClosed ? rest.trimEnd().slice(0, -fence.length) : rest, isClosed, next: lines.length };
}
