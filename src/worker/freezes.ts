const TICK_MS = 250;

/** A gap between ticks that our own work does not explain. */
const FROZEN_AFTER_MS = 2000;

/**
 * Notices when this process was stopped, or its machine suspended. A candidate that waited on it meanwhile has been
 * charged for the time.
 */
export function watchForFreezes(signal: AbortSignal): (since: number) => boolean {
  const idleClock = (): number => {
    const { user, system } = process.cpuUsage();
    return performance.now() - (user + system) / 1000;
  };

  let ticked = idleClock();
  let thawed = -Infinity;

  const tick = (): void => {
    const now = idleClock();

    if (now - ticked > FROZEN_AFTER_MS) thawed = performance.now();
    ticked = now;
  };

  const timer = setInterval(tick, TICK_MS).unref();
  signal.addEventListener("abort", () => clearInterval(timer));

  return (since) => {
    tick();
    return thawed > since;
  };
}
