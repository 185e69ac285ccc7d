/** Given the library's name for an option, such as maxCost, returns it as its user types it, such as --max-cost. */
export type Naming = (option: string) => string;

/** Something that the user can put right. The message says what, where and how, and needs no stack trace. */
export class TillgreenError extends Error {
  override name = "TillgreenError";
  readonly #wording: (name: Naming) => string;

  /** A message that names options is a function. `message` then has the library's names for them. */
  constructor(message: string | ((name: Naming) => string), options?: ErrorOptions) {
    super(typeof message === "string" ? message : message(String), options);
    this.#wording = typeof message === "string" ? () => message : message;
  }

  /** The message with the options named as on the command line, or as in an HTTP request. */
  wordedWith(name: Naming): string {
    return this.#wording(name);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error, such as ENOENT. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}
