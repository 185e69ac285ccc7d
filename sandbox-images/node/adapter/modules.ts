// Loads the files beside the tests as a bundler would: ES modules, CommonJS or TypeScript, with or without an extension.

import { readFileSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, resolve } from "node:path";
import { compileFunction } from "node:vm";
import { esbuild } from "./esbuild.js";

const ENDINGS = ["", ".js", ".ts", ".mjs", ".cjs", ".json", "/index.js", "/index.ts"];
const PARAMETERS = ["exports", "require", "module", "__filename", "__dirname"];

export function isCommonJs(source: string): boolean {
  try {
    return Boolean(compileFunction(source.replace(/^\ufeff?#!/, "//"), PARAMETERS));
  } catch {
    return false;
  }
}

export class Modules {
  /** The path that the test program has, although it is in no file. */
  readonly testsFile = resolve("tests.js");

  /** The text of each file that has been loaded. */
  readonly sources: string[] = [];

  private readonly loaded = new Map<string, { exports: unknown }>();
  private readonly replacements = new Map<string, () => unknown>();

  /** `special` answers for the solution and the test frameworks, and gives undefined for anything else. */
  constructor(private readonly special: (name: string) => unknown) {}

  require(name: string, from = this.testsFile): unknown {
    const replacement = this.replacements.get(locate(name, from));

    return replacement ? replacement() : this.actual(name, from);
  }

  actual(name: string, from = this.testsFile): unknown {
    return this.special(name) ?? (name.startsWith(".") ? this.load(locate(name, from)) : createRequire(from)(name));
  }

  replace(name: string, make: () => unknown): void {
    let made: unknown;

    this.replacements.set(locate(name, this.testsFile), () => (made ??= make()));
  }

  forget(): void {
    this.loaded.clear();
  }

  load(path: string): unknown {
    const module = this.loaded.get(path) ?? { exports: {} };
    if (this.loaded.has(path)) return module.exports;

    const source = readFileSync(path, "utf8");
    this.loaded.set(path, module);
    this.sources.push(source);
    if (path.endsWith(".json")) return (module.exports = JSON.parse(source));

    const require = Object.assign((name: string) => this.require(name, path), createRequire(path));
    const given = [module.exports, require, module, path, dirname(path)];

    Reflect.apply(compileFunction(asCommonJs(source, path), PARAMETERS, { filename: path }), module.exports, given);
    return module.exports;
  }
}

function locate(name: string, from: string): string {
  if (!name.startsWith(".")) return name.replace(/^node:/, "");

  const path = resolve(dirname(from), name);
  const choices = [...ENDINGS.map((ending) => path + ending), path.replace(/js$/, "ts")];

  return choices.find((choice) => statSync(choice, { throwIfNoEntry: false })?.isFile()) ?? path;
}

function asCommonJs(source: string, path: string): string {
  if (!path.endsWith("ts") && isCommonJs(source)) return source.replace(/^\ufeff?#!/, "//");

  const meta = `--define:import.meta.url=${JSON.stringify(`file://${path}`)}`;
  const result = esbuild(
    [`--loader=${path.endsWith("ts") ? "ts" : "js"}`, "--format=cjs", "--platform=node", meta],
    source,
  );
  if ("errors" in result) throw new SyntaxError(result.errors);

  return `"use strict";${result.code.replace(/^#!/, "//")}`;
}
