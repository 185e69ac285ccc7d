import { z } from "zod";
import { languageNamed, LANGUAGES, shareToolchain, type Language } from "../../languages/languages.js";
import { blocksOf, fencedBlocks, type Block } from "./blocks.js";
import { choose, chooseBySigns, type Goal } from "./choose.js";
import { isCode } from "./code.js";
import { marksOutsideCode } from "./marks.js";
import { outlineOf } from "./outline.js";
import { sectionsOf, textAfterThoughts } from "./thoughts.js";

/** What was done to a reply to get its draft, besides taking off a fence. */
export const Extraction = z.enum([
  "thoughts",
  "unfinished_thoughts",
  "tags",
  "chose_block",
  "joined_blocks",
  "no_code",
  "sanitized",
]);
export type Extraction = z.infer<typeof Extraction>;

export interface Reading {
  content: string;
  unwrapped: boolean;
  extraction: Extraction[];
}

/** Choosing compares each block with those before it. Only a reply that repeats itself has more. */
const MOST_BLOCKS = 50;

/** Labels that name no language of a task, although their code is in one. */
const NEAR_LABELS = new Map(Object.entries({ c: "cpp", jsx: "js", tsx: "ts", nodejs: "js", py3: "py" }));

/** The program in a reply. One with no fence, tag or end token outside its strings and comments is left as it is. */
export function readCode(reply: string, goal: Goal): Reading {
  const { language, start } = goal;
  if (!LANGUAGES[language].grammar) return readByFences(reply, language);

  const marks = marksOutsideCode(language, reply, start);
  if (marks.length === 0) return { content: start + reply, unwrapped: false, extraction: [] };

  const { sections, removed } = sectionsOf(reply, marks);
  const found = sections.map((section) => ({
    section,
    blocks: blocksOf(section, language, start).filter(({ code }) => code.trim() !== ""),
  }));

  // What follows a tagged answer is no other answer.
  const answer = found.findLastIndex(
    ({ section, blocks }) => section.isAnswer && blocks.some(({ code }) => isCode(language, code, start)),
  );
  const blocks = found.slice(0, answer === -1 ? undefined : answer + 1).flatMap((part) => part.blocks);

  const candidates = inLanguage(blocks.slice(-MOST_BLOCKS), goal);
  const choice = choose(candidates, goal);
  if (!choice) return { content: "", unwrapped: false, extraction: [...removed, "no_code"] };

  const extraction: Extraction[] = [...removed];
  if (candidates.length > 1) extraction.push("chose_block");
  if (choice.isJoined) extraction.push("joined_blocks");

  return { content: choice.code, unwrapped: choice.block.isFenced, extraction };
}

/** The text of a file that no parser here knows, such as SQL. In Markdown a fence is part of the text. */
export function readText(
  reply: string,
  extension: string,
  pick = (blocks: Block[]): Block | undefined => blocks.findLast(({ label }) => label === extension),
): Reading {
  const { text, removed } = textAfterThoughts(reply);
  const extraction: Extraction[] = removed.has("unfinished_thoughts") ? [...removed, "no_code"] : [...removed];

  // A fence that is indented may well be part of the file.
  const blocks = extension !== "md" && /^(?:```|~~~)/m.test(text) ? fencedBlocks(text) : [];
  const block = pick(blocks) ?? (/^\s*(?:```|~~~)/.test(text) ? blocks[0] : blocks.find(({ label }) => label === ""));

  return { content: block?.code ?? text, unwrapped: block !== undefined, extraction };
}

/** With no grammar, a reply is code as it stands if its first fence is inside a long string. */
function readByFences(reply: string, language: Language): Reading {
  const text = textAfterThoughts(reply).text.slice(0, 2 ** 16);
  const fence = text.search(/^(?:```|~~~)/m);
  const literals = fence === -1 ? [] : text.matchAll(new RegExp(LANGUAGES[language].longLiteral, "gm"));
  const isInString = [...literals].some(({ 0: literal, index }) => index < fence && fence < index + literal.length);

  let candidates: Block[] = [];

  const reading = readText(reply, isInString ? "md" : "", (blocks) => {
    candidates = blocks.filter(({ label }) => label === "" || isLabelFor(label, language)).slice(-MOST_BLOCKS);
    return chooseBySigns(candidates, language);
  });

  return candidates.length > 1 ? { ...reading, extraction: [...reading.extraction, "chose_block"] } : reading;
}

/** Whether a draft is an attempt at code, however broken, and not only talk. */
export function holdsCode(language: Language, text: string, start = ""): boolean {
  if (!LANGUAGES[language].grammar) return true;

  return isCode(language, text, start) || outlineOf(language, text).some(({ kind }) => kind === "definition");
}

/** The blocks that are labelled with the language or read as it, or else any that might be code. */
function inLanguage(blocks: readonly Block[], { language, start }: Goal): Block[] {
  const likely = blocks.filter(({ label, code }) =>
    label === "" ? isCode(language, code, start) : isLabelFor(label, language),
  );
  if (likely.length > 0) return likely;

  return blocks.filter(({ label, code }) => label === "" || isCode(language, code));
}

function isLabelFor(label: string, wanted: Language): boolean {
  return shareToolchain(languageNamed(NEAR_LABELS.get(label) ?? label), wanted);
}
