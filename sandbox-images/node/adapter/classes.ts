const DEEPEST_INHERITANCE = 50;

export function isObject(value: unknown): value is object {
  return (typeof value === "object" && value !== null) || typeof value === "function";
}

/** An object and its prototypes, short of those that everything has. Through those, all of a process can be reached. */
export function chainOf(start: unknown): object[] {
  const chain: object[] = [];

  for (let link = start; isObject(link) && chain.length < DEEPEST_INHERITANCE; link = Object.getPrototypeOf(link)) {
    if (link === Object.prototype || link === Function.prototype) break;
    chain.push(link);
  }

  return chain;
}

/** The classes that a prototype stands for, nearest first. */
export function classesOf(prototype: unknown): Function[] {
  return chainOf(prototype)
    .map((link): unknown => Object.getOwnPropertyDescriptor(link, "constructor")?.value)
    .filter((kind) => typeof kind === "function");
}

export function lineageOf(prototype: unknown): string[] {
  return classesOf(prototype).map(nameOf);
}

export function nameOf(kind: Function): string {
  const name: unknown = kind.name;

  return typeof name === "string" ? name : "";
}

/** Makes a property as an assignment would, but never runs a setter or changes a prototype. */
export function define(holder: object, key: PropertyKey, value: unknown, enumerable = true): void {
  Object.defineProperty(holder, key, { value, enumerable, writable: true, configurable: true });
}
