import type { CancelOptions } from "../commands/options.js";
import { readCancelOptions, type Context } from "../commands/read-options.js";
import { TillgreenError } from "../errors.js";
import { isLocked, lockFolder } from "../host/lock.js";
import { now } from "../record/events.js";
import { findRun, isCollected, locateRun, Manifest, readFolder, readManifest } from "../record/folder.js";
import { readPast } from "../record/past.js";
import type { Summary } from "../record/summary.js";
import { RunWriter } from "../record/writer.js";
import { sharedRedisIn, withCluster, type Cluster } from "./cluster.js";
import { CANCELLED, conductShared, standingAfter } from "./shared.js";

export interface Cancellation {
  run: string;

  /** Whether it was still going. */
  stopped: boolean;

  /** Present if its folder is here and had no other writer, so that the run was also collected. */
  summary?: Summary;
}

/** Stops a run on a shared queue, given its id or its folder. Its containers and model calls end within seconds. */
export async function cancel(run: string, options: CancelOptions = {}): Promise<Cancellation> {
  const read = readCancelOptions(options);
  const url = sharedRedisIn(read);

  const dir = Manifest.shape.id.safeParse(run).success ? findRun(run) : locateRun(run);
  const manifest = dir === undefined ? undefined : readManifest(dir);
  const id = manifest?.id ?? run;

  if (dir !== undefined && isCollected(dir)) return { run: id, stopped: false };
  if (url !== undefined) return withCluster(url, (cluster) => cancelShared(id, dir, cluster, read));

  if (dir === undefined || (manifest?.redis !== undefined && read.redis === undefined)) {
    throw new TillgreenError(
      `Give --redis, or set TILLGREEN_REDIS_URL, to reach ${manifest?.redis ?? "the run's queue"}.`,
    );
  }

  return { run: id, stopped: true, summary: await closeFolder(dir) };
}

export async function cancelShared(
  run: string,
  dir: string | undefined,
  cluster: Cluster,
  context: Context & { discard?: boolean },
): Promise<Cancellation> {
  const { dispatcher, server } = cluster;
  const standing = await dispatcher.storeOf({ run, epoch: 0 }).standing();

  if (!standing) {
    throw new TillgreenError(
      `Redis at ${server.address} has no run ${run}. It has ended and been collected, or is on another queue.` +
        (dir === undefined ? "" : " To close its folder as it stands, give --redis none."),
    );
  }

  const store = dispatcher.storeOf({ run, epoch: standing.epoch });
  await store.stop(CANCELLED);

  if (dir !== undefined && !(await isLocked(dir))) {
    const lock = await lockFolder(dir);

    try {
      const { epoch, last } = await readPast(dir);

      if (epoch === standing.epoch && (await standingAfter(store, last))) {
        const summary = await conductShared(await readFolder(dir), cluster, { ...context, onEvent() {} });
        return { run, stopped: standing.open, summary };
      }
    } finally {
      await lock.release();
    }
  }

  await dispatcher.clear(run);

  if (context.discard) await store.discard();

  return { run, stopped: standing.open };
}

/** Ends a run that nobody is carrying, with what its folder has. */
export async function closeFolder(dir: string): Promise<Summary> {
  const lock = await lockFolder(dir);

  try {
    const past = await readPast(dir);
    const writer = await RunWriter.open(await readFolder(dir), past, () => {});

    try {
      if (past.stopped === undefined) await writer.note([{ type: "stopped", time: now(), reason: CANCELLED }]);
      return await writer.finish(past.stopped ?? CANCELLED);
    } finally {
      await writer.close();
    }
  } finally {
    await lock.release();
  }
}
