import { attemptsOf } from "../loop/attempts.js";
import { holdsQueue } from "../loop/retries.js";
import type { Settings } from "../loop/settings.js";
import type { Step } from "../loop/step.js";
import { type Dispatcher, type SampleState, type StepJob, withEntry } from "../queue/dispatch.js";
import { isRedisFull } from "../queue/redis/shared.js";
import type { RunStore } from "../queue/store.js";
import { type Happening, nameOf, now } from "../record/events.js";
import { historyOf } from "../record/samples.js";
import type { StepHandler, StepResult } from "./step-handlers.js";

/** A job that has lost this many workers counts as a fault, so that it cannot go on killing them for ever. */
export const MOST_STALLS = 3;

export type StepEvent = Extract<Happening, { type: "step" }>;

export interface StepHandling {
  dispatcher: Dispatcher;
  handle: StepHandler;

  /** If given, a step that was paid for does not finish until this resolves for its event's number. */
  onDisk?: (seq: number, store: RunStore, signal: AbortSignal) => Promise<void>;

  /** The worker's name in the record, how wide a run's window should now be, and a listener. */
  name?: string;
  windowFor?: (settings: Settings, present: number) => Promise<number>;
  onStep?: (run: string, event: StepEvent) => void;
}

/**
 * Store, then enqueue. A job that arrives twice or late does no step, but still queues what the
 * history calls for.
 * `signal` is aborted once the step is no longer wanted, as when it has been stored, and `stopping` when the worker ends.
 */
export async function handleStep(
  job: StepJob,
  stalls: number,
  handling: StepHandling,
  signal: AbortSignal,
  stopping: AbortSignal,
): Promise<void> {
  const { dispatcher, handle, onDisk, windowFor } = handling;
  const store = dispatcher.storeOf(job);
  const state = await dispatcher.loadState(store, job.index);

  if (state?.position === job.position && state.step.type !== "end") {
    const { step, position, settings } = state;

    // A detached run has nobody else to notice that workers have come or gone.
    const window = (await windowFor?.(settings, state.window)) ?? state.window;

    if (window !== state.window) {
      await store.resize(window);
      await dispatcher.admit(store, job.index);
    }

    const started = performance.now();
    const result: StepResult =
      stalls < MOST_STALLS
        ? await handle(step, state, signal)
        : { entry: { type: "fault", step: step.type, message: `${stalls} workers died during this step` } };

    if ("parked" in result) return store.park(job.index, position, result.parked);

    if ("entry" in result && result.entry.type === "fault" && holdsQueue(result.entry)) {
      // A full Redis starts no job anyway, and the step must still be stored.
      await dispatcher.slowDown(result.entry.retry_after).catch((error: unknown) => {
        if (!isRedisFull(error)) throw error;
      });
    }

    const seconds = Number(((performance.now() - started) / 1000).toFixed(3));
    const event = await eventFor(store, step, state, result, signal);

    if (event) {
      const seq = await store.append(position, { ...event, seconds, worker: handling.name });

      handling.onStep?.(job.run, { ...event, seconds });
      if (result.call) await onDisk?.(seq, store, stopping);
      // Without a call, there is an event only if the entry was appended.
      else if (seq > 0) return dispatcher.advance(store, job.index, withEntry(state, event.entry));
    }
  }

  await dispatcher.advance(store, job.index);
}

/** A step that leaves no entry has no event, and only its spending is recorded. */
async function eventFor(
  store: RunStore,
  step: Step,
  { sample, entries }: SampleState,
  result: Exclude<StepResult, { parked: string }>,
  signal: AbortSignal,
): Promise<Omit<StepEvent, "seconds"> | undefined> {
  const { call } = result;
  const about = { time: now(), ...nameOf(sample) };

  // Giving up on a call is not the provider's fault.
  if ("fatal" in result || (signal.aborted && result.entry.type === "fault")) {
    if (call) await store.spend({ type: "spent", ...about, call });
    if ("fatal" in result && !signal.aborted) await store.stop(result.fatal);

    signal.throwIfAborted();
    return undefined;
  }

  const isForNextDraft = ["research", "generate"].includes(step.type === "tool" ? step.role : step.type);
  const attempt = attemptsOf(historyOf(sample, entries)).length + Number(isForNextDraft);

  return { type: "step", ...about, attempt, entry: result.entry, call };
}
