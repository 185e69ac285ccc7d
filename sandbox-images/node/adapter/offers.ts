// What a solution may do with the tests' objects.

import { EventEmitter } from "node:events";
import { types } from "node:util";
import { classesOf } from "./classes.js";
import { links } from "./stand-ins.js";

/** Whether it may use an object's properties. Not those of functions, modules or a library's objects: they reach too far. */
export function isOffered(value: object, isOwnClass: (kind: Function) => boolean): boolean {
  if (typeof value === "function" || types.isProxy(value) || types.isModuleNamespaceObject(value)) return false;
  if (types.isGeneratorObject(value) || types.isMapIterator(value) || types.isSetIterator(value)) return true;
  if (Object.prototype.toString.call(value) === "[object Array Iterator]") return true;

  const [kind] = classesOf(Object.getPrototypeOf(value));
  if (kind === EventEmitter || kind === AbortSignal) return true;

  return kind ? isOwnClass(kind) : Object.prototype.toString.call(value) === "[object Object]";
}

/** Whether to set or delete this property would change what the tests' own code does. */
export function isBehaviour(operation: string, target: object, key: PropertyKey): boolean {
  if (operation === "delete" && Object.getOwnPropertyDescriptor(target, key)?.get) return true;

  const current: unknown = Reflect.get(target, key);
  return typeof key === "symbol" || (typeof current === "function" && !links.has(current));
}
