import { attemptsOf } from "../loop/attempts.js";
import { holdsQueue } from "../loop/retries.js";
import type { Settings } from "../loop/settings.js";
import type { Step } from "../loop/step.js";
import type { Dispatcher, Situation, StepJob } from "../queue/dispatch.js";
import { isRedisFull } from "../queue/redis/shared.js";
import type { RunStore } from "../queue/store.js";
import { nameOf, now, type Happening } from "../record/events.js";
import { historyOf } from "../record/folder.js";
import type { Performed, Performer } from "./step-handlers.js";

/** A job that has lost this many workers counts as a fault, so that it cannot go on killing them for ever. */
export const MOST_STALLS = 3;

export type StepEvent = Extract<Happening, { type: "step" }>;

export interface StepHandling {
  dispatcher: Dispatcher;
  perform: Performer;

  /** If given, a step that was paid for does not finish until this resolves for its event's number. */
  onDisk?: (seq: number, store: RunStore, signal: AbortSignal) => Promise<void>;

  /** For a worker of a shared queue: its name in the record, how wide a run's window should now be, and a listener. */
  name?: string;
  windowFor?: (settings: Settings, present: number) => Promise<number>;
  onStep?: (run: string, event: StepEvent) => void;
}

/** Store, then enqueue. A job that arrives twice or late does no step, but still queues what the history calls for. */
export async function handleStep(
  job: StepJob,
  stalls: number,
  handling: StepHandling,
  signal: AbortSignal,
): Promise<void> {
  const { dispatcher, perform, onDisk, windowFor } = handling;
  const store = dispatcher.storeOf(job);
  const situation = await dispatcher.situationOf(store, job.index);

  if (situation?.position === job.position && situation.step.type !== "end") {
    const { step, position, settings } = situation;

    // A detached run has nobody else to notice that workers have come or gone.
    const window = (await windowFor?.(settings, situation.window)) ?? situation.window;

    if (window !== situation.window) {
      await store.resize(window);
      await dispatcher.admit(store, job.index);
    }

    const started = performance.now();
    const performed: Performed =
      stalls < MOST_STALLS
        ? await perform(step, situation, signal)
        : { entry: { type: "fault", step: step.type, message: `${stalls} workers died during this step` } };

    if ("parked" in performed) return store.park(job.index, position, performed.parked);

    if ("entry" in performed && performed.entry.type === "fault" && holdsQueue(performed.entry)) {
      // A full Redis starts no job anyway, and the step must still be stored.
      await dispatcher.slowDown(performed.entry.retry_after).catch((error: unknown) => {
        if (!isRedisFull(error)) throw error;
      });
    }

    const seconds = Number(((performance.now() - started) / 1000).toFixed(3));
    const event = await eventFor(store, step, situation, performed, signal);

    if (event) {
      const seq = await store.append(position, { ...event, seconds, worker: handling.name });

      handling.onStep?.(job.run, { ...event, seconds });
      if (performed.call) await onDisk?.(seq, store, signal);
    }
  }

  await dispatcher.advance(store, job.index);
}

/** A step that leaves no entry has no event, and only its spending is recorded. */
async function eventFor(
  store: RunStore,
  step: Step,
  { sample, entries }: Situation,
  performed: Exclude<Performed, { parked: string }>,
  signal: AbortSignal,
): Promise<Omit<StepEvent, "seconds"> | undefined> {
  const { call } = performed;
  const about = { time: now(), ...nameOf(sample) };

  // Giving up on a call is not the provider's fault.
  if ("fatal" in performed || (signal.aborted && performed.entry.type === "fault")) {
    if (call) await store.spend({ type: "spent", ...about, call });
    if ("fatal" in performed && !signal.aborted) await store.stop(performed.fatal);

    signal.throwIfAborted();
    return undefined;
  }

  const isForNextDraft = ["research", "generate", "tool"].includes(step.type);
  const attempt = attemptsOf(historyOf(sample, entries)).length + Number(isForNextDraft);

  return { type: "step", ...about, attempt, entry: performed.entry, call };
}
