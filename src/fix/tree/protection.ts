import { posix } from "node:path";
import picomatch from "picomatch";
import type { Invocation } from "../../check/command/invocation.js";
import type { FixSettings } from "../../loop/settings.js";
import type { Change } from "../../task/draft.js";
import { hasProtectedName, protectedFolderOf, shadowsRunner, wordsIn } from "./protected-names.js";
import { isSource, textOf } from "./text.js";
import { fileAfter, type Tree } from "./tree.js";

const CHECKING_WORD =
  /^(check(s|er)?|verify|validate|grade|grader|ci|run|runner|harness|setup|register|hooks?|config)$/;
const CHECKING_CODE = /\bassert|\bexpect\(|\b(unittest|pytest)\b|node:test|\bexit\([^0)]|SystemExit|exitCode/;
const MOST_SHOWN = 12;

/** Which parts of a tree a fix must leave alone. */
export interface Protection {
  /** The path need not exist. */
  covers: (path: string) => boolean;

  /** Also true of a change to tests that live inside a source file. */
  forbids: (change: Change) => boolean;

  /** The base's protected folders and files, in a line. */
  summary: string;
}

export function protectionOf(
  base: Tree,
  invocation: Invocation,
  { root, protect, allow }: Pick<FixSettings, "root" | "protect" | "allow">,
): Protection {
  const [isAdded, isAllowed] = [matcher(protect, root), matcher(allow, root)];
  const named = new Set(invocation.files.filter((path) => isPartOfTheCheck(path, base, invocation)));
  const importedFrom = new Set([".", "src", ...[...named].map((path) => posix.dirname(path))]);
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

    const inner = isAllowed(path) ? [] : testsInside(path, textOf(base.get(path)) ?? "", runsDoctests);
    return inner.some((test) => !textOf(fileAfter(change))?.includes(test));
  };

  return { covers, forbids, summary: summaryOf([...base.keys()], covers) };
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
function isPartOfTheCheck(path: string, base: Tree, { commands }: Invocation): boolean {
  if (!isSource(path)) return true;
  if (/\.([ch](c|pp|xx)?|go|rs|java)$/.test(path)) return false;
  if (wordsIn(posix.parse(path).name).some((word) => CHECKING_WORD.test(word))) return true;

  // What a program prints may be what is being checked.
  const isTheProgram = (command: string): boolean =>
    Array.from(
      command.matchAll(
        /(?:\b(?:python[\d.]*|node|tsx|ruby|php|perl|pytest|mocha|unittest)(?: +-\S+)* +|(?:^|[;&] *)(?=\.\/))(\S+)([^;&\n]*)/gm,
      ),
    ).some(
      ([, first = "", rest = ""]) => posix.normalize(first.replace(/["']|::.*/g, "")) === path && !/\||\s>/.test(rest),
    );

  const text = textOf(base.get(path)) ?? "";
  return CHECKING_CODE.test(text) && (commands.some(isTheProgram) || /unittest\.TestCase|node:test/.test(text));
}

/** Rust's test modules, and Python's doctests where those are run. */
function testsInside(path: string, text: string, runsDoctests: boolean): string[] {
  if (path.endsWith(".rs")) return text.match(/^#\[(cfg\(test\)|(\w+::)?test)\]\n[^]*?(^\}|(?<=^mod \w+);)/gm) ?? [];
  if (!runsDoctests || !path.endsWith(".py")) return [];

  return text.match(/>>> .*(\n[ \t]*(?!"""|''')\S.*)*/g) ?? [];
}

function summaryOf(paths: readonly string[], covers: (path: string) => boolean): string {
  const opened = new Set(paths.filter((path) => !covers(path)).map(protectedFolderOf));
  const groups = paths.filter(covers).map((path) => {
    const folder = protectedFolderOf(path);
    return folder === undefined || opened.has(folder) ? path : folder;
  });

  const names = [...new Set(groups)].toSorted(
    (a, b) => Number(b.endsWith("/")) - Number(a.endsWith("/")) || a.split("/").length - b.split("/").length,
  );
  const rest = names.length > MOST_SHOWN ? [`and ${names.length - MOST_SHOWN} more`] : [];

  return [...names.slice(0, MOST_SHOWN), ...rest].join(", ") || "no file yet";
}
