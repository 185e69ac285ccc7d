// Loads a solution, whether it is an ES module, CommonJS, or a script that exports nothing.

import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, resolve } from "node:path";
import { compileFunction, runInThisContext } from "node:vm";
import { isObject } from "./classes.js";
import { esbuild } from "./esbuild.js";
import { exit, report } from "./host.js";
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

export async function load({ main, entry_point, preamble }: SolutionJob): Promise<LookUp> {
  const path = resolve(main);
  const source = readFileSync(path, "utf8");
  writeFileSync(path, source + EPILOGUE);

  // Models mix the two kinds of module, and guard their examples with `require.main === module`.
  const require = createRequire(path);
  Object.assign(globalThis, { require, module: { exports: {} }, __dirname: dirname(path) });

  let exported: unknown;
  try {
    runInThisContext(preamble, "<prompt>");

    if (/\.[cm]?ts$/i.test(main)) exported = await import(bundled(main, source));
    else if (!main.endsWith(".mjs") && isCommonJs(source)) exported = require(path);
    else exported = await import(path);
  } catch (error) {
    if (error instanceof SyntaxError) refuseMalformed(main, source);
    giveUp("load_error", showTraceback(error));
  }

  const lookUp = lookUpIn(exported, entry_point);
  if (typeof lookUp(entry_point) !== "function") {
    giveUp("load_error", `It defines no function or class named ${entry_point}.`);
  }

  report("loaded");
  return lookUp;
}

function isCommonJs(source: string): boolean {
  try {
    compileFunction(source.replace(/^\ufeff?#!/, "//"), ["exports", "require", "module", "__filename", "__dirname"]);
    return true;
  } catch {
    return false;
  }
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
