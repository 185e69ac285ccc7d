import cpp from "highlight.js/lib/languages/cpp";
import diff from "highlight.js/lib/languages/diff";
import go from "highlight.js/lib/languages/go";
import java from "highlight.js/lib/languages/java";
import javascript from "highlight.js/lib/languages/javascript";
import json from "highlight.js/lib/languages/json";
import python from "highlight.js/lib/languages/python";
import rust from "highlight.js/lib/languages/rust";
import typescript from "highlight.js/lib/languages/typescript";
import { createLowlight } from "lowlight";

/** A grammar can take very long over text that is made to trouble it, so such text is left plain. */
const LONGEST_TEXT = 50_000;
const LONGEST_LINE = 1000;

const lowlight = createLowlight({ cpp, diff, go, java, javascript, json, python, rust, typescript });

type Node = ReturnType<typeof lowlight.highlight>["children"][number];

export interface Token {
  text: string;
  kind?: string;
}

export interface Line {
  /** In the file as it is now. */
  number?: number;
  change?: "added" | "removed" | "gap";
  tokens: Token[];
}

export function languageOfPath(path: string): string | undefined {
  const extension = path.split(".").at(-1) ?? "";
  return lowlight.registered(extension) ? extension : undefined;
}

/** The highlighter gives a tree and never markup, so the text stays text. */
export function linesOf(text: string, language?: string): Line[] {
  const isTame = text.length <= LONGEST_TEXT && text.split("\n").every(({ length }) => length <= LONGEST_LINE);
  const tokens = language && isTame ? tokensOf(lowlight.highlight(language, text).children) : [{ text }];
  const lines: Line[] = [{ number: 1, tokens: [] }];

  for (const token of tokens) {
    for (const [at, piece] of token.text.split("\n").entries()) {
      if (at > 0) lines.push({ number: lines.length + 1, tokens: [] });
      if (piece) lines.at(-1)?.tokens.push({ ...token, text: piece });
    }
  }

  return text.endsWith("\n") ? lines.slice(0, -1) : lines;
}

function tokensOf(nodes: readonly Node[], kind?: string): Token[] {
  return nodes.flatMap((node) => {
    if (node.type === "text") return [{ text: node.value, kind }];
    return node.type === "element" ? tokensOf(node.children, String([node.properties.className].flat()[0])) : [];
  });
}
