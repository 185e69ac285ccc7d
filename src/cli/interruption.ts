import { once } from "node:events";
import { EXIT } from "./exit.js";

/** npm passes on a signal that the terminal has already sent, so one can arrive twice. */
const ECHO_MS = { SIGINT: 500, SIGTERM: 50, SIGHUP: 500 };

/** The first signal asks a command to stop. The second ends the process, unless the command has a use for it. */
export class Interruption {
  private readonly first = new AbortController();
  private readonly stages = [this.first];
  private heard = 0;
  private lastAt = -Infinity;

  readonly signal: AbortSignal = this.first.signal;

  constructor() {
    for (const [name, echo] of Object.entries(ECHO_MS)) {
      process.on(name, () => {
        if (performance.now() - this.lastAt < echo) return;

        this.lastAt = performance.now();
        (this.stages[this.heard++] ?? process.exit(EXIT.interrupted)).abort();
      });
    }
  }

  /** Whether the command was cut short. That is never so for a service, whose normal end is a signal. */
  get wasCutShort(): boolean {
    return this.signal.aborted && this.stages.length === 1;
  }

  /** For a service: resolves at the first signal, with one that is aborted at the second. */
  async asService(): Promise<AbortSignal> {
    const second = new AbortController();
    this.stages.push(second);

    if (!this.signal.aborted) await once(this.signal, "abort");
    return second.signal;
  }

  /** For a service that has ended. Commands that wait for a Redis which has gone would keep the process for ever. */
  exitSoon(): void {
    setTimeout(() => process.exit(), 1000).unref();
  }
}
