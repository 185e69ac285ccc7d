import { isSource } from "../repository/tree/text.js";

/** From a line that defines something, or declares a test, up to the next such line. Lines count from 0. */
export interface Block {
  path: string;
  /** What it defines, or the title of its test. It is empty for the start of a file. */
  name: string;
  start: number;
  end: number;
  text: string;
}

const NAME = String.raw`[A-Za-z_$][\w$]*`;

const OPENINGS = [
  String.raw`^\s*(?:\w+(?:\(\w+\))? )*(?:def|class|function\*?|func(?: \([^)]*\))?|fn|struct|enum|trait|interface) +(${NAME})`,
  String.raw`^(?:export |pub )?(?:const|let|var|type|static) +(${NAME})`,
  String.raw`^\s*(?:it|test|describe)(?:\.\w+)?\(\s*["'\x60]([^"'\x60]+)`,
  // A method of Java, C++ or JavaScript.
  String.raw`^\s{0,8}(?:[\w<>,.?*&:[\]]+ ){0,6}(?!(?:if|for|while|switch|catch|return|new|else|match)\b)(${NAME})\([^;=]*\)[^;=()]*\{$`,
].map((pattern) => new RegExp(pattern));

const LONGEST_OPENING = 300;

export function blocksOf(path: string, text: string): Block[] {
  const lines = text.split("\n");
  const starts = [{ name: "", start: 0 }];

  for (const [at, line] of isSource(path) ? lines.entries() : []) {
    const name = line.length <= LONGEST_OPENING && !/^\s*(\/\/|#|\*)/.test(line) && nameOpenedBy(line);
    if (name) starts.push({ name, start: at });
  }

  return starts.map(({ name, start }, index) => {
    const end = starts[index + 1]?.start ?? lines.length;

    return { path, name, start, end, text: lines.slice(start, end).join("\n") };
  });
}

function nameOpenedBy(line: string): string | undefined {
  for (const opening of OPENINGS) {
    const [, name] = opening.exec(line) ?? [];
    if (name) return name;
  }

  return undefined;
}
