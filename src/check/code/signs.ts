// Signs that tests use what cannot cross between two processes. They only choose a task's default trust.

import { isBuiltin } from "node:module";
import type { Language } from "../../languages/languages.js";
import { argumentsOf, calleeOf, nameOf, pathOf, type Node } from "./tree.js";
import type { Usage } from "./usage.js";

/** Each completes "the tests ...". */
export interface Signs {
  /** The sealed run would be blind to this, even where the reference passes it. */
  certain?: string;

  /** A right solution would probably fail sealed. A reference settles that better. */
  likely?: string;
}

type Table = [what: string, paths: RegExp][];

const PYTHON_CERTAIN: Table = [
  [
    "patch or mock",
    /^(unittest\.mock(?!\.ANY$)|mock(?!\.ANY$)|pytest_mock|freezegun|time_machine|monkeypatch|mocker)\b|\.MonkeyPatch$/,
  ],
  ["change the process's state", /^(os\.(environ|chdir|putenv)|sys\.(argv|stdin|modules)|importlib)\b/],
  ["capture output", /^(cap(sys|fd)(binary)?|caplog|logging)\b|redirect_std(out|err)$|\.assert(No)?Logs$/],
  [
    "catch warnings",
    /^(recwarn|warnings\.(catch_warnings|\w*filter\w*))|\.(warns|deprecated_call|filterwarnings|assertWarns\w*)$/,
  ],
  ["share files", /^(tmp_path|tmpdir|tempfile|shutil|sqlite3|socket|subprocess|http\.server)|\.write_(text|bytes)$/],
  ["use threads", /^(threading|_thread|concurrent|multiprocessing)\b/],
];

const PYTHON_LIKELY: Table = [
  ["use files", /^(open|os\.(?!path\.(join|dirname|abspath))\w+|glob)$|\.(read_text|read_bytes|exists|mkdir)$/],
  ["change the process's state", /^(sys\.set\w+|signal|locale|decimal\.\w+context|(get|local)context)$/],
  [
    "look inside objects",
    /^(inspect|pickle|weakref|gc|tracemalloc|doctest|vars|dir|collections\.abc|sys\.getsizeof)\b/,
  ],
  ["look inside objects", /^dataclasses\.(fields|as\w+|replace|is_dataclass)$|\.__(?!(name|class|init)__)\w+__$/],
  [
    "share an event loop",
    /^asyncio\.(create_task|ensure_future|wait|wait_for|timeout|TaskGroup|Event|Queue|Lock|Semaphore)$/,
  ],
];

const NODE_CERTAIN: Table = [
  [
    "patch or mock",
    /\b(mock\.(method|getter|setter|timers|module)|(jest|vi)\.(spyOn|(do)?[mM]ock|useFakeTimers|setSystemTime|stub\w+|replaceProperty))\b|^(sinon|nock|proxyquire)\b/,
  ],
  ["change the process's state", /^process\.(env|chdir|argv|stdin)\b|^require\.cache/],
  ["share files", /^(child_process|net|https?)$|\b(mkdtemp|tmpdir|writeFile|createWriteStream)(Sync)?$/],
  ["use threads", /^(worker_threads|SharedArrayBuffer)$/],
];

const NODE_LIKELY: Table = [
  ["use files or streams", /^(fs|fs\/promises|stream|stream\/promises)$/],
  [
    "look inside objects",
    /^(WeakRef|Proxy|Object\.(getPrototypeOf|getOwnPropertyDescriptors?|isSealed))$|\.prototype\b/,
  ],
];

/** What tests may import and still pass nothing but data. */
const PYTHON_KNOWN =
  "__future__ abc array asyncio base64 bisect builtins calendar cmath collections contextlib copy csv dataclasses " +
  "datetime decimal enum errno fractions functools hashlib heapq io itertools json math numbers numpy operator os " +
  "pathlib pprint pytest queue random re secrets statistics string struct sys textwrap time traceback types typing " +
  "unicodedata unittest uuid warnings";
const NODE_KNOWN = "test @jest/globals vitest expect chai";

/** The methods of Python's plain types that tests call on a result. */
const PYTHON_METHODS =
  /^(is[a-z]+|(starts|ends)with|[lr]?(strip|split|find|index)|lower|upper|title|casefold|capitalize|count|join|replace|splitlines|partition|(en|de)code|hex|format|keys|values|items|get|copy|sort|reverse|most_common|elements|total|union|intersection|(symmetric_)?difference|groups?|groupdict|span|start|end|match|search|fullmatch|findall|all|any|sum|mean|min|max|tolist|astype|round|flatten|reshape|strftime|date|weekday|total_seconds|timestamp|bit_length|is_integer|_asdict|_replace|append|add|pop|extend|update|clear|insert|remove)$/;

const NODE_PROTOTYPES = [Object, Function, Array, String, Number, BigInt, Map, Set, Date, RegExp, Promise, Buffer].map(
  ({ prototype }): object => prototype,
);

const CHANGES = /^(append|add|push|put|set|extend|update|clear|insert|remove|delete|unshift|splice)$/;
const CONTAINER = /^(Array|Dictionary|Set|Object)Expression$/;

export function signsIn(language: Language, usage: Usage, ownModules: readonly string[]): Signs {
  const isPython = language === "python";
  const found = (table: Table): string | undefined =>
    table.flatMap(([what, pattern]) =>
      [...usage.paths].flatMap((path) => (pattern.test(path) ? `${what} (${path})` : [])),
    )[0];

  const isKnown = (from: string): boolean =>
    isPython
      ? [...PYTHON_KNOWN.split(" "), ...ownModules].includes(from.replace(/\..*/, ""))
      : from.startsWith(".") || isBuiltin(from) || NODE_KNOWN.split(" ").includes(from);
  const library = usage.imports.find((from) => !isKnown(from));

  return {
    certain: found(isPython ? PYTHON_CERTAIN : NODE_CERTAIN) ?? subclassIn(usage) ?? patchIn(usage),
    likely:
      found(isPython ? PYTHON_LIKELY : NODE_LIKELY) ??
      (library && `use a library's objects (${library})`) ??
      (isPython ? pythonHabitIn(usage) : undefined) ??
      returnedObjectIn(usage, isPython) ??
      sharedDataIn(usage),
  };
}

function isOfSolution({ solutions }: Usage, node: Node | undefined): boolean {
  return solutions.has(pathOf(node).replace(/\..*/, ""));
}

function subclassIn(usage: Usage): string | undefined {
  const bases = usage.nodes
    .filter(({ name }) => /^Class(Definition|Declaration|Expression)$/.test(name))
    .flatMap((node) => [
      ...argumentsOf(node),
      ...node.children.filter((_, at) => node.children[at - 1]?.name === "extends"),
    ]);
  const base = bases.find((node) => isOfSolution(usage, node));

  return base && `extend a class of the solution's (${base.text})`;
}

/** An assignment to something of a module's, or of the global object's. */
function patchIn({ nodes, imports, solutions }: Usage): string | undefined {
  const modules = new Set([
    ...imports,
    ..."solution builtins sys console global globalThis Math Date process".split(" "),
  ]);
  const isModule = (name: string): boolean => modules.has(name) || (solutions.has(name) && /^[a-z]/.test(name));

  const target = nodes
    .filter(({ name }) => /^Assign(Statement|mentExpression)$/.test(name))
    .map(({ children }) => pathOf(children[0]))
    .find((path) => path.includes(".") && path !== "process.exitCode" && isModule(path.replace(/\..*/, "")));

  return target && `patch or mock (${target})`;
}

function pythonHabitIn(usage: Usage): string | undefined {
  const { nodes, paths } = usage;
  const isPassed = (name: string): boolean =>
    nodes.some((node) => node.text === name && node.parent?.name === "ArgList");

  const expectsExit = nodes.some(
    ({ text, parent }) =>
      /^(SystemExit|KeyboardInterrupt)$/.test(text) && /^(ArgList|TryStatement)$/.test(parent?.name ?? ""),
  );
  if (expectsExit) return "expect the solution to exit";

  const drawn = [...paths].filter((path) => /\brandom\.\w+$/.test(path));
  if (drawn.length > 0 && drawn.every((path) => path.endsWith(".seed"))) return "seed the solution's random numbers";

  const coroutines = nodes.filter(
    ({ name, children }) => name === "FunctionDefinition" && children[0]?.name === "async",
  );
  const isGathered = paths.has("asyncio.gather") && coroutines.some((node) => !nameOf(node).startsWith("test"));
  if (isGathered || coroutines.map(nameOf).some(isPassed)) return "share an event loop";

  const comparesType = nodes.some(
    ({ name, children }) =>
      name === "BinaryExpression" && pathOf(calleeOf(children[0])) === "type" && isOfSolution(usage, children.at(-1)),
  );
  return comparesType ? "look inside objects (type)" : undefined;
}

/** What a function returns may be of any class, and only one that the tests name may have its methods called. */
function returnedObjectIn(usage: Usage, isPython: boolean): string | undefined {
  const isFunction = (callee: Node | undefined): boolean =>
    isOfSolution(usage, callee) && !/(^|\.)_*[A-Z]/.test(pathOf(callee));

  const holders = new Set<string>();
  const isReturned = (node: Node | undefined): boolean =>
    /^(Await|Parenthesized)Expression$/.test(node?.name ?? "")
      ? isReturned(node?.children.at(-1))
      : isFunction(calleeOf(node)) || holders.has(pathOf(node));

  for (const node of usage.nodes) {
    for (const [at, { name }] of node.children.entries()) {
      const isAssigned = /^(AssignOp|Equals)$/.test(name) && node.name !== "ArgList";
      if (isAssigned && isReturned(node.children[at + 1])) holders.add(node.children[at - 1]?.text ?? "");
    }

    const receiver = calleeOf(node)?.name === "MemberExpression" ? calleeOf(node)?.children[0] : undefined;
    const method = pathOf(calleeOf(node)).replace(/.*\./, "");
    const isPlain = isPython
      ? PYTHON_METHODS.test(method)
      : method === "next" || NODE_PROTOTYPES.some((each) => method in each);
    const changesIt = CHANGES.test(method) && node.parent?.name === "ExpressionStatement";

    if (method !== "?" && isReturned(receiver) && (!isPlain || changesIt))
      return `call a method of a returned object (${method})`;
  }

  return undefined;
}

/** Data is copied for each call, so a change to it between calls, or inside a field, stays on its own side. */
function sharedDataIn({ nodes }: Usage): string | undefined {
  const assignments = nodes.filter(({ name }) => /^(Assign(Statement|mentExpression)|VariableDeclaration)$/.test(name));
  const containers = assignments
    .filter(({ children }) => children.some(({ name }) => CONTAINER.test(name)))
    .flatMap(({ children }) => children.filter(({ name }) => /^(Variable|Member)/.test(name)).map(({ text }) => text));

  const isHelperField = (path: string): boolean =>
    /^(self|this)\./.test(path) && !/^self\.(cases|data|expected)/.test(path);
  const hasHelperClass = nodes.some(
    ({ name, text }) =>
      /^(FunctionDefinition|MethodDeclaration)$/.test(name) && /^(def __init__|constructor)\b/.test(text),
  );
  if (hasHelperClass && containers.some(isHelperField)) return "pass objects whose fields hold lists or mappings";

  const compared = nodes.flatMap((node): Node[][] => {
    if (
      node.name === "BinaryExpression" &&
      /^(is|===)$/.test(node.children[1]?.text ?? "") &&
      node.children.length === 3
    )
      return [node.children];
    if (/\.(assertIs|strictEqual|equal)$/.test(pathOf(calleeOf(node)))) return [argumentsOf(node)];

    const expected = calleeOf(node)?.children[0];
    return pathOf(calleeOf(node)) === "?.toBe" ? [[...argumentsOf(expected), ...argumentsOf(node)]] : [];
  });

  const comesBack = compared.some(
    (sides) =>
      sides.some(({ text }) => containers.includes(text)) &&
      sides.some((side) => pathOf(calleeOf(side) ?? side).includes(".")),
  );
  return comesBack ? "expect an object back that they passed in an earlier call" : undefined;
}
