import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";

/** Does a chore after each pause, one at a time, until the signal is aborted. */
export function repeat(
  ms: number,
  signal: AbortSignal,
  chore: () => Promise<unknown>,
  onError: (error: unknown) => void,
): void {
  const loop = async (): Promise<void> => {
    for (;;) {
      await sleep(ms, undefined, { signal });
      await chore().catch(onError);
    }
  };

  loop().catch(() => {});
}

/** Resolves when the work does, or after a while. For what needs a Redis that may never come back. */
export async function briefly(work: Promise<unknown>, ms: number): Promise<void> {
  const settled = new AbortController();

  await Promise.race([work, sleep(ms, undefined, { signal: settled.signal })]).finally(() => settled.abort());
}

const LONGEST_TURN_MS = 20;
let lastTurn = 0;

/** Call this often in a long computation. Now and then it lets timers, signals and other requests be served. */
export async function yieldIfBusy(): Promise<void> {
  if (performance.now() - lastTurn < LONGEST_TURN_MS) return;

  await nextTurn();
  lastTurn = performance.now();
}

/** Logs a message at most once a minute, since one cause can fail every job. */
export function sparingly(write: (message: string) => void): (message: string) => void {
  const said = new Set<string>();

  return (message) => {
    if (said.has(message) || said.size > 100) return;

    said.add(message);
    setTimeout(() => said.delete(message), 60_000).unref();
    write(message);
  };
}
