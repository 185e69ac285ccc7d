// The tests' functions that the solution has been given. It must not skip their assertions, or read their source.

import { isHoldingAssertions } from "./assertions.js";
import type { Call } from "./calls.js";

/** Taken now, since `hideSources` replaces it. */
const realToString: Function = Reflect.get(Function.prototype, "toString");

/** V8 cuts a long source short in a message, but keeps more of its start than this. */
const TELLING_START = 16;

export function sourceOf(callback: Function): string {
  return Reflect.apply(realToString, callback, []);
}

export class Callbacks {
  /** Those with assertions in them that have not yet been run, and the calls that they were given to. */
  readonly unheard = new Map<unknown, Call | undefined>();

  private readonly given = new WeakSet<object>();
  private readonly starts = new Set<string>();

  /** `helpers` are the names of the tests' own functions that assert. */
  constructor(private readonly helpers: ReadonlySet<string>) {}

  add(callback: Function, call: Call | undefined): void {
    const source = sourceOf(callback);
    const isClass = Object.getOwnPropertyDescriptor(callback, "prototype")?.writable === false;

    this.given.add(callback);
    this.starts.add(source.slice(0, TELLING_START));
    if (!isClass && isHoldingAssertions(source, this.helpers)) this.unheard.set(callback, call);
  }

  /** A solution could hand a callback to another, such as `x => x + 1`, which would turn it into text. */
  hideSources(): void {
    const { given } = this;

    Reflect.set(Function.prototype, "toString", function (this: Function): string {
      return given.has(this) ? "function () { [hidden] }" : sourceOf(this);
    });
  }

  /** V8 quotes a function in its own messages, as in "x => x + 1 is not a constructor". */
  quotesSource(message: string): boolean {
    return [...this.starts].some((start) => message.includes(start));
  }
}
