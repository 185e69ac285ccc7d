import { TillgreenError } from "../errors.js";
import { isPlainObject } from "./value.js";

export type Path = readonly PropertyKey[];

/** One task, sample or recording as it stands in a file. */
export interface FileRecord {
  /** Exact, as the values of a case must be: with bigints, Floats, and Maps where an object would reorder keys. `plainData` undoes that. */
  value: unknown;
  /** "file:line" of a field, or of the nearest thing around it that exists. */
  locate(path?: Path): string;
}

/** A record that cannot be read, in a file whose other records can. */
export class BrokenRecord {
  constructor(
    readonly error: TillgreenError,
    /** The start of its text. */
    readonly start: string,
  ) {}
}

/** A record whose fields have no places of their own. */
export function recordOf(value: unknown, place: string): FileRecord {
  return { value, locate: () => place };
}

/** The records under one key of an HTTP request's body: a list of them, or one. */
export function recordsUnder(key: string, { value: body }: FileRecord): FileRecord[] {
  const given = isPlainObject(body) ? body[key] : undefined;

  return Array.isArray(given)
    ? given.map((value, index) => recordOf(value, `${key}[${index}]`))
    : [recordOf(given, key)];
}
