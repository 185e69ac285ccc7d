import type { Query } from "./route.js";

/** The groups that a query names, or else the first. */
export function groupingIn<Grouping extends { key: string }>(
  all: readonly Grouping[],
  { by }: Query,
): Grouping | undefined {
  return all.find(({ key }) => key === by) ?? all[0];
}
