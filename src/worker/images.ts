import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Redis } from "ioredis";
import { z } from "zod";
import type { BlobSource } from "../input/blob.js";
import { projectFilesIn } from "../repository/project/plan.js";
import type { BuildContext } from "../sandbox/docker/images/build.js";
import { ensureImageFor } from "../sandbox/docker/images/images.js";
import { specName, type ImageSpec } from "../sandbox/image-spec.js";

/** An operator may pull a newer image under the same name. */
const REMEMBERED_MS = 60_000;

/** So that the jobs of one run do not each repeat a build that fails. */
const FAILURE_REMEMBERED_MS = 2000;

const LOCK_MS = 6000;

const RENEW_LOCK = `
if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('PEXPIRE', KEYS[1], ARGV[2]) end`;

/** An engine's images. One that is missing is built or pulled once, however many jobs and workers want it. */
export class Images {
  private readonly known = new Map<string, Promise<string>>();

  constructor(
    private readonly redis: Redis,
    private readonly context: BuildContext,
  ) {}

  /** The build is for all, so aborting the signal ends only this wait for it. */
  async idOf(spec: ImageSpec, signal: AbortSignal, source: BlobSource = () => []): Promise<string> {
    signal.throwIfAborted();

    const name = specName(spec);
    const id =
      this.known.get(name) ??
      this.remember(
        name,
        this.withBuildLock(name, () => ensureImageFor(this.context, spec, projectFilesIn(source))),
      );

    return new Promise((resolve, reject) => {
      const giveUp = (): void => reject(signal.reason);

      signal.addEventListener("abort", giveUp);
      void id.then(resolve, reject).finally(() => signal.removeEventListener("abort", giveUp));
    });
  }

  forget(spec: ImageSpec): void {
    this.known.delete(specName(spec));
  }

  private remember(name: string, id: Promise<string>): Promise<string> {
    const forgetAfter = (ms: number) => (): void => {
      setTimeout(() => this.known.get(name) === id && this.known.delete(name), ms).unref();
    };

    this.known.set(name, id);
    void id.then(forgetAfter(REMEMBERED_MS), forgetAfter(FAILURE_REMEMBERED_MS));
    return id;
  }

  /** Workers that share an engine take turns, so the later ones find the image there. */
  private async withBuildLock(name: string, ensure: () => Promise<string>): Promise<string> {
    const { engine, signal } = this.context;
    const { ID = "" } = z.object({ ID: z.string().optional() }).parse(await engine.info());
    const [key, token] = [`tillgreen:building:${ID}:${name}`, randomUUID()];

    // A command that is sent again after an outage may find the lock already ours.
    while (!(await this.redis.set(key, token, "PX", LOCK_MS, "NX")) && (await this.redis.get(key)) !== token) {
      await sleep(50, undefined, { signal });
    }

    const keepFor = (ms: number): void => void this.redis.eval(RENEW_LOCK, 1, key, token, ms).catch(() => {});
    const renewal = setInterval(keepFor, LOCK_MS / 3, LOCK_MS);

    try {
      return await ensure();
    } finally {
      clearInterval(renewal);
      keepFor(0);
    }
  }
}
