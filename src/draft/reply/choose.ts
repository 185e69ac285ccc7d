import { isScripting, type Language, LANGUAGES } from "../../languages/languages.js";
import type { Block } from "./blocks.js";
import { breaksOff } from "./code.js";
import { borrowedBy, joined, type Outlined } from "./join.js";
import { outlineOf, type Statement } from "./outline.js";

/** What a whole solution is: a program that is run, or a module that is loaded, with its entry point if it has one. */
export interface Goal {
  language: Language;
  isProgram: boolean;
  entryPoint: string;

  /** The code that a completion continues. */
  start: string;
}

export interface Choice {
  block: Block;
  code: string;
  isJoined: boolean;
}

type Candidate = Outlined & { block: Block };
type Sign = (candidate: Candidate, earlier: readonly Candidate[]) => boolean;

const READS =
  /\b(?:input|stdin|readFileSync|readline|fileinput|Stdin|cin|scanf|getchar|fread|fgets)\b|\b(?:open|read|readSync)\(0|System\.in\b/;
const WRITES = /\b(?:print|stdout|writeSync|writeFileSync)\b|\bconsole\.log\b|\b(?:open|write)\(1/;
const MAIN = /\b(?:func|fn|void|int|int32_t|signed|auto)\s+main\s*\(|^main\s*\(/m;

/** The signs of a block that tries a module out, and of one that runs a program on input of its own. */
const TESTS =
  /\b(?:unittest|pytest|node:test|vitest)\b|^(?:def test_|func Test|(?:test|it|describe)\(|from solution import)|["']\.\/solution\b/m;
const FEEDS_INPUT =
  /\bsubprocess\.\w+\(|\bchild_process\b|\bpatch(?:\.object)?\(|\bstdin ?= ?(?:io\.)?StringIO|\bSystem\.setIn\b/;

/** How much of a block a language's signs are looked for in, since their time can grow with its square. */
const LONGEST_SEARCHED = 4096;

/** The last block that is a whole solution, with what it needs from earlier ones. Failing that, the nearest to one. */
export function choose(blocks: readonly Block[], goal: Goal): Choice | undefined {
  const { language, isProgram, entryPoint, start } = goal;
  const [only] = blocks;
  if (only && blocks.length === 1 && start === "") return { block: only, code: dedented(only.code), isJoined: false };

  // A mistake does not make a block less whole, or a right draft would be scored in place of a wrong answer.
  const finished = blocks.filter((block, at) => at === 0 || !block.isOpen || !breaksOff(language, block.code));

  const candidates = finished.map((block): Candidate => {
    const code = dedented(block.code);

    // In Java an entry point is a method, which its class gives.
    const statements = outlineOf(language, code).map((statement) =>
      language === "java" && statement.binds.has(entryPoint)
        ? { ...statement, names: [...statement.names, entryPoint] }
        : statement,
    );

    return { block, code, statements, isWhole: false };
  });

  const signs = isProgram ? signsOfProgram(language) : signsOfModule(goal);
  for (const [at, candidate] of candidates.entries()) candidate.isWhole = signs[0](candidate, candidates.slice(0, at));

  const chosen =
    signs
      .map((sign) => candidates.findLast((candidate, at) => sign(candidate, candidates.slice(0, at))))
      .find(Boolean) ?? candidates[0];
  if (!chosen) return undefined;

  const earlier = candidates.slice(0, candidates.indexOf(chosen));

  // With no entry point, the tests may call anything that the reply defines.
  const wanted =
    isProgram || entryPoint
      ? []
      : earlier
          .filter(isLibrary)
          .flatMap(definitionsOf)
          .flatMap(({ names }) => names);
  const borrowed = borrowedBy(chosen.statements, earlier, language, wanted);

  // Asked to continue a function, a chat model often writes the whole file.
  const continues = start !== "" && (isBody(chosen) || !gives(chosen.statements, entryPoint));
  const code = continues
    ? [...borrowed.map(({ text }) => text), start + chosen.block.code].join("\n")
    : joined(chosen, borrowed);

  return { block: chosen.block, code, isJoined: borrowed.length > 0 };
}

/** The same for a language with no grammar. A block that quotes a solution, or only runs it, is no answer. */
export function chooseBySigns(blocks: readonly Block[], language: Language): Block | undefined {
  const starts = blocks.map(({ code }) => code.slice(0, LONGEST_SEARCHED));
  const isLabelled = ({ label }: Block): boolean => label !== "";
  const judged = blocks
    .map((block, at) => ({
      ...block,
      isSolution: LANGUAGES[language].isSolution?.(starts[at] ?? "", starts.slice(0, at).join("\n")),
    }))
    .filter((block, at) => block.isSolution !== false && !isExcerpt(block, blocks.slice(0, at)));

  return (
    judged.findLast(isLabelled) ??
    judged.findLast(({ isSolution }) => isSolution) ??
    judged[0] ??
    blocks.find(isLabelled) ??
    blocks[0]
  );
}

/** From the surest sign of a solution to the weakest. */
function signsOfModule({ entryPoint, start }: Goal): [Sign, ...Sign[]] {
  if (entryPoint === "") return [isLibrary];

  const continues = (candidate: Candidate): boolean => start !== "" && isBody(candidate);

  return [
    (candidate) => !continues(candidate) && gives(definitionsOf(candidate), entryPoint),
    (candidate, earlier) => continues(candidate) && !isExcerpt(candidate, earlier),
    ({ statements }) =>
      gives(
        statements.filter(({ isStub, uses }) => !isStub && !uses.has(entryPoint)),
        entryPoint,
      ),
    isLibrary,
  ];
}

function signsOfProgram(language: Language): [Sign, ...Sign[]] {
  const runs = (statements: readonly Statement[]): boolean =>
    isScripting(language)
      ? doesSomething(statements)
      : MAIN.test(bareOf(statements)) && !statements.some(({ names, isStub }) => isStub && names.includes("main"));

  // A script must also print.
  const readsInput = (statements: readonly Statement[]): boolean =>
    READS.test(bareOf(statements)) && (!isScripting(language) || WRITES.test(bareOf(statements)));

  const isWhole: Sign = (candidate, earlier) => {
    if (FEEDS_INPUT.test(candidate.code) || isExcerpt(candidate, earlier)) return false;

    // A line that only calls an earlier program is an example of its use.
    const lenders = readsInput(candidate.statements) ? earlier : earlier.filter((other) => !other.isWhole);
    const program = [...borrowedBy(candidate.statements, lenders, language), ...candidate.statements];

    return (
      runs(program) &&
      readsInput(program) &&
      (isScripting(language) ? candidate.statements.some(isStep) : runs(candidate.statements))
    );
  };

  // Some programs have no input, or read it in a way that is not known here.
  const standsAlone: Sign = (candidate, earlier) =>
    runs(candidate.statements) &&
    !isExcerpt(candidate, earlier) &&
    borrowedBy(candidate.statements, earlier, language).length === 0;

  return [
    isWhole,
    (candidate, earlier) => standsAlone(candidate, earlier) && !FEEDS_INPUT.test(candidate.code),
    ({ statements }) => runs(statements),
    isLibrary,
  ];
}

/** Whether a script prints, or calls one of its own functions, at its top level. */
function doesSomething(statements: readonly Statement[]): boolean {
  const defined = new Set(statements.flatMap(({ kind, names }) => (kind === "import" ? [] : names)));

  return statements
    .filter(isStep)
    .some(
      ({ kind, bare, uses }) => WRITES.test(bare) || (kind === "action" && [...uses].some((name) => defined.has(name))),
    );
}

function isStep({ kind }: Statement): boolean {
  return kind === "action" || kind === "variable";
}

function isLibrary(candidate: Candidate): boolean {
  return definitionsOf(candidate).length > 0 && !TESTS.test(candidate.code);
}

function definitionsOf({ statements }: Candidate): Statement[] {
  return statements.filter(({ kind, isStub }) => kind === "definition" && !isStub);
}

function gives(statements: readonly Statement[], name: string): boolean {
  return statements.some(({ kind, names }) => kind !== "import" && kind !== "action" && names.includes(name));
}

function isBody({ statements }: Candidate): boolean {
  return statements.some(({ returns }) => returns);
}

/** Whether a block quotes a few lines of an earlier one, as an explanation does. */
function isExcerpt({ code }: { code: string }, earlier: readonly { code: string }[]): boolean {
  const lines = linesOf(code);

  return earlier
    .map((other) => linesOf(other.code))
    .some((all) => lines.length <= all.length / 2 && `\n${all.join("\n")}\n`.includes(`\n${lines.join("\n")}\n`));
}

function linesOf(code: string): string[] {
  return code.split("\n").flatMap((line) => line.trim() || []);
}

function bareOf(statements: readonly Statement[]): string {
  return statements.map(({ bare }) => bare).join("\n");
}

/** Without the indentation that all of its lines share. */
function dedented(code: string): string {
  const lines = code.split("\n");
  const margin = /^[ \t]*/.exec(lines.find((line) => line.trim() !== "") ?? "")?.[0] ?? "";

  return lines.every((line) => line.startsWith(margin) || line.trim() === "")
    ? lines.map((line) => line.slice(margin.length)).join("\n")
    : code;
}
