import type { SyntaxNode } from "@lezer/common";
import type { Language } from "../../languages/languages.js";
import { parseCode } from "../../languages/syntax.js";

/** A node of a Python or JavaScript program, without comments and punctuation. */
export interface Node {
  name: string;
  text: string;
  children: Node[];
  parent: Node | undefined;
}

const NOISE = /Comment$|^[,;:()[\]{}]$/;

/** Deeper than any program that people write, and well within the stack. */
const DEEPEST = 300;

/** Every node, each before its children. The first is the whole program. */
export function nodesOf(language: Language, source: string): [Node, ...Node[]] {
  const nodes: Node[] = [];

  const convert = (from: SyntaxNode, parent: Node | undefined, depth: number): Node => {
    const name = depth < DEEPEST ? from.name : "⚠";
    const node: Node = { name, text: source.slice(from.from, from.to), children: [], parent };
    nodes.push(node);

    for (let child = depth < DEEPEST ? from.firstChild : null; child; child = child.nextSibling) {
      if (!NOISE.test(child.name)) node.children.push(convert(child, node, depth + 1));
    }
    return node;
  };

  return [convert(parseCode(language, source).topNode, undefined, 0), ...nodes.slice(1)];
}

/** "a.b.c" for a name and its attributes. Where it starts with anything else, such as a call, "?.b.c". */
export function pathOf(node: Node | undefined): string {
  if (node?.name === "VariableName") return node.text;

  const last = node?.children.at(-1);
  return node?.name === "MemberExpression" && last?.name === "PropertyName"
    ? `${pathOf(node.children[0])}.${last.text}`
    : "?";
}

export function calleeOf(node: Node | undefined): Node | undefined {
  return node?.name === "CallExpression" ? node.children[0] : undefined;
}

export function argumentsOf(node: Node | undefined): Node[] {
  return node?.children.find(({ name }) => name === "ArgList")?.children ?? [];
}

/** The name that a function or class is defined under. */
export function nameOf(definition: Node): string {
  return definition.children.find(({ name }) => name.startsWith("Variable"))?.text ?? "";
}
