// What the parser says of a text. Its grammars report errors in some valid programs, such as C++ with `and`, and miss
// some real ones, so an error alone never makes a text be altered or passed over.

import type { SyntaxNode, Tree } from "@lezer/common";
import type { Language } from "../../languages/languages.js";
import { parseCode } from "../../languages/syntax.js";

const LITERAL = /^(?:\w*String|\w*Comment|StringLiteral|TextBlock|RegExp|PreprocArg)$/;

/** The share of its tokens at which the parser stumbles. Valid code stays well below this, and prose well above. */
const MOST_ERRORS_IN_CODE = 0.2;

/** Enough to tell prose from code. Prose is slow to parse. */
const LONGEST_EXCERPT = 2000;

/** Whether a text is code, right or wrong, alone or after `start`, and not prose, data or only comments. */
export function isCode(language: Language, text: string, start = ""): boolean {
  const excerpt = start + text.slice(0, LONGEST_EXCERPT);
  const tree = parseCode(language, excerpt);

  // A lone word, a heading or a list of numbers may parse, but does nothing.
  const bare = withoutLiterals(tree, excerpt).slice(start.length);
  const doesSomething =
    text.length > LONGEST_EXCERPT || /[(=]|\b(?:return|import|include|use|package|class)\b/.test(bare);

  return (
    (doesSomething && !isProse(tree, start.length + 1, excerpt.length)) || (start !== "" && isCode(language, text))
  );
}

/** Whether a text surely leaves no string or comment open. False only means that this is not certain. */
export function isComplete(language: Language, code: string): boolean {
  let isClean = true;

  parseCode(language, `${code}\n`).iterate({
    enter({ type, name, to }) {
      isClean &&= !type.isError && !(LITERAL.test(name) && to > code.length);
    },
  });

  return isClean;
}

/** Whether a program stops in the middle of a statement. */
export function breaksOff(language: Language, code: string): boolean {
  const trimmed = code.trimEnd();
  let isBroken = false;

  parseCode(language, `${trimmed}\n`).iterate({
    from: trimmed.length,
    enter({ type, from }) {
      isBroken ||= type.isError && from >= trimmed.length;
    },
  });

  return isBroken;
}

export function isProse(tree: Tree, from: number, to: number): boolean {
  let tokens = 0;
  let errors = 0;

  tree.iterate({
    from,
    to,
    enter({ type, node }) {
      if (node.firstChild) return;

      tokens += 1;
      if (type.isError || node.parent?.type.isError) errors += 1;
    },
  });

  return errors > tokens * MOST_ERRORS_IN_CODE;
}

/** The string or comment that starts before a range and holds all of it, if it is one that ends. */
export function literalAround(tree: Tree, text: string, from: number, to: number): SyntaxNode | undefined {
  for (let node: SyntaxNode | null = tree.resolveInner(from, 1); node; node = node.parent) {
    if (!LITERAL.test(node.name) || node.from >= from || node.to < to) continue;

    const isQuoted = /String|TextBlock/.test(node.name);
    const isOpen = node.lastChild?.type.isError || (isQuoted && !/["'`#]/.test(text.charAt(node.to - 1)));

    return isOpen ? undefined : node;
  }

  return undefined;
}

/** The same text with spaces in place of its strings and comments. */
export function withoutLiterals(tree: Tree, text: string): string {
  let kept = "";

  tree.iterate({
    enter({ name, from, to }) {
      if (!LITERAL.test(name)) return true;

      kept += text.slice(kept.length, from) + " ".repeat(to - from);
      return false;
    },
  });

  return kept + text.slice(kept.length);
}
