import { z } from "zod";
import { CodeSuite } from "../code/suite.js";
import { RepositorySuite } from "../repository/suite.js";
import { StdioSuite } from "../stdio/suite.js";
import { casesKind, CasesSuite } from "./cases.js";
import { codeKind } from "./code.js";
import { commandKind, CommandSuite } from "./command.js";
import type { Kind } from "./kind.js";
import { linkedKind, LinkedSuite } from "./linked.js";
import { repositoryKind } from "./repository.js";
import { stdioKind } from "./stdio.js";

/** Each kind of test: the schema of what a task stores of it, and all else about it. */
const TABLE = [
  [CasesSuite, casesKind],
  [CodeSuite, codeKind],
  [LinkedSuite, linkedKind],
  [StdioSuite, stdioKind],
  [CommandSuite, commandKind],
  [RepositorySuite, repositoryKind],
] as const;

export const Suite = z.discriminatedUnion("kind", [TABLE[0][0], ...TABLE.slice(1).map(([schema]) => schema)]);
export type Suite = z.infer<typeof Suite>;

export const KINDS = new Map<Suite["kind"], Kind<Suite>>(
  TABLE.map(([schema, kind]) => [schema.shape.kind.value, kind]),
);

export function kindOf({ kind }: Pick<Suite, "kind">): Kind<Suite> {
  const found = KINDS.get(kind);
  if (!found) throw new TypeError(`${kind} is no kind of test`);

  return found;
}
