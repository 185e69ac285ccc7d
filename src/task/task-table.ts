import { LRUCache } from "lru-cache";
import { MIB } from "../input/quantity.js";
import type { Span } from "../input/spool.js";
import { Task } from "./task.js";

/** Tasks by id, in input order. Each stays on disk until it is asked for, so that there can be gigabytes of them. */
export class TaskTable<Item extends Task = Task> implements Iterable<Item> {
  constructor(private readonly readers = new Map<string, () => Item>()) {}

  static of<Item extends Task>(tasks: Iterable<Item>): TaskTable<Item> {
    return new TaskTable(new Map(Array.from(tasks, (task) => [task.id, () => task])));
  }

  get size(): number {
    return this.readers.size;
  }

  ids(): Iterable<string> {
    return this.readers.keys();
  }

  has(id: string): boolean {
    return this.readers.has(id);
  }

  get(id: string): Item | undefined {
    return this.readers.get(id)?.();
  }

  /** A task that is already there keeps its place. */
  set(id: string, read: () => Item): void {
    this.readers.set(id, read);
  }

  delete(id: string): void {
    this.readers.delete(id);
  }

  /** Has each task changed whenever it is read. Its id must stay. */
  change(changed: (task: Item) => Item): void {
    for (const [id, read] of this.readers) this.readers.set(id, () => changed(read()));
  }

  find(matches: (task: Item) => unknown): Item | undefined {
    for (const task of this) if (matches(task)) return task;

    return undefined;
  }

  *[Symbol.iterator](): Generator<Item> {
    for (const read of this.readers.values()) yield read();
  }
}

/** A larger task is still cached, and evicts all others. */
const CACHE_BYTES = 8 * MIB;

/** Reads tasks that are stored as JSON, and remembers the latest. */
export function cachedReader<Item extends Task>(read: (span: Span) => Item): (span: Span) => () => Item {
  const recent = new LRUCache<Span, Item>({
    maxSize: CACHE_BYTES,
    sizeCalculation: (_task, { bytes }) => Math.min(bytes, CACHE_BYTES),
    memoMethod: read,
  });

  return (span) => () => recent.memo(span);
}
