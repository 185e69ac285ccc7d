// What can be done with an object on the other side of the wire. It can be called, and its properties can be read and
// written. It is never asked whether it has a name of our choosing, or what it comes to as a number.

import { inspect } from "node:util";
import { define, isObject } from "./classes.js";

/** The symbols that say how to convert or recognise an object are always ours to answer for. */
const NEVER_FORWARDED: unknown[] = [
  Symbol.toPrimitive,
  Symbol.toStringTag,
  Symbol.hasInstance,
  inspect.custom,
  "constructor",
  "__proto__",
];

/** By the name of the class, so that two instances of one can be deeply equal. */
const prototypes = new Map<string, object>();

/** What a stand-in asks of our end of the wire. peer.ts explains each. */
export interface LinkOwner {
  readonly trustsThem: boolean;
  ask(operation: string, ...operands: unknown[]): unknown;
  call(link: Link, self: unknown, args: unknown[]): unknown;
  construct(link: Link, args: unknown[]): unknown;
  read(link: Link, key?: PropertyKey): unknown;
  vet(key: PropertyKey, value: unknown, link?: Link): unknown;
  coerce(link: Link, hint: string): unknown;
  textFor(link: Link): string | undefined;
  classNamed(name: string): unknown;
  nameClass(name: string): void;
  refuse(operation: string): never;
}

/** What the owner of an object claims about it, and the handler of the proxy that stands for it. */
export class Link implements ProxyHandler<object> {
  readonly standIn: object;

  /** The name under which the tests asked for it, if they did. */
  suppliedAs: string | undefined;

  /** Whether we made it with `new`. */
  isConstructed = false;

  /** The properties that its owner last named, unasked, and so could not claim to be any that we look for. */
  private places: Map<string | symbol, unknown> | undefined;

  constructor(
    readonly peer: LinkOwner,

    /** The names of an object's classes, nearest first, or the name of a function. */
    readonly lineage: string[],

    /** Only a function has one. */
    private readonly arity?: number,
  ) {
    // A bound function can be constructed, and has no `prototype` for the proxy to be held to.
    const target: object = arity === undefined ? {} : Object.bind(undefined);

    // util.inspect looks past a proxy, at its target.
    define(target, inspect.custom, show, false);
    this.standIn = new Proxy(target, this);
    links.set(this.standIn, this);
  }

  get isFunction(): boolean {
    return this.arity !== undefined;
  }

  get name(): string {
    return this.lineage[0] ?? "Object";
  }

  apply(_target: object, self: unknown, args: unknown[]): unknown {
    return this.peer.call(this, self, args);
  }

  construct(_target: object, args: unknown[], newTarget: Function): object {
    if (newTarget.name !== this.name) this.peer.refuse(`a subclass of ${this.name}`);

    const made = this.peer.construct(this, args);
    if (!isObject(made)) throw new TypeError(`new ${this.name} made no object`);
    return made;
  }

  get(_target: object, key: string | symbol): unknown {
    if (key === Symbol.toPrimitive) return (hint: string) => this.peer.coerce(this, hint);

    if (this.arity !== undefined) {
      if (key === Symbol.hasInstance) return (value: unknown) => this.isClassOf(value);
      if (key === "name") return this.name;
      if (key === "length") return this.arity;
    } else if (key === "constructor") {
      return this.peer.classNamed(this.name) ?? Reflect.get(this.getPrototypeOf(), key);
    }

    const mayHave = !NEVER_FORWARDED.includes(key) && !(this.arity !== undefined && key in Function.prototype);
    const isAsked = mayHave && (this.peer.trustsThem || this.places?.has(key) || this.listing().has(key));
    const value = isAsked ? this.peer.vet(key, this.peer.read(this, key), this) : undefined;

    return value === undefined ? Reflect.get(this.getPrototypeOf(), key) : value;
  }

  set(_target: object, key: string | symbol, value: unknown): boolean {
    return this.peer.ask("set", this.standIn, key, value) === true;
  }

  defineProperty(target: object, key: string | symbol, property: PropertyDescriptor): boolean {
    return "value" in property && this.set(target, key, property.value);
  }

  deleteProperty(_target: object, key: string | symbol): boolean {
    return this.peer.ask("delete", this.standIn, key) === true;
  }

  has(_target: object, key: string | symbol): boolean {
    return this.listing().has(key) || key in this.getPrototypeOf();
  }

  ownKeys(): (string | symbol)[] {
    return [...this.listing()].flatMap(([key, place]) => (place === "inherited" ? [] : [key]));
  }

  getOwnPropertyDescriptor(target: object, key: string | symbol): PropertyDescriptor | undefined {
    const place = this.listing().get(key);
    if (place === undefined || place === "inherited") return undefined;

    return { value: this.get(target, key), enumerable: place === "listed", writable: true, configurable: true };
  }

  getPrototypeOf(): object {
    if (this.arity !== undefined) return Function.prototype;
    if (this.lineage.length === 0) return Object.prototype;

    const { name } = this;
    const prototype = prototypes.get(name) ?? Object.defineProperty(function () {}, "name", { value: name }).prototype;

    prototypes.set(name, prototype);
    return prototype;
  }

  setPrototypeOf(): boolean {
    return false;
  }

  preventExtensions(): never {
    return this.peer.refuse(`freezing ${this.name}, which has methods`);
  }

  private listing(): Map<string | symbol, unknown> {
    const answer = this.peer.read(this);
    this.places = new Map();

    for (const [key, place] of answer instanceof Map ? answer : []) {
      const isKey = typeof key === "string" || typeof key === "symbol";
      if (isKey && !NEVER_FORWARDED.includes(key)) this.places.set(key, place);
    }

    return this.places;
  }

  private isClassOf(value: unknown): boolean {
    this.peer.nameClass(this.name);

    return isObject(value) && (links.get(value)?.lineage.includes(this.name) ?? false);
  }
}

/** Of every stand-in in this process. */
export const links = new WeakMap<object, Link>();

function show(this: object): string {
  const link = links.get(this);

  return link?.peer.textFor(link) ?? `[${link?.name ?? "Object"}]`;
}
