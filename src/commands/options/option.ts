import { z } from "zod";
import { fields, parseFields } from "../../input/fields.js";

// How an option is declared. Its flag, its help, its type in the library and its field in an HTTP request all follow.

export interface OptionInfo {
  /** What follows the flag, such as "<n>". A switch has none. */
  value?: string;
  help: string;
  /** Its flag, if that is not its name in kebab case. */
  flag?: string;
  isRepeatable?: boolean;
  /** An HTTP request may give it. That is never so for a file, a URL or a command of the server's. */
  isSent?: boolean;
}

const DECLARED = new WeakMap<z.core.$ZodType, OptionInfo>();

/** An option of the library that is also a flag. */
export function option<Schema extends z.ZodType>(schema: Schema, info: OptionInfo): z.ZodOptional<Schema> {
  return declared(schema.optional(), info);
}

/** The same, for one whose schema has a default or is required. */
export function declared<Schema extends z.ZodType>(schema: Schema, info: OptionInfo): Schema {
  const own = schema.clone();
  DECLARED.set(own, info);

  return own;
}

/** An option that means something a little different in another command. */
export function withHelp<Schema extends z.ZodType>(given: Schema, help: string): Schema {
  return declared(given, { ...DECLARED.get(given), help });
}

/** Those of a command's options that have a flag, by their names in the library. */
export function declaredIn(shape: z.ZodRawShape): (OptionInfo & { name: string; schema: z.core.$ZodType })[] {
  return Object.entries(shape).flatMap(([name, schema]) => {
    const info = DECLARED.get(schema);

    return info ? [{ ...info, name, schema }] : [];
  });
}

/** What a program passes for a command's options. */
export type OptionsOf<Shape extends z.ZodRawShape> = z.input<z.ZodObject<Shape>>;

/** Returns a function that checks a command's options. */
export function reader<Shape extends z.ZodRawShape>(shape: Shape): (options: unknown) => z.output<z.ZodObject<Shape>> {
  const schema = fields(shape);

  return (options) =>
    parseFields(schema, options, ([key = "options"], name) => (String(key) in shape ? name(String(key)) : String(key)));
}

export function callback<Callback>(): z.ZodOptional<z.ZodType<Callback, Callback>> {
  return z.custom<Callback>((value) => typeof value === "function", "must be a function").optional();
}
