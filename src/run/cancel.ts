import { TillgreenError } from "../errors.js";
import { isLocked } from "../host/lock.js";
import { now } from "../record/events.js";
import { withFolder } from "../record/inputs.js";
import { readPast } from "../record/past.js";
import type { Summary } from "../record/summary.js";
import { RunWriter } from "../record/writer.js";
import type { Cancellation } from "./cancellation.js";
import type { Cluster } from "./cluster.js";
import { standingAfter } from "./collector.js";
import type { Context } from "./context.js";
import { CANCELLED, driveRun } from "./drive.js";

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
      (name) =>
        `Redis at ${server.address} has no run ${run}. It has ended and been collected, or is on another queue.` +
        (dir === undefined ? "" : ` To close its folder as it stands, give ${name("redis")} none.`),
    );
  }

  const store = dispatcher.storeOf({ run, epoch: standing.epoch });
  await store.stop(CANCELLED);

  if (dir !== undefined && !(await isLocked(dir))) {
    const summary = await withFolder(dir, async (folder) => {
      const { epoch, last } = await readPast(dir);
      const isItsEpoch = epoch === standing.epoch && (await standingAfter(store, last));

      return isItsEpoch ? driveRun(folder, cluster, { ...context, onEvent() {} }) : undefined;
    });
    if (summary) return { run, stopped: standing.open, summary };
  }

  await dispatcher.clear(run);

  if (context.discard) await store.discard();

  return { run, stopped: standing.open };
}

/** Ends a run that nobody is driving, with what its folder has. */
export function closeFolder(dir: string): Promise<Summary> {
  return withFolder(dir, async (folder) => {
    const past = await readPast(dir);
    const writer = await RunWriter.open(folder, past, () => {});

    try {
      if (past.stopped === undefined) await writer.note([{ type: "stopped", time: now(), reason: CANCELLED }]);

      return await writer.finish(past.stopped ?? CANCELLED);
    } finally {
      await writer.close();
    }
  });
}
