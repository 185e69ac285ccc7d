// The tests' process. It tells the host of each failure, and then how the tests ended.

import type { TestEvent } from "node:test/reporters";
import { types } from "node:util";
import { compileFunction, runInThisContext } from "node:vm";
import { WATCH } from "./assertions.js";
import { Callbacks, sourceOf } from "./callbacks.js";
import type { Call } from "./calls.js";
import { exit, report } from "./host.js";
import { Wishes } from "./methods.js";
import { Names } from "./names.js";
import { boundIn, NAMES, readProgram, type TestProgram } from "./program.js";
import { clip, isError, showError } from "./show.js";
import { TestsPeer, type Tests } from "./tests-peer.js";
import { Watch, type Failure } from "./watch.js";
import type { Fate } from "./wire.js";

export interface TestsJob {
  code: string;
  language: string;
  entry_point: string;
  preamble: string;
  prompt: string;
}

const MOST_FAILURES_SHOWN = 20;

export class TestRun implements Tests {
  readonly wishes: Wishes;

  private readonly peer = new TestsPeer(this);
  private readonly program: TestProgram;
  private readonly watch: Watch;
  private readonly callbacks: Callbacks;

  private readonly reported = new Set<unknown>();
  private failed = 0;
  private hasEnded = false;

  /** The program has run to its last line. */
  private isThrough = false;

  constructor(private readonly job: TestsJob) {
    this.wishes = new Wishes(job.prompt, job.entry_point);

    try {
      this.program = readProgram(job.code, job.language);
      runInThisContext(job.preamble, "<prompt>");
    } catch (error) {
      this.end("invalid", showError(error));
    }

    this.watch = new Watch(this.program.assertions, this.peer, (failure) => this.fail(failure));
    this.callbacks = new Callbacks(this.program.helpers);
  }

  async run(): Promise<void> {
    const names = new Names(this.peer, this.job.entry_point);
    this.listen();

    try {
      const scope = names.scopeFor(this.program, boundIn(this.job.preamble)).set(WATCH, this.watch).set(NAMES, names);
      const tests = compileFunction(`return (async function () {${this.program.body}\n})();`, [...scope.keys()], {
        filename: "<tests>",
      });

      await Reflect.apply(tests, undefined, [...scope.values()]);
      this.isThrough = true;
    } catch (error) {
      this.record(error);
      this.end("finished");
    }
  }

  define(kind: Function): boolean {
    const source = sourceOf(kind);

    return this.program.body.includes(source) || this.job.preamble.includes(source);
  }

  solutionThrew(thrown: unknown, call: Call | undefined): void {
    this.watch.solutionThrew(thrown, call);
  }

  handedOver(callback: Function): void {
    this.callbacks.add(callback, this.peer.lastCall);
  }

  quotesSource(message: string): boolean {
    return this.callbacks.quotesSource(message);
  }

  /** A solution must not be able to catch an assertion that failed, or to trip a callback before its assertions. */
  callBack(callback: unknown, make: () => unknown): unknown {
    const heldBefore = this.watch.held;

    const returned = (): void => void this.callbacks.unheard.delete(callback);
    const threw = (thrown: unknown): void => {
      if (this.watch.isFailedAssertion(thrown)) this.record(thrown);
      else if (this.watch.held > heldBefore) returned();
    };

    try {
      const result = make();

      if (types.isPromise(result)) void result.then(returned, threw);
      else returned();

      return result;
    } catch (error) {
      threw(error);
      throw error;
    }
  }

  abandoned(why: Fate | "interrupted"): never {
    this.peer.fate = why;

    try {
      report("under_way", this.watch.describePlace());
    } finally {
      this.end(why);
    }
  }

  private listen(): void {
    this.callbacks.hideSources();
    Object.assign(console, { assert: this.watch.consoleAssert });
    Object.assign(globalThis, { __tillgreen_hear: (event: TestEvent) => this.hear(event) });

    const onStray = (error: unknown): void => {
      this.record(error);
      this.end("finished");
    };
    process.on("uncaughtException", onStray).on("unhandledRejection", onStray);
    process.on("SIGUSR2", () => this.abandoned("interrupted"));
    process.on("exit", (status) => this.exiting(status));

    // node:test gives up on its tests when the event loop is empty, so it must not hear of that while they wait for the solution.
    const emit = process.emit.bind(process);
    let isConcluded = false;

    Reflect.set(process, "emit", (event: string, ...args: unknown[]): unknown => {
      if (event === "beforeExit" && !this.peer.isQuiet()) return false;
      if (event === "beforeExit" && !isConcluded) {
        isConcluded = true;
        this.lookForLooseEnds();
      }

      return Reflect.apply(emit, undefined, [event, ...args]);
    });
  }

  /** Node takes a program that waits for what will never come for one that has finished. */
  private lookForLooseEnds(): void {
    const unsettled = this.peer.unsettled();
    const [uncalled] = this.callbacks.unheard;
    const isAllSkipped = this.peer.hasHandedOut && this.program.asserts && this.watch.held === 0 && this.failed === 0;
    const after = (call: Call | undefined): Failure => (call ? { after: call.describe() } : {});

    if (unsettled) {
      this.fail({ error: "A promise that the solution made never settled.", ...after(unsettled.call) });
    } else if (uncalled || (isAllSkipped && this.isThrough)) {
      const error = "The solution never called a callback that holds assertions, or not as it should.";
      this.fail({ error, ...after(uncalled?.[1] ?? this.peer.lastCall) });
    } else if (!this.isThrough || this.watch.underWay > 0) {
      this.fail({
        error: "The tests were left waiting for something that never happened.",
        ...after(this.peer.lastCall),
      });
    }
  }

  private hear(event: TestEvent): void {
    if (event.type !== "test:pass" && event.type !== "test:fail") return;
    if (event.data.skip !== undefined || event.data.todo !== undefined) return;

    if (event.type === "test:pass") {
      if (event.data.details.type !== "suite") this.watch.passed += 1;
      return;
    }

    const { error } = event.data.details;
    const kind: unknown = Reflect.get(error, "failureType");

    // The tests that did fail are reported by themselves. Those that never ran stay hidden.
    if (this.failed > 0 && (kind === "subtestsFailed" || kind === "cancelledByParent")) return;

    const isThrown = kind === "testCodeFailure" || isError(error.cause);
    this.record(isThrown ? error.cause : new Error(error.message), clip(event.data.name));
  }

  private record(thrown: unknown, test = ""): void {
    if (isError(thrown) && this.reported.has(thrown)) return;

    this.reported.add(thrown);
    this.failed += 1;
    if (this.failed <= MOST_FAILURES_SHOWN) report("failure", { test, ...this.watch.describe(thrown) });
  }

  private fail(failure: Failure): void {
    this.failed += 1;
    if (this.failed <= MOST_FAILURES_SHOWN) report("failure", failure);
  }

  /** The tests' own exit status counts, and 0 is reaching the end. */
  private exiting(status: number): void {
    if (status !== 0 && this.failed === 0 && !this.hasEnded) this.fail({ error: `the tests exited with ${status}` });

    this.end("finished");
  }

  private end(how: string, problem = ""): never {
    // Should the stack have run out on the way here, the tests may have caught that and carried on.
    const ending = this.peer.fate ?? how;

    try {
      if (!this.hasEnded) {
        report("end", {
          how: ending,
          used: this.peer.calls > 0,
          passed: this.watch ? this.watch.held + this.watch.passed : 0,
          failed: this.failed,
          problem,
        });
      }
      this.hasEnded = true;
    } finally {
      process.removeAllListeners("exit");
      exit(ending === "finished" && this.failed === 0 ? 0 : 1);
    }
  }
}
