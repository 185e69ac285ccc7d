import { yieldIfBusy } from "./timers.js";

/** How a long job is stopped, and whom it tells how far it is. */
export interface Progress {
  signal?: AbortSignal;
  notify: (message: string) => void;
}

const SAY_EVERY_MS = 3000;

/** Returns a function to call at each small step of a long job. It throws once the job is aborted, and says how far it is every few seconds. */
export function progressTicker({ signal, notify }: Progress): (describe: () => string) => Promise<void> {
  let lastSaid = performance.now();

  return (describe) => {
    signal?.throwIfAborted();
    if (performance.now() - lastSaid > SAY_EVERY_MS) {
      lastSaid = performance.now();
      notify(describe());
    }

    return yieldIfBusy();
  };
}
