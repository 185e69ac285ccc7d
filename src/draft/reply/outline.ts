import type { SyntaxNode } from "@lezer/common";
import type { Language } from "../../languages/languages.js";
import { parseCode } from "../../languages/syntax.js";
import { withoutLiterals } from "./code.js";

/** A statement at the top level of a program. */
export interface Statement {
  kind: "package" | "import" | "definition" | "variable" | "action";
  text: string;

  /** Its text without strings and comments, and where it ends in its program. */
  bare: string;
  to: number;

  /** The names that it gives the program, those that it binds at any depth, and those that it mentions. */
  names: string[];
  binds: Set<string>;
  uses: Set<string>;

  /** A function whose body is missing, or is only a placeholder. */
  isStub: boolean;

  /** It returns from a function that it is not in. */
  returns: boolean;
}

// These are the names of nodes in all of the grammars.
const IMPORT =
  /^(?:Import(?:Statement|Declaration|Decl)|UseDeclaration|ExternCrateDeclaration|UsingDeclaration|PreprocDirective)$/;
const FUNCTION =
  /^(?:Function(?:Definition|Declaration|Expression|Decl|Item)|Method(?:Declaration|Decl)|ArrowFunction|LambdaExpression)$/;
const TYPE =
  /^(?:Class(?:Definition|Declaration|Expression)|(?:Interface|Enum|Record|TypeAlias|Alias)Declaration|TypeDecl|TypeDefinition|(?:Struct|Enum|Trait|Impl|Type|Mod)Item|(?:Struct|Class|Enum)Specifier)$/;
const VARIABLE = /^(?:AssignStatement|VariableDeclaration|VarDecl|ConstDecl|ConstItem|StaticItem|Declaration)$/;
const WRAPPER = /^(?:DecoratedStatement|ExportDeclaration|AttributeItem|TemplateDeclaration)$/;
const SCOPE =
  /^(?:Body|Block|CompoundStatement|\w+Body|\w*DeclarationList|Param(?:List|eters|eterList)|FormalParameters|Template\w*List|TypeParam\w*|Decorator|ArrowFunction|LambdaExpression|\w+ComprehensionExpression)$/;
const NAME =
  /^(?:Variable(?:Name|Definition)|Type(?:Name|Definition|Identifier)|(?:Bound|Scope|Namespace)?Identifier|DefName|Definition)$/;
const BINDING = /^(?:VariableDefinition|TypeDefinition|BoundIdentifier|DefName|Definition)$/;

export function outlineOf(language: Language, code: string): Statement[] {
  const tree = parseCode(language, language === "cpp" ? withOperatorSigns(code) : code);
  const bare = withoutLiterals(tree, code);
  const statements: Statement[] = [];

  for (let node = tree.topNode.firstChild; node; node = node.nextSibling) {
    if (/Comment$|^;$/.test(node.name) || node.from === node.to) continue;

    // C++'s grammar leaves the semicolon of a declaration outside it.
    const to = code[node.to] === ";" ? node.to + 1 : node.to;
    const statement = {
      ...describe(language, node, code),
      text: code.slice(node.from, to).trimEnd(),
      bare: bare.slice(node.from, to),
      to,
    };

    statements.push(...(node.name === "ImportDecl" ? goImports(statement) : [statement]));
  }

  return statements;
}

/** The grammar lacks C++'s words for operators, and can lose a whole function at one. No position changes. */
function withOperatorSigns(code: string): string {
  return code.replace(/\b(?:and|x?or|not)\b/g, (word) => (word === "not" ? "!" : "||").padEnd(word.length));
}

function describe(language: Language, top: SyntaxNode, code: string): Omit<Statement, "text" | "bare" | "to"> {
  const names: string[] = [];
  const binds = new Set<string>();
  const uses = new Set<string>();

  let scopes = 0;
  let functions = 0;
  let returns = false;
  let firstFunction: SyntaxNode | undefined;

  top.cursor().iterate(
    ({ name, node, from, to }) => {
      if (SCOPE.test(name)) scopes += 1;
      if (name === "ReturnStatement" && functions === 0) returns = true;

      if (FUNCTION.test(name)) {
        functions += 1;
        firstFunction ??= node;
      }

      if (!NAME.test(name) || node.firstChild) return;

      const word = code.slice(from, to);
      const isBound = language === "python" ? isBoundInPython(node) : BINDING.test(name) || isDeclared(node);

      if (isBound) binds.add(word);
      else if (node.parent?.name !== "ImportStatement") uses.add(word);

      if (isBound && scopes === 0) names.push(word);
    },
    ({ name }) => {
      if (SCOPE.test(name)) scopes -= 1;
      if (FUNCTION.test(name)) functions -= 1;
    },
  );

  const text = code.slice(top.from, top.to);
  const inner = (WRAPPER.test(top.name) && top.lastChild) || top;

  // A method belongs to its type, an export is named by its property, and a macro by its first word.
  const owner =
    /^(?:func \((?:\w+ )?\*?|impl(?:<.*?>)? (?:.* for )?|(?:module\.)?exports\.(?=\w+ =)|#define )(\w+)/.exec(
      text,
    )?.[1];
  const kind = kindOf(inner, text, firstFunction !== undefined);

  // Rust's `use std::cmp::{self, max}` also gives the name cmp.
  if (kind === "import") names.push(...Array.from(text.matchAll(/(\w+)::\{[^{}]*\bself\b/g), ([, name = ""]) => name));

  return {
    kind,
    names: kind === "package" ? [] : owner === undefined ? names : [owner],
    binds,
    uses: kind === "import" ? new Set() : uses,
    isStub:
      kind === "definition" && !TYPE.test(inner.name) && firstFunction !== undefined && isStub(firstFunction, code),
    returns,
  };
}

function kindOf(node: SyntaxNode, text: string, holdsFunction: boolean): Statement["kind"] {
  if (/^Package(?:Clause|Declaration)$/.test(node.name)) return "package";
  if (IMPORT.test(node.name) || /^(?:const|let|var) [^=]+= *require\([^()]*\)[\w.]*;?$/.test(text)) return "import";
  if (FUNCTION.test(node.name) || TYPE.test(node.name)) return "definition";
  if (!VARIABLE.test(node.name) && !/^(?:module\.)?exports\b[\w.]* =/.test(text)) return "action";

  return holdsFunction && /^[^=]*= *(?:async |function\b|lambda\b|[(<]|\w+ *=>)|^[^=]*:.*=>/.test(text)
    ? "definition"
    : "variable";
}

/** Python's grammar has one kind of node for a name, so its place must say whether it is bound there. */
function isBoundInPython(name: SyntaxNode): boolean {
  let node = name;
  while (node.parent && /^(?:Tuple|Array|Parenthesized)Expression$/.test(node.parent.name)) node = node.parent;

  const parent = node.parent?.name ?? "";
  const previous = node.prevSibling?.name;

  if (parent === "ImportStatement")
    return node.nextSibling?.name !== "as" && previous !== "." && !isFollowedBy(node, "import");
  if (parent === "ParamList") return previous !== "AssignOp";
  if (parent === "AssignStatement" || parent === "NamedExpression") return isFollowedBy(node, "AssignOp");
  if (previous === "def" || previous === "class" || previous === "as") return true;

  let first = node;
  while (first.prevSibling && /^(?:,|\*|VariableName|TupleExpression)$/.test(first.prevSibling.name))
    first = first.prevSibling;

  return first.prevSibling?.name === "for";
}

function isFollowedBy(node: SyntaxNode, name: string): boolean {
  return node.parent?.getChildren(name).some(({ from }) => from >= node.to) ?? false;
}

/** In C++, and for Rust's types, only its place shows whether a name is being declared. */
function isDeclared(node: SyntaxNode): boolean {
  const parent = node.parent?.name ?? "";

  if (node.name === "TypeIdentifier") {
    return parent === "TypeDefinition" ? !node.nextSibling : TYPE.test(parent) && parent !== "ImplItem";
  }

  if (node.name !== "Identifier") return false;
  if (parent.endsWith("Declarator")) return !node.prevSibling || /^[*&]/.test(node.prevSibling.name);

  return /^(?:(?:Optional)?Parameter)?Declaration$|^ForRangeLoop$|^Enumerator$/.test(parent);
}

function isStub(definition: SyntaxNode, code: string): boolean {
  const body = definition.lastChild;
  if (!body || !/^(?:Body|Block|CompoundStatement)$/.test(body.name))
    return !/Arrow|Lambda/.test(definition.name) || Boolean(body?.type.isError);

  const lines: string[] = [];
  for (let node = body.firstChild; node; node = node.nextSibling) {
    if (!/Comment$|^[:{}]$/.test(node.name) && node.to > node.from) lines.push(code.slice(node.from, node.to).trim());
  }

  return (
    lines.includes("...") || lines.every((line) => /^(?:pass$|raise NotImplementedError|todo!|r?"""|r?''')/.test(line))
  );
}

/** Go refuses an import that is not used, so each must be taken or left by itself. */
function goImports(statement: Statement): Statement[] {
  return Array.from(
    statement.text.matchAll(/(?:(?!import\b)\b(\w+) +)?"(?:[^"]*\/)?([^"]*)"/g),
    ([spec, alias, name = ""]) => ({
      ...statement,
      text: `import ${spec}`,
      names: [alias ?? name],
      binds: new Set([alias ?? name]),
    }),
  );
}
