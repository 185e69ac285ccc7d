// What a file written for Jest or Vitest expects to find. Jest's own runner, matchers and mocks do the work.

import { createRequire } from "node:module";
import { setTimeout as sleep } from "node:timers/promises";
import type { Modules } from "./modules.js";

/** The bundle comes without types. */
type Loose = ReturnType<JSON["parse"]>;

/** The host keeps the time, so no test has a limit of its own unless it asks for one. */
const NO_TIMEOUT = 2 ** 31 - 1;

const FAKED = "Date performance hrtime setTimeout clearTimeout setInterval clearInterval setImmediate clearImmediate";

const TIMER_METHODS = {
  advanceTimersByTime: "tick",
  advanceTimersToNextTimer: "next",
  runAllTimers: "runAll",
  runOnlyPendingTimers: "runToLast",
};

/** Assertions about types do nothing when the tests run. */
const INERT: object = new Proxy(() => {}, { get: () => INERT, apply: () => INERT });

const WAIT_FOR = { timeout: 1000, interval: 50 };

export class Jest {
  /** Vitest gives a test a context, where Jest gives it `done`. */
  isVitest = false;

  readonly globals: Record<string, Loose>;

  private readonly parts: Loose = createRequire("/")("/opt/tillgreen/node/jest.cjs");
  private readonly mocker: Loose = new this.parts.ModuleMocker(globalThis);
  private clock: Loose;

  constructor(private readonly modules: Modules) {
    const { describe, test, beforeAll, afterAll, beforeEach, afterEach, getState } = this.parts.circus;
    getState().testTimeout = NO_TIMEOUT;

    for (const each of [describe, test]) {
      each.skipIf = (condition: unknown) => (condition ? each.skip : each);
      each.runIf = (condition: unknown) => (condition ? each : each.skip);
    }
    Object.assign(describe, { concurrent: describe, sequential: describe, todo() {} });
    Object.assign(test, { fails: test.failing, sequential: test });

    const jest = this.controls();
    const hooks = { beforeAll, afterAll, beforeEach, afterEach };
    const marked = {
      xdescribe: describe.skip,
      fdescribe: describe.only,
      xtest: test.skip,
      xit: test.skip,
      fit: test.only,
    };

    this.globals = {
      describe,
      suite: describe,
      test,
      it: test,
      ...marked,
      ...hooks,
      expect: this.expect(),
      jest,
      vi: jest,
      expectTypeOf: INERT,
      assertType: INERT,
    };
    Object.defineProperty(this.globals, "assert", { get: () => this.chai.assert });
  }

  get chai(): Loose {
    return this.parts.loadChai();
  }

  /** The tests that are meant to run. */
  names(block: Loose = this.parts.circus.getState().rootDescribeBlock): string[] {
    const { hasFocusedTests } = this.parts.circus.getState();

    return block.children.flatMap((child: Loose) => {
      if (child.mode === "skip" || child.mode === "todo") return [];
      if (child.type !== "test") return this.names(child);

      return hasFocusedTests && child.mode !== "only" ? [] : [child.name];
    });
  }

  /** Tells `outcome` of each test: "skipped", or what it threw. */
  async run(outcome: (name: string, errors: unknown[] | "skipped") => void): Promise<void> {
    const { circus, expect, addEventHandler } = this.parts;
    const thrown = (errors: unknown[]): unknown[] => errors.map((error) => (Array.isArray(error) ? error[0] : error));

    addEventHandler(({ name, test }: Loose) => {
      if (name === "test_skip" || name === "test_todo") outcome(test.name, "skipped");
      if (name === "test_start" && test.fn.length === 1 && (this.isVitest || /^[^(]*\(\s*\{/.test(test.fn))) {
        test.fn = test.fn.bind(undefined, { expect: this.globals.expect, task: { name: test.name } });
      }
      if (name !== "test_done") return;

      const miscounts = expect.extractExpectedAssertionsErrors().map(({ error }: Loose) => error);
      outcome(test.name, thrown([...test.errors, ...miscounts]));
    });

    await circus.run();

    const stray = thrown(circus.getState().unhandledErrors);
    if (stray.length > 0) outcome("", stray);
  }

  /** Vitest's takes a message too, has a few more matchers, and offers Chai's under `to`. */
  private expect(): Loose {
    const { expect } = this.parts;
    const matcher =
      (words: string, holds: (got: Loose, wanted: Loose) => unknown) => (got: unknown, wanted: unknown) => {
        const pass = Boolean(holds(got, wanted));
        return { pass, message: () => `expected it ${pass ? "not " : ""}to ${words}` };
      };

    expect.extend({
      toBeTypeOf: matcher("be of that type", (got, type) => typeof got === type),
      toBeOneOf: matcher("be one of those", (got, all) => expect.arrayContaining([got]).asymmetricMatch(all)),
      toSatisfy: matcher("satisfy the predicate", (got, holds) => holds(got)),
      toHaveBeenCalledOnce: matcher("have been called once", (got) => got.mock.calls.length === 1),
    });

    const either = (got: unknown): Loose =>
      Object.defineProperty(expect(got), "to", { get: () => this.chai.expect(got).to });

    return Object.setPrototypeOf(Object.assign(either, { soft: either }), expect);
  }

  /** The `jest` object, which is `vi` too. */
  private controls(): Loose {
    const { mocker, modules } = this;
    const now = (): number => this.clock?.now ?? Date.now();

    const jest: Loose = {
      mocked: (value: unknown) => value,
      hoisted: (make: () => unknown) => make(),
      setTimeout() {},
      setConfig() {},
      ...stubsOf(globalThis, "Global"),
      ...stubsOf(process.env, "Env"),

      waitFor: async (attempt: () => unknown, options: Loose = {}) => {
        const { timeout, interval } = {
          ...WAIT_FOR,
          ...(typeof options === "number" ? { timeout: options } : options),
        };

        for (let waited = 0; ; waited += interval) {
          try {
            return await attempt();
          } catch (error) {
            if (waited >= timeout) throw error;
          }

          this.clock?.tick(interval);
          await sleep(interval);
        }
      },

      requireActual: (name: string) => modules.actual(name),
      importActual: async (name: string) => modules.actual(name),
      resetModules: () => modules.forget(),
      mock: (name: string, make?: () => unknown) =>
        modules.replace(name, make ?? (() => mocker.generateFromMetadata(mocker.getMetadata(modules.actual(name))))),

      useFakeTimers: (options?: Loose) => {
        jest.useRealTimers();
        this.clock = this.parts.timers.install({
          now: options?.now ?? now(),
          toFake: FAKED.split(" "),
          loopLimit: 1e5,
        });
        return jest;
      },
      useRealTimers: () => void (this.clock = void this.clock?.uninstall()),
      setSystemTime: (time: Date) => (this.clock ? this.clock.setSystemTime(time) : jest.useFakeTimers({ now: time })),
      getTimerCount: () => this.clock.countTimers(),
      clearAllTimers: () => void (this.clock &&= Object.assign(this.clock, { timers: {} })),
      now,
    };

    for (const name of "fn spyOn replaceProperty isMockFunction clearAllMocks resetAllMocks restoreAllMocks".split(
      " ",
    )) {
      jest[name] = mocker[name].bind(mocker);
    }
    for (const [name, method] of Object.entries(TIMER_METHODS)) {
      jest[name] = (time?: number) => void this.clock?.[method](time);
      jest[`${name}Async`] = async (time?: number) => this.clock?.[`${method}Async`](time);
    }

    return Object.assign(jest, { doMock: jest.mock });
  }
}

function stubsOf(holder: object, kind: string): object {
  const originals = new Map<string, PropertyDescriptor | undefined>();
  const define = (name: string, property: PropertyDescriptor | undefined): boolean =>
    property ? Reflect.defineProperty(holder, name, property) : Reflect.deleteProperty(holder, name);

  return {
    [`stub${kind}`]: (name: string, value: unknown): void => {
      if (!originals.has(name)) originals.set(name, Object.getOwnPropertyDescriptor(holder, name));
      define(name, value === undefined ? undefined : { value, writable: true, enumerable: true, configurable: true });
    },
    [`unstubAll${kind}s`]: (): void => {
      for (const [name, property] of originals) define(name, property);
      originals.clear();
    },
  };
}
