// Reads a test program, and rewrites it as the body of a function whose assertions can be watched.

import { parse, type AnyNode, type Comment, type Options, type Program } from "acorn";
import { full, simple } from "acorn-walk";
import { functionsAtTop, instrument, pathOf, quote, WATCH, type Assertion } from "./assertions.js";
import { around, edited, type Edit } from "./edits.js";
import { esbuild } from "./esbuild.js";
import { assertingStatements, isExport, registersTests } from "./statements.js";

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
  replacesModules: boolean;

  /** The names of its tests: the top-level statements that assert, and the functions that it leaves to us to call. */
  statements: string[];
  testFunctions: string[];

  /** Whether it has others, which it gives to a runner. */
  hasRunner: boolean;
  words: Set<string>;

  /** As in `test.each`, which only Jest and Vitest have. */
  usesEach: boolean;

  /** What it takes from those two: "vi.fn", "expect". */
  fromJest: string[];
}

const REPLACES_A_MODULE = /^(jest|vi)\.(mock|doMock|hoisted|resetModules)$/;

/** Throws a SyntaxError if the program is malformed. If it is only to be listed, what would assert is left out. */
export function readProgram(code: string, language: string, isListing: boolean): TestProgram {
  const source = language === "typescript" ? withoutTypes(code) : code.replace(/^\ufeff?#!/, "//");
  const comments: Comment[] = [];
  const tree = parseEitherKind(source, comments);

  const { used, bound } = namesIn(tree);
  const { edits, places, ...watched } = instrument(source, tree, comments, assertingNames(tree));
  const modules: string[] = [];
  const replacing: AnyNode[] = [];
  const fromJest: string[] = [];
  let usesEach = false;

  full(tree, (node) => {
    modules.push(...moduleNamedBy(node));

    const called = node.type === "CallExpression" ? pathOf(node.callee).join(".") : "";
    usesEach ||= node.type === "MemberExpression" && /^(test|it|describe)\b.*\.each$/.test(pathOf(node).join("."));
    if (/^(jest|vi)\.\w+$/.test(called)) fromJest.push(called);
    if (node.type === "ImportDeclaration" && /^(vitest|@jest\/globals)$/.test(String(node.source.value))) {
      for (const each of node.specifiers) if ("imported" in each) fromJest.push(...pathOf(each.imported));
    }
    if (REPLACES_A_MODULE.test(called)) replacing.push(node);
    if (called === "process.exit") edits.push({ start: node.start, end: node.start + 7, text: `${WATCH}.outcomes` });

    if (node.type === "ImportExpression")
      edits.push({ start: node.start, end: node.start + 6, text: `${NAMES}.later` });
    if (node.type === "MetaProperty" && node.meta.name === "import") edits.push({ ...node, text: `${NAMES}.meta` });
  });

  // Other cases than the one that failed may be in a helper's table or callback, and stay hidden.
  const holdsCases = ({ start, end }: AnyNode): boolean =>
    !/^(await )?(console\.)?(assert|expect)\b/.test(source.slice(start)) && /[[{]|=>/.test(source.slice(start, end));

  const statements = assertingStatements(tree, places);
  for (const [number, node] of statements.entries()) {
    const enter = `;try { ${isListing ? "if (false)" : `${WATCH}.enter(${number});`} `;
    edits.push(...around(node, enter, `\n;${WATCH}.leave() } catch (error) { ${WATCH}.leave(error) }`));
  }

  // Jest and Vitest move these above the imports, except their own.
  const hoisted = tree.body.filter((node) => replacing.includes(valueOf(node)));
  const moved = hoisted.map(
    (node) =>
      `${edited(
        source,
        edits.filter(({ start }) => start >= node.start && start < node.end),
        node,
      )};`,
  );
  for (const node of hoisted) edits.unshift({ start: node.start, end: node.end, text: ";" });

  const imports = tree.body.flatMap((node) => moduleStatement(node, edits));
  const isFirst = (line: string): boolean => /\("(vitest|@jest\/globals)"/.test(line);

  const strict = tree.sourceType === "module" || /^\s*["']use strict["']/.test(source) ? '"use strict";' : "";
  const testFunctions = uncalledTests(tree);

  // An imported variable follows the module's: see Names.imported.
  const locals = tree.body.flatMap((node) => (node.type === "ImportDeclaration" ? node.specifiers : []));
  const opening = `{ ${locals.map(({ local }) => `let ${local.name};`).join("")}${locals.length > 0 ? ` with (${NAMES}.live)` : ""}`;

  return {
    body: [
      `${opening} return (async function () {${strict}`,
      ...imports.filter(isFirst),
      ...moved,
      ...imports.filter((line) => !isFirst(line)),
      edited(source, edits),
      ...(isListing ? [] : testFunctions).map((name) => `;await ${WATCH}.run("${name}", ${name});`),
      "})() }",
    ].join("\n"),
    asserts: places.length > 0,
    statements: statements.map((node) =>
      node.type === "ExpressionStatement" && !holdsCases(node)
        ? quote(source, node.expression, comments)
        : `the statement on line ${source.slice(0, node.start).split("\n").length}`,
    ),
    testFunctions,
    hasRunner: registersTests(tree),
    replacesModules: replacing.length > 0,
    words: wordsIn(source),
    usesEach,
    fromJest,
    ...watched,
    used,
    free: [...used].filter((name) => !bound.has(name)),
    required: tree.body.flatMap(requiredBy),
    modules,
  };
}

export function wordsIn(source: string): Set<string> {
  return new Set(source.match(/[\p{ID_Start}_$][\p{ID_Continue}$]*/gu));
}

/** The expression that a statement evaluates or declares, or else the statement. */
function valueOf(node: AnyNode): AnyNode {
  if (node.type === "ExpressionStatement") return node.expression;

  return (node.type === "VariableDeclaration" && node.declarations[0]?.init) || node;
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
    `${NAMES}.modules.require(${from});`,
    ...node.specifiers.map((specifier) => {
      const { imported } = specifier.type === "ImportSpecifier" ? specifier : { imported: undefined };
      const name = imported?.type === "Identifier" ? imported.name : imported?.value;
      const wanted = name ?? (specifier.type === "ImportDefaultSpecifier" ? "default" : "*");

      const local = specifier.local.name;

      return `${local} = ${NAMES}.imported(${from}, ${JSON.stringify(wanted)}, "${local}");`;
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
