// Follows the tests' assertions as they run, and describes a failure by its assertion and values.
// No other line of the tests is quoted.

import { types } from "node:util";
import type { Assertion } from "./assertions.js";
import { NO_RESULT, type Call } from "./calls.js";
import { isObject } from "./classes.js";
import { isErrorClass } from "./errors.js";
import {
  clip,
  isError,
  isSolutionsFrame,
  isFromSolution,
  LONGEST_TRACEBACK,
  show,
  showError,
  showTraceback,
} from "./show.js";
import type { TestsPeer } from "./tests-peer.js";

/** The fields are those of Failure in src/check/observation.ts. */
export type Failure = Record<string, string | number | boolean>;

export interface Outcomes {
  /** Told of failures that are not thrown to the top. */
  fail(failure: Failure): void;
  pass(isTestFunction: boolean): void;
  exit(status: unknown): void;
}

/** The words that go before the expected value, by operator. */
const RELATIONS = new Map<string, string>([
  ...["===", "==", "strictEqual", "deepEqual", "deepStrictEqual"].map((name) => [name, ""] as const),
  ...["!==", "!=", "notStrictEqual", "notDeepEqual", "notDeepStrictEqual"].map(
    (name) => [name, "anything but "] as const,
  ),
  ["<", "less than "],
  ["<=", "at most "],
  [">", "more than "],
  [">=", "at least "],
  ["match", "a match for "],
]);

const LOOKALIKES = "They look alike but are not the same: their types differ, or they are two objects and not one.";

/** An assertion that has begun and not yet held. */
interface Evaluation extends Assertion {
  callsBefore: number;
  operands: unknown[];
}

export class Watch {
  /** How many assertions held. */
  held = 0;

  /** Unless the solution is in this process. */
  peer: TestsPeer | undefined;

  /** How many async functions and `then` callbacks that hold assertions have yet to run to their end. */
  underWay = 0;

  /** What was known when each thing was thrown. A test runner reports it much later. */
  private readonly blamed = new WeakMap<object, Failure>();
  private lastThrown: { thrown: unknown; failure: Failure } | undefined;
  private readonly failedAssertions = new WeakSet<object>();

  private readonly evaluations = new Map<number, Evaluation>();
  private current: Evaluation | undefined;

  /** The top-level statement that is running. */
  private statement: { number: number; hasFailed: boolean } | undefined;

  constructor(
    private readonly assertions: readonly Assertion[],
    readonly outcomes: Outcomes,
  ) {}

  /** These go around each top-level statement that asserts, so that the program goes on after one fails. */
  enter(number: number): void {
    this.statement = { number, hasFailed: false };
  }

  leave(...thrown: unknown[]): void {
    if (thrown.length > 0) this.fail({ ...this.describe(thrown[0]), ends_program: true });
    else if (this.statement?.hasFailed === false) this.outcomes.pass(false);

    this.statement = undefined;
  }

  /** Stands for `expect(...)` and what follows it, up to the matcher. It is evaluated before they are. */
  expectation(number: number): (matchers: object) => object {
    const start = this.begin(number);

    return (matchers) =>
      new Proxy({}, { get: (_, name) => this.watched(start, Reflect.get(matchers, name), matchers) });
  }

  /** Stands for the function that an assertion calls. It is evaluated before the arguments are. */
  assertion(number: number, check: Function, self?: unknown): (...args: unknown[]) => unknown {
    return this.watched(this.begin(number), check, self);
  }

  private begin(number: number): Evaluation {
    this.current = { text: "", ...this.assertions[number], callsBefore: this.peer?.callCount ?? 0, operands: [] };
    this.evaluations.set(number, this.current);

    return this.current;
  }

  private watched(evaluation: Evaluation, check: Function, self: unknown): (...args: unknown[]) => unknown {
    const { errorClass } = evaluation;

    const held = (result: unknown): unknown => {
      if (this.current === evaluation) this.current = undefined;
      if (check !== this.consoleAssert || result) this.held += 1;

      return check === this.consoleAssert ? undefined : result;
    };
    const failed = (error: unknown): never => {
      this.blame(error, evaluation);
      throw error;
    };

    return (...args) => {
      this.current = evaluation;

      try {
        // Node would call anything else to ask whether the error is right, and the solution may have supplied it.
        if (this.peer && errorClass && !isErrorClass(args[1]))
          throw new TypeError(`${errorClass} is not a class that extends Error`);

        const result: unknown = Reflect.apply(check, self, args);
        return types.isPromise(result) ? result.then(held, failed) : held(result);
      } catch (error) {
        return failed(error);
      }
    };
  }

  /** The same, for an assertion that is there never to be reached. By its name, `isHoldingAssertions` overlooks it. */
  trap(number: number, check: Function, self?: unknown): (...args: unknown[]) => unknown {
    return this.assertion(number, check, self);
  }

  awaited(callback: (value: unknown) => unknown): (value: unknown) => unknown {
    this.underWay += 1;

    return (value) => {
      this.underWay -= 1;
      return callback(value);
    };
  }

  failing(handler: (error: unknown) => unknown): (error: unknown) => unknown {
    return (error) => {
      this.fail(this.describe(error));
      return handler(error);
    };
  }

  operand(number: number, value: unknown): unknown {
    this.evaluations.get(number)?.operands.push(value);
    return value;
  }

  /** Runs a test function that the tests only defined. */
  async run(test: string, defined: () => unknown): Promise<void> {
    try {
      if ((await defined()) === false) throw new Error("the test returned false");
      this.outcomes.pass(true);
    } catch (error) {
      this.fail({ test, ...this.describe(error) });
    }
  }

  /** Takes the place of console.assert, which by itself only prints. */
  readonly consoleAssert = (holds: unknown, ...words: unknown[]): boolean => {
    // A solution's own only prints, as it does without tests.
    if (holds || isSolutionsFrame(new Error().stack?.split("\n")[2] ?? "")) return Boolean(holds);

    const message = clip(words.map((word) => (typeof word === "string" ? word : show(word))).join(" "));
    const place = this.describePlace();

    this.fail(message || !place.assertion ? { ...place, error: message || "console.assert failed" } : place);
    return false;
  };

  solutionThrew(thrown: unknown, call: Call | undefined): void {
    // An error of the tests' own is only passing through.
    if (this.peer?.objects.handedOut(thrown)) return;

    this.remember(thrown, {
      ...(this.current && { assertion: this.current.text }),
      ...(call && { call: call.describe() }),
      raised: showError(thrown),
      traceback: clip((isObject(thrown) && this.peer?.objects.errors.tracebacks.get(thrown)) || "", LONGEST_TRACEBACK),
    });

    // If the tests catch this, the assertion is over.
    this.current = undefined;
  }

  isFailedAssertion(thrown: unknown): boolean {
    if (!isError(thrown) || this.peer?.objects.numberOf(thrown) !== undefined) return false;

    return this.failedAssertions.has(thrown) || thrown.name === "AssertionError";
  }

  describe(thrown: unknown): Failure {
    const known = isObject(thrown)
      ? this.blamed.get(thrown)
      : this.lastThrown?.thrown === thrown && this.lastThrown?.failure;

    return known || { ...this.describePlace(this.current), ...describeThrown(thrown) };
  }

  after(call = this.peer?.lastCall): Failure {
    return call ? { after: call.describe() } : {};
  }

  /** Where the tests are now. */
  describePlace(evaluation = this.current): Failure {
    const call = this.peer?.lastCall;
    if (!evaluation) return describeCall(call, true);

    const [left, right] = evaluation.operands;
    const compared = evaluation.operands.length === 2 ? describeComparison(evaluation.operator, left, right, call) : {};

    return {
      assertion: evaluation.text,
      ...describeCall(call, (call?.number ?? 0) > evaluation.callsBefore),
      ...compared,
    };
  }

  private fail(failure: Failure): void {
    this.outcomes.fail(this.statement ? { ...failure, statement: this.statement.number } : failure);
    if (this.statement) this.statement.hasFailed = true;

    this.current = undefined;
  }

  private blame(error: unknown, evaluation: Evaluation): void {
    if (!isError(error)) return;

    const earlier = this.blamed.get(error);
    if (earlier) return this.remember(error, { assertion: evaluation.text, ...earlier });

    const { operator, actual, expected, generatedMessage }: Record<string, unknown> = Object(error);

    // To Node, a plain assert(x) is a comparison of x with true.
    const isComparison =
      RELATIONS.has(String(operator)) && (operator !== "==" || /^[\w.]*equal\(/.test(evaluation.text));
    const isSaid = generatedMessage === true && RELATIONS.has(String(operator));

    this.failedAssertions.add(error);
    this.remember(error, {
      ...this.describePlace(evaluation),
      ...(isComparison && describeComparison(String(operator), actual, expected, this.peer?.lastCall)),
      ...(!isSaid && describeThrown(error)),
    });
    this.current = undefined;
  }

  private remember(thrown: unknown, failure: Failure): void {
    if (isObject(thrown)) this.blamed.set(thrown, failure);
    else this.lastThrown = { thrown, failure };
  }
}

function describeThrown(thrown: unknown): Failure {
  return isFromSolution(thrown)
    ? { raised: showError(thrown), traceback: showTraceback(thrown) }
    : { error: showError(thrown) };
}

function describeCall(call: Call | undefined, isFresh: boolean): Failure {
  if (!call) return {};
  if (call.result === NO_RESULT) return { call: call.describe() };

  // The tests may have changed what an earlier call returned.
  return isFresh || !isObject(call.result)
    ? { call: call.describe(), returned: show(call.result) }
    : { after: call.describe() };
}

function describeComparison(
  operator: string | undefined,
  left: unknown,
  right: unknown,
  call: Call | undefined,
): Failure {
  const relation = RELATIONS.get(operator ?? "") ?? "";
  const isReversed = relation === "" && Object.is(call?.result, right) && !Object.is(call?.result, left);
  const [got, wanted] = (isReversed ? [right, left] : [left, right]).map(show);

  return { got: got ?? "", wanted: relation + wanted, ...(relation === "" && got === wanted && { error: LOOKALIKES }) };
}
