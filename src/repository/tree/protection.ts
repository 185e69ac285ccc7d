import { posix } from "node:path";
import picomatch from "picomatch";
import type { Invocation } from "../../check/command/invocation.js";
import type { Change } from "../../draft/draft.js";
import type { FixSettings } from "../../loop/settings.js";
import { testsInside } from "./inner-tests.js";
import { hasProtectedName, protectedFolderOf, shadowsRunner, wordsIn } from "./protected-names.js";
import { isSource, textOf } from "./text.js";
import { fileAfter, type Tree, type TreeFile } from "./tree.js";

const CHECKING_WORD =
  /^(check(s|er)?|verify|validate|grade|grader|ci|run|runner|harness|setup|register|hooks?|config)$/;
const DECLARES_TESTS = /^def test_?\w*\(|^(describe|it|test)\(["'`]/m;
const USES_A_RUNNER =
  /^class \w+\((unittest\.)?\w*TestCase\):|^(import .*|\} from |const .*require\()["'](node:test|bun:test|vitest|@jest\/globals|ava|tape)["']/m;
const CHECKS_ITSELF = /\bassert|\bexpect\(|\bexit\((?!0\))|SystemExit|exitCode/;
const MOST_SHOWN = 12;

/** Which parts of a tree a fix must leave alone. */
export interface Protection {
  /** The path need not exist. */
  covers: (path: string) => boolean;

  /** Also true of a change to tests that live inside a source file. */
  forbids: (change: Change) => boolean;

  /** The base's protected folders and files. */
  names: string[];

  /** The first of those, in a line. */
  summary: string;
}

export function protectionOf(
  base: Tree,
  invocation: Invocation,
  { root, protect, allow }: Pick<FixSettings, "root" | "protect" | "allow">,
): Protection {
  const [isAdded, isAllowed] = [matcher(protect, root), matcher(allow, root)];
  const sources = [...base.keys()].filter(isSource);
  const named = new Set([
    ...invocation.files.filter((path) => isPartOfTheCheck(path, base, invocation, sources.length)),
    ...sources.filter((path) => USES_A_RUNNER.test(textOf(base.get(path)) ?? "")),
  ]);
  const importedFrom = new Set([...invocation.folders, "src", ...[...named].map((path) => posix.dirname(path))]);
  const runsDoctests = [...invocation.commands, ...CONFIGURATIONS.map((path) => textOf(base.get(path)) ?? "")].some(
    (text) => text.includes("doctest"),
  );

  const isShadow = (path: string): boolean =>
    !base.has(path) && [...importedFrom].some((folder) => shadowsRunner(posix.relative(`/${folder}`, `/${path}`)));

  const covers = (path: string): boolean =>
    isAdded(path) || (!isAllowed(path) && (hasProtectedName(path) || named.has(path) || isShadow(path)));

  const forbids = (change: Change): boolean => {
    const { path } = change;
    if (covers(path)) return true;

    const testsIn = (file: TreeFile | undefined): string[] => testsInside(path, textOf(file) ?? "", runsDoctests);
    const [before, after] = [testsIn(base.get(path)), testsIn(fileAfter(change))];

    return !isAllowed(path) && before.some((test) => !after.includes(test));
  };

  const names = namesOf([...base.keys()], covers);
  const rest = names.length > MOST_SHOWN ? [`and ${names.length - MOST_SHOWN} more`] : [];

  return { covers, forbids, names, summary: [...names.slice(0, MOST_SHOWN), ...rest].join(", ") || "no file yet" };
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

function namesOf(paths: readonly string[], covers: (path: string) => boolean): string[] {
  const opened = new Set(paths.filter((path) => !covers(path)).map(protectedFolderOf));
  const groups = paths.filter(covers).map((path) => {
    const folder = protectedFolderOf(path);
    return folder === undefined || opened.has(folder) ? path : folder;
  });

  return [...new Set(groups)].toSorted(
    (a, b) => Number(b.endsWith("/")) - Number(a.endsWith("/")) || a.split("/").length - b.split("/").length,
  );
}
