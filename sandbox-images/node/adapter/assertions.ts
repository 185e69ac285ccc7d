// Rewrites the tests so that a failed assertion can show its values, and one that is never reached is missed.

import type { AnyNode, CallExpression, Comment, Program } from "acorn";
import { full, simple } from "acorn-walk";
import { around, edited, type Edit } from "./edits.js";
import { clip } from "./show.js";

/** What the rewritten tests call: see Watch. */
export const WATCH = "__tillgreen_watch";

const COMPARISONS = ["===", "==", "!==", "!=", "<", "<=", ">", ">="];

const LOOPING = ["every", "some", "map", "flatMap", "filter", "find", "findIndex", "forEach", "reduce"];

export interface Assertion {
  text: string;

  /** If its first argument is a comparison. */
  operator?: string;

  /** If it is `throws` or `rejects`, with the name of a class for its second argument. */
  errorClass?: string;
}

/** `asserting` has the names under which the tests know node:assert and its functions. */
export function instrument(
  source: string,
  tree: Program,
  comments: readonly Comment[],
  asserting: ReadonlySet<string>,
): { assertions: Assertion[]; edits: Edit[]; places: number[]; helpers: Set<string> } {
  const helpers = helpersIn(tree, asserting);
  const assertions: Assertion[] = [];
  const edits: Edit[] = [];

  // Inner nodes come first, so a function's assertions are the last to have been met.
  const places: number[] = [];
  const holdsAssertions = ({ start }: AnyNode): boolean => (places.at(-1) ?? -1) >= start;
  const holding = new Set<AnyNode>();

  full(tree, (node) => {
    if (node.type === "CallExpression" && isAssertion(node, asserting)) {
      const [first] = node.arguments;
      const compared = first?.type === "BinaryExpression" && COMPARISONS.includes(first.operator) ? first : undefined;
      const text = quote(source, node, comments);
      const number = assertions.push({ text, operator: compared?.operator, errorClass: errorClassIn(node) }) - 1;

      if (isMeantToRun(node)) places.push(node.start);

      const receiver = pathOf(node.callee).slice(0, -1).join(".");
      edits.push(
        ...(node.callee.type === "MemberExpression" && isExpectation(node.callee)
          ? around(node.callee.object, `${WATCH}.expectation(${number})(`, ")")
          : around(node.callee, `${WATCH}.${isMeantToRun(node) ? "assertion" : "trap"}(${number}, `, `, ${receiver})`)),
      );

      for (const side of compared ? [compared.left, compared.right] : []) {
        edits.push(...around(side, `${WATCH}.operand(${number}, (`, "))"));
      }
    }

    if (node.type === "Identifier" && helpers.has(node.name)) {
      places.push(node.start);
      holding.add(node);
    }

    if ("params" in node && holdsAssertions(node)) {
      holding.add(node);
      if (node.async && !node.generator) edits.push(...seenThrough(source, node));
    }

    const [callback] = node.type === "CallExpression" && pathOf(node.callee).at(-1) === "then" ? node.arguments : [];
    if (callback && holding.has(callback)) edits.push(...around(callback, `${WATCH}.awaited(`, ")"));
  });

  edits.push(...tree.body.flatMap((statement) => caughtAtTop(statement, holding)));

  return { assertions, edits, places, helpers };
}

/** Whether the rewritten source of a function has an assertion that is meant to run, or calls a helper that has. */
export function isHoldingAssertions(source: string, helpers: ReadonlySet<string>): boolean {
  const called = Array.from(source.matchAll(/(?<![\w$.])[\w$]+(?=\()/g), ([name]) => name);

  return source.includes(`${WATCH}.assertion(`) || called.some((name) => name === "expect" || helpers.has(name));
}

/** The names of the top-level functions that assert, by themselves or through an earlier one. */
function helpersIn(tree: Program, asserting: ReadonlySet<string>): Set<string> {
  const helpers = new Set<string>();

  for (const [name, helper] of functionsAtTop(tree)) {
    simple(helper, {
      CallExpression(call) {
        const asserts = isAssertion(call, asserting) && isMeantToRun(call);
        if (asserts || helpers.has(pathOf(call.callee).join("."))) helpers.add(name);
      },
    });
  }

  return helpers;
}

export function functionsAtTop(tree: Program): Map<string, Extract<AnyNode, { params: unknown }>> {
  const functions = new Map<string, Extract<AnyNode, { params: unknown }>>();

  for (const statement of tree.body) {
    const node = statement.type === "ExportNamedDeclaration" ? statement.declaration : statement;
    if (node?.type === "FunctionDeclaration") functions.set(node.id.name, node);

    for (const { id, init } of node?.type === "VariableDeclaration" ? node.declarations : []) {
      if (id.type === "Identifier" && init && "params" in init) functions.set(id.name, init);
    }
  }

  return functions;
}

/** In `main().catch(console.error)`, what is caught is the failure of the tests. */
function caughtAtTop(statement: AnyNode, holding: ReadonlySet<AnyNode>): Edit[] {
  const call = statement.type === "ExpressionStatement" ? statement.expression : undefined;
  if (call?.type !== "CallExpression" || call.callee.type !== "MemberExpression") return [];
  if (pathOf(call.callee).at(-1) !== "catch" || call.arguments.some((handler) => holding.has(handler))) return [];

  let isOfTests = false;
  full(call.callee.object, (node) => (isOfTests ||= holding.has(node)));

  return isOfTests ? call.arguments.flatMap((handler) => around(handler, `${WATCH}.failing(`, ")")) : [];
}

/** Makes an async function say when it starts and when it ends. */
function seenThrough(source: string, { body, end }: Extract<AnyNode, { params: unknown }>): Edit[] {
  const [before, after] = [`${WATCH}.underWay++; try {`, `\n} finally { ${WATCH}.underWay--; }`];
  if (body.type === "BlockStatement") return around({ start: body.start + 1, end: body.end - 1 }, before, after);

  // The expression may stand in brackets, which are no part of its node.
  return around({ start: source.lastIndexOf("=>", body.start) + 2, end }, `{${before} return (`, `)${after}}`);
}

export function pathOf(node: AnyNode): string[] {
  if (node.type === "Identifier") return [node.name];

  return node.type === "MemberExpression" && !node.computed ? [...pathOf(node.object), ...pathOf(node.property)] : [""];
}

/** Whether it is a matcher of `expect(...)`. */
function isExpectation(node: AnyNode): boolean {
  if (node.type !== "MemberExpression") return false;

  return node.object.type === "CallExpression"
    ? pathOf(node.object.callee).join() === "expect"
    : isExpectation(node.object);
}

function isAssertion({ callee }: CallExpression, asserting: ReadonlySet<string>): boolean {
  if (isExpectation(callee)) return true;

  const path = pathOf(callee);
  if (path.some((name) => ["", "call", "apply", "bind"].includes(name))) return false;

  return (
    asserting.has(path[0] ?? "") || path.join(".") === "console.assert" || (path.length === 3 && path[1] === "assert")
  );
}

/** `assert.fail()` and its like stand where the tests must never come. */
function isMeantToRun({ callee, arguments: [first] }: CallExpression): boolean {
  if (isExpectation(callee)) return true;

  return !["fail", "ifError"].includes(pathOf(callee).at(-1) ?? "") && !(first?.type === "Literal" && !first.value);
}

function errorClassIn({ callee, arguments: [, second] }: CallExpression): string | undefined {
  const name = second && ["throws", "rejects"].includes(pathOf(callee).at(-1) ?? "") ? pathOf(second).at(-1) : "";

  return /^[A-Z].*[a-z]/.test(name ?? "") ? name : undefined;
}

/** Without comments, and without a table that it loops over, whose other cases did not fail and so stay hidden. */
export function quote(source: string, assertion: AnyNode, comments: readonly Comment[]): string {
  const edits = comments
    .filter(({ start, end }) => start >= assertion.start && end <= assertion.end)
    .map(({ start, end }): Edit => ({ start, end, text: "" }));

  const hide = ({ start, end }: AnyNode): void => void edits.push({ start, end, text: "[...]" });

  full(assertion, (node) => {
    if (node.type !== "CallExpression" || node.callee.type !== "MemberExpression") return;

    const loops =
      LOOPING.includes(pathOf(node.callee).at(-1) ?? "") || node.arguments.some((given) => "params" in given);
    if (loops) simple(node.callee.object, { ArrayExpression: hide, ObjectExpression: hide });
  });

  return clip(edited(source, edits, assertion).replace(/\s+/g, (space) => (space.includes("\n") ? " " : space)));
}
