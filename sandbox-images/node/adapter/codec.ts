// JavaScript values as tagged JSON, and back.
//
// null, booleans, text and most numbers stand for themselves. Anything else is an array that starts with its tag; JSON
// objects are never valid. Data is ["data", id], and has a row in a table that goes with the message, so nothing nests.

import { types } from "node:util";
import { isObject } from "./classes.js";
import type { Peer } from "./peer.js";
import { bigint, HOLE, list, number, SHAPES, tagFor, text } from "./shapes.js";
import { areSame, type Copy } from "./shared.js";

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

/** The values of a message, and the data that it carries. The caller must release those copies. */
export interface Parcel {
  values: unknown[];
  copies: Copy[];
}

/** `watched` is data that an answer must report on if it has changed, however large it is. */
export function encodeAll(peer: Peer, values: unknown[], watched: readonly Copy[]): Parcel & { table: unknown[] } {
  const { shared, objects } = peer;
  const queue = new Set(shared.changed(watched));

  const encode = (value: unknown): unknown => {
    if (value === null) return null;
    if (!isObject(value)) return encodePrimitive(value) ?? objects.describe(value, encode);

    const known = objects.nameFor(value);
    if (known) return known;
    if (types.isBoxedPrimitive(value)) return encode(value.valueOf());
    if (BUILTIN_NAMES.has(value)) return ["builtin", BUILTIN_NAMES.get(value)];

    let copy = shared.byValue.get(value);
    if (!copy) {
      const tag = tagFor(value) ?? "";
      const shape = SHAPES.get(tag);
      if (!shape || peer.keeps(value)) return objects.describe(value, encode);

      copy = shared.add(tag, shape, value);
    }

    queue.add(copy);
    return ["data", copy.id];
  };

  const encoded = values.map(encode);
  const table: unknown[] = [];

  // The queue grows as it is read.
  for (const copy of queue) {
    const { id, tag, shape, value } = copy;

    copy.crossed = shape.contents(value);
    table.push([id, tag, shape.parts?.(value) ?? [], Object.isFrozen(value), copy.crossed.map(encode)]);
  }

  const copies = [...queue];
  shared.hold(copies);
  return { values: encoded, table, copies };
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
export function decodeAll(peer: Peer, encoded: unknown, table: unknown): Parcel {
  const { shared, objects } = peer;

  const rows = list(table).map((row) => {
    const [id, tag, parts, isFrozen, contents] = list(row);
    const shape = found(SHAPES, text(tag));

    const known = shared.byId.get(number(id));
    if (known && known.tag !== tag) throw new TypeError("data cannot change its type");

    const copy = known ?? shared.add(text(tag), shape, shape.build(...list(parts)), number(id));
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
        return found(shared.byId, number(field)).value;
      default:
        return objects.resolve(text(tag), fields, decode);
    }
  };

  const values = list(encoded).map(decode);

  for (const { copy, isNew, isFrozen, contents } of rows) {
    const { shape, value } = copy;
    const items = contents.map(decode);

    // What they did not change must not undo what we have.
    if (isNew || (!areSame(items, copy.crossed) && !Object.isFrozen(value))) {
      if (!isNew) peer.beforeChanges();

      shape.fill(value, items, (key, item) => peer.vet(key, item));
      copy.crossed = shape.contents(value);
    }

    if (isFrozen && !ArrayBuffer.isView(value)) Object.freeze(value);
  }

  const copies = rows.map(({ copy }) => copy);
  shared.hold(copies);
  return { values, copies };
}

export function found<Key, Value>(map: ReadonlyMap<Key, Value>, key: Key): Value {
  const value = map.get(key);
  if (value === undefined) throw new RangeError("there is no such thing");

  return value;
}
