import { isScripting, type Language } from "../../languages/languages.js";
import type { Statement } from "./outline.js";

/** A block of code, and whether it is a solution in its own right. */
export interface Outlined {
  code: string;
  statements: Statement[];
  isWhole: boolean;
}

/** Another block may give these a meaning of its own, but the answer means Python's. */
const BUILT_IN = new Set(
  "abs all any bin dict filter id input int iter len list map max min next ord pow print range set sorted str sum".split(
    " ",
  ),
);

/**
 * The statements of earlier blocks that a block needs, in their order. Each name comes from the latest block to give
 * it. An earlier solution lends only what is named, and any other block also the steps around that.
 */
export function borrowedBy(
  own: readonly Statement[],
  earlier: readonly Outlined[],
  language: Language,
  wanted: readonly string[] = [],
): Statement[] {
  const known = new Set(own.flatMap(({ binds }) => [...binds]));
  const given = new Set(own.flatMap(({ names }) => names));
  const needed = new Set([...wanted, ...own.flatMap(({ uses }) => [...uses])].filter((name) => !known.has(name)));
  const taken = new Set<Statement>();
  const texts = new Set(own.map(({ text }) => text));

  const hasWildcard = own.some(({ kind, names }) => language === "python" && kind === "import" && names.length === 0);

  // A name that the block may have from elsewhere is never taken from a solution that it replaces.
  function isNeeded({ kind, names }: Statement, { isWhole }: Outlined): boolean {
    if (kind === "action" || (isWhole && hasWildcard)) return false;

    const isShadowing = (name: string): boolean =>
      language === "python" && BUILT_IN.has(name) && (isWhole || kind === "variable");
    return names.some((name) => needed.has(name) && !isShadowing(name));
  }

  function isTakenAlong(statement: Statement, source: Outlined): boolean {
    const { kind, names, uses, bare } = statement;

    if (texts.has(statement.text) || names.some((name) => given.has(name))) return false;
    if (kind === "package") return ![...own, ...taken].some((other) => other.kind === "package");

    // What a wildcard, a header or one of Rust's traits gives is never named.
    if (kind === "import") return names.length === 0 || !(isScripting(language) || language === "go");

    const isExample =
      /\b(?:print|assert|console|__name__|exports)\b/.test(bare) || [...uses].some((name) => given.has(name));
    return !source.isWhole && kind !== "definition" && !isExample;
  }

  function take(statement: Statement): void {
    taken.add(statement);
    texts.add(statement.text);

    for (const name of statement.uses) if (!given.has(name) && !statement.binds.has(name)) needed.add(name);
  }

  // A helper may need one from a later block, so this goes on until nothing is added.
  for (let count = -1; count < taken.size;) {
    count = taken.size;

    for (const source of earlier.toReversed()) {
      const isHeader = source.statements.every(({ kind }) => kind === "import" || kind === "package");
      const lent = source.statements.filter(
        (statement) => !taken.has(statement) && !statement.isStub && isNeeded(statement, source),
      );
      if (lent.length === 0 && !isHeader) continue;

      const along = source.statements.filter((statement) => !taken.has(statement) && isTakenAlong(statement, source));
      for (const statement of [...lent, ...along]) take(statement);

      for (const name of [...lent, ...along].flatMap(({ names }) => names)) {
        given.add(name);
        needed.delete(name);
      }
    }
  }

  return earlier.flatMap(({ statements }) => statements.filter((statement) => taken.has(statement)));
}

/** One program, with the package and the imports first, as several languages require. */
export function joined({ code, statements }: Outlined, borrowed: readonly Statement[]): string {
  if (borrowed.length === 0) return code;

  const firstOfBody = statements.findIndex(({ kind }) => kind !== "package" && kind !== "import");
  const header = statements.slice(0, firstOfBody === -1 ? undefined : firstOfBody).at(-1)?.to ?? 0;
  const textOf = (...kinds: Statement["kind"][]): string =>
    borrowed
      .filter(({ kind }) => kinds.includes(kind))
      .map(({ text }) => text)
      .join("\n");

  return [
    textOf("package"),
    code.slice(0, header).trimEnd(),
    textOf("import"),
    textOf("definition", "variable", "action"),
    code.slice(header).replace(/^\s*\n/, ""),
  ]
    .filter((part) => part !== "")
    .join("\n\n");
}
