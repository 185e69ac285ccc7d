import { posix } from "node:path";
import { wordsIn } from "../repository/tree/protected-names.js";
import { isSource } from "../repository/tree/text.js";
import { type Block, blocksOf } from "./definitions.js";

const IMPORT = /^.*\b(import|from|require|use|mod|include)\b.*$/gm;
const IDENTIFIER = /[A-Za-z_$][\w$]{2,}/g;

const LONGEST_SEARCHED = 500_000;

/** How far calls are followed from a failure, how many blocks are followed each time, and what each call costs. */
const FOLLOWING = { depth: 4, width: 60, fading: 0.6 };

/** Follows the output to the files that it names, and those to the files of the same name and to what they import. */
export function rankFiles(
  texts: ReadonlyMap<string, string>,
  changed: readonly string[],
  output: string,
): Map<string, number> {
  const scores = new Scores<string>();
  const [byName, byStem] = [new Index<string>(), new Index<string>()];

  for (const path of texts.keys()) {
    byName.add(posix.basename(path), path);
    if (isSource(path)) byStem.add(stemOf(path), path);
  }

  for (const path of changed) scores.share(texts.has(path) ? [path] : [], 100);

  for (const word of new Set(output.match(/[^\s"'`():,[\]]+/g))) {
    const path = posix.normalize(word);
    scores.share(texts.has(path) ? [path] : byName.get(posix.basename(path)), texts.has(path) ? 50 : 20);
  }

  let importers = [...scores].filter(([, score]) => score >= 10).map(([path]) => path);
  for (const path of importers) scores.share(byStem.get(stemOf(path)), 30);

  for (const weight of [12, 4]) {
    const imports = importers.slice(0, 50).flatMap((path) => texts.get(path)?.match(IMPORT) ?? []);
    const stems = new Set(
      imports.flatMap((line) => line.match(/[\w-]+/g) ?? []).map((word) => wordsIn(word).join("") + digitsOf(word)),
    );

    for (const stem of stems) scores.share(byStem.get(stem), weight);
    importers = [...stems]
      .map((stem) => byStem.get(stem))
      .filter(({ length }) => length <= 4)
      .flat();
  }

  return scores;
}

/** The functions and tests that the output points to, then those that they call, and so on. The likeliest come first. */
export function rankBlocks(
  texts: ReadonlyMap<string, string>,
  output: string,
  isTest: (path: string) => boolean,
): Block[] {
  const blocks = [...texts].flatMap(([path, text]) =>
    isSource(path) && text.length <= LONGEST_SEARCHED ? blocksOf(path, text) : [],
  );
  const [byName, byWord] = [new Index<Block>(), new Index<Block>()];

  for (const block of blocks.filter(({ name }) => name !== "")) {
    byName.add(block.name, block);
    if (!isTest(block.path)) for (const word of stemsIn(block.name)) byWord.add(word, block);
  }

  const said = new Set(output.match(IDENTIFIER));
  const lines = new Map(
    [...texts.keys()].map((path) => [path, output.includes(posix.basename(path)) ? linesNamed(path, output) : []]),
  );
  let latest = new Scores<Block>();

  for (const block of blocks) {
    const { path, name, start, end } = block;
    if (lines.get(path)?.some((line) => start < line && line <= end)) latest.share([block], 2);
    if (name.includes(" ") && isTest(path) && output.includes(name)) latest.share([block], 1);
  }
  for (const word of said) latest.share(byName.get(word), 1);

  // A test tends to be named after what it tests.
  const titles = [...latest].filter(([{ path }, score]) => isTest(path) && score >= 1).map(([{ name }]) => name);
  for (const word of new Set(titles.flatMap(stemsIn))) latest.share(byWord.get(word), 2);

  const scores = new Scores<Block>(latest);

  for (let depth = 0; depth < FOLLOWING.depth; depth++) {
    const callers = [...latest].toSorted(([, a], [, b]) => b - a).slice(0, FOLLOWING.width);
    const weights = new Map<string, number>();
    latest = new Scores<Block>();

    for (const [{ text, name: own }, score] of callers) {
      for (const name of new Set(text.match(IDENTIFIER)))
        if (name !== own) weights.set(name, Math.max(weights.get(name) ?? 0, score * FOLLOWING.fading));
    }

    for (const [name, weight] of weights) latest.share(byName.get(name), weight);
    for (const [block, score] of latest) scores.set(block, Math.max(scores.get(block) ?? 0, score));
  }

  return [...scores]
    .filter(([, score]) => score >= 0.02)
    .toSorted(([, a], [, b]) => b - a)
    .map(([block]) => block);
}

class Scores<Key> extends Map<Key, number> {
  /** Divides a weight among the keys, since a word that matches many says little about each. */
  share(keys: readonly Key[], weight: number): void {
    for (const key of keys) this.set(key, (this.get(key) ?? 0) + weight / keys.length);
  }
}

class Index<Item> {
  private readonly items = new Map<string, Set<Item>>();

  add(key: string, item: Item): void {
    this.items.set(key, (this.items.get(key) ?? new Set<Item>()).add(item));
  }

  get(key: string): Item[] {
    return [...(this.items.get(key) ?? [])];
  }
}

/** Enough of each word in a name that "suggestions" meets "suggest". */
function stemsIn(name: string): string[] {
  return wordsIn(name)
    .filter((word) => word.length > 2 && word !== "test")
    .map((word) => word.replace(/s$/, "").slice(0, 6));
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
