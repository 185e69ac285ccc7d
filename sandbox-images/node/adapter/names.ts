// Decides what each global name in the tests stands for, and what they get when they import something.
//
// The candidate supplies the entry point. Other names go to the tests' own, the prompt's helpers, the built-ins,
// the standard modules, and only then to the candidate's.

import { createRequire, isBuiltin } from "node:module";
import { types } from "node:util";
import type { TestProgram } from "./program.js";
import type { TestsPeer } from "./tests-peer.js";

const FILE = "/sealed/tests.js";

const OF_NODE_TEST = new Set("test it describe suite before after beforeEach afterEach mock".split(" "));

export const requireForTests = createRequire(FILE);

export function isSolution(module: string): boolean {
  return /^(\.\.?\/)*(src\/)?solution(\.[cm]?[jt]s)?$/.test(module);
}

/** A test framework's own names. A candidate that supplied `expect` would be its own judge. */
export function isChecker(name: string): boolean {
  return /^(assert|expect)|^(should|chai|jest|vi|sinon|(before|after)All|(deep|strict|not)\w*Equal)$/.test(name);
}

/** Whether a name that the tests use and never bind has a meaning without the candidate. */
export function isStandard(name: string): boolean {
  return name in globalThis || OF_NODE_TEST.has(name) || isBuiltin(name);
}

export class Names {
  readonly meta = { url: `file://${FILE}`, filename: FILE, dirname: "/sealed" };

  private readonly supplied = new Map<string, unknown>();
  private solution: object | undefined;

  constructor(
    private readonly peer: TestsPeer,
    private readonly entryPoint: string,
  ) {}

  /** The values that go with the tests. `helpers` are the names that the prompt binds. */
  scopeFor({ used, free }: TestProgram, helpers: ReadonlySet<string>): Map<string, unknown> {
    const module = { exports: {} };
    const require = Object.assign((name: string) => this.require(name), { main: module });
    const scope = new Map<string, unknown>(
      Object.entries({ require, module, exports: module.exports, __filename: FILE, __dirname: this.meta.dirname }),
    );

    // The tests may bind `it` or `path` in one scope, and mean the standard one in another.
    const unbound = [...free, ...[...used].filter((name) => OF_NODE_TEST.has(name) || isBuiltin(name))];

    for (const name of unbound.filter(
      (wanted) => !scope.has(wanted) && !helpers.has(wanted) && !(wanted in globalThis),
    )) {
      if (name === this.entryPoint) continue;

      const value = isStandard(name)
        ? standard(name, free.includes(name))
        : isChecker(name)
          ? undefined
          : this.supply(name);
      if (value !== undefined) scope.set(name, value);
    }

    return scope.set(this.entryPoint, this.supply(this.entryPoint));
  }

  require(module: string): unknown {
    return isSolution(module) ? (this.solution ??= this.solutionModule()) : requireForTests(module);
  }

  imported(module: string, name: string): unknown {
    const loaded: object = Object(this.require(module));
    if (name === "*") return loaded;

    const hasDefault = types.isModuleNamespaceObject(loaded) || Object.hasOwn(loaded, "__esModule");
    if (name === "default" && !hasDefault) return loaded;

    const value: unknown = Reflect.get(loaded, name);
    if (value === undefined) throw new ReferenceError(`${module} has no ${name}`);
    return value;
  }

  later(module: string): Promise<unknown> {
    return isSolution(module) ? Promise.resolve(this.require(module)) : import(module);
  }

  private supply(name: string): unknown {
    if (!this.supplied.has(name)) this.supplied.set(name, this.peer.fetch(name));

    return this.supplied.get(name);
  }

  /** However the solution exports its names, this is both the entry point and an object that has them all. */
  private solutionModule(): object {
    const entry: object = Object(this.supply(this.entryPoint));

    const module: object = new Proxy(entry, {
      get: (_, key) => {
        if (key === "default") return module;
        if (key === "then") return undefined;

        const isOurs = typeof key === "symbol" || (key in Function.prototype && key !== this.entryPoint);
        return (isOurs ? undefined : this.supply(key)) ?? Reflect.get(entry, key);
      },
    });

    this.peer.modules.set(module, entry);
    return module;
  }
}

/** Loading a module takes time, and starts node:test. So one that may not be meant is loaded only if it is used. */
function standard(name: string, isMeant: boolean): unknown {
  const load = (): object =>
    OF_NODE_TEST.has(name) ? requireForTests("node:test")[name] : requireForTests(`node:${name}`);

  return isMeant
    ? load()
    : new Proxy(() => {}, {
        get: (_, key) => Reflect.get(load(), key),
        apply: (_, self, args) => Reflect.apply(Object(load()), self, args),
      });
}
