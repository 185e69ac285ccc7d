import { setMaxListeners } from "node:events";
import { availableParallelism } from "node:os";
import type { Context } from "../commands/read-options.js";
import { messageOf } from "../errors.js";
import { Dispatcher } from "../queue/dispatch.js";
import { RunStore } from "../queue/store.js";
import { now, type Happening } from "../record/events.js";
import type { RunFolder } from "../record/folder.js";
import type { Past } from "../record/past.js";
import { noOutcomes, type Summary } from "../record/summary.js";
import { RunWriter } from "../record/writer.js";
import { startWorker } from "../worker/consumer.js";
import { Collector } from "./collector.js";
import { openRunSandbox } from "./engine.js";
import type { Machine } from "./machine.js";
import type { Reopening } from "./reopen.js";

export const INTERRUPTED = "It was interrupted.";
const REDIS_DIED = "The private Redis died.";

/** Carries a run through one epoch: from its folder as it stands to its summary. The caller holds the folder's lock. */
export async function conduct(
  folder: RunFolder,
  past: Past,
  machine: Machine,
  context: Context,
  reopened: readonly Reopening[] = [],
): Promise<Summary> {
  const writer = await RunWriter.open(folder, past, context.onEvent);

  try {
    const epoch = past.epoch + 1;
    await writer.note(openingEvents(folder, past, epoch, reopened));

    return await writer.finish(await work(folder, epoch, writer, machine, context));
  } finally {
    await writer.close();
  }
}

export function openingEvents(
  { manifest }: RunFolder,
  past: Past,
  epoch: number,
  reopened: readonly Reopening[],
): [Extract<Happening, { type: "started" }>, ...Happening[]] {
  const { id: run, settings, samples } = manifest;
  const time = now();

  const isReopened = new Set(reopened.map(({ index }) => index));
  const outcomes = noOutcomes();
  for (const [index, { ending }] of past.samples) {
    if (ending && !isReopened.has(index)) outcomes[ending.outcome] += 1;
  }

  return [
    { type: "started", time, run, epoch, settings, samples, outcomes },
    ...reopened.map((reopening): Happening => ({ type: "step", time, ...reopening, seconds: 0 })),
  ];
}

/** Runs a private Redis and both workers until there is nothing left to do. Returns why it stopped early, if it did. */
async function work(
  folder: RunFolder,
  epoch: number,
  writer: RunWriter,
  machine: Machine,
  context: Context,
): Promise<string | null> {
  const { id: run, settings } = folder.manifest;
  const checks = settings.concurrency ?? availableParallelism();
  const calls = settings.model_concurrency;
  const window = 2 * (checks + calls);

  const redis = await machine.startRedis();
  const connections = [redis.connect(), redis.connect()] as const;
  const { docker } = machine;
  const sandbox = docker && openRunSandbox(docker, folder, checks, context.onEvent);
  const dispatcher = new Dispatcher(connections[0]);
  const store = new RunStore(connections[1], { run, epoch });
  const collector = new Collector(writer, store, dispatcher, window);

  // The first reason to halt is the one that is reported.
  const halt = new AbortController();
  const interrupt = (): void => halt.abort(INTERRUPTED);
  setMaxListeners(0, halt.signal);

  context.signal?.addEventListener("abort", interrupt);
  if (context.signal?.aborted) interrupt();

  // Another connection may hear of its death before ours does, so it is asked.
  const isRedisGone = (): Promise<boolean> =>
    connections[0].ping().then(
      () => false,
      () => true,
    );

  const onError = (error: unknown): void => halt.abort(`A step failed unexpectedly: ${messageOf(error)}`);
  const unlessRedisIsGone = async (error: unknown): Promise<void> => {
    if (!(await isRedisGone())) throw error;
  };

  const shared = { dispatcher, onError, onDisk: (seq: number) => collector.onDisk(seq, halt.signal) };
  const { model: asker, check: checker } = machine.performers(sandbox);

  const workers = [startWorker({ ...shared, queue: "model", concurrency: calls, handle: asker })];
  if (checker) workers.push(startWorker({ ...shared, queue: "check", concurrency: checks, handle: checker }));

  const stopWorkers = async (): Promise<void> => {
    halt.abort("The run ended.");
    await Promise.all(workers.map((worker) => worker.stop()));
  };

  try {
    await store
      .open(settings, writer.seq, window, writer.spent)
      .then(() => collector.run(halt.signal))
      .catch(unlessRedisIsGone);

    // The workers stop first, so that a reply which has already arrived is still recorded.
    await stopWorkers();
    await collector.drain().catch(unlessRedisIsGone);

    if (collector.stopped !== undefined || writer.isComplete) return collector.stopped ?? null;

    const isRedisToBlame = halt.signal.reason !== INTERRUPTED && (await isRedisGone());
    const reason = isRedisToBlame ? REDIS_DIED : String(halt.signal.reason);
    await writer.note([{ type: "stopped", time: now(), reason }]);
    return reason;
  } finally {
    context.signal?.removeEventListener("abort", interrupt);

    await stopWorkers();
    await dispatcher.close();
    for (const connection of connections) connection.disconnect();
    await Promise.all([sandbox?.close(), redis.stop()]);
  }
}
