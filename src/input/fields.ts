import { distance } from "fastest-levenshtein";
import { z } from "zod";
import { type Naming, TillgreenError } from "../errors.js";
import type { Path } from "./file-record.js";
import { Float } from "./value.js";

const MOST_PROBLEMS_SHOWN = 5;

/** An object that refuses unknown keys, and suggests the nearest known one. The advice is for what is no object. */
export function fields<Shape extends z.ZodRawShape>(
  shape: Shape,
  shapeAdvice?: string,
): z.ZodObject<Shape, z.core.$strict> {
  const known = Object.keys(shape).filter((key) => key !== "$schema");

  return z.strictObject(shape, {
    error: (issue) => {
      if (issue.code === "invalid_type" && issue.input !== undefined) return shapeAdvice;
      if (issue.code !== "unrecognized_keys") return undefined;

      const near = nearest(
        issue.keys[0] ?? "",
        known.filter((key) => !(key in Object(issue.input))),
      );
      return near ? `unknown key. Did you mean "${near}"?` : `unknown key. The keys here are ${known.join(", ")}`;
    },
  });
}

/** The choice that `word` is most likely a slip for, if any is close. */
export function nearest(word: string, choices: Iterable<string>): string | undefined {
  const fold = (text: string): string => text.toLowerCase().replace(/[-_ ]/g, "");
  let best: { choice: string; gap: number } | undefined;

  for (const choice of choices) {
    const [typed, known] = [fold(word), fold(choice)];
    const isPart = typed.length >= 3 && known.length >= 3 && (known.includes(typed) || typed.includes(known));
    const allowed = Math.max(2, Math.floor(known.length / 3));
    const gap = Math.min(distance(typed, known), isPart ? allowed : Infinity);

    if (gap <= allowed && gap < (best?.gap ?? Infinity)) best = { choice, gap };
  }

  return best?.choice;
}

/** Text that is not blank. */
export const words = z.string().refine((text) => text.trim() !== "", "is empty");

/** An id, which datasets give as text or as a number. */
export const id = z
  .union([words, z.int(), z.bigint(), z.instanceof(Float).transform(({ value }) => value)], {
    error: (issue) => (issue.input === undefined ? "is missing" : "must be text or a whole number"),
  })
  .transform(String);

/** Parses what a user wrote, or throws a message with the place and the field of each problem. */
export function parseFields<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown,
  describe: (path: Path, name: Naming) => string,
): z.output<Schema> {
  const result = schema.safeParse(input, { error: plainWords });
  if (result.success) return result.data;

  // A misspelt key comes first, since it explains the missing one.
  const issues = result.error.issues.toSorted(
    (a, b) => Number(b.code === "unrecognized_keys") - Number(a.code === "unrecognized_keys"),
  );
  const rest = issues.length - MOST_PROBLEMS_SHOWN;

  throw new TillgreenError((name) => {
    const lines = issues.slice(0, MOST_PROBLEMS_SHOWN).map((issue) => {
      const path = issue.code === "unrecognized_keys" ? [...issue.path, issue.keys[0] ?? ""] : issue.path;

      return `${describe(path, name)}: ${issue.message}${/[.?]$/.test(issue.message) ? "" : "."}`;
    });

    return [...lines, ...(rest > 0 ? [`... and ${rest} more.`] : [])].join("\n");
  });
}

/** Names a field as "file:line: tests.cases[0].args". */
export function fieldIn(record: { locate(path: Path): string }): (path: Path) => string {
  return (path) => {
    const name = path.map((step) => (typeof step === "number" ? `[${step}]` : `.${String(step)}`)).join("");
    return name ? `${record.locate(path)}: ${name.replace(/^\./, "")}` : record.locate(path);
  };
}

function plainWords(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "invalid_value") return `must be one of ${issue.values.map(String).join(", ")}`;
  if (issue.code !== "invalid_type") return undefined;
  if (issue.input === undefined) return "is missing";

  const kinds = new Map([
    ["string", "text"],
    ["array", "a list"],
    ["object", "a mapping of keys to values"],
    ["record", "a mapping of keys to values"],
    ["boolean", "true or false"],
  ]);

  return `must be ${kinds.get(issue.expected) ?? `a ${issue.expected}`}`;
}

/** The names in a table, as a schema. */
export function namesOf<Name extends string>(table: Record<Name, unknown>): z.ZodEnum<{ [Key in Name]: Key }> {
  return z.enum(Object.keys(table).filter((name): name is Name => name in table));
}

/** A list, for which one text may stand as a list of one. */
export function listOf<Item>(item: z.ZodType<Item>): z.ZodType<Item[], string | readonly string[]> {
  return taking<string | readonly string[]>({ type: ["string", "array"], items: { type: "string" } })
    .transform((given): unknown => (Array.isArray(given) ? given : [given]))
    .pipe(z.array(item));
}

/** Says what type a schema that follows takes from a program, and how JSON Schema describes that. It checks nothing. */
export function taking<Input>(described: z.core.JSONSchema.JSONSchema = {}): z.ZodType<unknown, Input> {
  return z.custom<Input>().meta(described);
}
