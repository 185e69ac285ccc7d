export type Path = readonly PropertyKey[];

/** One task, sample or recording as it stands in a file. */
export interface FileRecord {
  /** As JSON.parse would give it. */
  value: unknown;

  /** The same, with integers of any size and whole floats kept exact. It is slower to read. */
  exact(): unknown;

  /** "file:line" of a field, or of the nearest thing around it that exists. */
  locate(path?: Path): string;
}

/** A record whose value is already exact, and whose fields have no places of their own. */
export function recordOf(value: unknown, place: string): FileRecord {
  return { value, exact: () => value, locate: () => place };
}
