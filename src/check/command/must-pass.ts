import { z } from "zod";
import { listOf, words } from "../../input/fields.js";
import { LONGEST_KEY, type RunnerResult, type Tally } from "./tally.js";

export const mustPass = listOf(words)
  .refine((names) => names.length > 0, "is empty, so it could not fail. Name a test, or leave it out")
  .optional()
  .describe("Beside command: the tests that decide, by the runner's names");

export const StoredMustPass = z.array(z.string()).optional();

/** For each name of `must_pass`, how many tests it stood for with the reference. */
export const StoredReach = z.array(z.number()).optional();

/** How one of the tests that decide has fared. */
export interface Decider {
  name: string;
  verdict: RunnerResult["verdict"] | "missing" | "partly" | "unsure";
}

/** What runners print when they leave tests out: for code that does not build, at a panic, or at the first failure. */
const CUT_SHORT =
  /\[(build|setup) failed\]|^panic: |stopping after \d+ failures?|^Test Suites: .* \d+ of \d+ total|^\[(ERROR\] COMPILATION ERROR|INFO\] .*\. SKIPPED$)/m;

/** Cargo ends with the first test program that fails, unless it is told to go on and then counts them. */
const CARGO = { failed: /^error: (doc)?test failed/m, wentOn: /^error: \d+ targets? failed/m };

/** Where one part of a test's name ends and the next begins, in any runner. */
const BORDER = String.raw`[./\[#]|::| > | › `;

/**
 * The reported tests that a name stands for. That is the test of just that name, or else those whose names end so,
 * or else all within that file, class or group. A `*` stands for any text.
 */
export function testsMeantBy(given: string, { verdicts, files }: Pick<Tally, "verdicts" | "files">): string[] {
  const spellings = spellingsOf(given.trim().slice(0, LONGEST_KEY));
  const exact = spellings.find((name) => verdicts.has(name));
  if (exact !== undefined) return [exact];

  const meant = (before: string, after: string): ((name: string) => boolean) => {
    const matchers = spellings.map((spelling) => matcherOf(spelling, before, after));
    return (name) => matchers.some((matches) => matches(name));
  };

  const start = `(^|${BORDER})`;
  const isFile = matcherOf(given.trim().replace(/^\.\//, ""), "(^|/)", "$");
  const inFiles = /\.[cm]?[jt]sx?$/.test(given) ? [...files].filter(([file]) => isFile(file)) : [];

  for (const matches of [
    meant(start, String.raw`(\[|$)`),
    meant(start, `($|${BORDER})`),
    meant("(^| )", "$"),
    meant("^", " "),
  ]) {
    const names = [...verdicts.keys()].filter(matches);
    if (names.length > 0) return [...names, ...inFiles.flatMap(([, tests]) => tests)];
  }

  return inFiles.flatMap(([, tests]) => tests);
}

/** The pieces between stars are looked for one after another, since one pattern for all could take for ever. */
function matcherOf(glob: string, before: string, after: string): (name: string) => boolean {
  const escaped = (text: string): string => text.replace(/[$()+.?[\\\]^{|}]/g, "\\$&");
  const pieces = glob.split(/\*+/).map(escaped);
  const patterns = pieces.map(
    (piece, at) => new RegExp((at === 0 ? before : "") + piece + (at === pieces.length - 1 ? after : ""), "g"),
  );

  return (name) => {
    let from = 0;

    return patterns.every((pattern) => {
      pattern.lastIndex = from;
      const isFound = pattern.test(name);
      from = pattern.lastIndex;

      return isFound;
    });
  };
}

/** A runner's own way to write a name, and the way in which our hooks report it. */
function spellingsOf(name: string): string[] {
  const [, address = "", parameters = ""] = /^([^[]*)(.*)$/s.exec(name) ?? [];
  const [path = "", ...inner] = address.split("::");
  const pytest = path.endsWith(".py")
    ? [path.slice(0, -3).replace(/^\.\//, "").replaceAll("/", "."), ...inner].join(".") + parameters
    : [];

  const [, method, owner] = /^(\w+) \(([\w.]+)\)$/.exec(name) ?? [];
  const unittest = owner === undefined ? [] : [`${owner}.${method}`, ...(owner.endsWith(`.${method}`) ? [owner] : [])];

  return [...new Set([name, pytest, unittest, name.replace("#", "."), name.replaceAll(" › ", " ")].flat())];
}

export function hasGlob(names: readonly string[] | undefined): boolean {
  return names?.some((name) => name.includes("*")) ?? false;
}

export function reachIn(tally: Tally, names: readonly string[]): number[] {
  return names.map((name) => testsMeantBy(name, tally).length);
}

/**
 * A name that stands for several tests passes only if all of them do. No runner reports those that it never came to, so a
 * glob must match as many tests as it did with the reference. Without a reference, the run must have left nothing out.
 */
export function decidersIn(
  tally: Tally,
  names: readonly string[],
  output: string,
  reach?: readonly number[],
): Decider[] {
  const isCutShort =
    tally.besides > 0 || CUT_SHORT.test(output) || (CARGO.failed.test(output) && !CARGO.wentOn.test(output));

  return names.map((name, at) => {
    const tests = testsMeantBy(name, tally);
    const found = new Set(tests.map((test) => tally.verdicts.get(test)));
    const verdict = (["failed", "skipped", "passed"] as const).find((other) => found.has(other)) ?? "missing";
    if (verdict !== "passed" || !hasGlob([name])) return { name, verdict };

    if (reach) return { name, verdict: tests.length < (reach[at] ?? 0) ? "partly" : verdict };
    return { name, verdict: isCutShort ? "unsure" : verdict };
  });
}

const MOST_NAMED = 10;

const VERDICT_PHRASES = {
  passed: "passed",
  failed: "failed",
  skipped: "was skipped",
  missing: "was not reported",
  partly: "stands for some tests that did not run",
  unsure:
    "may stand for tests that did not run, since the runner left some out. A name with no * would be judged alone",
};

/** Undefined if all have passed. */
export function whyNotDecided(deciders: readonly Decider[], { verdicts }: Tally): string | undefined {
  const others = deciders.filter(({ verdict }) => verdict !== "passed");
  if (others.length === 0) return undefined;

  const lines = others
    .slice(0, MOST_NAMED)
    .map(({ name, verdict }) => `  ${name.slice(0, 200)} ${VERDICT_PHRASES[verdict]}`);
  const rest = others.length > lines.length ? [`  [... and ${others.length - lines.length} more ...]`] : [];
  const reported = others.some(({ verdict }) => verdict === "missing") ? [...verdicts.keys()].slice(0, 3) : [];
  if (reported.length > 0)
    rest.push(`The reported names begin: ${reported.map((name) => name.slice(0, 200)).join(", ")}`);

  return [`${others.length} of the ${deciders.length} tests that must pass did not.`, ...lines, ...rest].join("\n");
}
