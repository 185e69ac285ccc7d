import type { Tree } from "@lezer/common";
import { LANGUAGES, type Language } from "../../languages/languages.js";
import { parseCode } from "../../languages/syntax.js";
import { isComplete, isProse, literalAround } from "./code.js";

/** What a model writes around its code. Outside a string or a comment, no program holds one. */
export interface Mark {
  kind: Kind;
  from: number;
  to: number;
  text: string;
}

const THOUGHTS =
  "(?:seed:)?(?:think|thinking|thoughts?|reasoning|reflection|analysis|scratchpad|THINK|THINKING|Think|Thinking|Thought)";
const WRAPPERS = "(?:answer|final_answer|final|solution|code|python|output|response|result|ANSWER)";

/** After a word or an operator this is a type or a comparison, as in `vector<answer>`. */
const OPENING = String.raw`<(?<![\w\])=(,][ \t]*<|::<)`;

/** The first that matches decides. */
const PATTERNS = [
  [
    "thoughts_start",
    String.raw`${OPENING}${THOUGHTS}>|(?<![^])\s*\[THINK\]|◁think▷|<\|(?:begin_of_thought|START_THINKING)\|>|<\|channel\|>analysis<\|message\|>`,
  ],
  [
    "thoughts_end",
    String.raw`</${THOUGHTS}>|\[/THINK\]|◁/think▷|<\|(?:end_of_thought|END_THINKING)\|>|<\|channel\|>final<\|message\|>`,
  ],
  [
    "end_token",
    String.raw`</s>|<(?:eos|EOT|end_of_turn|seed:eos)>|<[|｜](?:\w*_end|end(?!_of_(?:solution|box))[\w▁]*|eo[tms]\w*|EOT|return|user|file_sep|END_OF_TURN_TOKEN)[|｜]>`,
  ],
  ["answer_end", String.raw`</(?:answer|final_answer|final|solution|ANSWER)>|<\|end_of_solution\|>`],
  [
    "tag",
    String.raw`${OPENING}(?:${WRAPPERS}|s|bos)>|</${WRAPPERS}>|^\[PYTHON\]$|\[/(?:PYTHON|INST)\]|(?:<[|｜][\w▁]{1,40}[|｜]>|<start_of_turn>)(?:(?:assistant|model)\b)?`,
  ],
  ["fence", String.raw`\x60{3,}|^[ \t>]{0,40}~{3,}(?= ?[\w+]*[ \t]*(?:$|<))`],
] as const;

type Kind = (typeof PATTERNS)[number][0];

/** Markdown's inline code comes first, so that a tag in it is passed over. */
const MARK = new RegExp(
  [String.raw`(?<!\x60)\x60[^\x60\n]{1,200}\x60(?!\x60)`, ...PATTERNS.map(([, pattern]) => `(${pattern})`)].join("|"),
  "gm",
);

/** These keep the time for a reply that repeats itself without end in proportion to its length. */
const LOOKAHEAD = 8000;
const MOST_PARSED = 200_000;

/** All that looks like a mark, wherever it stands. */
export function marksIn(text: string): Mark[] {
  return Array.from(text.matchAll(MARK)).flatMap((match) => {
    const [kind] = PATTERNS.find((_, at) => match[at + 1] !== undefined) ?? [];
    const [from, to] = [match.index, match.index + match[0].length];

    // A sentence may be about a tag.
    const isMentioned =
      kind !== "fence" && /^\w $/.test(text.slice(from - 2, from)) && /^(?: [a-z]|[.,])/.test(text.slice(to, to + 2));

    return kind && !isMentioned ? [{ kind, from, to, text: match[0] }] : [];
  });
}

/**
 * The marks that are no part of a string or a comment. Each is judged by parsing from the last real one, since code can
 * start only there. A valid program has none, and a text with nothing like one is not parsed at all.
 */
export function marksOutsideCode(language: Language, reply: string, start: string): Mark[] {
  const text = start + reply;
  const marks: Mark[] = [];

  let stretch: { from: number; code: string; tree?: Tree; isCode?: boolean } = { from: 0, code: "" };
  let parsed = 0;

  function isQuoted(from: number, to: number): boolean {
    const parsedTo = stretch.from + stretch.code.length;

    if (!stretch.tree || parsedTo < Math.min(to + LOOKAHEAD / 2, text.length)) {
      if (parsed > MOST_PARSED || !mayBeQuoted(language, text.slice(stretch.from, from), text.charAt(from)))
        return false;

      stretch.code = text.slice(stretch.from, stretch.from === 0 ? undefined : to + LOOKAHEAD);
      stretch.tree = parseCode(language, stretch.code);
      parsed += stretch.code.length;
    }

    const literal = literalAround(stretch.tree, stretch.code, from - stretch.from, to - stretch.from);
    if (!literal) return false;

    // In prose, two apostrophes make a string.
    stretch.isCode ??= !isProse(stretch.tree, Math.max(start.length - stretch.from, 0), literal.to);
    return stretch.isCode;
  }

  for (const mark of marksIn(reply)) {
    if (isQuoted(start.length + mark.from, start.length + mark.to)) continue;

    marks.push(mark);
    stretch = { from: start.length + mark.to + (mark.kind === "fence" ? labelAt(reply, mark.to).length : 0), code: "" };
  }

  return marks;
}

/** The word that follows a fence. */
export function labelAt(text: string, at: number): string {
  return /^ ?[\w+#-]*/.exec(text.slice(at, at + 40))?.[0] ?? "";
}

/** Spares most replies a parse of all that follows a mark, which is slow where that is prose. */
function mayBeQuoted(language: Language, before: string, sign: string): boolean {
  if (/["'`#/]/.test(before.slice(before.lastIndexOf("\n") + 1))) return true;

  // A fence would end a string in backticks, and so is never inside one.
  const mayBeOpen = LANGUAGES[language].longLiteral.test(before) || (sign !== "`" && before.includes("`"));

  return mayBeOpen && !isComplete(language, before);
}
