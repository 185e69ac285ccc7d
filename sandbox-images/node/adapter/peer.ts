// One end of the wire between the tests and the candidate. A message is [kind, number, values, table]:
//
//   ask                  the values are an operation and its operands
//   returned, raised     the answer to the ask of that number
//   fulfilled, rejected  what became of the promise of that number
//   unsendable           something cannot cross, and the value says what
//   yield                the sender's run of synchronous code has ended
//   drain, drained       the tests ask to be told when the candidate has nothing left to do, and are told
//
// Either side may ask while it waits for an answer, which is how callbacks work.

import { types } from "node:util";
import { isObject } from "./classes.js";
import { Copies, decodeAll, encodeAll } from "./codec.js";
import { found } from "./found.js";
import { Objects } from "./objects.js";
import { OPERATIONS } from "./operations.js";
import { list, number, text } from "./shapes.js";
import { clip, showError } from "./show.js";
import type { Link } from "./stand-ins.js";
import { Wire, type Fate } from "./wire.js";

interface Message {
  kind: string;
  id: number;
  values: unknown[];
  copies: Copies;
}

/** Taken now, since tests may replace the timers. */
const soon = queueMicrotask;

/** The mechanics that both ends share. Each subclass says whom it trusts with what. */
export abstract class Peer {
  readonly objects: Objects = new Objects(this);

  /** Until something is converted or held behind a handle, a copy is all that has come. */
  isFaithful = true;

  protected readonly wire = new Wire(
    () => this.serveWhileIdle(),
    (why) => this.abandon(why),
  );

  /** While a message is half read, nothing more may be asked. */
  protected isBusy = false;

  private readonly calls = new Map<number, { copies: Copies; answer?: Message }>();

  /** An async function may still change its arguments. These are kept until its promise settles: theirs, and ours. */
  private readonly lent = new Map<number, Copies>();
  private readonly borrowed = new Map<unknown, { copies?: Copies }>();

  private asked = 0;
  private hasTurn = false;
  private isTheirTurn = false;

  /** Whether they may be asked for any property, without having listed it. */
  abstract readonly trustsThem: boolean;

  /** Whether it stays here behind a handle, although it extends a plain type. */
  abstract keeps(value: object): boolean;

  /** The stack trace that the other side may see. */
  abstract explain(error: Error): string;

  /** Ends this process. Nothing can catch it. */
  abstract abandon(why: Fate): never;

  /** Ends the run, since this cannot cross. Nothing can catch it. */
  abstract refuse(operation: string): never;

  /** Deals with `drain` or `drained`. */
  protected abstract hear(kind: string, id: number): void;

  /** What we use of a property that the other side gave, to plain data or to the object with this link. */
  vet(_key: PropertyKey, value: unknown, _link?: Link): unknown {
    return value;
  }

  /** What a stand-in comes to as a primitive. */
  coerce({ standIn }: Link, hint: string): unknown {
    return this.ask("coerce", standIn, hint);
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
    const call: { copies: Copies; answer?: Message } = { copies: new Copies() };

    this.post("ask", id, [operation, ...operands], call.copies);
    this.calls.set(id, call);
    this.keepTurn();

    while (!call.answer) this.dispatch(this.wire.wait());
    this.calls.delete(id);

    const [result] = call.answer.values;
    if (call.answer.kind === "raised") throw result;
    return result;
  }

  /** Tells the other side what becomes of a promise of ours. */
  passOn(promise: Promise<unknown>, id: number): void {
    const tell = (kind: string) => (result: unknown) => {
      const copies = this.borrowed.get(promise)?.copies;

      this.borrowed.delete(promise);
      this.reply(kind, id, result, copies);
    };

    this.borrowed.set(promise, {});
    void Promise.prototype.then.call(promise, tell("fulfilled"), tell("rejected"));
  }

  /** Acts on an object that we handed out, and never on anything else. */
  protected perform(operation: string, [target, ...operands]: unknown[]): unknown {
    if (!isObject(target) || !this.objects.handedOut(target)) throw new TypeError("that was never handed over");

    return found(OPERATIONS, operation)(target, ...operands);
  }

  protected post(kind: string, id: number, values: unknown[] = [], copies = new Copies()): void {
    this.wire.send([kind, id, ...encodeAll(this, values, copies)]);
  }

  protected yield(): void {
    this.post("yield", 0);
  }

  protected dispatch(frame: unknown): string {
    const message = this.decode(frame);
    const { kind, id, values, copies } = message;
    const [result] = values;

    if (kind === "ask") {
      this.answer(message);
    } else if (kind === "returned" || kind === "raised") {
      const call = this.calls.get(id);
      if (!call || call.answer) this.abandon("broken");
      call.answer = message;

      const promised = types.isPromise(result) ? this.objects.numberOf(result) : undefined;
      if (promised !== undefined && this.objects.waiting.has(promised)) this.lent.set(promised, copies);
    } else if (kind === "fulfilled" || kind === "rejected") {
      if (!this.objects.settle(id, kind, result)) this.abandon("broken");
      this.lent.delete(id);
      this.settled(id, kind, result);
    } else if (kind === "unsendable") {
      this.refuse(typeof result === "string" ? clip(result) : "");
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
      const isAnswer = kind === "returned" || kind === "raised";
      const isSettling = kind === "fulfilled" || kind === "rejected";
      const copies =
        (isAnswer ? this.calls.get(number(id))?.copies : isSettling && this.lent.get(number(id))) || new Copies();

      return { kind: text(kind), id: number(id), copies, values: decodeAll(this, values, table, copies) };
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

    this.reply(kind, id, result, copies);

    if (this.borrowed.has(result)) this.borrowed.set(result, { copies });
  }

  private reply(kind: string, id: number, result: unknown, copies: Copies | undefined): void {
    try {
      this.post(kind, id, [result], copies);
    } catch (error) {
      this.post("unsendable", id, [`a value that cannot be sent (${showError(error)})`]);
    }
  }
}
