// One end of the wire between the tests and the candidate. A message is [kind, number, values, table]:
//
//   ask                  the values are an operation and its operands
//   returned, raised     the answer to the ask of that number
//   fulfilled, rejected  what became of the promise of that number
//   yield                the sender's run of synchronous code has ended
//   drain, drained       the tests ask to be told when the candidate has nothing left to do, and are told
//
// Either side may ask while it waits for an answer, which is how callbacks work.

import { types } from "node:util";
import { isObject } from "./classes.js";
import { decodeAll, encodeAll, found, type Parcel } from "./codec.js";
import { Objects } from "./objects.js";
import { OPERATIONS } from "./operations.js";
import { list, number, text } from "./shapes.js";
import { Shared, type Copy } from "./shared.js";
import type { Link } from "./stand-ins.js";
import { Wire, type Fate } from "./wire.js";

interface Message extends Parcel {
  kind: string;
  id: number;
}

/** Taken now, since tests may replace the timers. */
const soon = queueMicrotask;

/** The mechanics that both ends share. Each subclass says whom it trusts with what. */
export abstract class Peer {
  readonly objects: Objects = new Objects(this);
  readonly shared: Shared;

  protected readonly wire = new Wire(
    () => this.serveWhileIdle(),
    (why) => this.abandon(why),
  );

  /** While a message is half read, nothing more may be asked. */
  protected isBusy = false;

  private readonly answers = new Map<number, Message | undefined>();
  private readonly argumentsOf = new WeakMap<object, Copy[]>();
  private asked = 0;
  private hasTurn = false;
  private isTheirTurn = false;

  constructor(parity: 0 | 1) {
    this.shared = new Shared(parity);
  }

  /** Whether they may be asked for any property, without having listed it. */
  abstract readonly trustsThem: boolean;

  /** Whether the other side may use the properties of this object of ours. */
  abstract offers(value: object): boolean;

  /** Whether it stays here behind a handle, although it extends a plain type. */
  abstract keeps(value: object): boolean;

  /** The stack trace that the other side may see. */
  abstract explain(error: Error): string;

  /** Ends this process. Nothing can catch it. */
  abstract abandon(why: Fate): never;

  /** Deals with `drain` or `drained`. */
  protected abstract hear(kind: string, id: number): void;

  /** What we use of a property that the other side gave, to plain data or to the object with this link. */
  vet(_key: PropertyKey, value: unknown, _link?: Link): unknown {
    return value;
  }

  /** What a stand-in comes to as a primitive, if its owner may say. */
  coerce(_link: Link, _hint: string): unknown {
    return undefined;
  }

  /** How a stand-in looks, if its owner may be asked. */
  textFor(_link: Link): string | undefined {
    return undefined;
  }

  /** The message that the other side may see. */
  messageOf(error: Error): unknown {
    return error.message;
  }

  /** Their class of this name, if we have it. */
  classNamed(_name: string): unknown {
    return undefined;
  }

  /** Called when we use a function of theirs as a class. */
  nameClass(_name: string): void {}

  /** Called when the other side first gets a handle to an object of ours. */
  handingOut(_value: object): void {}

  /** Called before data that we had is changed to match theirs. */
  beforeChanges(): void {}

  /** Called when a promise of theirs has been "fulfilled" or "rejected". */
  protected settled(_id: number, _kind: string, _result: unknown): void {}

  call({ standIn }: Link, self: unknown, args: unknown[]): unknown {
    return this.ask("call", standIn, self === globalThis ? undefined : self, ...args);
  }

  construct({ standIn }: Link, args: unknown[]): unknown {
    return this.ask("construct", standIn, ...args);
  }

  /** One property of their object, or without a key the listing of them all. */
  read({ standIn }: Link, key?: PropertyKey): unknown {
    return key === undefined ? this.ask("keys", standIn) : this.ask("get", standIn, key);
  }

  /** Has the other side perform an operation. Returns or throws what it did. */
  ask(operation: string, ...operands: unknown[]): unknown {
    const id = this.asked++;
    const sent = this.send("ask", id, [operation, ...operands]);

    this.answers.set(id, undefined);
    this.keepTurn();

    let answer: Message | undefined;
    while (!(answer = this.answers.get(id))) this.dispatch(this.wire.wait());
    this.answers.delete(id);

    // An async function may still change its arguments.
    const [result] = answer.values;
    const release = (): void => this.shared.release(sent);
    const waiting = types.isPromise(result)
      ? this.objects.waiting.get(this.objects.numberOf(result) ?? NaN)
      : undefined;

    if (waiting) waiting.afterwards.push(release);
    else release();

    if (answer.kind === "raised") throw result;
    return result;
  }

  /** Tells the other side what becomes of a promise of ours. */
  passOn(promise: Promise<unknown>, id: number): void {
    const tell = (kind: string) => (result: unknown) => {
      const watched = this.argumentsOf.get(promise) ?? [];

      this.reply(kind, "rejected", id, result, watched);
      this.argumentsOf.delete(promise);
    };

    void Promise.prototype.then.call(promise, tell("fulfilled"), tell("rejected"));
  }

  /** Acts on an object that we handed out, and never on anything else. */
  protected perform(operation: string, [target, ...operands]: unknown[]): unknown {
    if (!isObject(target) || !this.objects.handedOut(target)) throw new TypeError("that was never handed over");

    return found(OPERATIONS, operation)(target, ...operands);
  }

  /** Sends a message that expects no answer. */
  protected post(kind: string, id: number, values: unknown[] = [], watched: readonly Copy[] = []): void {
    this.shared.release(this.send(kind, id, values, watched));
  }

  /** Returns the data that went with it, for the caller to release. */
  private send(kind: string, id: number, values: unknown[], watched: readonly Copy[] = []): Copy[] {
    const parcel = encodeAll(this, values, watched);

    this.wire.send([kind, id, parcel.values, parcel.table]);
    return parcel.copies;
  }

  /** As every message does, this carries the data that has changed. */
  protected yield(): void {
    this.post("yield", 0);
  }

  protected dispatch(frame: unknown): string {
    const message = this.decode(frame);
    const { kind, id, values, copies } = message;

    if (kind === "ask") {
      this.answer(message);
      return kind;
    }

    this.shared.release(copies);

    if (kind === "returned" || kind === "raised") {
      if (!this.answers.has(id) || this.answers.get(id)) this.abandon("broken");
      this.answers.set(id, message);
    } else if (kind === "fulfilled" || kind === "rejected") {
      if (!this.objects.settle(id, kind, values[0])) this.abandon("broken");
      this.settled(id, kind, values[0]);
    } else if (kind === "yield") {
      this.isTheirTurn = false;
    } else {
      this.hear(kind, id);
    }

    return kind;
  }

  /**
   * In one process, no timer or promise of ours would run between two calls that the other side makes in a row. So
   * after an ask, this waits until they yield.
   */
  private serveWhileIdle(): void {
    for (let frame = this.wire.take(); frame !== undefined; frame = this.wire.take()) {
      this.isTheirTurn = Array.isArray(frame) && frame[0] === "ask";
      this.dispatch(frame);

      while (this.isTheirTurn) this.dispatch(this.wire.wait());
    }
  }

  private keepTurn(): void {
    if (this.hasTurn) return;
    this.hasTurn = true;

    soon(() => {
      this.hasTurn = false;
      this.yield();

      // What came in behind an answer would otherwise wait for the next bytes.
      this.serveWhileIdle();
    });
  }

  private decode(frame: unknown): Message {
    this.isBusy = true;

    try {
      const [kind, id, values, table] = list(frame);
      return { kind: text(kind), id: number(id), ...decodeAll(this, values, table) };
    } catch {
      return this.abandon("broken");
    } finally {
      this.isBusy = false;
    }
  }

  private answer({ id, values: [operation, ...operands], copies }: Message): void {
    let [kind, result]: [string, unknown] = ["returned", undefined];

    try {
      result = this.perform(text(operation), operands);
    } catch (error) {
      [kind, result] = ["raised", error];
    }

    if (types.isPromise(result) && !this.objects.handedOut(result)) {
      this.shared.hold(copies);
      this.argumentsOf.set(result, copies);
    }

    this.reply(kind, "raised", id, result, copies);
  }

  /** Sends a result, or else why it cannot be sent, and releases the data that was watched. */
  private reply(kind: string, failure: string, id: number, result: unknown, watched: readonly Copy[]): void {
    try {
      this.post(kind, id, [result], watched);
    } catch (error) {
      this.post(failure, id, [error]);
    }

    this.shared.release(watched);
  }
}
