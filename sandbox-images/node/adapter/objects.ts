// What is not data stays with its owner, under a number. The other side gets something that stands for it.

import { types } from "node:util";
import { isObject, lineageOf, nameOf } from "./classes.js";
import { found } from "./found.js";
import { Errors, fieldsOf, isErrorClass, pedigreeOf } from "./errors.js";

import { list, number, text } from "./shapes.js";
import { isError } from "./show.js";
import { Link, type LinkOwner } from "./stand-ins.js";

type Convert = (value: unknown) => unknown;

interface Waiting {
  fulfilled(value: unknown): void;
  rejected(reason: unknown): void;
}

export interface ObjectsOwner extends LinkOwner {
  explain(error: Error): string;
  messageOf(error: Error): unknown;
  handingOut(value: object): void;
  passOn(promise: Promise<unknown>, id: number): void;
}

export class Objects {
  readonly errors = new Errors((kind, args) => this.constructTheirs(kind, args));

  /** Their promises that have not settled, by number. */
  readonly waiting = new Map<number, Waiting>();

  private readonly ours = new Map<number, unknown>();
  private readonly ourNumbers = new Map<unknown, number>();
  private readonly theirs = new Map<number, unknown>();
  private readonly theirNumbers = new Map<unknown, number>();

  constructor(private readonly peer: ObjectsOwner) {}

  handedOut(value: unknown): boolean {
    return this.ourNumbers.has(value);
  }

  numberOf(theirs: object): number | undefined {
    return this.theirNumbers.get(theirs);
  }

  /** Has something of ours go back as the thing of theirs that it covers. */
  cover(theirs: object, covering: object): void {
    if (this.theirNumbers.has(theirs)) this.theirNumbers.set(covering, this.theirNumbers.get(theirs) ?? NaN);
  }

  /** Returns whether there was such a promise to settle. */
  settle(theirs: number, how: "fulfilled" | "rejected", result: unknown): boolean {
    const waiting = this.waiting.get(theirs);
    this.waiting.delete(theirs);

    waiting?.[how](result);
    return waiting !== undefined;
  }

  /** How to refer to something that has crossed before, in either direction. */
  nameFor(value: unknown): unknown[] | undefined {
    if (this.theirNumbers.has(value)) return ["yours", this.theirNumbers.get(value)];

    return this.ourNumbers.has(value) ? ["mine", this.ourNumbers.get(value)] : undefined;
  }

  describe(value: unknown, encode: Convert): unknown[] {
    const known = this.nameFor(value);
    if (known) return known;

    const pedigree = isErrorClass(value) ? pedigreeOf(value.prototype) : undefined;
    if (pedigree?.length === 1) return ["builtin_error", pedigree];

    const own = this.ours.size;
    this.ours.set(own, value);
    this.ourNumbers.set(value, own);

    if (!isObject(value)) return ["symbol", own, typeof value === "symbol" ? (value.description ?? "") : ""];

    if (isError(value)) {
      const properties = fieldsOf(value, this.peer.messageOf(value)).map((some) => some.map(encode));
      return ["error", own, pedigreeOf(Object.getPrototypeOf(value)), this.peer.explain(value), ...properties];
    }

    this.peer.handingOut(value);

    if (pedigree) return ["error_class", own, pedigree];

    if (types.isPromise(value)) {
      this.peer.passOn(value, own);
      return ["promise", own];
    }

    return typeof value === "function"
      ? ["function", own, [nameOf(value)], Number.isInteger(value.length) ? value.length : 0]
      : ["object", own, lineageOf(Object.getPrototypeOf(value))];
  }

  /** The same thing always gets the same stand-in, so `===` keeps its meaning. */
  resolve(tag: string, [first, ...fields]: unknown[], decode: Convert): unknown {
    if (tag === "builtin_error") return this.errors.classFor(list(first).slice(0, 1));
    if (tag === "yours") return found(this.ours, number(first));

    const theirs = number(first);
    const remember = <Value>(value: Value): Value => {
      this.theirs.set(theirs, value);
      this.theirNumbers.set(value, theirs);
      return value;
    };

    if (tag === "mine") return found(this.theirs, theirs);
    if (this.theirs.has(theirs)) throw new RangeError("that number is taken");

    switch (tag) {
      case "symbol":
        return remember(Symbol(text(fields[0])));

      case "error_class":
        if (list(fields[0]).length < 2) throw new TypeError("that class is built in");
        return remember(this.errors.classFor(fields[0]));

      case "error": {
        const error = remember(this.errors.build(fields[0], fields[1]));

        this.errors.fill(error, list(fields[2]).map(decode), list(fields[3]).map(decode));
        return error;
      }

      case "promise":
        return remember(new Promise((fulfilled, rejected) => this.waiting.set(theirs, { fulfilled, rejected })));

      case "function":
      case "object": {
        const [lineage, arity] = fields;
        const names = list(lineage).map(text);

        return remember(new Link(this.peer, names, tag === "function" ? number(arity) : undefined).standIn);
      }

      default:
        throw new TypeError("there is no such tag");
    }
  }

  /** Has the owner of a class of errors run its real constructor. */
  private constructTheirs(kind: Function, args: unknown[]): object | undefined {
    const made = this.theirNumbers.has(kind) ? this.peer.ask("construct", kind, ...args) : undefined;

    return isError(made) && made instanceof kind ? made : undefined;
  }
}
