import { TillgreenError } from "../errors.js";
import type { RunEvent } from "../record/events.js";
import type { Summary } from "../record/summary.js";
import type { CommonOptions } from "./options/common.js";

/**
 * A run that is under way. Await it for its summary, and iterate over it, once, for its events. The loop ends when the
 * run does, and throws if the run rejects. Leaving the loop does not stop the run: a signal does.
 */
export interface Running<Outcome extends Summary = Summary> extends Promise<Outcome>, AsyncIterable<RunEvent> {}

/** Most callers never iterate, and their events must not pile up. */
const KEPT_FOR_A_LATE_LOOP = 1000;

export function running<Outcome extends Summary, Options extends CommonOptions>(
  options: Options,
  start: (options: Options) => Promise<Outcome>,
): Running<Outcome> {
  /** Undefined once nobody can have them all any more. */
  let unread: RunEvent[] | undefined = [];
  let isIterated = false;
  let wake = (): void => {};

  const onEvent = (event: RunEvent): void => {
    unread?.push(event);
    if (!isIterated && unread && unread.length > KEPT_FOR_A_LATE_LOOP) unread = undefined;
    wake();
    options.onEvent?.(event);
  };

  // What is malformed is passed on as it is, to be refused with the usual message.
  const isWellFormed =
    typeof options === "object" && options !== null && ["undefined", "function"].includes(typeof options.onEvent);
  const summary = start(isWellFormed ? { ...options, onEvent } : options);

  async function* follow(events: RunEvent[], settled: Promise<unknown>): AsyncGenerator<RunEvent> {
    let hasSettled = false;
    void settled.then(() => {
      hasSettled = true;
      wake();
    });

    try {
      for (;;) {
        if (events.length > 0) yield* events.splice(0);
        else if (hasSettled) break;
        else await new Promise<void>((resolve) => (wake = resolve));
      }
      await summary;
    } finally {
      unread = undefined;
    }
  }

  return Object.assign(summary, {
    [Symbol.asyncIterator]() {
      if (isIterated)
        throw new TillgreenError("A run's events can be iterated once. For a second listener, pass onEvent.");
      if (!unread) {
        throw new TillgreenError(
          `More than ${KEPT_FOR_A_LATE_LOOP} events came before this loop began. Begin it at once, or pass onEvent.`,
        );
      }

      isIterated = true;
      return follow(unread, Promise.allSettled([summary]));
    },
  });
}
