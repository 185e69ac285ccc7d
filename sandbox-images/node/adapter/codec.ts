// JavaScript values as tagged JSON, and back.
//
// null, booleans, text and most numbers stand for themselves. Anything else is an array that starts with its tag; JSON
// objects are never valid. Data is ["data", id], and has a row in a table that goes with the message, so nothing nests.
// Ids last for one call and its answer. Nothing is remembered from one call to the next.

import { types } from "node:util";
import { isObject } from "./classes.js";
import { found } from "./found.js";
import type { Objects } from "./objects.js";
import { bigint, HOLE, list, number, SHAPES, tagFor, text, type Shape } from "./shapes.js";

/** These cross as themselves, as in `convert("1", Number)`. None of them runs code that it is given. */
const BUILTINS = new Map<string, unknown>(
  Object.entries({ Array, BigInt, Boolean, Date, Map, Number, Object, Promise, RegExp, Set, String, Symbol }),
);
const BUILTIN_NAMES = new Map([...BUILTINS].map(([name, value]) => [value, name]));

const WELL_KNOWN = new Map<string, symbol>([
  ["iterator", Symbol.iterator],
  ["asyncIterator", Symbol.asyncIterator],
  ["toPrimitive", Symbol.toPrimitive],
  ["toStringTag", Symbol.toStringTag],
  ["hasInstance", Symbol.hasInstance],
  ["hole", HOLE],
]);
const WELL_KNOWN_NAMES = new Map([...WELL_KNOWN].map(([name, symbol]) => [symbol, name]));

interface Copy {
  id: number;
  tag: string;
  shape: Shape;
  value: object;

  /** Its contents when it last crossed. */
  crossed: unknown[];
  wasFrozen: boolean;
}

/** What the codec asks of our end of the wire. peer.ts explains each. */
interface CodecOwner {
  readonly objects: Objects;
  isFaithful: boolean;
  keeps(value: object): boolean;
  vet(key: PropertyKey, value: unknown): unknown;
  beforeChanges(): void;
  abandon(why: "broken"): never;
}

/** The data of one call and its answer, numbered alike on both sides. */
export class Copies {
  readonly all: Copy[] = [];
  readonly byValue = new Map<object, Copy>();

  add(tag: string, shape: Shape, value: object): Copy {
    const copy = { id: this.all.length, tag, shape, value, crossed: [], wasFrozen: Object.isFrozen(value) };

    this.all.push(copy);
    this.byValue.set(value, copy);
    return copy;
  }
}

/** The table has the data that is new, and whatever of the call's has changed. */
export function encodeAll(peer: CodecOwner, values: unknown[], copies: Copies): [values: unknown[], table: unknown[]] {
  const { objects } = peer;
  const queue = copies.all.filter(
    ({ shape, value, crossed, wasFrozen }) =>
      !areSame(shape.contents(value), crossed) || Object.isFrozen(value) !== wasFrozen,
  );

  const encode = (value: unknown): unknown => {
    if (value === null) return null;
    if (!isObject(value)) return encodePrimitive(value) ?? objects.describe(value, encode);

    const known = objects.nameFor(value);
    if (known) return known;
    if (types.isBoxedPrimitive(value)) return ["converted", encode(value.valueOf())];
    if (BUILTIN_NAMES.has(value)) return ["builtin", BUILTIN_NAMES.get(value)];

    const earlier = copies.byValue.get(value);
    if (earlier) return ["data", earlier.id];

    const tag = tagFor(value) ?? "";
    const shape = SHAPES.get(tag);
    if (!shape || peer.keeps(value)) return objects.describe(value, encode);

    const copy = copies.add(tag, shape, value);
    queue.push(copy);
    return isFaithful(tag, value) ? ["data", copy.id] : ["converted", ["data", copy.id]];
  };

  const encoded = values.map(encode);
  const table: unknown[] = [];

  // The queue grows as it is read.
  for (const copy of queue) {
    const { id, tag, shape, value } = copy;

    copy.crossed = shape.contents(value);
    table.push([id, tag, shape.parts?.(value) ?? [], Object.isFrozen(value), copy.crossed.map(encode)]);
  }

  return [encoded, table];
}

/** Whether a copy is as good as the original. An array's has only its items, and counting many keys takes long. */
function isFaithful(tag: string, value: object): boolean {
  if (!Array.isArray(value)) return tag === "Object";

  return (
    Object.getPrototypeOf(value) === Array.prototype &&
    value.length < 10_000 &&
    Object.keys(value).length === value.length
  );
}

function areSame(first: readonly unknown[], second: readonly unknown[]): boolean {
  return first.length === second.length && first.every((item, index) => Object.is(item, second[index]));
}

function encodePrimitive(value: unknown): unknown {
  switch (typeof value) {
    case "undefined":
      return ["undefined"];
    case "number":
      return Object.is(value, -0) ? ["number", "-0"] : Number.isFinite(value) ? value : ["number", String(value)];
    case "bigint":
      return ["bigint", value.toString(16)];
    case "symbol": {
      const key = Symbol.keyFor(value);
      if (key !== undefined) return ["registered", key];

      return WELL_KNOWN_NAMES.has(value) ? ["well_known", WELL_KNOWN_NAMES.get(value)] : undefined;
    }
    default:
      return value;
  }
}

/** Throws on anything malformed. Its caller takes that for a broken wire. */
export function decodeAll(peer: CodecOwner, encoded: unknown, table: unknown, copies: Copies): unknown[] {
  const rows = list(table).map((row) => {
    const [id, tag, parts, isFrozen, contents] = list(row);
    const shape = found(SHAPES, text(tag));

    const known = copies.all[number(id)];
    const copy = known ?? copies.add(text(tag), shape, shape.build(...list(parts)));
    if (copy.id !== id || copy.tag !== tag) throw new TypeError("data has the wrong number or type");

    return { copy, isNew: !known, isFrozen: isFrozen === true, contents: list(contents) };
  });

  const decode = (value: unknown): unknown => {
    if (typeof value !== "object" || value === null) return value;

    const [tag, ...fields] = list(value);
    const [field] = fields;

    switch (tag) {
      case "undefined":
        return undefined;
      case "number":
        return Number(text(field));
      case "bigint":
        return bigint(text(field));
      case "registered":
        return Symbol.for(text(field));
      case "well_known":
        return found(WELL_KNOWN, text(field));
      case "builtin":
        return found(BUILTINS, text(field));
      case "data":
        return copies.all[number(field)]?.value ?? peer.abandon("broken");
      case "converted":
        peer.isFaithful = false;
        return decode(field);
      default:
        peer.isFaithful &&= tag === "error";
        return peer.objects.resolve(text(tag), fields, decode);
    }
  };

  const values = list(encoded).map(decode);

  for (const { copy, isNew, isFrozen, contents } of rows) {
    const { shape, value } = copy;
    const items = contents.map(decode);

    if (isNew || !Object.isFrozen(value)) {
      if (!isNew) peer.beforeChanges();

      shape.fill(value, items, (key, item) => peer.vet(key, item));
      copy.crossed = shape.contents(value);
    }

    if (isFrozen && !ArrayBuffer.isView(value)) Object.freeze(value);
    copy.wasFrozen = Object.isFrozen(value);
  }

  return values;
}
