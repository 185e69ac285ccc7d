import { TillgreenError } from "../errors.js";
import { findRun, isCollected, locateRun, Manifest, readManifest } from "../record/folder.js";
import { cancelShared, closeFolder } from "../run/cancel.js";
import type { Cancellation } from "../run/cancellation.js";
import { sharedCluster, withCluster } from "../run/cluster.js";
import { type CancelOptions, readCancelOptions } from "./options/cancel.js";
import { sharedRedisIn } from "./queue.js";

/** Stops a run on a shared queue, given its id or its folder. Its containers and model calls end within seconds. */
export async function cancel(run: string, options: CancelOptions = {}): Promise<Cancellation> {
  const read = readCancelOptions(options);
  const url = sharedRedisIn(read);

  const dir = Manifest.shape.id.safeParse(run).success ? findRun(run) : locateRun(run);
  const manifest = dir === undefined ? undefined : readManifest(dir);
  const id = manifest?.id ?? run;

  if (dir !== undefined && isCollected(dir)) return { run: id, stopped: false };
  if (url !== undefined) return withCluster(sharedCluster(url), (cluster) => cancelShared(id, dir, cluster, read));

  if (dir === undefined || (manifest?.redis !== undefined && read.redis === undefined)) {
    throw new TillgreenError(
      (name) => `Give ${name("redis")}, or set TILLGREEN_REDIS_URL, to reach ${manifest?.redis ?? "the run's queue"}.`,
    );
  }

  return { run: id, stopped: true, summary: await closeFolder(dir) };
}
