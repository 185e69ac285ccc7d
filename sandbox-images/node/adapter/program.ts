// Reads a test program, and rewrites it as the body of an async function whose assertions can be watched.

import { parse, type AnyNode, type Comment, type Options, type Program } from "acorn";
import { full, simple } from "acorn-walk";
import { functionsAtTop, instrument, WATCH, type Assertion } from "./assertions.js";
import { edited, type Edit } from "./edits.js";
import { esbuild } from "./esbuild.js";

/** What the rewritten tests call to import something: see Names. */
export const NAMES = "__tillgreen_names";

export interface TestProgram {
  body: string;
  assertions: Assertion[];

  /** Whether any of them is meant to run, and the names of the functions that have such. */
  asserts: boolean;
  helpers: Set<string>;

  /** Every name that it reads, and those among them that it binds nowhere. */
  used: Set<string>;
  free: string[];

  /** What it imports or requires, at its top level and anywhere. */
  required: string[];
  modules: string[];
}

/** Throws a SyntaxError if the program is malformed. */
export function readProgram(code: string, language: string): TestProgram {
  const source = language === "typescript" ? withoutTypes(code) : code.replace(/^\ufeff?#!/, "//");
  const comments: Comment[] = [];
  const tree = parseEitherKind(source, comments);

  const { used, bound } = namesIn(tree);
  const { edits, ...watched } = instrument(source, tree, comments, assertingNames(tree));
  const modules: string[] = [];

  full(tree, (node) => {
    modules.push(...moduleNamedBy(node));

    if (node.type === "ImportExpression")
      edits.push({ start: node.start, end: node.start + 6, text: `${NAMES}.later` });
    if (node.type === "MetaProperty" && node.meta.name === "import") edits.push({ ...node, text: `${NAMES}.meta` });
  });

  const imports = tree.body.flatMap((node) => moduleStatement(node, edits));
  const strict = tree.sourceType === "module" || /^\s*["']use strict["']/.test(source) ? '"use strict";' : "";
  const uncalled = uncalledTests(tree);

  return {
    body: [
      strict,
      ...imports,
      edited(source, edits),
      ...uncalled.map((name) => `;await ${WATCH}.run("${name}", ${name});`),
    ].join("\n"),
    ...watched,
    used,
    free: [...used].filter((name) => !bound.has(name)),
    required: tree.body.flatMap(requiredBy),
    modules,
  };
}

/** The names that the start of a prompt binds. */
export function boundIn(preamble: string): Set<string> {
  return namesIn(parseEitherKind(preamble, [])).bound;
}

function withoutTypes(code: string): string {
  const result = esbuild(["--loader=ts", "--sourcefile=tests"], code);
  if ("code" in result) return result.code;

  const [, problem = result.errors] = /\[ERROR\] (.*)/.exec(result.errors) ?? [];
  throw new SyntaxError(`${problem} (${/tests:(\d+:\d+)/.exec(result.errors)?.[1] ?? "?"})`);
}

function parseEitherKind(source: string, comments: Comment[]): Program {
  const options: Options = {
    ecmaVersion: "latest",
    allowAwaitOutsideFunction: true,
    allowReturnOutsideFunction: true,
    onComment: comments,
  };

  try {
    return parse(source, options);
  } catch (error) {
    if (!/\b(import|export)\b/.test(source)) throw error;

    comments.length = 0;
    return parse(source, { ...options, sourceType: "module" });
  }
}

/** Scopes are not told apart: a name that the tests bind anywhere is never the candidate's to supply. */
function namesIn(tree: Program): { used: Set<string>; bound: Set<string> } {
  const [used, bound] = [new Set<string>(), new Set(["arguments", "undefined"])];
  const bind = ({ name }: { name: string }): void => void bound.add(name);

  simple(tree, {
    Identifier: ({ name }) => void used.add(name),
    Pattern: (node) => node.type === "Identifier" && bind(node),
    ImportDeclaration: ({ specifiers }) => specifiers.forEach(({ local }) => bind(local)),
  });

  return { used, bound };
}

function moduleNamedBy(node: AnyNode | null | undefined): string[] {
  const isRequire =
    node?.type === "CallExpression" && node.callee.type === "Identifier" && node.callee.name === "require";
  const isImport = node?.type === "ImportDeclaration" || node?.type === "ImportExpression";
  const name = isRequire ? node.arguments[0] : isImport ? node.source : undefined;

  if (node?.type === "MemberExpression") return moduleNamedBy(node.object);
  return name?.type === "Literal" && typeof name.value === "string" ? [name.value] : [];
}

/** One inside `try` or `if` may be optional. */
function requiredBy(statement: AnyNode): string[] {
  return statement.type === "VariableDeclaration"
    ? statement.declarations.flatMap(({ init }) => moduleNamedBy(init))
    : moduleNamedBy(statement);
}

/** `assert`, and whatever the tests call the things that they take from that module. */
function assertingNames(tree: Program): Set<string> {
  const taking = tree.body
    .flatMap((node): typeof tree.body =>
      node.type === "VariableDeclaration" ? node.declarations.map((one) => ({ ...node, declarations: [one] })) : [node],
    )
    .filter((node) => requiredBy(node).some((name) => /^(node:)?assert\b/.test(name)));

  return new Set(["assert", ...namesIn({ ...tree, body: taking }).bound]);
}

/** Takes an `import` or an `export` out. Returns what stands for it at the top of the program. */
function moduleStatement(node: AnyNode, edits: Edit[]): string[] {
  if (node.type === "ExportNamedDeclaration" || node.type === "ExportDefaultDeclaration") {
    edits.push({ start: node.start, end: node.declaration?.start ?? node.end, text: ";" });
  }
  if (node.type !== "ImportDeclaration") return [];

  edits.push({ ...node, text: ";" });
  const from = JSON.stringify(node.source.value);

  return [
    `${NAMES}.require(${from});`,
    ...node.specifiers.map((specifier) => {
      const { imported } = specifier.type === "ImportSpecifier" ? specifier : { imported: undefined };
      const name = imported?.type === "Identifier" ? imported.name : imported?.value;
      const wanted = name ?? (specifier.type === "ImportDefaultSpecifier" ? "default" : "*");

      return `const ${specifier.local.name} = ${NAMES}.imported(${from}, ${JSON.stringify(wanted)});`;
    }),
  ];
}

/** The functions at the top level that are named like tests, take nothing, and are at most exported. */
function uncalledTests(tree: Program): string[] {
  const { used } = namesIn({ ...tree, body: tree.body.filter((statement) => !isExport(statement)) });

  return [...functionsAtTop(tree)].flatMap(([name, { params }]) =>
    name.startsWith("test") && params.length === 0 && !used.has(name) ? [name] : [],
  );
}

function isExport(statement: AnyNode): boolean {
  if (statement.type !== "ExpressionStatement" || statement.expression.type !== "AssignmentExpression") return false;

  let holder: AnyNode = statement.expression.left;
  while (holder.type === "MemberExpression") holder = holder.object;

  return holder.type === "Identifier" && ["module", "exports"].includes(holder.name);
}
