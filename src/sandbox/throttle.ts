import { Starved } from "./sandbox.js";

/** After so many starved tries, the next one has the sandbox to itself. */
const TRIES_BEFORE_RUNNING_ALONE = 2;

/** While nothing starves, the limit grows by one this often. */
const RECOVERY_MS = 5000;

interface Turn {
  isAlone: boolean;

  /** The most that ran at once while it did. */
  mostAtOnce: number;
  begin: () => void;
}

/** Lets fewer checks run at once when the machine cannot give them their time. Until then it lets all run. */
export class Throttle {
  private readonly running = new Set<Turn>();
  private readonly waiting: Turn[] = [];
  private lowered = { to: Infinity, at: 0 };

  constructor(private readonly notify: (message: string) => void) {}

  /** See `Sandbox.schedule`. */
  async run<Value>(work: () => Promise<Value>, signal?: AbortSignal): Promise<Value> {
    for (let tries = 0; ; tries++) {
      const turn = await this.takeTurn(tries, signal);

      try {
        return await work();
      } catch (error) {
        if (!(error instanceof Starved) || turn.mostAtOnce === 1) throw error;
        this.lower(Math.ceil(turn.mostAtOnce / 4));
      } finally {
        this.running.delete(turn);
        this.admit();
      }
    }
  }

  private get limit(): number {
    return this.lowered.to + Math.floor((performance.now() - this.lowered.at) / RECOVERY_MS);
  }

  private lower(to: number): void {
    if (to >= this.limit) return;

    if (this.lowered.to === Infinity) {
      this.notify("The machine is too busy to give checks their time, so fewer run at once and those are tried again.");
    }
    this.lowered = { to, at: performance.now() };
  }

  private takeTurn(tries: number, signal: AbortSignal | undefined): Promise<Turn> {
    signal?.throwIfAborted();

    return new Promise((resolve, reject) => {
      const giveUp = (): void => {
        this.waiting.splice(this.waiting.indexOf(turn), 1);
        this.admit();
        reject(signal?.reason);
      };
      const begin = (): void => {
        signal?.removeEventListener("abort", giveUp);
        resolve(turn);
      };

      const turn: Turn = { isAlone: tries >= TRIES_BEFORE_RUNNING_ALONE, mostAtOnce: 0, begin };
      signal?.addEventListener("abort", giveUp);
      this.waiting.push(turn);
      this.admit();
    });
  }

  private admit(): void {
    for (let next = this.waiting[0]; next && this.hasRoomFor(next); next = this.waiting[0]) {
      this.waiting.shift();
      this.running.add(next);

      for (const turn of this.running) turn.mostAtOnce = Math.max(turn.mostAtOnce, this.running.size);
      next.begin();
    }
  }

  private hasRoomFor(next: Turn): boolean {
    const [other] = this.running;

    return !other || (!other.isAlone && !next.isAlone && this.running.size < this.limit);
  }
}
