import picomatch from "picomatch";
import { TillgreenError } from "../errors.js";
import { nearest } from "../input/fields.js";

interface Identified {
  id: string;
}

/**
 * Returns a look-up that also knows the other ways in which published files spell an id: 2 and "Mbpp/2" are the
 * same, and a bare 12 means "HumanEval/12" if no other id ends in that number.
 */
export function finder<Item extends Identified>(items: Iterable<Item>): (id: string) => Item | undefined {
  const exact = new Map<string, Item>();
  const byNumber = new Map<string, Item | undefined>();

  for (const item of items) {
    exact.set(item.id, item);

    const number = /\/(\d+)$/.exec(item.id)?.[1];
    if (number !== undefined) byNumber.set(number, byNumber.has(number) ? undefined : item);
  }

  return (id) => exact.get(id) ?? exact.get(id.replace(/^mbpp\//i, "")) ?? byNumber.get(id);
}

/** The tasks whose ids match any of the globs, and of those the first `limit`. */
export function selectTasks<Item extends Identified>(
  tasks: readonly Item[],
  globs?: readonly string[],
  limit?: number,
): Item[] {
  if (globs === undefined) return tasks.slice(0, limit);

  const selected = new Set(globs.flatMap((glob) => matching(tasks, glob)));
  return tasks.filter((task) => selected.has(task)).slice(0, limit);
}

function matching<Item extends Identified>(tasks: readonly Item[], glob: string): Item[] {
  // Left to itself, picomatch makes a class of characters of {8..11}.
  const numbers = [...new Set(tasks.flatMap(({ id }) => id.match(/\d+/g) ?? []))];
  const expandRange = (from: string, to: string): string =>
    `(?:${["(?!)", ...numbers.filter((number) => Number(number) >= Number(from) && Number(number) <= Number(to))].join("|")})`;

  // Ids are not paths, so `*` also crosses the slash in HumanEval/12.
  const matches = picomatch(glob, { bash: true, dot: true, expandRange });
  const named = finder(tasks)(glob);
  const found = tasks.filter((task) => task === named || matches(task.id));

  if (found.length === 0) {
    const advice = /\d[-,]\d/.test(glob) ? "Write a list as {1,2} and a range as {11..510}." : suggestId(glob, tasks);
    throw new TillgreenError(`--only ${JSON.stringify(glob)} matches no task. ${advice}`);
  }

  return found;
}

export function suggestId(wrong: string, known: readonly Identified[]): string {
  const near = nearest(
    wrong,
    known.map(({ id }) => id),
  );

  // An id with another number is another task, and no slip.
  const digits = (id: string): string => id.replace(/\D/g, "");
  if (near && digits(near) === digits(wrong)) return `Did you mean ${JSON.stringify(near)}?`;

  return `The ids there are ${listIds(known)}. Is it the right file?`;
}

/** A few ids, for a message. */
export function listIds(items: readonly Identified[]): string {
  const shown = items.slice(0, 3).map(({ id }) => JSON.stringify(id));

  return items.length > shown.length ? `${shown.join(", ")} and ${items.length - shown.length} more` : shown.join(", ");
}
