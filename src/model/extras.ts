// A request holds things that the user did not ask for, such as a schema or streaming. A server may refuse any of them.

export interface Extra {
  name: string;

  /** What an error says when it is about this. It only saves tries: an extra that no error names is still found. */
  namedBy?: RegExp;

  /** Leaving it out helps with no other error, so that is never tried. */
  isOnlyByName?: boolean;

  /** The name of the extra that this one stands in for. A model that refuses the stand-in has refused that too. */
  replaces?: string;

  /** What the user is told, after the model's name. */
  fallback: string;
}

export const SCHEMA: Extra = {
  name: "schema",
  namedBy:
    /(response|output|text|config)[_. ]format|\bformat\b|json.?(schema|object|mode)|grammar|structured.?output|guided/i,
  fallback: "takes no JSON schema, so the prompt describes the reply's shape",
};

export const STREAMING: Extra = {
  name: "streaming",
  namedBy: /\bstream(ing)?\b(?![_ ]options)/i,
  fallback: "does not stream, so each reply comes in one piece",
};

export const OPTIONAL_TOOLS: Extra = {
  name: "tools",
  namedBy: /\btool|function.call/i,
  fallback: "takes no tools, so it sees only the files that are in its prompt",
};

/** Which extras one request has, in the order in which they are to be given up, and which it goes without. */
export class Extras {
  readonly used: Extra[] = [];
  readonly omitted: Extra[] = [];

  constructor(private readonly without: readonly string[]) {}

  /** Whether the request is to have this one. */
  use(extra: Extra): boolean {
    const isAllowed = !this.without.includes(extra.name);

    (isAllowed ? this.used : this.omitted).push(extra);
    return isAllowed;
  }
}

/** What one model is known to take and to refuse. An extra that it has once taken is never refused for good. */
export class Abilities {
  private readonly refused = new Set<string>();
  private readonly suspected = new Set<string>();
  private readonly taken = new Set<string>();

  /** `without` is what this one request has been told to leave out as well. */
  extrasFor(without: readonly string[]): Extras {
    return new Extras([...this.refused, ...without]);
  }

  hasTaken({ name }: Extra): boolean {
    return this.taken.has(name);
  }

  refuse(extra: Extra): void {
    if (!this.hasTaken(extra)) this.refused.add(extra.name);
  }

  /**
   * Notes that a request was answered, and returns what it had to go without. Of the extras that it left out one by one,
   * only the last may have been in the way. So may chance, or its prompt, so that one is refused only the second time.
   */
  confirm({ used, omitted }: Extras, without: readonly string[]): Extra[] {
    const inTheWay = (name: string | undefined): Extra[] =>
      omitted.filter((extra) => extra.name === name).flatMap((extra) => [extra, ...inTheWay(extra.replaces)]);
    const blamed = inTheWay(without.at(-1));

    for (const { name } of used) {
      this.taken.add(name);
      this.refused.delete(name);
    }

    for (const extra of blamed) {
      if (this.suspected.has(extra.name)) this.refuse(extra);
      this.suspected.add(extra.name);
    }

    return omitted.filter((extra) => this.refused.has(extra.name) || blamed.includes(extra));
  }
}
