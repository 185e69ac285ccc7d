// Decides what each global name in the tests stands for, and what they get when they import something. That is the same
// whether the solution shares their process.
//
// The candidate supplies the entry point. Other names go to the tests' own, the prompt's helpers, the built-ins,
// the standard modules, and only then to the candidate's.

import { createRequire, isBuiltin } from "node:module";
import { dirname } from "node:path";
import { types } from "node:util";
import { isObject } from "./classes.js";
import { Jest } from "./jest.js";
import { Modules } from "./modules.js";
import type { TestProgram } from "./program.js";

const OF_NODE_TEST = new Set("test it describe suite before after beforeEach afterEach mock".split(" "));
const OF_JEST = new Set(
  "expect expectTypeOf assertType jest vi beforeAll afterAll xdescribe fdescribe xtest xit fit".split(" "),
);

/** These are there without being installed. */
export const FRAMEWORKS = ["@jest/globals", "vitest", "expect", "chai"];

export interface Solution {
  module: string;
  entry_point: string;

  /** Its value for a name, if it has one. For "this", that is what it exports. */
  lookUp(name: string): unknown;
}

export function isSolution(name: string, module: string): boolean {
  const path = name.replace(/^(\.\.?\/)*/, "").replace(/\.[cm]?[jt]s$/, "");

  return !isBuiltin(name) && (path === module || path === `src/${module}`);
}

/** A test framework's own names. A candidate that supplied `should` would be its own judge. */
export function isChecker(name: string): boolean {
  return /^(assert|expect)|^(should|chai|sinon|(deep|strict|not)\w*Equal)$/.test(name);
}

/** Whether a name that the tests use and never bind has a meaning without the candidate. */
export function isStandard(name: string): boolean {
  return name in globalThis || OF_NODE_TEST.has(name) || OF_JEST.has(name) || isBuiltin(name);
}

export function isInstalled(name: string): boolean {
  try {
    return Boolean(createRequire("/").resolve(name));
  } catch {
    return false;
  }
}

export class Names {
  readonly modules = new Modules((name) => this.special(name));
  readonly meta = {
    url: `file://${this.modules.testsFile}`,
    filename: this.modules.testsFile,
    dirname: dirname(this.modules.testsFile),
  };

  /** Set once the tests have used anything of Jest's or Vitest's. */
  jest: Jest | undefined;

  /** What they get for the solution's module, and for node:test if not the real one. */
  solutionModule: object | undefined;
  nodeTest: object | undefined;

  /** The variables that the tests import, each read from its module whenever it is used. */
  readonly live: object = Object.create(null);

  constructor(private readonly solution: Solution) {}

  /** The values that go with the tests. `helpers` are the names that the prompt binds. */
  scopeFor({ used, free, modules, usesEach }: TestProgram, helpers: ReadonlySet<string>): Map<string, unknown> {
    const { entry_point } = this.solution;
    const module = { exports: {} };
    const require = Object.assign((name: string) => this.modules.require(name), { main: module });
    const { filename: __filename, dirname: __dirname } = this.meta;
    const scope = new Map<string, unknown>(
      Object.entries({ require, module, exports: module.exports, __filename, __dirname }),
    );

    const usesJest =
      free.some((name) => OF_JEST.has(name)) ||
      usesEach ||
      modules.some((name) => FRAMEWORKS.slice(0, 2).includes(name));
    const runsOnJest =
      usesJest && !modules.includes("node:test") && !free.includes("before") && !free.includes("after");

    // The tests may bind `it` or `path` in one scope, and mean the standard one in another.
    const unbound = [...free, ...[...used].filter((name) => OF_NODE_TEST.has(name) || isBuiltin(name))];

    for (const name of unbound) {
      if (name === entry_point || scope.has(name) || helpers.has(name) || name in globalThis) continue;

      let value: unknown;
      if (OF_JEST.has(name) || (runsOnJest && OF_NODE_TEST.has(name))) value = this.openJest().globals[name];
      else if (isStandard(name)) value = this.standard(name, free.includes(name));
      else if (!isChecker(name)) value = this.solution.lookUp(name);

      if (value !== undefined) scope.set(name, value);
    }

    // Helpers in other files look for these too.
    for (const name of this.jest ? ["expect", "jest", "vi"] : [])
      Reflect.set(globalThis, name, this.jest?.globals[name]);

    // Tests that import what they use may want to prepare for that import.
    const importsIt = modules.some((name) => isSolution(name, this.solution.module)) && !free.includes(entry_point);
    return entry_point && !importsIt ? scope.set(entry_point, this.solution.lookUp(entry_point)) : scope;
  }

  imported(module: string, name: string, local: string): unknown {
    const loaded: object = Object(this.modules.require(module));
    if (name === "*") return loaded;

    const hasDefault =
      types.isModuleNamespaceObject(loaded) || loaded === this.solutionModule || "__esModule" in loaded;
    if (name === "default" && !hasDefault) return loaded;

    // A function that was found through `live` would be called as its method.
    const get = (): unknown => Reflect.get(loaded, name);
    const value = get();
    if (typeof value !== "function") Reflect.defineProperty(this.live, local, { get, set() {} });

    return value;
  }

  async later(module: string): Promise<unknown> {
    return module.startsWith(".") || this.special(module) ? this.modules.require(module) : import(module);
  }

  private special(name: string): unknown {
    if (isSolution(name, this.solution.module)) return (this.solutionModule ??= this.moduleOfSolution());
    if (name === "node:test") return this.nodeTest;
    if (name === "vitest") this.openJest().isVitest = true;
    if (name === "@jest/globals" || name === "vitest") return this.openJest().globals;
    if (!FRAMEWORKS.includes(name) || isInstalled(name)) return undefined;

    const { chai, globals } = this.openJest();
    return name === "chai" ? chai : Object.assign(globals.expect, { expect: globals.expect });
  }

  private openJest(): Jest {
    return (this.jest ??= new Jest(this.modules));
  }

  /** However the solution exports its names, this is both its main function and an object that has them all. */
  private moduleOfSolution(): object {
    const { solution } = this;
    const exported = (): object => Object(solution.lookUp("this"));
    const main = (): Function => Object(solution.lookUp(solution.entry_point || "this"));

    const get = (_: unknown, key: string | symbol): unknown => {
      if (key === "then" || key === "__esModule") return undefined;

      const isOurs =
        typeof key === "symbol" ||
        (key in Function.prototype && key !== solution.entry_point && !Object.keys(exported()).includes(key));
      const own = isOurs ? undefined : solution.lookUp(key);

      return key === "default" ? (isObject(own) ? own : module) : (own ?? Reflect.get(main(), key));
    };

    // A bound function can be called and constructed, and has no property that the proxy must also have.
    const module: object = new Proxy(Object.bind(undefined), {
      get,
      apply: (_, self, args) => Reflect.apply(main(), self, args),
      construct: (_, args, kind) => Reflect.construct(main(), args, kind === module ? main() : kind),
      has: (_, key) => key in exported(),
      ownKeys: () => Object.keys(exported()),
      set: (_, key, value) => Reflect.set(exported(), key, value),
      defineProperty: (_, key, property) => Reflect.defineProperty(exported(), key, property),
      getOwnPropertyDescriptor: (_, key) =>
        Object.hasOwn(exported(), key)
          ? { value: get(_, key), writable: true, enumerable: true, configurable: true }
          : undefined,
    });

    return module;
  }

  /** Loading a module takes time, and starts node:test. So one that may not be meant is loaded only if it is used. */
  private standard(name: string, isMeant: boolean): unknown {
    const load = (): object =>
      OF_NODE_TEST.has(name)
        ? Reflect.get(Object(this.modules.require("node:test")), name)
        : Object(this.modules.require(`node:${name}`));

    return isMeant
      ? load()
      : new Proxy(() => {}, {
          get: (_, key) => Reflect.get(load(), key),
          apply: (_, self, args) => Reflect.apply(Object(load()), self, args),
        });
  }
}
