import { z } from "zod";
import { CaseSpool } from "../check/case-list.js";
import type { Kind } from "../check/kinds/kind.js";
import { KINDS, Suite } from "../check/kinds/kinds.js";
import { SuiteName } from "../check/suites.js";
import { Assignment } from "../draft/assignment.js";
import { mainPathOf } from "../draft/paths.js";
import { TillgreenError } from "../errors.js";
import { fields, parseFields } from "../input/fields.js";
import type { Path } from "../input/file-record.js";
import { languageOfFile, LANGUAGES } from "../languages/languages.js";

const CASES_AT_ONCE = 200;

const kinds = [...KINDS.values()];

/** The keys that choose a kind of test, and all that `tests` may hold. */
export const KIND_KEYS = [...new Set(kinds.flatMap(({ keys }) => Object.keys(keys)))];
export const SUITE_KEYS: z.ZodRawShape = Object.assign(
  {},
  ...kinds.map(({ keys }) => keys),
  ...kinds.map(({ options }) => options),
);

/** `tests` or `holdout`, whose kind is known and whose values have not been looked at. */
export interface WrittenSuite {
  /** As a task file calls it. */
  name: string;
  kind: Kind<Suite>;
  written: Record<string, unknown>;
}

export const writtenSuite = fields(
  Object.fromEntries(Object.keys(SUITE_KEYS).map((key) => [key, z.unknown().optional()])),
  `must hold ${listed(
    kinds
      .map(nameOf)
      .filter(isFirst)
      .map((name) => `${name}:`),
    "or",
  )}`,
).transform((written, context): WrittenSuite => {
  const refuse = (message: string, ...path: string[]): never => {
    context.addIssue({ code: "custom", message, path });

    return z.NEVER;
  };

  const given = Object.keys(written).filter((key) => written[key] !== undefined);
  const [chosen = "", ...others] = given.filter((key) => KIND_KEYS.includes(key));
  const kind = kinds.find(({ keys }) => chosen in keys);
  if (!kind || others.length > 0) return refuse(`needs exactly one of ${listed(KIND_KEYS, "and")}`);

  const stray = given.find((key) => key !== chosen && !(key in kind.options));
  if (stray === undefined) return { name: nameOf(kind), kind, written };

  const takers = kinds
    .filter(({ options }) => stray in options)
    .map(nameOf)
    .filter(isFirst);

  return refuse(`applies only to ${listed(takers, "and")}`, stray);
});

export interface SuiteSurroundings {
  task: Assignment;
  folder: string | undefined;
  cases: CaseSpool;
  /** Names a field of the task. */
  describe: (path: Path) => string;
}

export async function readSuite(
  place: SuiteName,
  { name, written }: WrittenSuite,
  { task, folder, cases, describe }: SuiteSurroundings,
): Promise<Suite> {
  const { title } = LANGUAGES[task.language];
  const refuse = (problem: string, ...key: Path): TillgreenError =>
    new TillgreenError(`${describe([place, ...key])}: ${problem.replace(/\.?$/, ".")}`);

  const kind = kinds.find((each) => nameOf(each) === name && (each.suits?.(task) ?? true));
  if (!kind) {
    throw refuse(`"${name}" needs Python, JavaScript or TypeScript. Test ${title} with "code", "stdio" or "command"`);
  }
  if (kind.needs !== "supervisor" && languageOfFile(mainPathOf(task)) !== task.language) {
    throw refuse(`"${name}" runs a ${title} file, and "writes" starts with none`);
  }

  function* parseEach<Case>(key: string, item: z.ZodType<Case>): Generator<Case> {
    const [list, schema] = [written[key], z.array(item)];
    if (!Array.isArray(list)) throw refuse("must be a list", key);
    if (list.length === 0) throw refuse("is empty, so it could not fail. Add a case", key);

    for (let start = 0; start < list.length; start += CASES_AT_ONCE) {
      yield* parseFields(schema, list.slice(start, start + CASES_AT_ONCE), ([index, ...inner]) =>
        describe([place, key, start + Number(index), ...inner]),
      );
    }
  }

  return kind.read({
    task,
    folder,
    refuse,
    parse: (shape) => parseFields(z.object(shape), written, (path) => describe([place, ...path])),
    each: parseEach,
    keep: (items, sizeOf) => cases.keep(items, sizeOf),
    assertHasEntryPoint() {
      if (task.entry_point === "") throw new TillgreenError(`${describe(["entry_point"])}: is missing.`);
    },
  });
}

function nameOf({ keys }: Kind<Suite>): string {
  return Object.keys(keys)[0] ?? "";
}

function isFirst(name: string, index: number, all: readonly string[]): boolean {
  return all.indexOf(name) === index;
}

/** "a", "b" and "c". */
function listed(names: readonly string[], last: "and" | "or"): string {
  const quoted = names.map((name) => `"${name}"`);

  return [quoted.slice(0, -1).join(", "), quoted.at(-1)].filter(Boolean).join(` ${last} `);
}
