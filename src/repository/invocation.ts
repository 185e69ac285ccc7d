import { posix } from "node:path";
import picomatch from "picomatch";
import { z } from "zod";
import { jsonIn } from "../input/text.js";

/** The text of a file beside the command, if there is one. */
export type ReadFile = (path: string) => string | undefined;

/** What a shell command sets going, as far as can be told without running it. */
export interface Invocation {
  /** The command, and the npm scripts, make recipes and shell scripts that it starts, however indirectly. */
  commands: string[];

  /** The folders that those may run in. The first is ".". */
  folders: string[];

  /** The files that they name, but for those that they write. */
  files: string[];

  /** Of those, the ones that are run for their own exit status, and not for what they print. */
  programs: string[];
}

const Scripts = z.object({ scripts: z.record(z.string(), z.string()) });

const MOST_PACKAGES = 200;
const ENTERS = /(?:\b(?:cd|pushd)|--(?:prefix|cwd|dir|directory)|\s-C)[ =]+["']?([^\s;&|"')]+)/g;
const EVERY_PACKAGE = /\b(npm|yarn|pnpm)\b[^;&|\n]* (--workspaces?|-ws?|-r|--recursive|--filter|-F|workspaces?)\b/;
const OWN_FOLDER = /\$\(dirname [^)\n]*\)|\$\{(0|BASH_SOURCE(\[0\])?)%\/\*\}/g;
const WRITES =
  /(?:(?<!>)>|\s(?:--(?:junit-?xml|output(?:File|-file)?|test-reporter-destination|log-file)|tee)[ =]) *["']?([^\s;&|"'()<>]+)/g;
const RUNS =
  /(?:\b(?:python[\d.]*|node|tsx|ruby|php|perl)(?! +(?:--check|-c|-l) )(?: +-\S+)* +|(?:^|[;&] *)(?=\.\/))([^\s;&|)]+)([^;&\n]*(?:&(?!&))?)/gm;

/**
 * `paths` are those that a glob can match, and the command starts in `origin`. A word is tried in each folder that its
 * command may be in by then.
 */
export function invocationOf(command: string, read: ReadFile, paths: readonly string[] = [], origin = "."): Invocation {
  const pending = new Map([[command, { text: command, from: [origin] }]]);
  const [folders, files, programs, written] = [new Set(["."]), new Set<string>(), new Set<string>(), new Set<string>()];

  const start = (text: string, from: string[]): void => {
    pending.set(JSON.stringify([text, from]), { text: text.replace(/^\s*#.*$/gm, ""), from });
  };

  // A Map's iterator also visits what is added meanwhile.
  for (const { text, from } of pending.values()) {
    const calls = callsIn(text, from, paths);
    const here = [...new Set([...from, ...calls.map(({ folder }) => folder)])];
    const find = (words: string[]): string[] => words.flatMap((word) => filesMeantBy(word, here, paths, read));
    const runs = [...text.matchAll(RUNS)].filter(
      ([, , rest = ""]) => !/[|`&]|\s>|^[^(]*\)/.test(rest.replace(/\|\|.*| 2>&?\S*/, "")),
    );
    const named = find(wordsOf(text));

    for (const path of named) files.add(path);
    for (const path of find(runs.flatMap(([, first = ""]) => wordsOf(first)))) programs.add(path);
    for (const path of find(Array.from(text.matchAll(WRITES), ([, word = ""]) => word))) written.add(path);

    for (const { call, folder } of calls) {
      const beside: ReadFile = (name) => read(posix.join(folder, name));

      folders.add(folder);
      for (const next of [...npmScripts(call, beside), ...recipes(call, beside)]) start(next, [folder]);
    }

    for (const path of named) {
      const content = read(path) ?? "";
      const own = content.search(OWN_FOLDER) === -1 ? [] : [posix.dirname(path)];

      if (isShellScript({ path, content }))
        start(content.replace(OWN_FOLDER, "."), [...new Set([...here, ...own])].toSorted());
    }
  }

  return {
    commands: [...new Set(Array.from(pending.values(), ({ text }) => text))],
    folders: [...folders],
    files: [...files].filter((path) => !written.has(path)),
    programs: [...programs],
  };
}

/** A text's simple commands, each with a folder that it acts on. */
function callsIn(text: string, from: string[], paths: readonly string[]): { call: string; folder: string }[] {
  const isFolder = (folder: string): boolean => folder === "." || paths.some((path) => path.startsWith(`${folder}/`));
  const enter = (folder: string, word = ""): string => [posix.join(folder, word, ".")].find(isFolder) ?? folder;

  const outer: string[][] = [];
  let current = from;

  return text.split(/([;&|\n()])/).flatMap((call) => {
    if (call === "(") outer.push(current);
    if (call === ")") current = outer.pop() ?? current;

    const words = Array.from(call.matchAll(ENTERS), ([, word]) => word);
    const entered = current.map((folder) => words.reduce<string>((at, word) => enter(at, word), folder));
    if (/^\s*(cd|pushd) /.test(call)) current = entered;

    const packages = EVERY_PACKAGE.test(call) ? paths.filter((path) => path.endsWith("/package.json")) : [];
    const folders = [...entered, ...packages.slice(0, MOST_PACKAGES).map((path) => posix.dirname(path))];

    return folders.map((folder) => ({ call, folder }));
  });
}

function wordsOf(text: string): string[] {
  return [
    ...Array.from(text.matchAll(/"([^"\n]*)"|'([^'\n]*)'/g), ([, a, b]) => a ?? b ?? ""),
    ...text.split(/[\s;&|()<>"'`=]+/),
  ].filter(Boolean);
}

/** A word may be a path, a glob, a test's id, a module without its extension, or a dotted one. */
function filesMeantBy(word: string, folders: readonly string[], paths: readonly string[], read: ReadFile): string[] {
  // What follows a variable, as in $HERE/check.sh, is likely to be inside one of the folders.
  const given = word.replace(/::.*/, "").replace(/^\$(\w+|\{\w+\})\//, "");

  return folders.flatMap((folder) => {
    const path = posix.join(folder, given.replace(/^\//, ""));
    const isGlob = given.includes("*") && /[\w-][./]|\.\w/.test(given) && given.length < 200;
    const meant = isGlob
      ? matching(paths, path)
      : [path, `${path}.js`, posix.join(folder, `${given.replaceAll(".", "/")}.py`)];

    return meant.filter((other) => read(other) !== undefined);
  });
}

function matching(paths: readonly string[], glob: string): string[] {
  const matches = picomatch(glob, { nonegate: true });

  return paths.filter((path) => matches(path));
}

function isShellScript({ path, content }: { path: string; content: string }): boolean {
  return /\.(ba)?sh$/.test(path) || /^#!.*\b(ba|da|z)?sh\b/.test(content);
}

function npmScripts(text: string, read: ReadFile): string[] {
  const calls = text.match(/\b(npm|yarn|pnpm|npm-run-all|run-[sp]|node +--run)\b[^;&|\n]*/g) ?? [];
  const wanted = calls.flatMap(wordsOf).map((word) => (word === "t" ? "test" : word));

  const isWanted = (name: string): boolean =>
    wanted.some((word) => (word.includes("*") ? name.startsWith(word.replace(/\*.*/, "")) : name === word));

  const scripts = wanted.length > 0 && Scripts.safeParse(jsonIn(read("package.json") ?? "")).data?.scripts;
  return Object.entries(scripts || {}).flatMap(([name, script]) =>
    isWanted(name) || isWanted(name.replace(/^(pre|post)/, "")) ? [script] : [],
  );
}

/** Each target's recipe, with its variables filled in, and a call of make for what it depends on. */
function recipes(text: string, read: ReadFile): string[] {
  const calls = text.match(/\bmake\b[^;&|\n]*/g) ?? [];
  const makefile = (calls.length > 0 && (read("GNUmakefile") ?? read("makefile") ?? read("Makefile"))) || "";

  const variables = new Map(
    Array.from(makefile.matchAll(/^(\w+) *[:?]?= *(.*)/gm), ([, name, value]) => [name, value]),
  );
  const filled = (words = ""): string =>
    words.replace(/\$[({](\w+)[)}]/g, (_, name: string) => (name === "MAKE" ? "make" : (variables.get(name) ?? "")));

  const rules = [...makefile.matchAll(/^([^\s.#:=][^\n:=]*):(?!=)(.*)((?:\r?\n\t.*)*)/gm)];

  return calls.flatMap((call) => {
    const targets = wordsOf(call.replace(ENTERS, " "))
      .filter((word) => /^[^-\d]/.test(word))
      .slice(1);
    const chosen = rules.filter(([, names = ""], index) =>
      targets.length === 0 ? index === 0 : wordsOf(names).some((name) => targets.includes(name)),
    );

    // Each line has a shell of its own.
    return chosen.flatMap(([, , needs = "", recipe]) =>
      [...filled(recipe).split(/(?<!\\)\n/), needs.trim() && `make ${filled(needs)}`].filter(Boolean),
    );
  });
}
