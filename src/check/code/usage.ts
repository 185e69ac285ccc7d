// What a test program takes from the solution and from elsewhere, as far as its text shows.

import type { Language } from "../../languages/languages.js";
import { argumentsOf, calleeOf, nameOf, nodesOf, pathOf, type Node } from "./tree.js";

export interface Usage {
  nodes: Node[];

  /** The modules that it imports, other than the solution. Python's come with the name taken: "os.environ". */
  imports: string[];

  /** Each name with the attributes that follow it, and each import. */
  paths: Set<string>;

  /** The names that stand for the solution or for something of it. */
  solutions: Set<string>;
}

interface Subject {
  language: Language;
  module: string;
  entry_point: string;
}

const BUILT_IN_CLASS = /(Error|Exception|Warning|Exit|Interrupt|Iteration)$|^(Ellipsis|NotImplemented|Exception)$/;

export function usageOf({ language, module, entry_point }: Subject, sources: readonly string[]): Usage {
  const nodes = sources.flatMap((source) => nodesOf(language, source));
  const taken = nodes.flatMap(language === "python" ? pythonImports : nodeImports);

  const isSolution = ({ from }: Taken): boolean =>
    language === "python" ? `${from}.`.startsWith(`${module}.`) : from.replace(/^[./]+(src\/)?|\.\w+$/g, "") === module;

  const imports = taken.filter((each) => !isSolution(each)).map(({ from }) => from);
  const paths = new Set([...imports, ...nodes.filter(({ parent }) => parent?.name !== "ImportStatement").map(pathOf)]);
  const bound = new Set([...taken.map(({ as }) => as), ...nodes.filter(isDefinition).map(nameOf)]);

  // A class that the tests neither define nor import can only be the solution's.
  const isFreeClass = (path: string): boolean =>
    /^_*[A-Z]\w*$/.test(path) &&
    !bound.has(path) &&
    !BUILT_IN_CLASS.test(path) &&
    (language === "python" || !(path in globalThis));

  const own = [entry_point, ...taken.filter(isSolution).map(({ as }) => as), ...[...paths].filter(isFreeClass)];
  return { nodes, imports, paths, solutions: new Set(own.filter(Boolean)) };
}

/** The names that may stand for a class of the solution's, by their capital. */
export function classesIn({ paths, solutions, nodes }: Usage): string[] {
  const attributes = [...paths].flatMap((path) =>
    solutions.has(path.replace(/\.\w+$/, "")) ? path.split(".").slice(-1) : [],
  );
  const renamed = nodes
    .flatMap(pythonImports)
    .flatMap(({ from, as }) => (solutions.has(as) ? from.split(".").slice(-1) : []));

  return [...new Set([...solutions, ...attributes, ...renamed])].filter((name) => /^_*[A-Z]/.test(name));
}

/** What a Python program defines at its top level. A name that is assigned counts as a class by its capital. */
export function definitionsIn(source: string): { classes: string[]; functions: string[] } {
  const statements = nodesOf("python", source)[0].children.map((node) =>
    node.name === "DecoratedStatement" ? (node.children.at(-1) ?? node) : node,
  );
  const named = (kind: string): string[] => statements.filter(({ name }) => name === kind).map(nameOf);

  return {
    classes: [...named("ClassDefinition"), ...named("AssignStatement").filter((name) => /^_*[A-Z].*[a-z]/.test(name))],
    functions: named("FunctionDefinition"),
  };
}

function isDefinition({ name }: Node): boolean {
  return /^((Class|Function)(Definition|Declaration)|AssignStatement|VariableDeclaration)$/.test(name);
}

interface Taken {
  from: string;
  as: string;
}

function pythonImports({ name, children }: Node): Taken[] {
  if (name !== "ImportStatement") return [];

  const words = children
    .map(({ text }) => text)
    .join(" ")
    .replaceAll(" . ", ".");
  const [, from, list = ""] = /^(?:from (.*) )?import (.*)/.exec(words) ?? [];

  return Array.from(list.matchAll(/(\S+)(?: as (\S+))?/g), ([, what = "", as = what.replace(/\..*/, "")]) => ({
    from: from === undefined ? what : `${from}.${what}`,
    as,
  }));
}

function nodeImports(node: Node): Taken[] {
  const isRequire = pathOf(calleeOf(node)) === "require" || node.name === "DynamicImport";
  if (!isRequire && node.name !== "ImportDeclaration") return [];

  const from = [...node.children, ...argumentsOf(node)].find(({ name }) => name === "String")?.text.slice(1, -1) ?? "";
  const siblings = node.parent?.children ?? [];
  const holder = isRequire ? siblings[siblings.indexOf(node) - 2] : node;

  const definedIn = (within: Node): string[] =>
    within.name === "VariableDefinition" ? [within.text] : within.children.flatMap(definedIn);

  return ["", ...(holder ? definedIn(holder) : [])].map((as) => ({ from: from.replace(/^node:/, ""), as }));
}
