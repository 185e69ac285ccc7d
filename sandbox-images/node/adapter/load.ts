// Loads a solution, whether it is an ES module, CommonJS, or a script that exports nothing.

import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, resolve } from "node:path";
import { runInThisContext } from "node:vm";
import { isObject } from "./classes.js";
import { esbuild } from "./esbuild.js";
import { exit, report } from "./host.js";
import { isCommonJs, type Modules } from "./modules.js";
import { clip, LONGEST_TRACEBACK, showTraceback } from "./show.js";

export interface SolutionJob {
  main: string;
  entry_point: string;
  preamble: string;
}

/** The value that the solution has for a name, if any. For "this", that is what it exports. */
export type LookUp = (name: string) => unknown;

/** Appended to the solution, this reaches the names that it does not export. */
const SCOPE = "__tillgreen_scope";
const EPILOGUE = `\n;globalThis.${SCOPE} = (${SCOPE}) => eval(${SCOPE});\n`;

const NAME = /^[\p{ID_Start}_$][\p{ID_Continue}$]*$/u;

export function needsImporting(main: string): boolean {
  return /\.(mjs|[cm]?ts)$/i.test(main) || !isCommonJs(readFileSync(main, "utf8"));
}

export async function load(job: SolutionJob): Promise<LookUp> {
  const { main, preamble } = job;
  const isModule = needsImporting(main);
  const source = prepare(main);

  // Node wants the extension of every file that is imported, and the tools that most people use do not.
  const needsBundling = /\.[cm]?ts$/i.test(main) || /\bfrom\s*["']\.\.?\/[^"'.]+["']/.test(source);

  try {
    runInThisContext(preamble, "<prompt>");

    const path = resolve(main);
    return loaded(
      job,
      isModule ? await import(needsBundling ? bundled(main, source) : path) : createRequire(path)(path),
    );
  } catch (error) {
    return failed(main, source, error);
  }
}

/** The same, at once, and with the modules that the tests have loaded or replaced. */
export function loadThrough(job: SolutionJob, modules: Modules): LookUp {
  const source = prepare(job.main);
  const loadMain = (): unknown => modules.load(resolve(job.main));

  try {
    loaded(job, loadMain());
  } catch (error) {
    return failed(job.main, source, error);
  }

  // The tests may have it loaded afresh.
  return (name) => lookUpIn(loadMain(), job.entry_point)(name);
}

/** Returns the source as it was. */
function prepare(main: string): string {
  const path = resolve(main);
  const source = readFileSync(path, "utf8");
  writeFileSync(path, source + EPILOGUE);

  // Models mix the two kinds of module, and guard their examples with `require.main === module`.
  Object.assign(globalThis, { require: createRequire(path), module: { exports: {} }, __dirname: dirname(path) });
  return source;
}

function loaded({ entry_point }: SolutionJob, exported: unknown): LookUp {
  const lookUp = lookUpIn(exported, entry_point);
  if (entry_point && lookUp(entry_point) === undefined) {
    giveUp("load_error", `It defines no function or class named ${entry_point}.`);
  }

  report("loaded");
  return lookUp;
}

function failed(main: string, source: string, error: unknown): never {
  if (error instanceof SyntaxError) refuseMalformed(main, source);

  return giveUp("load_error", showTraceback(error));
}

/** Returns the path of one module that holds the solution's TypeScript files. */
function bundled(main: string, source: string): string {
  const path = join(dirname(resolve(main)), ".tillgreen-solution.mjs");
  const flags = ["--bundle", "--packages=external", "--platform=node", "--format=esm", "--tree-shaking=false"];

  const result = esbuild([`./${main}`, ...flags, "--sourcemap=inline", "--sources-content=false", `--outfile=${path}`]);
  if ("errors" in result) {
    refuseMalformed(main, source);
    giveUp("compile_error", clip(result.errors, LONGEST_TRACEBACK));
  }

  process.setSourceMapsEnabled(true);
  return path;
}

/** Node does not say where an ES module is malformed, and any message should be about the file without the epilogue. */
function refuseMalformed(main: string, source: string): void {
  const result = esbuild([`--sourcefile=${main}`, `--loader=${/ts$/i.test(main) ? "ts" : "js"}`], source);

  if ("errors" in result) giveUp("compile_error", clip(result.errors, LONGEST_TRACEBACK));
}

function lookUpIn(exported: unknown, entryPoint: string): LookUp {
  const scope: unknown = Reflect.get(globalThis, SCOPE);
  const main = own(exported, "default") ?? exported;

  const declared = (name: string): unknown => {
    try {
      const value: unknown = typeof scope === "function" && NAME.test(name) ? scope(name) : undefined;
      return value === Reflect.get(globalThis, name) ? undefined : value;
    } catch {
      return undefined;
    }
  };

  return (name) =>
    (name === "this" ? main : undefined) ??
    own(exported, name) ??
    own(main, name) ??
    own(Reflect.get(globalThis, "module").exports, name) ??
    declared(name) ??
    (name === entryPoint && typeof main === "function" ? main : undefined);
}

function own(holder: unknown, name: string): unknown {
  const isThere = isObject(holder) && Object.prototype.propertyIsEnumerable.call(holder, name);

  return isThere ? Reflect.get(holder, name) : undefined;
}

function giveUp(type: string, text: string): never {
  report(type, { text });
  exit(1);
}
