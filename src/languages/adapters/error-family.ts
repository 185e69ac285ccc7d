/** A language's built-in exception classes. */
export class ErrorFamily {
  private readonly parents: Map<string, string>;

  /** `children` names each class's direct subclasses. */
  constructor(
    children: Record<string, string>,
    private readonly aliases = new Map<string, string>(),
  ) {
    this.parents = new Map(
      Object.entries(children).flatMap(([parent, names]) => names.split(" ").map((child) => [child, parent])),
    );
  }

  /**
   * Whether an exception with these classes, nearest first, is a `wanted`. It counts as its nearest built-in class and
   * no other, so that a candidate cannot raise one that is of every kind at once.
   */
  isKindOf(classes: readonly string[], wanted: string): boolean {
    const name = this.aliases.get(wanted) ?? wanted;
    if (!this.parents.has(name)) return classes.includes(name);

    let builtin = classes.find((candidate) => this.parents.has(candidate));
    while (builtin !== undefined && builtin !== name) builtin = this.parents.get(builtin);

    return builtin === name;
  }

  /** Whether one exception could satisfy both names. Of a class that is not built in, nothing is known. */
  canBeBoth(first: string, second: string): boolean {
    if (!this.parents.has(first) || !this.parents.has(second)) return true;

    return this.isKindOf([first], second) || this.isKindOf([second], first);
  }
}
