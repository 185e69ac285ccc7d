import { TillgreenError } from "../errors.js";
import { isPlainObject } from "./value.js";

export type Path = readonly PropertyKey[];

/** One task, sample or recording as it stands in a file. */
export interface FileRecord {
  /** As JSON.parse would give it, but an integer that a number cannot hold is a bigint. */
  value: unknown;
  /** The same, with whole floats, NaN and the order of all keys kept too, as the values of a case need. */
  exact(): unknown;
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

/** A record whose value is already exact, and whose fields have no places of their own. */
export function recordOf(value: unknown, place: string): FileRecord {
  return { value, exact: () => value, locate: () => place };
}

/** The records under one key of an HTTP request's body: a list of them, or one. */
export function recordsUnder(key: string, body: FileRecord): FileRecord[] {
  const under = (whole: unknown): unknown => (isPlainObject(whole) ? whole[key] : undefined);
  const given = under(body.value);
  if (!Array.isArray(given)) return [{ value: given, exact: () => under(body.exact()), locate: () => key }];

  return given.map((value: unknown, index) => ({
    value,
    exact() {
      const list = under(body.exact());

      return Array.isArray(list) ? list[index] : undefined;
    },
    locate: () => `${key}[${index}]`,
  }));
}
