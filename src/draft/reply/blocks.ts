import { createRequire } from "node:module";
import type { default as createMarkdown, MarkdownIt } from "markdown-it";
import { languageNamed, type Language } from "../../languages/languages.js";
import { isCode } from "./code.js";
import { labelAt, type Mark } from "./marks.js";
import type { Section } from "./thoughts.js";

export interface Block {
  label: string;
  code: string;
  isFenced: boolean;

  /** The reply ended inside it. */
  isOpen?: boolean;
}

const require = createRequire(import.meta.url);

/** Longer than the fences that a program's strings hold, so that none of those ends its block. */
const FENCE = "`".repeat(32);

let markdown: MarkdownIt | undefined;

/** The fenced blocks of a text that is proper Markdown. */
export function fencedBlocks(text: string): Block[] {
  markdown ??= loadMarkdown();

  return markdown
    .parse(text, {})
    .filter(({ type }) => type === "fence")
    .map(({ info, content }) => ({ label: labelAt(info.trim(), 0).toLowerCase(), code: content, isFenced: true }));
}

/** The blocks of a section, and first any code that it starts with outside a fence. */
export function blocksOf({ text, fences }: Section, language: Language, start: string): Block[] {
  const [first] = fences;
  if (!first) return [{ label: "", code: text.replace(/^\s*\n/, ""), isFenced: false }];

  const lead = text.slice(0, first.from).replace(/^\s*\n/, "");
  if (lead.trim() === "" || !isCode(language, lead, start)) return properBlocks(withProperFences(text, fences, 0));

  // Where the prompt opened the block, the reply has only its end, and so one bare fence too many.
  const labelled = fences.findIndex(({ to }) => labelAt(text, to).trim() !== "");
  const isClosed = (labelled === -1 ? fences.length : labelled) % 2 === 1;
  const rest = isClosed
    ? withProperFences(text, fences.slice(1), first.to)
    : withProperFences(text, fences, first.from);

  return [{ label: "", code: lead, isFenced: isClosed }, ...properBlocks(rest)];
}

function properBlocks(proper: string): Block[] {
  const blocks = fencedBlocks(proper);

  return blocks.map((block) => ({ ...block, isOpen: block === blocks.at(-1) && !proper.endsWith(`${FENCE}\n`) }));
}

/** Markdown in which each fence has a line to itself and no indentation, however the model placed it. */
function withProperFences(text: string, fences: readonly Mark[], start: number): string {
  let proper = "";
  let from = start;
  let open: { sign: string; margin: string } | undefined;

  function copyUpTo(to: number): void {
    const part = text.slice(from, to);
    if (!open) return;

    // The margin of the closing fence is no line of the code.
    const code = part.replace(/\n[ \t>]{0,40}$/, "\n");
    proper += withoutMargin(code === "" || code.endsWith("\n") ? code : `${code}\n`, open.margin);
  }

  for (const fence of fences) {
    const sign = fence.text.slice(-1);
    const at = fence.from + fence.text.indexOf(sign);
    if (at < from || (open && open.sign !== sign)) continue;

    const before = /[^\n]{0,40}$/.exec(text.slice(Math.max(at - 40, 0), at))?.[0] ?? "";
    const after = /^[^\n]*\n?/.exec(text.slice(fence.to, fence.to + 2000))?.[0] ?? "";
    const label = labelAt(after, 0);

    const startsLine = /^[ \t>]*(?:[-*+] +|\d+[.)] +)?$/.test(before);
    const endsLine = after.slice(label.length).trim() === "";
    const isNamed = languageNamed(label.trim()) !== undefined;

    if (open) {
      copyUpTo(at);
      proper += `${FENCE}\n`;
      open = undefined;
      from = fence.to;

      // A fence that names a language opens a block, also if the one before was never closed.
      if (!(isNamed && endsLine)) continue;
    }

    const isOneLine = after.includes(sign.repeat(3));
    if (!startsLine && !endsLine && !isOneLine) continue;

    // What follows a language's name is its first line of code, unless it is a file's name or attributes.
    const hasCode = isOneLine || (isNamed && /^ +(?!\w+=["'])[\w#]+[ (]/.test(after.slice(label.length)));
    const info = hasCode && !isNamed ? "" : label;

    proper += `${FENCE}${info}\n`;
    open = { sign, margin: startsLine ? before.replace(/[^\t>]/g, " ") : "" };
    from = fence.to + (hasCode ? after.length - after.slice(info.length).trimStart().length : after.length);
  }

  copyUpTo(text.length);
  return proper;
}

/** A block in a list or a quotation has the margin of its fence, unless the model forgot it. */
function withoutMargin(code: string, margin: string): string {
  const lines = code.split("\n");
  const hasMargin = lines.every((line) => line.startsWith(margin) || ["", margin.trim()].includes(line.trim()));

  return hasMargin ? lines.map((line) => line.slice(margin.length)).join("\n") : code;
}

/** Most commands read no Markdown, and it takes some tens of milliseconds to load. */
function loadMarkdown(): MarkdownIt {
  const create: typeof createMarkdown = require("markdown-it");

  return create("commonmark").disable(["inline", "html_block"]);
}
