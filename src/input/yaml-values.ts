import { isAlias, isMap, isNode, isScalar, isSeq, type Scalar, type Tags, type YAMLMap } from "yaml";
import { DEEPEST_DOCUMENT, MOST_ALIASED_VALUES, TOO_DEEP } from "./bounds.js";
import { Float, isPlainObject, Tagged } from "./value.js";

/** The values that JavaScript has and YAML lacks. */
export const JAVASCRIPT_TAGS: Tags = [
  { tag: "!undefined", resolve: () => new Tagged(["undefined", ""]) },
  {
    tag: "!bigint",
    resolve: (text: string, onError: (message: string) => void) =>
      /^-?\d+$/.test(text) ? new Tagged(["bigint", BigInt(text).toString(16)]) : onError("!bigint takes digits"),
  },
  {
    tag: "!date",
    resolve: (text: string, onError: (message: string) => void) =>
      /^\d{4}-\d\d-\d\d(T[\d:.]+(Z|[+-]\d\d:\d\d))?$/.test(text) && !Number.isNaN(Date.parse(text))
        ? new Date(text)
        : onError("!date takes a day, or a time with its zone, such as 2024-05-01T12:00:00Z"),
  },
  { tag: "!map", collection: "map", resolve: (mapping: unknown) => mapping },
];

/** A value, with how many values it would be if every alias were written out, and how deep it goes. */
interface Measured {
  value: unknown;
  size: number;
  height: number;
}

/** The kind of test that a node is part of. */
type Within = "cases" | "stdio" | undefined;

/**
 * Turns the nodes of one file into data: safe integers are numbers, larger ones bigints, whole floats Floats, and
 * mappings objects or Maps. The library's own conversion expands aliases and merges before they can be counted.
 */
export class YamlValues {
  private readonly anchors = new Map<string, Measured>();
  private aliased = 0;

  constructor(private readonly problemAt: (offset: number, problem: string) => Error) {}

  of(node: unknown): unknown {
    this.anchors.clear();
    return this.measure(node, 0, undefined).value;
  }

  private measure(node: unknown, depth: number, within: Within): Measured {
    if (depth >= DEEPEST_DOCUMENT) throw this.refuse(node, TOO_DEEP);

    if (isAlias(node)) {
      const anchored = this.anchors.get(node.source);
      if (!anchored) throw this.refuse(node, `the alias *${node.source} needs an anchor that ends before it.`);

      this.aliased += anchored.size;
      if (this.aliased > MOST_ALIASED_VALUES)
        throw this.refuse(node, "its aliases expand to too much data. Use fewer.");
      if (depth + anchored.height > DEEPEST_DOCUMENT) throw this.refuse(node, TOO_DEEP);

      return anchored;
    }

    const measured: Measured = { value: null, size: 1, height: 1 };
    const inner = (child: unknown, opened?: Within): unknown => {
      const { value, size, height } = this.measure(child, depth + 1, within ?? opened);
      measured.size += size;
      measured.height = Math.max(measured.height, height + 1);

      return value;
    };

    if (isSeq(node)) {
      measured.value = node.items.map((item) => inner(item));
    } else if (isMap(node)) {
      measured.value = this.mapping(node, inner);
    } else if (isScalar(node)) {
      measured.value = this.scalar(node, within);

      // A repeated text costs by its length, since it is written out each time that it is stored.
      measured.size += Math.floor((node.source?.length ?? 0) / 16);
    } else if (node !== null) {
      throw this.refuse(node, "!!omap and !!pairs are not supported. Write a mapping or a list.");
    }

    if (isNode(node) && node.anchor) this.anchors.set(node.anchor, measured);
    return measured;
  }

  private mapping(node: YAMLMap, inner: (child: unknown, opened?: Within) => unknown): unknown {
    const entries = new Map<unknown, unknown>();
    const written = new Set<unknown>();

    for (const pair of node.items) {
      if (isScalar(pair.key) && pair.key.type === "PLAIN" && pair.key.source === "<<") {
        for (const source of [inner(pair.value)].flat()) {
          const merged = source instanceof Map ? source : isPlainObject(source) && Object.entries(source);
          if (!merged) throw this.refuse(pair.key, "only mappings can be merged with <<.");

          for (const [key, value] of merged) if (!entries.has(key)) entries.set(key, value);
        }
        continue;
      }

      const key = inner(pair.key);
      if (written.has(key)) throw this.refuse(pair.key, "this key appears twice. Remove one.");

      written.add(key);
      entries.set(key, inner(pair.value, key === "cases" || key === "stdio" ? key : undefined));
    }

    if (node.tag === "tag:yaml.org,2002:set") return new Set(entries.keys());
    if (node.tag === "!map") return new Tagged(entries);

    // An object would turn keys into text, and move those that look like integers to the front.
    const fitsObject = [...entries.keys()].every((key) => typeof key === "string" && !/^\d+$/.test(key));
    return fitsObject ? Object.fromEntries(entries) : entries;
  }

  private scalar(node: Scalar, within: Within): unknown {
    const { value, type, source } = node;

    // A program reads and prints text, in which 1.50 is not 1.5 and 007 is not 7.
    if (within === "stdio" && type === "PLAIN" && source !== undefined) return source;

    if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : value;
    if (typeof value === "number") return Number.isInteger(value) ? new Float(value) : value;

    // YAML would take Python's None and (1, 2) for text, and the test would be wrong in silence.
    if (within === "cases" && type === "PLAIN" && typeof value === "string" && /^None$|^\(/.test(value)) {
      const advice = value === "None" ? "write null for Python's None" : "write a tuple as a list, such as [1, 2]";
      throw this.refuse(node, `${advice}, or put this in quotes if it is text.`);
    }

    if (within === "cases" && type === "PLAIN" && value === "undefined") {
      throw this.refuse(node, "write !undefined for JavaScript's undefined, or put this in quotes if it is text.");
    }

    return value;
  }

  private refuse(node: unknown, problem: string): Error {
    return this.problemAt(isNode(node) ? (node.range?.[0] ?? 0) : 0, problem);
  }
}
