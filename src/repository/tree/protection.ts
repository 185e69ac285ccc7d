import { posix } from "node:path";
import picomatch from "picomatch";
import type { Invocation } from "../invocation.js";
import type { Change } from "../../draft/draft.js";
import { testsInside, withTestsOf } from "./inner-tests.js";
import {
  hasProtectedName,
  type HoldsTests,
  isNamedAsTest,
  protectedFolderOf,
  shadowsRunner,
  wordsIn,
} from "./protected-names.js";
import { isSource, textOf } from "./text.js";
import { fileAfter, type Tree, type TreeFile } from "./tree.js";

const CHECKING_WORD =
  /^(check(s|er)?|verify|validate|grade|grader|ci|run|runner|harness|setup|register|hooks?|config)$/;
const DECLARES_TESTS = /^def test_?\w*\(|^(describe|it|test)\(["'`]/m;
const USES_A_RUNNER =
  /^class \w+\((unittest\.)?\w*TestCase\):|^(import .*|\} from |const .*require\()["'](node:test|bun:test|vitest|@jest\/globals|ava|tape)["']/m;
const SPEC_IN_NAME = /(^|[^a-z])specs?\b|Specs?\b/;
const DECLARES_SPECS =
  /^\s*(RSpec\.)?(describe|context|it|test)[( ]+["'`A-Z]|\bio\.kotest\.|\bQuickSpec\b|^\s*@Test\b|^Describe /m;
const ANY_TEST = /#\[(cfg\()?test|\bdef test|\b(pytest|unittest)\b|\b(it|test|describe)[.(]/;
const MANIFEST = /^(package\.json|pyproject\.toml|Cargo\.toml|go\.mod|pom\.xml)$/;
const CHECKS_ITSELF = /\bassert|\bexpect\(|\bexit\((?!0\))|SystemExit|exitCode/;
const MOST_SHOWN = 12;

/** Which parts of a tree a fix must leave alone. */
export interface Protection {
  /** The path need not exist. */
  covers: (path: string) => boolean;

  /** Also true of a change to tests that live inside a source file. */
  forbids: (change: Change) => boolean;

  /** The same change, less what it does to the tests inside a Rust file. */
  withoutInnerTests: (change: Change) => Change;

  /** How many more tests a change leaves inside its file. */
  testsAddedBy: (change: Change) => number;

  /** The base's protected folders and files. */
  names: string[];

  /** The first of those, in a line. */
  summary: string;
}

export function protectionOf(
  base: Tree,
  invocation: Invocation,
  { root, protect = [], allow = [] }: { root: string; protect?: string[]; allow?: string[] },
): Protection {
  const [isAdded, isAllowed] = [matcher(protect, root), matcher(allow, root)];
  const sources = [...base.keys()].filter(isSource);
  const testSources = sources.filter((path) => declaresTests(path, textOf(base.get(path)) ?? ""));
  const holdsTests = evidenceIn([...base.keys()], new Set(testSources));
  const named = new Set([
    ...invocation.files.filter((path) => isPartOfTheCheck(path, base, invocation, sources.length)),
    ...testSources,
  ]);
  const importedFrom = new Set([...invocation.folders, "src", ...[...named].map((path) => posix.dirname(path))]);
  const runsDoctests = [...invocation.commands, ...CONFIGURATIONS.map((path) => textOf(base.get(path)) ?? "")].some(
    (text) => text.includes("doctest"),
  );

  const isShadow = (path: string): boolean =>
    !base.has(path) && [...importedFrom].some((folder) => shadowsRunner(posix.relative(`/${folder}`, `/${path}`)));

  const ordinary = new Set(sources.filter((path) => onlyLooksLikeATest(path, base, sources, holdsTests)));

  const covers = (path: string): boolean =>
    isAdded(path) ||
    (!isAllowed(path) &&
      ((hasProtectedName(path, holdsTests) && !ordinary.has(path)) || named.has(path) || isShadow(path)));

  const testsAround = (change: Change): { before: string[]; after: string[] } => {
    const testsIn = (file: TreeFile | undefined): string[] =>
      testsInside(change.path, textOf(file) ?? "", runsDoctests);

    return { before: testsIn(base.get(change.path)), after: testsIn(fileAfter(change)) };
  };

  const forbids = (change: Change): boolean => {
    if (covers(change.path)) return true;

    const { before, after } = testsAround(change);
    return !isAllowed(change.path) && before.some((test) => !after.includes(test));
  };

  const testsAddedBy = (change: Change): number => {
    const { before, after } = testsAround(change);
    return Math.max(0, after.length - before.length);
  };

  const withoutInnerTests = (change: Change): Change => {
    const { path, kind, base64, content } = change;
    if (!path.endsWith(".rs") || kind !== "file" || base64 || isAllowed(path)) return change;

    return { ...change, content: withTestsOf(textOf(base.get(path)) ?? "", content) };
  };

  const names = namesOf([...base.keys()], covers, holdsTests);
  const rest = names.length > MOST_SHOWN ? [`and ${names.length - MOST_SHOWN} more`] : [];

  return {
    covers,
    forbids,
    withoutInnerTests,
    testsAddedBy,
    names,
    summary: [...names.slice(0, MOST_SHOWN), ...rest].join(", ") || "no file yet",
  };
}

/** A file such as src/ab-test.js: it checks nothing, and either other source imports it or it has a test of its own. */
function onlyLooksLikeATest(path: string, base: Tree, sources: readonly string[], holdsTests: HoldsTests): boolean {
  if (!isNamedAsTest(path) || protectedFolderOf(path, holdsTests) !== undefined) return false;

  if (!checksNothing(path, base)) return false;

  const { name, ext } = posix.parse(path);
  const ownTests = [`${name}.test${ext}`, `${name}.spec${ext}`, `test_${name}${ext}`];
  const imports = (other: string): boolean =>
    (textOf(base.get(other)) ?? "")
      .split("\n")
      .some((line) => line.includes(name) && /\b(import|require|from)\b/.test(line));

  return sources.some(
    (other) => ownTests.includes(posix.basename(other)) || (!hasProtectedName(other, holdsTests) && imports(other)),
  );
}

/** Whether a file is there, and is source that neither declares a test nor asserts. Go's tests go by their name alone. */
export function checksNothing(path: string, base: Tree): boolean {
  const text = isSource(path) && !path.endsWith(".go") ? textOf(base.get(path)) : undefined;
  const signs = [DECLARES_TESTS, DECLARES_SPECS, USES_A_RUNNER, CHECKS_ITSELF, ANY_TEST];

  return text !== undefined && !signs.some((sign) => sign.test(text));
}

function declaresTests(path: string, text: string): boolean {
  return USES_A_RUNNER.test(text) || (SPEC_IN_NAME.test(path) && DECLARES_SPECS.test(text));
}

/**
 * Decides whether a folder with an ambiguous name holds tests.
 * A package is never a folder of tests. spec/ or testing/ at the top is one if it has any
 * test, and another folder if most of its sources are tests. One with data alone goes by its name.
 */
function evidenceIn(paths: readonly string[], testSources: ReadonlySet<string>): HoldsTests {
  const known = new Map<string, boolean>();

  const holdsTests = (folder: string): boolean => {
    const inside = paths.filter((path) => path.startsWith(`${folder}/`));
    if (inside.some((path) => MANIFEST.test(path.slice(folder.length + 1)))) return false;

    const sources = inside.filter(isSource);
    const tests = sources.filter((path) => testSources.has(path) || isNamedAsTest(path));
    const name = posix.basename(folder);

    if (sources.length === 0) return /^specs?$|test/i.test(name);

    // Tests beside their sources make up half of a folder at most.
    return /^(specs?|testing)$/i.test(folder) ? tests.length > 0 : tests.length > sources.length / 2;
  };

  return (folder) => known.get(folder) ?? known.set(folder, holdsTests(folder)).get(folder) ?? false;
}

const CONFIGURATIONS = ["pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini"];

/** A pattern is a path, a folder or a glob. One without a slash matches at any depth. */
export function matcher(patterns: readonly string[], root: string): (path: string) => boolean {
  const matchers = patterns.map((given) => {
    const inside = given.startsWith(`${root}/`) ? given.slice(root.length) : given;
    const path = posix.normalize(inside).replace(/^\/|\/$/g, "");
    const glob = path === "." || path === "" ? "**" : /\/./.test(inside) ? path : `**/${path}`;
    const matches = picomatch([glob, `${glob}/**`], { dot: true, nonegate: true });

    return (other: string): boolean => other === path || other.startsWith(`${path}/`) || matches(other);
  });

  return (path) => matchers.some((matches) => matches(path));
}

/** A command also names what it compiles, lints or tries out, and that is for the writer to repair. */
function isPartOfTheCheck(path: string, base: Tree, { programs }: Invocation, sources: number): boolean {
  if (!isSource(path)) return true;

  // A project's only source is what there is to repair, unless it is there to check the rest.
  if (sources === 1) return CHECKS_ITSELF.test(textOf(base.get(path)) ?? "");

  return (
    programs.includes(path) ||
    wordsIn(posix.parse(path).name).some((word) => CHECKING_WORD.test(word)) ||
    DECLARES_TESTS.test(textOf(base.get(path)) ?? "")
  );
}

function namesOf(paths: readonly string[], covers: (path: string) => boolean, holdsTests: HoldsTests): string[] {
  const opened = new Set(paths.filter((path) => !covers(path)).map((path) => protectedFolderOf(path, holdsTests)));
  const groups = paths.filter(covers).map((path) => {
    const folder = protectedFolderOf(path, holdsTests);
    return folder === undefined || opened.has(folder) ? path : folder;
  });

  return [...new Set(groups)].toSorted(
    (a, b) => Number(b.endsWith("/")) - Number(a.endsWith("/")) || a.split("/").length - b.split("/").length,
  );
}
