import { TillgreenError } from "../errors.js";
import { isRedisFull, REDIS_IS_FULL } from "../queue/redis/shared.js";
import { RunStore, type Standing } from "../queue/store.js";
import { Happening, now } from "../record/events.js";
import type { RunFolder } from "../record/inputs.js";
import { type Past, readPast } from "../record/past.js";
import { RunReader } from "../record/reader.js";
import type { Summary } from "../record/summary.js";
import { RunWriter } from "../record/writer.js";
import type { Cluster } from "./cluster.js";
import { Collector, EpochLost, standingAfter } from "./collector.js";
import type { Context } from "./context.js";
import { RunMonitor } from "./monitor.js";
import type { Reopening } from "./reopen.js";

/** As the reason of an abort, it leaves the run going instead of stopping it. */
export const LEAVE = Symbol("leave");

const INTERRUPTED = "It was interrupted.";

export const CANCELLED = "It was cancelled.";

export type DriveContext = Context & { detach?: boolean };

/**
 * The one driver, which takes a run to its summary on any queue. Given `reopened`, it begins a new epoch. Otherwise it takes up the
 * one that Redis has. Whenever Redis has lost that, the run goes on from the folder, whose lock the caller holds.
 */
export async function driveRun(
  folder: RunFolder,
  cluster: Cluster,
  context: DriveContext,
  reopened?: readonly Reopening[],
): Promise<Summary> {
  const advice = `The run's folder is whole. ${cluster.own ? "Use" : "Once Redis is back, use"} \`tillgreen resume\` or \`cancel\` on ${folder.dir}.`;

  for (let opening = reopened; ;) {
    const past = await readPast(folder.dir);
    const writer = await RunWriter.open(folder, past, context.onEvent);
    const connection = cluster.server.connect();
    const storeOf = (epoch: number): RunStore => new RunStore(connection, { run: folder.manifest.id, epoch });

    try {
      const epoch = { folder, past, writer, cluster, context, storeOf };
      return await cluster.unlessAway(
        driveEpoch(epoch, opening),
        context.signal ?? new AbortController().signal,
        advice,
      );
    } catch (error) {
      if (error instanceof TillgreenError) throw error;
      if (cluster.localWork && (await cluster.isGoneForGood())) return await stopHere(writer, cluster);
      if (!(error instanceof EpochLost)) throw error;

      const what = error instanceof EpochDropped ? "was full, and has been rid of" : "has lost some of";
      context.onEvent({ type: "notice", message: `Redis ${what} this run, which goes on from its folder.` });
      opening = error instanceof EpochDropped ? [] : undefined;
    } finally {
      connection.disconnect();
      await writer.close();
    }
  }
}

/** A detached run had filled Redis. All that it had done is in its folder, and the rest has been removed. */
class EpochDropped extends EpochLost {}

interface Driving {
  folder: RunFolder;
  past: Past;
  writer: RunWriter;
  cluster: Cluster;
  context: DriveContext;

  /** On a connection that may be blocked. */
  storeOf: (epoch: number) => RunStore;
}

async function driveEpoch(driving: Driving, reopened: readonly Reopening[] | undefined): Promise<Summary> {
  const { folder, past, writer, cluster, context, storeOf } = driving;
  const standing = await standingAfter(storeOf(past.epoch), past.last);
  const wasDiscarded = !standing && (await storeOf(past.epoch).wasDiscarded());

  if (wasDiscarded && !reopened && past.stopped === undefined) {
    await writer.note([{ type: "stopped", time: now(), reason: CANCELLED }]);
  }

  if (!reopened && (standing || past.stopped !== undefined)) {
    context.onEvent({ ...openingEvents(folder, past, past.epoch, [])[0], type: "attached" });
    if (standing) return collectEvents(driving, storeOf(past.epoch), standing);

    await storeOf(past.epoch).forget();
    return writer.finish(past.stopped ?? null);
  }

  const { settings } = folder.manifest;
  const store = storeOf(past.epoch + 1);
  const window = (await cluster.roster()).windowFor(settings);

  await writer.note(openingEvents(folder, past, store.epoch.epoch, reopened ?? []));
  await store.open(settings, writer.seq, window, writer.spent);

  return collectEvents(driving, store, { window, submitted: -1 });
}

async function collectEvents(
  { folder, past, writer, cluster, context }: Driving,
  store: RunStore,
  { window, submitted }: Pick<Standing, "window" | "submitted">,
): Promise<Summary> {
  const { dispatcher } = cluster;
  const { signal = new AbortController().signal, detach } = context;

  const collector = new Collector(folder, writer, store, dispatcher, { window, submitted });
  collector.stopped = past.stopped;

  const monitor = new RunMonitor(folder, cluster, dispatcher.storeOf(store.epoch), { collector, writer, context });

  let isFull = false;

  try {
    await monitor.start();
    await (detach ? collector.upload(signal) : collector.run(signal));
  } catch (error) {
    if (!isRedisFull(error)) throw error;
    isFull = true;
  } finally {
    monitor.stop();
  }

  const isLeaving = !isFull && (signal.aborted ? signal.reason === LEAVE : detach);

  if (isLeaving && collector.stopped === undefined && !writer.isComplete) {
    if (!detach) await collector.drain();
    return { ...(await RunReader.open(folder.dir)).summarySoFar(), detached: true };
  }

  const full = `${REDIS_IS_FULL}${detach ? " Without --detach, a run keeps only a few samples there." : ""}`;
  await cluster.stopOwnSteps();
  if (!writer.isComplete) await store.stop(signal.reason === CANCELLED ? CANCELLED : isFull ? full : INTERRUPTED);

  // A queue that is about to go needs no clearing.
  if (!cluster.localWork) await dispatcher.clear(folder.manifest.id);
  await collector.drain();
  await store.forget();

  // Only a run that was taken up has had more samples in Redis than a window holds.
  if (isFull && submitted >= 0 && !detach && collector.stopped === full) throw new EpochDropped();

  return writer.finish(collector.stopped ?? null);
}

/** Ends a run whose Redis is gone, with what its folder has. */
async function stopHere(writer: RunWriter, cluster: Cluster): Promise<Summary> {
  await cluster.stopOwnSteps();
  if (writer.isComplete) return writer.finish(null);

  await writer.note([{ type: "stopped", time: now(), reason: cluster.outage }]);

  return writer.finish(cluster.outage);
}

function openingEvents(
  { manifest }: RunFolder,
  past: Past,
  epoch: number,
  reopened: readonly Reopening[],
): [Extract<Happening, { type: "started" }>, ...Happening[]] {
  const { id: run, settings, samples } = manifest;
  const time = now();
  const outcomes = { ...past.outcomes };

  for (const { index } of reopened) {
    const outcome = past.outcomeOf(index);
    if (outcome) outcomes[outcome] -= 1;
  }

  return [
    { type: "started", time, run, epoch, settings, samples, outcomes },
    ...reopened.map((reopening): Happening => ({ type: "step", time, ...reopening, seconds: 0 })),
  ];
}
