// Errors across the wire. One arrives under its own name, as its nearest built-in class and no other, so that no error
// can be of every kind at once. It brings data, and never a method.

import { types } from "node:util";
import { classesOf, define, nameOf } from "./classes.js";
import { found } from "./found.js";
import { list, pairsIn, text } from "./shapes.js";

type ErrorClass = new (...args: unknown[]) => Error;

const BUILTINS = new Map<string, Function>(
  Object.entries({ Error, AggregateError, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError }),
);

/** The nearest built-in class, and then the names of the classes from there down. */
export function pedigreeOf(prototype: unknown): string[] {
  const classes = classesOf(prototype);
  const builtin = classes.findIndex((kind) => BUILTINS.get(nameOf(kind)) === kind);

  return builtin === -1
    ? ["Error"]
    : classes
        .slice(0, builtin + 1)
        .map(nameOf)
        .toReversed();
}

export function isErrorClass(value: unknown): value is ErrorClass {
  return typeof value === "function" && !types.isProxy(value) && (value === Error || value.prototype instanceof Error);
}

/** Its properties as keys and values in turn: first those that are not enumerable, and then those that are. */
export function fieldsOf(error: Error, message: unknown): [unknown[], unknown[]] {
  const fieldAt = (key: string): unknown[] => [key, key === "message" ? message : Reflect.get(error, key)];

  const listed = Object.keys(error).filter((key) => key !== "stack");
  const hidden = ["name", "message", "cause", "errors"].filter((key) => key in error && !listed.includes(key));

  return [hidden.flatMap(fieldAt), listed.flatMap(fieldAt)];
}

/** Makes an error with the other side's own class, if that is known. */
type Construct = (kind: Function, args: unknown[]) => object | undefined;

export class Errors {
  /** What the sender said of where each was thrown. */
  readonly tracebacks = new WeakMap<object, string>();

  private readonly classes = new Map<string, Function>();

  constructor(private readonly construct: Construct) {}

  /** The same pedigree always gives the same class. */
  classFor(pedigree: unknown): Function {
    const [builtin = "", ...names] = list(pedigree).map(text);
    if (names.length > 50) throw new RangeError("too long a pedigree");

    let kind = found(BUILTINS, builtin);
    let key = builtin;

    for (const name of names) {
      key += JSON.stringify(name);
      kind = this.classes.get(key) ?? subclassOf(kind, name, this.construct);
      this.classes.set(key, kind);
    }

    return kind;
  }

  build(pedigree: unknown, traceback: unknown): Error {
    const error: Error = Reflect.construct(Error, [], this.classFor(pedigree));

    this.tracebacks.set(error, text(traceback));
    return error;
  }

  fill(error: Error, hidden: unknown[], listed: unknown[]): void {
    for (const properties of [hidden, listed]) {
      for (const [key, value] of pairsIn(properties)) {
        const isText = key === "name" || key === "message";

        if (key === "stack" || key === "constructor" || typeof value === "function") continue;
        if (!isText || typeof value === "string") define(error, text(key), value, properties === listed);
      }
    }
  }
}

function subclassOf(parent: Function, name: string, construct: Construct): Function {
  if (!isErrorClass(parent)) throw new TypeError("not a class of errors");

  const kind: ErrorClass = class extends parent {
    constructor(...args: unknown[]) {
      super(...args);
      if (new.target === kind) return Object(construct(kind, args) ?? this);
    }
  };

  Object.defineProperty(kind, "name", { value: name });
  define(kind.prototype, "name", name, false);
  return kind;
}
