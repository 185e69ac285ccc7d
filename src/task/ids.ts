import { nearest } from "../input/fields.js";

/**
 * Returns a look-up that also knows the other ways in which published files spell an id: 2 and "Mbpp/2" are the
 * same, and a bare 12 means "HumanEval/12" if no other id ends in that number.
 */
export function finder(ids: Iterable<string>): (spelling: string) => string | undefined {
  const exact = new Set(ids);
  const byNumber = new Map<string, string | undefined>();

  for (const id of exact) {
    const number = /\/(\d+)$/.exec(id)?.[1];
    if (number !== undefined) byNumber.set(number, byNumber.has(number) ? undefined : id);
  }

  return (spelling) =>
    [spelling, spelling.replace(/^mbpp\//i, "")].find((id) => exact.has(id)) ?? byNumber.get(spelling);
}

export function suggestId(wrong: string, known: readonly string[]): string {
  const near = nearest(wrong, known);

  // An id with another number is another task, and no slip.
  const digits = (id: string): string => id.replace(/\D/g, "");
  if (near && digits(near) === digits(wrong)) return `Did you mean ${JSON.stringify(near)}?`;

  return `The ids there are ${listIds(known)}. Is it the right file?`;
}

/** A few ids, for a message. */
export function listIds(items: readonly string[]): string {
  const shown = items.slice(0, 3).map((id) => JSON.stringify(id));

  return items.length > shown.length ? `${shown.join(", ")} and ${items.length - shown.length} more` : shown.join(", ");
}
