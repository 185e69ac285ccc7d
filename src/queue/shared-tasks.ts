import { createHash, randomUUID } from "node:crypto";
import type { Redis } from "ioredis";
import { blobsOf } from "../check/suites.js";
import type { BlobSource } from "../input/blob.js";
import type { Task } from "../task/task.js";
import { uploadBlob } from "./blobs.js";
import { KEPT_MS } from "./requests.js";

/** ARGV: how long it is kept, then fields and their values. */
const PUT = "redis.call('HSET', KEYS[1], unpack(ARGV, 2)) redis.call('PEXPIRE', KEYS[1], ARGV[1])";

export function putFields(redis: Redis, key: string, ...fields: (string | Buffer)[]): Promise<unknown> {
  return redis.eval(PUT, 1, key, KEPT_MS, ...fields);
}

interface Shared {
  users: number;
  upload?: Promise<void>;
}

/** Keeps a task in Redis once, for as long as requests check it. */
export class SharedTasks {
  private readonly prefix = `tillgreen:task:${randomUUID()}:`;
  private readonly byKey = new Map<string, Shared>();
  private readonly keyOf = new WeakMap<Task, string>();

  constructor(private readonly redis: Redis) {}

  /** Those that must be kept alive. */
  get keys(): string[] {
    return [...this.byKey.keys()];
  }

  /** Lends the key of the task's hash. */
  async with<Value>(task: Task, source: BlobSource, use: (key: string) => Promise<Value>): Promise<Value> {
    const key = this.keyOf.get(task) ?? this.prefix + createHash("sha256").update(JSON.stringify(task)).digest("hex");
    const shared = this.byKey.get(key) ?? { users: 0 };
    this.keyOf.set(task, key);
    this.byKey.set(key, shared);
    shared.users += 1;

    try {
      // An upload by another request fails if that request was aborted and its cases closed. This one then uploads.
      while (shared.upload) {
        const [result] = await Promise.allSettled([shared.upload]);
        if (result.status === "fulfilled") break;
      }

      await (shared.upload ??= this.upload(key, task, source).catch((error: unknown) => {
        shared.upload = undefined;
        throw error;
      }));

      return await use(key);
    } finally {
      shared.users -= 1;
    }
  }

  /** Has the next user upload it again, since Redis may have lost it. */
  invalidate(key: string): void {
    const shared = this.byKey.get(key);
    if (shared) shared.upload = undefined;
  }

  /** Removes those that nobody is using. */
  async dropUnused(): Promise<void> {
    const unused = this.keys.filter((key) => this.byKey.get(key)?.users === 0);
    for (const key of unused) this.byKey.delete(key);

    if (unused.length > 0) await this.redis.unlink(unused);
  }

  private async upload(key: string, task: Task, source: BlobSource): Promise<void> {
    for (const stored of blobsOf(task))
      await uploadBlob(stored, source, (field, piece) => putFields(this.redis, key, field, piece));

    await putFields(this.redis, key, "task", JSON.stringify(task));
  }
}
