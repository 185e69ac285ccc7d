import { posix } from "node:path";
import { wordsIn } from "../tree/protected-names.js";
import { isSource } from "../tree/text.js";

const IMPORT = /^.*\b(import|from|require|use|mod|include)\b.*$/gm;
export const DEFINITION =
  /\b(?:def|class|function\*?|func(?: \([^)\n]*\))?|fn|struct|const|let|var) +([A-Za-z_$][\w$]{2,})/g;

/** Follows the output to the files that it names, and those to what they import and to what defines their words. */
export function rank(
  texts: ReadonlyMap<string, string>,
  changed: readonly string[],
  output: string,
): { scores: Map<string, number>; clues: Set<string> } {
  const scores = new Map<string, number>();
  const [byName, byStem, byDefinition] = [new Index(), new Index(), new Index()];

  for (const [path, text] of texts) {
    byName.add(posix.basename(path), path);
    if (!isSource(path)) continue;

    byStem.add(stemOf(path), path);
    for (const [, name = ""] of text.slice(0, 500_000).matchAll(DEFINITION)) byDefinition.add(name, path);
  }

  // A word that many files answer to says little about each.
  const share = (paths: readonly string[], weight: number): void => {
    for (const path of paths) scores.set(path, (scores.get(path) ?? 0) + weight / paths.length);
  };

  for (const path of changed) share(texts.has(path) ? [path] : [], 100);

  for (const word of new Set(output.match(/[^\s"'`():,[\]]+/g))) {
    const path = posix.normalize(word);
    share(texts.has(path) ? [path] : byName.get(posix.basename(path)), texts.has(path) ? 50 : 20);
  }

  const named = [...scores.keys()].filter((path) => (scores.get(path) ?? 0) >= 10);
  const failingLines = named.flatMap((path) => {
    const lines = texts.get(path)?.split("\n") ?? [];
    return linesNamed(path, output).flatMap((line) => lines.slice(Math.max(0, line - 8), line + 1));
  });

  const clues = new Set([output, ...failingLines].join("\n").match(/[A-Za-z_$][\w$]{2,}/g));
  for (const clue of clues) share(byDefinition.get(clue), 8);
  for (const path of named) share(byStem.get(stemOf(path)), 30);

  let importers = named;

  for (const weight of [12, 4]) {
    const imports = importers.slice(0, 50).flatMap((path) => texts.get(path)?.match(IMPORT) ?? []);
    const stems = new Set(
      imports.flatMap((line) => line.match(/[\w-]+/g) ?? []).map((word) => wordsIn(word).join("") + digitsOf(word)),
    );

    for (const stem of stems) share(byStem.get(stem), weight);
    importers = [...stems]
      .map((stem) => byStem.get(stem))
      .filter(({ length }) => length <= 4)
      .flat();
  }

  return { scores, clues };
}

class Index {
  private readonly paths = new Map<string, Set<string>>();

  add(key: string, path: string): void {
    this.paths.set(key, (this.paths.get(key) ?? new Set<string>()).add(path));
  }

  get(key: string): string[] {
    return [...(this.paths.get(key) ?? [])];
  }
}

/** What a module is imported as, and what its test is named after: "calc" for test_calc.py and for calc/index.ts. */
function stemOf(path: string): string {
  const { name, dir } = posix.parse(path);
  const own = /^(index|__init__|mod)$/.test(name) ? posix.basename(dir) || name : name;

  return (
    wordsIn(own)
      .filter((word) => !/^(tests?|spec)$/.test(word))
      .join("") + digitsOf(own)
  );
}

function digitsOf(word: string): string {
  return word.replace(/\D/g, "");
}

/** As in `calc.py:12`, `calc.ts(12,3)` and `"calc.py", line 12`. */
export function linesNamed(path: string, output: string): number[] {
  return output
    .split(posix.basename(path))
    .slice(1)
    .flatMap((rest) => /^(?:[:(]|", line )(\d+)/.exec(rest)?.slice(1).map(Number) ?? []);
}
