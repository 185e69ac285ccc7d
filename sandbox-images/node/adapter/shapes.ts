// The types that cross the wire as data. A value is built by the constructors named here, and the sender never
// chooses any other code to run. Each is built empty and filled afterwards, so that it can contain itself.

import { types } from "node:util";
import { define } from "./classes.js";

export interface Shape<Value extends object = object> {
  /** What is needed to build one: no more than text and numbers. */
  parts?(value: Value): (string | number)[];
  build(...parts: unknown[]): Value;
  contents(value: Value): unknown[];
  fill(value: Value, contents: unknown[], vet: Vet): void;
}

/** Gives what may stand under a key of an object that the other side has filled. */
export type Vet = (key: string, value: unknown) => unknown;

/** A gap in an array. */
export const HOLE = Symbol("hole");

/** The properties of an object, and where each is. It crosses as a Map that nobody need remember. */
export class Listing extends Map<PropertyKey, "listed" | "hidden" | "inherited"> {}

const VIEWS = [
  Int8Array,
  Uint8Array,
  Uint8ClampedArray,
  Int16Array,
  Uint16Array,
  Int32Array,
  Uint32Array,
  Float32Array,
  Float64Array,
  BigInt64Array,
  BigUint64Array,
];

const MATCH_KEYS = ["index", "input", "groups"];

export function pairsIn(items: readonly unknown[]): [unknown, unknown][] {
  if (items.length % 2 !== 0) throw new TypeError("a key lacks its value");

  return Array.from({ length: items.length / 2 }, (_, index) => [items[2 * index], items[2 * index + 1]]);
}

/** Every message needs this many times, and `flat()` is slow. */
function flattened(pairs: Iterable<[unknown, unknown]>): unknown[] {
  const items: unknown[] = [];
  for (const [key, value] of pairs) items.push(key, value);

  return items;
}

export function text(value: unknown): string {
  if (typeof value !== "string") throw new TypeError("not text");
  return value;
}

export function number(value: unknown): number {
  if (typeof value !== "number") throw new TypeError("not a number");
  return value;
}

/** From hexadecimal, which may have a sign. */
export function bigint(digits: string): bigint {
  return digits.startsWith("-") ? -BigInt(`0x${digits.slice(1)}`) : BigInt(`0x${digits}`);
}

export function list(value: unknown): unknown[] {
  if (!Array.isArray(value)) throw new TypeError("not a list");
  return value;
}

function itemsOf(array: unknown[]): unknown[] {
  const items: unknown[] = [];
  for (let index = 0; index < array.length; index++) items.push(index in array ? array[index] : HOLE);

  return items;
}

// Data is changed in place as far as can be, since it may be sealed, or a loop may be going through it.

function fillArray(array: unknown[], items: unknown[]): void {
  for (const [index, item] of items.entries()) {
    if (item === HOLE) Reflect.deleteProperty(array, index);
    else Reflect.set(array, index, item);
  }

  Reflect.set(array, "length", items.length);
}

/** The keys to take out, so that adding the wanted ones leaves them all in their order. */
function misplaced(present: Iterable<unknown>, wanted: readonly unknown[]): unknown[] {
  const keys: unknown[] = [];
  let next = 0;

  for (const key of present) {
    if (next < wanted.length && Object.is(key, wanted[next])) next += 1;
    else keys.push(key);
  }

  return keys;
}

function record(prototype: object | null): Shape {
  return {
    build: () => Object.create(prototype),
    contents: (object) => flattened(Object.entries(object)),

    fill(object, items, vet) {
      const before = new Map(Object.entries(object));
      const wanted = new Map(pairsIn(items).map(([key, value]) => [text(key), value]));
      for (const key of misplaced(before.keys(), [...wanted.keys()])) Reflect.deleteProperty(object, text(key));

      for (const [key, given] of wanted) {
        const value = before.get(key) === given ? given : vet(key, given);
        const isNew = !Object.hasOwn(object, key);

        Reflect.defineProperty(
          object,
          key,
          isNew ? { value, enumerable: true, writable: true, configurable: true } : { value },
        );
      }
    },
  };
}

const MAP: Shape<Map<unknown, unknown>> = {
  build: () => new Map(),
  contents: (map) => flattened(Map.prototype.entries.call(map)),

  fill(map, items) {
    const wanted = pairsIn(items);
    const keys = wanted.map(([key]) => key);

    for (const key of misplaced(Map.prototype.keys.call(map), keys)) Map.prototype.delete.call(map, key);
    for (const [key, value] of wanted) Map.prototype.set.call(map, key, value);
  },
};

function bytesOf(value: ArrayBuffer | ArrayBufferView): Buffer {
  return ArrayBuffer.isView(value) ? Buffer.from(value.buffer, value.byteOffset, value.byteLength) : Buffer.from(value);
}

function binary(around: (buffer: ArrayBuffer) => ArrayBuffer | ArrayBufferView): Shape<ArrayBuffer | ArrayBufferView> {
  return {
    parts: (value) => [value.byteLength],
    build: (size) => around(new ArrayBuffer(number(size))),
    contents: (value) => [bytesOf(value).toString("base64")],
    fill: (value, [bytes]) => void bytesOf(value).write(text(bytes), "base64"),
  };
}

function shape<Value extends object>(given: Shape<Value>): Shape {
  return given;
}

export const SHAPES = new Map<string, Shape>(
  Object.entries({
    Object: record(Object.prototype),
    bare: record(null),
    Array: shape<unknown[]>({ build: () => [], contents: itemsOf, fill: fillArray }),

    match: shape<unknown[]>({
      build: () => [],
      contents: (match) => [...MATCH_KEYS.map((key) => Reflect.get(match, key)), ...itemsOf(match)],
      fill(match, items) {
        fillArray(match, items.slice(MATCH_KEYS.length));
        for (const [index, key] of MATCH_KEYS.entries()) define(match, key, items[index]);
      },
    }),

    Map: shape(MAP),
    listing: shape(MAP),

    Set: shape<Set<unknown>>({
      build: () => new Set(),
      contents: (set) => [...Set.prototype.values.call(set)],
      fill(set, items) {
        for (const item of misplaced(Set.prototype.values.call(set), items)) Set.prototype.delete.call(set, item);
        for (const item of items) Set.prototype.add.call(set, item);
      },
    }),

    Date: shape<Date>({
      build: () => new Date(0),
      contents: (date) => [Date.prototype.getTime.call(date)],
      fill: (date, [time]) => void Date.prototype.setTime.call(date, number(time)),
    }),

    RegExp: shape<RegExp>({
      parts: ({ source, flags }) => [source, flags],
      build: (source, flags) => new RegExp(text(source), text(flags)),
      contents: ({ lastIndex }) => [lastIndex],
      fill: (pattern, [lastIndex]) => void (pattern.lastIndex = number(lastIndex)),
    }),

    URL: shape<URL>({
      build: () => new URL("about:blank"),
      contents: ({ href }) => [href],
      fill: (url, [href]) => void (url.href = text(href)),
    }),

    URLSearchParams: shape<URLSearchParams>({
      build: () => new URLSearchParams(),
      contents: (query) => [...query].flat(),
      fill(query, items) {
        for (const key of new Set(query.keys())) query.delete(key);
        for (const [key, value] of pairsIn(items)) query.append(text(key), text(value));
      },
    }),

    ArrayBuffer: binary((buffer) => buffer),
    DataView: binary((buffer) => new DataView(buffer)),
    Buffer: binary((buffer) => Buffer.from(buffer)),
    ...Object.fromEntries(VIEWS.map((view) => [view.name, binary((buffer) => Reflect.construct(view, [buffer]))])),
  }),
);

/** The key in SHAPES for a value, or undefined if it is no data. A subclass counts as what it extends. */
export function tagFor(value: object): string | undefined {
  if (types.isProxy(value) || typeof value === "function") return undefined;

  if (Array.isArray(value)) return MATCH_KEYS.every((key) => Object.hasOwn(value, key)) ? "match" : "Array";

  const prototype: unknown = Object.getPrototypeOf(value);
  if (prototype === Object.prototype || prototype === null) {
    return isMereData(value) ? (prototype === null ? "bare" : "Object") : undefined;
  }

  if (types.isMap(value)) return value instanceof Listing ? "listing" : "Map";
  if (types.isSet(value)) return "Set";
  if (types.isDate(value)) return "Date";
  if (types.isRegExp(value)) return "RegExp";
  if (types.isArrayBuffer(value)) return "ArrayBuffer";
  if (types.isDataView(value)) return "DataView";
  if (Buffer.isBuffer(value)) return "Buffer";
  if (types.isTypedArray(value)) return value[Symbol.toStringTag];

  return prototype === URL.prototype ? "URL" : prototype === URLSearchParams.prototype ? "URLSearchParams" : undefined;
}

/** An object with methods or accessors has a life of its own, which a copy would not share. */
function isMereData(object: object): boolean {
  return Reflect.ownKeys(object).every((key) => {
    const property = Object.getOwnPropertyDescriptor(object, key);

    return (
      typeof key === "string" && property?.enumerable && "value" in property && typeof property.value !== "function"
    );
  });
}
