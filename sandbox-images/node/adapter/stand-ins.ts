// What can be done with an object on the other side of the wire. It can be called, and its properties can be read and
// written. It is never asked whether it has a name of our choosing, or what it comes to as a number.

import { inspect } from "node:util";
import { define, isObject } from "./classes.js";
import type { Peer } from "./peer.js";

/** What the owner of an object claims about it. */
export interface Link {
  peer: Peer;

  /** The names of an object's classes, nearest first, or the name of a function. */
  lineage: string[];
  isOffered: boolean;

  /** Only a function has one. */
  arity: number | undefined;

  /** The tests asked for it by a name that starts with a capital. */
  isSupplied?: boolean;
}

/** The symbols that say how to convert or recognise an object are always ours to answer for. */
const NEVER_FORWARDED: PropertyKey[] = [Symbol.toPrimitive, Symbol.toStringTag, Symbol.hasInstance, inspect.custom];

/** By the name of the class, so that two instances of one can be deeply equal. */
const prototypes = new Map<string, object>();

export function makeStandIn(link: Link): object {
  const { peer, lineage, arity } = link;
  const [name = "Object"] = lineage;

  // A bound function can be constructed, and has no `prototype` for the proxy to be held to.
  const target: object = arity === undefined ? {} : Object.bind(undefined);
  const properties = new Listing(link, () => standIn);

  const local = new Map<PropertyKey, unknown>([
    [Symbol.toPrimitive, (hint: string) => primitiveOf(standIn, link, hint)],
    [Symbol.hasInstance, arity === undefined ? undefined : (value: unknown) => isInstance(value, link)],
  ]);

  if (arity !== undefined) {
    local.set("name", name).set("length", arity);
    define(target, "name", name, false);
  }

  // util.inspect looks past a proxy, at its target.
  define(target, inspect.custom, () => peer.textFor(standIn) ?? `[${name}]`, false);

  const prototype = arity === undefined ? prototypeFor(lineage[0]) : Function.prototype;

  const get = (key: PropertyKey): unknown => {
    if (local.has(key)) return local.get(key);
    if (!properties.has(key)) return Reflect.get(prototype, key);

    return peer.vet(key, peer.ask("get", standIn, key), link);
  };

  const standIn: object = new Proxy(target, {
    apply: (_, self: unknown, args: unknown[]) => peer.call(standIn, self, args),

    construct(_, args: unknown[], newTarget) {
      if (newTarget.name !== name) throw new TypeError(`${name} is in another process, and cannot be extended`);

      const made = peer.construct(standIn, args);
      if (!isObject(made)) throw new TypeError(`new ${name} made no object`);
      return made;
    },

    get: (_, key) => get(key),
    set: (_, key, value: unknown) => peer.ask("set", standIn, key, value) === true,
    deleteProperty: (_, key) => peer.ask("delete", standIn, key) === true,
    defineProperty: (_, key, property) => "value" in property && peer.ask("set", standIn, key, property.value) === true,

    has: (_, key) => properties.refresh().has(key) || key in prototype,
    ownKeys: () => [...properties.refresh()].flatMap(([key, place]) => (place === "inherited" ? [] : [key])),

    getOwnPropertyDescriptor(_, key) {
      const place = properties.refresh().get(key);
      if (place === undefined || place === "inherited") return undefined;

      return { value: get(key), enumerable: place === "listed", writable: true, configurable: true };
    },

    getPrototypeOf: () => prototype,
    setPrototypeOf: () => false,
    preventExtensions: () => false,
  });

  return standIn;
}

/** The properties that an object's owner says it has. It must name them unasked, and so cannot claim to have any. */
class Listing {
  private places = new Map<string | symbol, unknown>();

  constructor(
    private readonly link: Link,
    private readonly standIn: () => object,
  ) {}

  has(key: PropertyKey): boolean {
    if (typeof key === "number" || NEVER_FORWARDED.includes(key)) return false;

    return this.places.has(key) || this.refresh().has(key);
  }

  refresh(): Map<string | symbol, unknown> {
    const answer = this.link.isOffered ? this.link.peer.ask("keys", this.standIn()) : undefined;
    this.places = new Map();

    for (const [key, place] of answer instanceof Map ? answer : []) {
      const isKey = typeof key === "string" || typeof key === "symbol";
      if (isKey && !NEVER_FORWARDED.includes(key) && key !== "constructor" && key !== "__proto__")
        this.places.set(key, place);
    }

    return this.places;
  }
}

function prototypeFor(name: string | undefined): object {
  if (name === undefined) return Object.prototype;

  const prototype = prototypes.get(name) ?? Object.defineProperty(function () {}, "name", { value: name }).prototype;
  prototypes.set(name, prototype);
  return prototype;
}

function isInstance(value: unknown, { peer, lineage: [name = ""] }: Link): boolean {
  peer.nameClass(name);

  return isObject(value) && (peer.objects.links.get(value)?.lineage.includes(name) ?? false);
}

/** A number could be a different one each time, and so be on the right side of every bound. */
function primitiveOf(standIn: object, { peer, lineage }: Link, hint: string): unknown {
  const converted = peer.coerce(standIn, hint);
  if (converted !== undefined) return converted;
  if (hint === "string") return "[object Object]";

  throw new TypeError(
    `the solution gave ${lineage[0] ?? "an object"} where a plain value belongs, and it is not converted for the tests`,
  );
}
