import { posix } from "node:path";
import { z } from "zod";
import { jsonIn } from "../../task/text.js";

/** The text of a file beside the command, if there is one. */
export type ReadFile = (path: string) => string | undefined;

/** What a shell command sets going, as far as can be told without running it. */
export interface Invocation {
  /** The command, and the npm scripts, make recipes and shell scripts that it starts, however indirectly. */
  commands: string[];

  /** The files that those name. */
  files: string[];
}

const Scripts = z.object({ scripts: z.record(z.string(), z.string()) });

export function invocationOf(command: string, read: ReadFile): Invocation {
  const commands = new Set([command]);
  const files = new Set<string>();

  // A Set's iterator also visits what is added meanwhile.
  for (const text of commands) {
    const words = wordsOf(text);
    const named = words.flatMap(filesMeantBy).filter((path) => read(path) !== undefined);
    for (const path of named) files.add(path);

    const scripts = named.map((path) => ({ path, content: read(path) ?? "" })).filter(isShellScript);
    const started = [...npmScripts(text, read), ...recipes(text, read), ...scripts.map(({ content }) => content)];
    for (const next of started) commands.add(next.replace(/^\s*#.*$/gm, ""));
  }

  return { commands: [...commands], files: [...files] };
}

function wordsOf(text: string): string[] {
  return [
    ...Array.from(text.matchAll(/"([^"\n]*)"|'([^'\n]*)'/g), ([, a, b]) => a ?? b ?? ""),
    ...text.split(/[\s;&|()<>"'`=]+/),
  ].filter(Boolean);
}

/** A word may be a path, a test's id, a module without its extension, or a dotted one. */
function filesMeantBy(word: string): string[] {
  const path = posix.normalize(word.replace(/::.*/, ""));

  return [path, `${path}.js`, `${word.replaceAll(".", "/")}.py`];
}

export function isShellScript({ path, content }: { path: string; content: string }): boolean {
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
    const targets = wordsOf(call)
      .filter((word) => /^[^-\d]/.test(word))
      .slice(1);
    const chosen = rules.filter(([, names = ""], index) =>
      targets.length === 0 ? index === 0 : wordsOf(names).some((name) => targets.includes(name)),
    );

    return chosen.map(([, , needs = "", recipe]) => filled(recipe) + (needs.trim() && `\nmake ${filled(needs)}`));
  });
}
