# A test program. It runs in another process than the solution, so a pass is sealed.
prompt: |
  Write a class LruCache<K, V>. The constructor takes a capacity, and throws a RangeError unless that is 1 or more.
  get(key) returns a key's value or undefined, set(key, value) stores one, and size is the number of keys. When it is
  full, set drops the key that was least recently read or written.
language: typescript
entry_point: LruCache
tests:
  code: |
    import assert from "node:assert/strict";
    import { test } from "node:test";
    import { LruCache } from "./solution";

    test("it drops the oldest key", () => {
      const cache = new LruCache<string, number>(2);
      for (const key of ["a", "b", "c"]) cache.set(key, 1);

      assert.equal(cache.get("a"), undefined);
      assert.equal(cache.size, 2);
    });

    test("reading a key counts as using it", () => {
      const cache = new LruCache<string, number>(2);
      cache.set("a", 1);
      cache.set("b", 2);
      cache.get("a");
      cache.set("c", 3);

      assert.equal(cache.get("a"), 1);
    });

    test("it needs a capacity", () => {
      assert.throws(() => new LruCache(0), RangeError);
    });
