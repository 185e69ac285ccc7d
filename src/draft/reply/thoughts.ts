import { marksIn, type Mark } from "./marks.js";

/** A part of a reply between its tags. */
export interface Section {
  text: string;
  fences: Mark[];

  /** The model has tagged it as its answer. */
  isAnswer: boolean;
}

export interface ReplyParts {
  sections: Section[];
  removed: Set<"thoughts" | "unfinished_thoughts" | "tags">;
}

/** What a reply says outside its thoughts and before its end token. */
export function sectionsOf(reply: string, marks: readonly Mark[]): ReplyParts {
  const removed: ReplyParts["removed"] = new Set();
  let sections: Section[] = [];
  let openThoughts: string[] = [];
  let fences: Mark[] = [];
  let from = 0;

  // Some templates open the thoughts for the model, so that only their end is there.
  const firstThought = marks.find(({ kind }) => kind.startsWith("thoughts"));
  const thinksUntil = firstThought?.kind === "thoughts_end" ? firstThought.from : 0;

  function endSection(to: number, isAnswer = false): void {
    const text = reply.slice(from, to);
    if (openThoughts.length === 0 && text.trim() !== "") sections.push({ text, fences, isAnswer });
  }

  for (const mark of marks) {
    if (mark.kind === "fence") {
      fences.push({ ...mark, from: mark.from - from, to: mark.to - from });
      continue;
    }

    endSection(mark.from, mark.kind === "answer_end");
    removed.add(mark.kind.startsWith("thoughts") ? "thoughts" : "tags");
    fences = [];

    // One space after a tag is no indentation.
    from = mark.to + Number(/^ \S/.test(reply.slice(mark.to, mark.to + 2)));

    if (mark.kind === "thoughts_start") openThoughts.push(mark.text);

    if (mark.kind === "thoughts_end") {
      if (openThoughts.length === 0) sections = [];
      openThoughts = openThoughts.slice(0, Math.max(openThoughts.indexOf(mark.text.replace("/", "")), 0));
    }

    if (mark.kind === "end_token" && openThoughts.length === 0 && mark.from >= thinksUntil && sections.length > 0) {
      return { sections, removed };
    }
  }

  endSection(reply.length);
  if (openThoughts.length > 0) removed.add("unfinished_thoughts");

  return { sections, removed };
}

/**
 * Prose or JSON without the thoughts that it starts with and the end token that it ends with. No parser can say whether
 * any other tag is part of such a text, so those stay.
 */
export function textAfterThoughts(reply: string): { text: string; removed: ReplyParts["removed"] } {
  const marks = marksIn(reply);
  const removed: ReplyParts["removed"] = new Set();

  const isOpened = marks[0]?.kind === "thoughts_start" && reply.slice(0, marks[0].from).trim() === "";
  const end = marks.find(({ kind }) => kind === "thoughts_end");
  if (isOpened && !end) return { text: "", removed: new Set(["thoughts", "unfinished_thoughts"]) };

  const from = end && (isOpened || endsUnopenedThoughts(reply, marks, end)) ? end.to : 0;
  if (from > 0) removed.add("thoughts");

  const last = marks.at(-1);
  const to =
    last?.kind === "end_token" && last.text !== "</s>" && reply.slice(last.to).trim() === "" ? last.from : undefined;
  if (to !== undefined) removed.add("tags");

  return { text: from > 0 ? reply.slice(from, to).trimStart() : reply.slice(0, to), removed };
}

function endsUnopenedThoughts(reply: string, marks: readonly Mark[], end: Mark): boolean {
  const before = marks.filter(({ from }) => from < end.from);
  const isInBlock = before.filter(({ kind }) => kind === "fence").length % 2 === 1;
  const standsApart = reply[end.from - 1] === "\n" || /^[ \t]*[\r\n{]/.test(reply.slice(end.to, end.to + 40));

  return standsApart && !isInBlock && !before.some(({ kind }) => kind === "thoughts_start");
}
