// The tests' end of the wire: whom it trusts, and with what.

import { EventEmitter } from "node:events";
import { types } from "node:util";
import { Call } from "./calls.js";
import { classesOf, isObject } from "./classes.js";
import { isErrorClass, pedigreeOf } from "./errors.js";
import { asksFor, isJudging, substituteFor } from "./methods.js";
import { keyOf } from "./operations.js";
import { Peer } from "./peer.js";
import { clip } from "./show.js";
import type { Link } from "./stand-ins.js";
import type { Fate } from "./wire.js";

/** What the peer needs to know of the tests, and what it tells them. */
export interface Tests {
  prompt: string;

  /** Whether the tests or the prompt define this class. */
  define(kind: Function): boolean;

  /** The solution threw this, or one of its promises was rejected with it. */
  solutionThrew(thrown: unknown, call: Call | undefined): void;

  /** A function of the tests was handed over, was called, or threw to the solution. */
  handedOver(callback: Function): void;
  calledBack(callback: unknown): void;
  callbackThrew(thrown: unknown): void;

  abandoned(why: Fate): never;
}

export class TestsPeer extends Peer {
  /** Never sent as the `this` of a call. */
  readonly modules = new WeakSet<object>();

  lastCall: Call | undefined;
  calls = 0;

  /** Once the wire is in doubt, not even how an object looks is asked for. */
  fate: Fate | "interrupted" | undefined;

  private readonly namedClasses = new Set<string>();
  private readonly callsOf = new Map<number, Call>();
  private hasHandedOut = false;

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

    const link = isObject(value) ? this.objects.links.get(value) : undefined;
    if (typeof value === "function" && !link && !isErrorClass(value)) this.abandon("broken");
    if (link && /^[A-Z]/.test(name)) link.isSupplied = true;

    return value;
  }

  /** Whether the candidate has nothing left to do that the tests could notice. If it may, the tests stay to hear. */
  isQuiet(): boolean {
    if (this.drain === "done" || (!this.hasHandedOut && this.objects.waiting.size === 0)) return true;

    this.drain = "asked";
    this.shared.release(this.send("drain", ++this.drains));
    this.wire.socket.ref();
    return false;
  }

  /** The call whose promise has not settled, if there is such a promise. */
  unsettled(): { call: Call | undefined } | undefined {
    const [first] = this.objects.waiting.keys();

    return first === undefined ? undefined : { call: this.callsOf.get(first) };
  }

  override call(standIn: object, self: unknown, args: unknown[]): unknown {
    const isModule = isObject(self) && this.modules.has(self);

    return this.recording("", standIn, args, () => super.call(standIn, isModule ? undefined : self, args));
  }

  override construct(standIn: object, args: unknown[]): unknown {
    this.nameClass(this.objects.links.get(standIn)?.lineage[0] ?? "");

    return this.recording("new ", standIn, args, () => super.construct(standIn, args));
  }

  override nameClass(name: string): void {
    this.namedClasses.add(name);
  }

  override vet(key: PropertyKey, value: unknown, link?: Link): unknown {
    // `Stack.from(items)` names a class as `new Stack()` does.
    if (link?.isSupplied) this.nameClass(link.lineage[0] ?? "");

    if (
      typeof value !== "function" ||
      !isJudging(key) ||
      (link && this.isNamed(link)) ||
      asksFor(this.tests.prompt, key)
    )
      return value;

    return substituteFor(key);
  }

  override coerce(standIn: object, hint: string): string | undefined {
    const link = this.objects.links.get(standIn);

    // Only for a template or String(). With another hint, the text would go on to be compared with a number.
    if (hint !== "string" || !link || !(this.isNamed(link) || asksFor(this.tests.prompt, "toString"))) return undefined;

    const converted = this.ask("coerce", standIn, hint);
    return typeof converted === "string" ? converted : undefined;
  }

  override textFor(standIn: object): string | undefined {
    const shown = this.fate || this.isBusy ? undefined : this.ask("show", standIn);

    return typeof shown === "string" ? clip(shown) : undefined;
  }

  /** Not functions, modules or a library's objects: their properties reach too far. */
  override offers(value: object): boolean {
    if (typeof value === "function" || types.isProxy(value) || types.isModuleNamespaceObject(value)) return false;
    if (types.isGeneratorObject(value) || types.isMapIterator(value) || types.isSetIterator(value)) return true;
    if (Object.prototype.toString.call(value) === "[object Array Iterator]") return true;

    const classes = classesOf(Object.getPrototypeOf(value));
    if (classes[0] === EventEmitter || classes[0] === AbortSignal) return true;

    return classes[0] ? this.tests.define(classes[0]) : Object.prototype.toString.call(value) === "[object Object]";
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

    if (operation === "call" || operation === "construct") return this.callBack(operation, operands);

    // A function as text would be the tests' source.
    if (!isObject(target) || operation === "show" || !this.offers(target)) {
      throw new TypeError("this object of the tests offers nothing across the sandbox");
    }

    if ((operation === "set" || operation === "delete") && this.isBehaviour(target, keyOf(key))) {
      throw new TypeError("a solution may change the data of the tests' objects, but not their methods");
    }

    const vetted = operation === "set" ? [target, key, this.vet(keyOf(key), operands[2])] : operands;
    return super.perform(operation, vetted);
  }

  private callBack(operation: string, operands: unknown[]): unknown {
    this.tests.calledBack(operands[0]);

    try {
      const result = super.perform(operation, operands);
      if (types.isPromise(result)) result.catch((reason: unknown) => this.tests.callbackThrew(reason));

      return result;
    } catch (error) {
      this.tests.callbackThrew(error);
      throw error;
    }
  }

  /** Whether changing this property would change what the tests' own code does. */
  private isBehaviour(target: object, key: PropertyKey): boolean {
    const current: unknown = Reflect.get(target, key);

    return typeof key === "symbol" || (typeof current === "function" && !this.objects.links.has(current));
  }

  private isNamed({ lineage }: Link): boolean {
    return lineage.some((name) => this.namedClasses.has(name));
  }

  private recording(prefix: string, standIn: object, args: unknown[], make: () => unknown): unknown {
    const call = new Call(prefix + (this.objects.links.get(standIn)?.lineage[0] || "the function"), args, ++this.calls);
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
