// The tests' end of the wire: whom it trusts, and with what.

import { types } from "node:util";
import { Call } from "./calls.js";
import { isObject } from "./classes.js";
import { isErrorClass, pedigreeOf } from "./errors.js";
import { isJudging, substituteFor, type Wishes } from "./methods.js";
import { isBehaviour, isOffered } from "./offers.js";
import { keyOf, THE_MODULE } from "./operations.js";
import { Peer } from "./peer.js";
import { clip } from "./show.js";
import { links, type Link } from "./stand-ins.js";
import type { Fate } from "./wire.js";

/** What the peer needs to know of the tests, and what it tells them. */
export interface Tests {
  wishes: Wishes;

  /** Whether the tests or the prompt define this class. */
  define(kind: Function): boolean;

  /** The solution threw this, or one of its promises was rejected with it. */
  solutionThrew(thrown: unknown, call: Call | undefined): void;

  handedOver(callback: Function): void;
  quotesSource(message: string): boolean;

  /** Makes the solution's call to a function of the tests. */
  callBack(callback: unknown, make: () => unknown): unknown;

  abandoned(why: Fate): never;
}

export class TestsPeer extends Peer {
  override readonly trustsThem = false;

  /** What the tests get for the solution's module, and the entry point behind it. */
  readonly modules = new WeakMap<object, object>();

  lastCall: Call | undefined;
  calls = 0;
  hasHandedOut = false;

  /** Once the wire is in doubt, not even how an object looks is asked for. */
  fate: Fate | "interrupted" | undefined;

  private readonly namedClasses = new Set<string>();
  private readonly supplied = new Map<string, object>();

  /** What was read of each object since the solution last had a reason to change. */
  private readonly readings = new Map<Link, Map<PropertyKey | undefined, unknown>>();

  private readonly callsOf = new Map<number, Call>();

  private drains = 0;
  private drain: "none" | "asked" | "done" = "none";

  constructor(private readonly tests: Tests) {
    super(0);
    this.wire.socket.unref();
  }

  /** The candidate's value for a name. */
  fetch(name: string): unknown {
    let value: unknown;
    try {
      value = this.ask("name", name);
    } catch {
      this.abandon("broken");
    }

    // `assert.throws(f, ParseError)` must not come to mean any error at all.
    if (isErrorClass(value) && value.name !== name)
      return this.objects.errors.classFor([...pedigreeOf(value.prototype), name]);

    const link = isObject(value) ? links.get(value) : undefined;
    if (typeof value === "function" && !link && !isErrorClass(value)) this.abandon("broken");

    if (link) {
      link.suppliedAs = name;
      this.supplied.set(link.name, link.standIn);
    }

    return value;
  }

  /** Whether the candidate has nothing left to do that the tests could notice. If it may, the tests stay to hear. */
  isQuiet(): boolean {
    if (this.drain === "done" || (!this.hasHandedOut && this.objects.waiting.size === 0)) return true;

    this.drain = "asked";
    this.post("drain", ++this.drains);
    this.wire.socket.ref();
    return false;
  }

  /** The call whose promise has not settled, if there is such a promise. */
  unsettled(): { call: Call | undefined } | undefined {
    const [first] = this.objects.waiting.keys();

    return first === undefined ? undefined : { call: this.callsOf.get(first) };
  }

  override call(link: Link, self: unknown, args: unknown[]): unknown {
    return this.recording("", link, args, () => super.call(link, this.receiverFor(link, self), args));
  }

  override construct(link: Link, args: unknown[]): unknown {
    this.nameClass(link.name);

    return this.recording("new ", link, args, () => super.construct(link, args));
  }

  /** An accessor could be on the right side of both bounds in `p.x > 4 && p.x < 6`, so it is read once. */
  override read(link: Link, key?: PropertyKey): unknown {
    if (this.isNamed(link)) return super.read(link, key);
    if (this.shared.changed([]).length > 0) this.readings.clear();

    const known = this.readings.get(link);
    if (known?.has(key)) return known.get(key);

    const value = super.read(link, key);
    this.readings.set(link, (this.readings.get(link) ?? new Map()).set(key, value));
    return value;
  }

  override ask(operation: string, ...operands: unknown[]): unknown {
    try {
      return super.ask(operation, ...operands);
    } finally {
      if (["call", "construct", "set", "delete"].includes(operation)) this.readings.clear();
    }
  }

  override messageOf({ message }: Error): unknown {
    return typeof message === "string" && this.tests.quotesSource(message)
      ? "a function of the tests was misused"
      : message;
  }

  override classNamed(name: string): unknown {
    return this.supplied.get(name);
  }

  override nameClass(name: string): void {
    this.namedClasses.add(name);
  }

  override vet(key: PropertyKey, value: unknown, link?: Link): unknown {
    // `Stack.from(items)` names a class as `new Stack()` does.
    if (link && /^[A-Z]/.test(link.suppliedAs ?? "")) this.nameClass(link.name);

    if (
      typeof value !== "function" ||
      !isJudging(key) ||
      (link && this.isNamed(link)) ||
      this.tests.wishes.hasMethod(key)
    )
      return value;

    return substituteFor(key);
  }

  override coerce(link: Link, hint: string): string | undefined {
    // Only for a template or String(). With another hint, the text would go on to be compared with a number.
    if (hint !== "string" || !(this.isNamed(link) || this.tests.wishes.hasMethod("toString"))) return undefined;

    const converted = this.ask("coerce", link.standIn, hint);
    return typeof converted === "string" ? converted : undefined;
  }

  override textFor({ standIn }: Link): string | undefined {
    const shown = this.fate || this.isBusy ? undefined : this.ask("show", standIn);

    return typeof shown === "string" ? clip(shown) : undefined;
  }

  override offers(value: object): boolean {
    return isOffered(value, (kind) => this.tests.define(kind));
  }

  override keeps(): boolean {
    return false;
  }

  override explain(): string {
    return "";
  }

  override handingOut(value: object): void {
    this.hasHandedOut = true;

    if (typeof value === "function") this.tests.handedOver(value);
  }

  override beforeChanges(): void {
    this.lastCall?.describe();
  }

  override abandon(why: Fate): never {
    this.fate = why;
    return this.tests.abandoned(why);
  }

  protected override hear(kind: string, id: number): void {
    if (kind !== "drained") this.abandon("broken");
    if (this.drain !== "asked" || id !== this.drains) return;

    this.drain = "done";
    this.wire.socket.unref();
  }

  protected override yield(): void {
    this.readings.clear();
    super.yield();
  }

  protected override dispatch(frame: unknown): string {
    const kind = super.dispatch(frame);

    // Whatever this set going, the tests decide afresh when they are next idle.
    if (kind !== "drained" && kind !== "yield") {
      this.drain = "none";
      this.wire.socket.unref();
    }

    return kind;
  }

  protected override settled(id: number, kind: string, result: unknown): void {
    const call = this.callsOf.get(id);
    this.callsOf.delete(id);
    this.lastCall = call ?? this.lastCall;

    if (kind === "rejected") this.tests.solutionThrew(result, call);
    else if (call) call.result = result;
  }

  protected override perform(operation: string, operands: unknown[]): unknown {
    const [target, key] = operands;

    if (operation === "call" || operation === "construct") {
      return this.tests.callBack(target, () => super.perform(operation, operands));
    }

    // A function as text would be the tests' source.
    if (!isObject(target) || operation === "show" || !this.offers(target)) {
      throw new TypeError("this object of the tests offers nothing across the sandbox");
    }

    if ((operation === "set" || operation === "delete") && isBehaviour(operation, target, keyOf(key))) {
      throw new TypeError("a solution may change the data of the tests' objects, but not their methods");
    }

    const vetted = operation === "set" ? [target, key, this.vet(keyOf(key), operands[2])] : operands;
    return super.perform(operation, vetted);
  }

  private receiverFor({ standIn, suppliedAs }: Link, self: unknown): unknown {
    if (!isObject(self) || links.has(self)) return self;
    if (this.modules.has(self)) return suppliedAs === undefined ? this.modules.get(self) : THE_MODULE;

    // In `row.f(row.input)` the row may hold the expected value too.
    const isRow = suppliedAs !== undefined && typeof self !== "function" && Object.values(self).includes(standIn);
    return isRow && !this.tests.wishes.usesThis() ? undefined : self;
  }

  private isNamed({ lineage }: Link): boolean {
    return lineage.some((name) => this.namedClasses.has(name));
  }

  private recording(prefix: string, { lineage }: Link, args: unknown[], make: () => unknown): unknown {
    const call = new Call(prefix + (lineage[0] || "anonymous"), args, ++this.calls);
    this.lastCall = call;

    try {
      const result = make();
      const promised = types.isPromise(result) ? this.objects.numberOf(result) : undefined;

      if (promised !== undefined && this.objects.waiting.has(promised)) this.callsOf.set(promised, call);
      else call.result = result;

      return result;
    } catch (error) {
      this.tests.solutionThrew(error, call);
      throw error;
    } finally {
      // A callback may have made further calls.
      this.lastCall = call;
    }
  }
}
