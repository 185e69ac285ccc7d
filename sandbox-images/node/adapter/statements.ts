// Finds the top-level statements of a test program that assert something. Each counts as one test.

import type { AnyNode, Program } from "acorn";
import { full } from "acorn-walk";
import { functionsAtTop, pathOf } from "./assertions.js";

const REGISTERS = /^([xf]?(test|it|describe)|suite|(before|after)(Each|All)?)$/;
const OWN_SCOPE = /^(Expression|Block|If|Try|Switch|For|ForIn|ForOf|While|DoWhile)Statement$/;

/** `places` are where an assertion starts, or the name of a function that has one. */
export function assertingStatements(tree: Program, places: readonly number[]): AnyNode[] {
  const asserting = (body: readonly AnyNode[]): AnyNode[] =>
    body
      .flatMap(opened)
      .filter((node) => OWN_SCOPE.test(node.type) && !isExport(node))
      .filter(({ start, end }) => places.some((place) => place >= start && place < end))
      .filter((node) => !registersTests(node));

  const found = asserting(tree.body);

  // As in `main().catch(...)`: one function holds the whole program.
  const [only] = found;
  const driver =
    found.length === 1 && only?.type === "ExpressionStatement" ? calledBy(only.expression, tree) : undefined;

  return driver && "params" in driver && driver.body.type === "BlockStatement" ? asserting(driver.body.body) : found;
}

export function registersTests(within: AnyNode): boolean {
  let found = false;
  full(within, (node) => {
    const callee = node.type === "CallExpression" ? node.callee : node.type === "TaggedTemplateExpression" && node.tag;
    found ||= callee && REGISTERS.test(pathOf(callee)[0] ?? "");
  });

  return found;
}

/** With the statements under `if (require.main === module)` in its place. */
function opened(node: AnyNode): AnyNode[] {
  const test = node.type === "IfStatement" && node.test.type === "BinaryExpression" ? node.test.left : undefined;
  const isMain = test && pathOf(test).join(".") === "require.main";

  return isMain && node.type === "IfStatement" && node.consequent.type === "BlockStatement"
    ? node.consequent.body
    : [node];
}

function calledBy(node: AnyNode, tree: Program): AnyNode | undefined {
  if (node.type === "AwaitExpression") return calledBy(node.argument, tree);
  if (node.type !== "CallExpression") return undefined;

  const { callee } = node;
  if (callee.type === "MemberExpression") return calledBy(callee.object, tree);

  return callee.type === "Identifier" ? functionsAtTop(tree).get(callee.name) : callee;
}

export function isExport(statement: AnyNode): boolean {
  if (statement.type !== "ExpressionStatement" || statement.expression.type !== "AssignmentExpression") return false;

  return ["module", "exports"].includes(pathOf(statement.expression.left)[0] ?? "");
}
