import { z } from "zod";
import { listOf, words } from "../../input/fields.js";
import { LONGEST_KEY, type RunnerResult, type Tally } from "./tally.js";

export const mustPass = listOf(words)
  .refine((names) => names.length > 0, "is empty, so it could not fail. Name a test, or leave it out")
  .optional()
  .describe("Beside command: the tests that decide, by the runner's names");

export const StoredMustPass = z.array(z.string()).optional();

/** How one of the tests that decide has fared. */
export interface Decider {
  name: string;
  verdict: RunnerResult["verdict"] | "missing";
}

/** Where one part of a test's name ends and the next begins, in any runner. */
const BORDER = String.raw`[./\[#]|::| > | › `;

/**
 * The reported tests that a name stands for. That is the test of just that name, or else those whose names end so,
 * or else all within that file, class or group. A `*` stands for any text.
 */
export function testsMeantBy(given: string, reported: ReadonlyMap<string, unknown>): string[] {
  const spellings = spellingsOf(given.trim().slice(0, LONGEST_KEY));
  const exact = spellings.find((name) => reported.has(name));
  if (exact !== undefined) return [exact];

  const isGlob = given.includes("*");
  const any = spellings.map((name) => name.replace(/[$()+.?[\\\]^{|}]/g, "\\$&").replace(/\*+/g, ".*")).join("|");
  const start = `(^|${BORDER})`;

  for (const pattern of [
    `${start}(${any})(\\[.*)?$`,
    `${start}(${any})($|${BORDER})`,
    `(^| )(${any})$`,
    `^(${any}) `,
  ]) {
    const matches = new RegExp(isGlob ? pattern.replace(`${start}(.*`, "^(.*") : pattern, "s");
    const names = [...reported.keys()].filter((name) => matches.test(name));
    if (names.length > 0) return names;
  }

  return [];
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

/** A test that stands for several passes only if all of them do. */
export function decidersIn({ verdicts }: Tally, names: readonly string[]): Decider[] {
  return names.map((name) => {
    const found = new Set(testsMeantBy(name, verdicts).map((test) => verdicts.get(test)));

    return {
      name,
      verdict: (["failed", "skipped", "passed"] as const).find((verdict) => found.has(verdict)) ?? "missing",
    };
  });
}

const MOST_NAMED = 10;

const FATES = { failed: "failed", skipped: "was skipped", missing: "was not reported", passed: "passed" };

/** Undefined if all have passed. */
export function whyNotDecided(deciders: readonly Decider[]): string | undefined {
  const others = deciders.filter(({ verdict }) => verdict !== "passed");
  if (others.length === 0) return undefined;

  const lines = others.slice(0, MOST_NAMED).map(({ name, verdict }) => `  ${name.slice(0, 200)} ${FATES[verdict]}`);
  const rest = others.length > lines.length ? [`  [... and ${others.length - lines.length} more ...]`] : [];

  return [`${others.length} of the ${deciders.length} tests that must pass did not.`, ...lines, ...rest].join("\n");
}
