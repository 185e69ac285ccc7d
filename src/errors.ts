/** Something that the user can put right. The message says what, where and how, and needs no stack trace. */
export class TillgreenError extends Error {
  override name = "TillgreenError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error, such as ENOENT. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}
