export function foldersAbove(path: string): string[] {
  const parts = path.split("/");

  return parts.slice(1).map((_, index) => parts.slice(0, index + 1).join("/"));
}

/** A script counts as executable, since neither a task file nor a draft has another way to say so. */
export function isScript(content: string | Buffer): boolean {
  return typeof content === "string" ? content.startsWith("#!") : content.toString("latin1", 0, 2) === "#!";
}
