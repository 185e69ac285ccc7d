// Recognises tests that mean the same in two processes as in one. Any construct that is not listed here rules a program out.

import type { Language } from "../../languages/languages.js";
import { argumentsOf, calleeOf, nameOf, nodesOf, pathOf, type Node } from "./tree.js";

/** A longer program loops over a table of cases, so it is ruled out without being parsed. */
const LONGEST_PROGRAM = 200_000;

const ATOM = /^(Number|String|Boolean|BooleanLiteral|None|null|PropertyDefinition|\w+Op|not|and|or|in|if|else)$/;
const COMPOUND =
  /^((Array|Tuple|Set|Dictionary|Object|Parenthesized|Unary|Binary|Conditional)Expression|Property|ContinuedString)$/;
const CONSTANT = /^(undefined|NaN|Infinity|math\.(pi|e|inf))$/;

/** These look at their arguments, and neither change nor keep them. */
const PURE = /^(abs|round|len|str|int|float|tuple|list|sorted|set|math\.(isclose|fabs)|Math\.abs|JSON\.stringify)$/;
const ASSERTION = /^(console\.assert|assert(\.(ok|\w*[eE]qual))?)$/;
const HARMLESS_IMPORT = /^import math$|^(import|const) assert\b.*["'](node:)?assert(\/strict)?["']/;

/**
 * Whether all that a program does is to call the solution with literals, and to compare each result with literals in
 * the statement of its one call. It has no variable, so nothing is looked at twice.
 */
export function isLiteralProgram(language: Language, source: string): boolean {
  if (source.length > LONGEST_PROGRAM) return false;

  const [program] = nodesOf(language, source);
  const functions = new Set(program.children.flatMap((node) => (bodyOf(node) ? nameOf(node) : [])));

  /** How many times it calls the solution. With anything unknown, that is infinite. */
  const callsIn = (node: Node): number => {
    const callee = pathOf(calleeOf(node));

    if (node.name === "CallExpression" && !functions.has(callee)) {
      const inside = sum(argumentsOf(node).filter((each, at, all) => !isKeyword(each, all[at + 1])));
      if (PURE.test(callee)) return inside;

      return inside === 0 && /^\w+$/.test(callee) && !/^(eval|exec|require|input|open)$/.test(callee) ? 1 : Infinity;
    }

    if (node.name === "BinaryExpression" && node.children[1]?.name === "is") {
      return /^(None|Boolean)$/.test(node.children.at(-1)?.name ?? "") ? sum(node.children.slice(0, 1)) : Infinity;
    }

    if (COMPOUND.test(node.name)) return sum(node.children);
    return ATOM.test(node.name) || CONSTANT.test(pathOf(node)) ? 0 : Infinity;
  };

  const sum = (nodes: Node[]): number => nodes.reduce((total, node) => total + callsIn(node), 0);

  const isLiteral = (statement: Node): boolean => {
    const [first, ...rest] = statement.children;
    const callee = pathOf(calleeOf(first));

    if (HARMLESS_IMPORT.test(statement.text) && !statement.text.includes("\n")) return true;
    if (statement.name === "PassStatement") return true;

    // A message is evaluated only once the assertion has failed.
    if (statement.name === "AssertStatement") return sum(rest.slice(0, 1)) <= 1;

    // As in HumanEval's METADATA, which nothing can read.
    if (statement.name === "AssignStatement") return first?.name === "VariableName" && sum(rest) === 0;

    if (statement.name !== "ExpressionStatement") return bodyOf(statement)?.children.every(isLiteral) ?? false;
    if (ASSERTION.test(callee)) return sum(argumentsOf(first)) <= 1;

    // As in `check(entry_point)`.
    if (functions.has(callee)) return argumentsOf(first).every(({ name }) => name === "VariableName");
    return first?.name === "String";
  };

  return program.children.every(isLiteral);
}

function isKeyword(argument: Node, next: Node | undefined): boolean {
  return argument.name === "VariableName" && next?.name === "AssignOp";
}

/** The body of the function that a statement defines, if its parameters are plain names. */
function bodyOf(statement: Node): Node | undefined {
  const isVariable = statement.name === "VariableDeclaration" && statement.children.length === 4;
  const definition = isVariable ? statement.children[3] : statement;
  if (!definition || !/^(FunctionDefinition|FunctionDeclaration|ArrowFunction)$/.test(definition.name))
    return undefined;

  const parameters = definition.children.find(({ name }) => name === "ParamList")?.children ?? [];
  const body = definition.children.at(-1);

  // The parameters of a test function are pytest fixtures.
  const isPlain = nameOf(statement).startsWith("test")
    ? parameters.length === 0
    : parameters.every(({ name }) => name.startsWith("Variable"));

  return isPlain && /^(Body|Block)$/.test(body?.name ?? "") ? body : undefined;
}
