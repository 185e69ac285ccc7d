// Everything that one side can ask the other to do with an object.

import { chainOf, isObject } from "./classes.js";
import { Listing, text } from "./shapes.js";
import { show } from "./show.js";

/** As the `this` of a call, what the solution exports. */
export const THE_MODULE = Symbol.for("tillgreen.module");

/** These lead to classes, and from there to all of a process. */
const NEVER_OFFERED: PropertyKey[] = ["constructor", "__proto__", "caller", "arguments"];

/** Where each property is: an object's own and enumerable, its own and hidden, or its classes'. */
function propertiesOf(object: object): Listing {
  const places = new Listing();

  for (const holder of chainOf(object)) {
    for (const key of Reflect.ownKeys(holder)) {
      if (places.has(key) || NEVER_OFFERED.includes(key)) continue;

      const isListed = Object.prototype.propertyIsEnumerable.call(holder, key);
      places.set(key, holder !== object ? "inherited" : isListed ? "listed" : "hidden");
    }
  }

  return places;
}

/** Whether a property is one that `propertiesOf` lists. */
function hasProperty(object: object, key: PropertyKey): boolean {
  return !NEVER_OFFERED.includes(key) && chainOf(object).some((holder) => Object.hasOwn(holder, key));
}

export function keyOf(value: unknown): PropertyKey {
  return typeof value === "symbol" ? value : text(value);
}

function callable(target: object): Function {
  if (typeof target !== "function") throw new TypeError("that is not a function");
  return target;
}

export const OPERATIONS = new Map<string, (target: object, ...operands: unknown[]) => unknown>(
  Object.entries({
    call: (target: object, self: unknown, ...args: unknown[]) => Reflect.apply(callable(target), self, args),
    construct: (target: object, ...args: unknown[]) => Reflect.construct(callable(target), args),
    keys: propertiesOf,
    get: (target: object, key: unknown) =>
      hasProperty(target, keyOf(key)) ? Reflect.get(target, keyOf(key)) : undefined,
    set: (target: object, key: unknown, value: unknown) =>
      !NEVER_OFFERED.includes(keyOf(key)) && Reflect.set(target, keyOf(key), value),
    delete: (target: object, key: unknown) => Reflect.deleteProperty(target, keyOf(key)),
    show: (target: object) => show(target),
    coerce: (target: object, hint: unknown) => primitiveOf(target, text(hint)),
  }),
);

function primitiveOf(target: object, hint: string): unknown {
  const convert: unknown = Reflect.get(target, Symbol.toPrimitive);
  if (typeof convert === "function") return Reflect.apply(convert, target, [hint]);

  const value: unknown = hint === "string" ? target : target.valueOf();
  return isObject(value) ? Reflect.apply(String, undefined, [target]) : value;
}
