import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Redis } from "ioredis";
import { z } from "zod";
import { repeat } from "../host/timers.js";
import type { BlobSource, StoredBlob } from "../input/blob.js";
import { uploadBlob } from "./blobs.js";
import type { Dispatcher } from "./dispatch.js";
import type { RedisServer } from "./redis/shared.js";
import { KEPT_MS, keyOfRequest, LOST, Reply, type SandboxRequest } from "./requests.js";
import { putFields, SharedTasks } from "./shared-tasks.js";

const RENEW_EVERY_MS = 1000;

/** ARGV: how long they are kept. Returns the keys that are gone or have a reply. */
const RENEW = `
local over = {}
for _, key in ipairs(KEYS) do
  if redis.call('PEXPIRE', key, ARGV[1]) == 0 or redis.call('HEXISTS', key, 'reply') == 1 then table.insert(over, key) end
end
return over`;

const TAKE = "local reply = redis.call('HGET', KEYS[1], 'reply') redis.call('UNLINK', KEYS[1]) return reply";

const Keys = z.array(z.string());

/** The caller's end of requests. It is notified of each reply, on a connection that it opens for the first. */
export class Requester {
  private readonly inbox = `tillgreen:inbox:${randomUUID()}`;
  private readonly tasks: SharedTasks;
  private readonly closed = new AbortController();
  private listener: Redis | undefined;

  /** What wakes each caller, by its request's key. */
  private readonly waiting = new Map<string, () => void>();

  constructor(
    private readonly server: RedisServer,
    private readonly dispatcher: Dispatcher,
  ) {
    this.tasks = new SharedTasks(dispatcher.redis);
  }

  /** Aborting the signal ends the request's container too. */
  async send(request: SandboxRequest, signal: AbortSignal, source: BlobSource = () => []): Promise<Reply> {
    this.listener ??= this.listen();

    // Examining a repository's tests takes its tree.
    const trees = request.type === "inspect" ? request.tasks.flatMap(({ repository }) => repository?.tree ?? []) : [];
    if (request.type !== "check") return this.exchange(request, signal, trees, source);

    return this.tasks.with(request.task, source, async (key) => {
      const reply = await this.exchange({ ...request, task: key }, signal);
      if (reply.entry?.type === "fault") this.tasks.invalidate(key);

      return reply;
    });
  }

  close(): void {
    this.closed.abort();
    this.listener?.disconnect();
    this.tasks.dropUnused().catch(() => {});
  }

  private async exchange(
    request: object,
    signal: AbortSignal,
    trees: StoredBlob[] = [],
    source: BlobSource = () => [],
  ): Promise<Reply> {
    signal.throwIfAborted();

    const { dispatcher } = this;
    const id = randomUUID();
    const key = keyOfRequest(id);
    let wake = (): void => {};
    const woken = new Promise<void>((resolve) => (wake = resolve));

    this.waiting.set(key, wake);
    signal.addEventListener("abort", wake);

    try {
      for (const tree of new Map(trees.map((each) => [each.hash, each])).values())
        await uploadBlob(tree, source, (field, piece) => putFields(dispatcher.redis, key, field, piece));

      const stored = putFields(dispatcher.redis, key, "request", JSON.stringify(request), "inbox", this.inbox);
      await Promise.all([stored, dispatcher.queueRequest(id)]);
      await woken;
      signal.throwIfAborted();

      const reply = await dispatcher.redis.eval(TAKE, 1, key);
      return typeof reply === "string" ? Reply.parse(JSON.parse(reply)) : LOST;
    } catch (error) {
      await Promise.all([dispatcher.redis.del(key), dispatcher.dropRequest(id)]);
      throw error;
    } finally {
      this.waiting.delete(key);
      signal.removeEventListener("abort", wake);
    }
  }

  private listen(): Redis {
    const { signal } = this.closed;
    const listener = this.server.connect();

    const receive = async (): Promise<void> => {
      while (!signal.aborted) {
        const notice = await listener.blpop(this.inbox, 0).catch(() => sleep(RENEW_EVERY_MS, null, { signal }));
        if (notice) this.waiting.get(keyOfRequest(notice[1]))?.();
      }
    };
    receive().catch(() => {});

    // If Redis has gone for good, each caller finds that out for itself.
    const wakeAll = (): void => {
      if (this.dispatcher.redis.status === "end") for (const wake of this.waiting.values()) wake();
    };
    repeat(RENEW_EVERY_MS, signal, () => this.renew(), wakeAll);

    return listener;
  }

  /** This also finds what Redis has lost, and a reply whose notice went with a broken connection. */
  private async renew(): Promise<void> {
    await this.tasks.dropUnused();

    const keys = [...this.waiting.keys(), ...this.tasks.keys];
    if (keys.length === 0) return;

    for (const key of Keys.parse(await this.dispatcher.redis.eval(RENEW, keys.length, ...keys, KEPT_MS)))
      this.waiting.get(key)?.();
  }
}
