import { LRUCache } from "lru-cache";

/** A bounded cache that loads each value once, however many callers want it at the same time. */
export class LoadingCache<Value extends object> {
  private readonly loaded: LRUCache<string, Value>;
  private readonly pending = new Map<string, Promise<Value>>();

  constructor(maxSize: number, sizeOf: (value: Value) => number) {
    this.loaded = new LRUCache({ maxSize, sizeCalculation: sizeOf });
  }

  async get(key: string, load: () => Promise<Value>): Promise<Value> {
    // If another caller's load fails or is cancelled, this caller loads the value itself.
    while (this.pending.has(key)) await Promise.allSettled([this.pending.get(key)]);

    const known = this.loaded.get(key);
    if (known) return known;

    const loading = load()
      .then((value) => {
        this.loaded.set(key, value);
        return value;
      })
      .finally(() => this.pending.delete(key));
    this.pending.set(key, loading);

    return loading;
  }
}
