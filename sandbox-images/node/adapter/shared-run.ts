// The tests in the solution's own process, as their author ran them.

import { resolve } from "node:path";
import { exit, report } from "./host.js";
import { load, loadThrough, needsImporting, type LookUp, type SolutionJob } from "./load.js";
import { isSolution } from "./names.js";
import { solutionFiles } from "./show.js";
import { TestRun, type TestsJob } from "./test-run.js";
import type { Failure } from "./watch.js";

export interface SharedJob extends TestsJob, SolutionJob {
  /** The draft's files, of which there may be none if the tests are only to be listed, and whether the tests have any. */
  paths: string[];
  has_files: boolean;
}

/** Stands in for a solution that is not there. */
const ANYTHING: object = new Proxy(Object.bind(undefined), {
  get: (_, key) =>
    key === Symbol.toPrimitive
      ? () => ""
      : key === Symbol.iterator
        ? [].values.bind([])
        : key === "then"
          ? undefined
          : ANYTHING,
  apply: () => ANYTHING,
  construct: () => ANYTHING,
});

export class SharedRun extends TestRun<SharedJob> {
  private solution: LookUp | undefined = this.job.paths.length === 0 ? () => ANYTHING : undefined;
  private readonly intervals: NodeJS.Timeout[] = [];

  override async run(): Promise<void> {
    const { job, names, program } = this;
    const listed = [...program.testFunctions];

    solutionFiles.push(...job.paths.map((path) => resolve(path)));
    if (job.collect) names.nodeTest = listingInto(listed);

    // Only Node's own import is true to an ES module. But then the tests cannot replace or share what it imports.
    const isImported = job.entry_point !== "" || program.modules.some((name) => isSolution(name, job.module));

    if (!this.solution && isImported && needsImporting(job.main) && !job.has_files && !program.replacesModules) {
      const stopNoting = this.noteIntervals();
      this.solution = await load({ ...job, preamble: "" }).finally(stopNoting);
    }

    await super.run();

    if (job.collect) {
      report("collected", { names: [...listed, ...(names.jest?.names() ?? [])] });
      this.end("finished");
    }

    // A solution's own clock must not keep a finished program from ending.
    if (!program.hasRunner && this.watch.underWay === 0) for (const interval of this.intervals) interval.unref();
  }

  protected override lookUp(name: string): unknown {
    if (!this.solution) {
      const stopNoting = this.noteIntervals();
      this.solution = loadThrough(this.job, this.names.modules);
      stopNoting();
    }

    return this.solution(name);
  }

  protected override isQuiet(): boolean {
    return true;
  }

  protected override looseEnd(): Failure | undefined {
    const isIdle = this.program.asserts && this.isThrough && !this.program.hasRunner && !this.job.collect;

    return isIdle && this.passed + this.failed + this.watch.held === 0
      ? { error: "None of the tests' assertions was run." }
      : undefined;
  }

  protected override summary(): object {
    return {};
  }

  /** Whoever ends the process before the tests have, it gets no closing message. */
  protected override exiting(status: number): never {
    return this.isConcluded ? super.exiting(status) : (process.removeAllListeners("exit"), exit(status));
  }

  private noteIntervals(): () => void {
    const real = setInterval;
    const noting = new Proxy(real, {
      apply: (_, self, args) => this.intervals[this.intervals.push(Reflect.apply(real, self, args)) - 1],
    });

    globalThis.setInterval = noting;
    return () => {
      if (globalThis.setInterval === noting) globalThis.setInterval = real;
    };
  }
}

/** A node:test that runs nothing but the bodies of suites. */
function listingInto(names: string[]): object {
  const register = (isSuite: boolean): Function => {
    const add = (...args: unknown[]): void => {
      const body = args.find((given) => typeof given === "function");
      const { skip, todo }: Record<string, unknown> = Object(args.find((given) => typeof given === "object"));

      if (skip || todo) return;
      if (isSuite) body?.();
      else names.push(typeof args[0] === "string" ? args[0] : (body?.name ?? ""));
    };

    return Object.assign(add, { only: add, skip() {}, todo() {} });
  };

  const [test, describe] = [register(false), register(true)];
  const others = { before: ANYTHING, after: ANYTHING, beforeEach: ANYTHING, afterEach: ANYTHING, mock: ANYTHING };

  return Object.assign(test, { test, it: test, describe, suite: describe, ...others });
}
