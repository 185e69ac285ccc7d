/** A first-come, first-served semaphore that can be resized. */
export class Turns {
  private readonly waiting = new Set<() => void>();
  private taken = 0;

  constructor(private size: number) {}

  resize(size: number): void {
    this.size = size;
    this.admit();
  }

  /** Each turn that is taken must be given back. */
  take(signal: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();

      const giveUp = (): void => {
        this.waiting.delete(begin);
        reject(signal.reason);
      };
      const begin = (): void => {
        signal.removeEventListener("abort", giveUp);
        resolve();
      };

      signal.addEventListener("abort", giveUp);
      this.waiting.add(begin);
      this.admit();
    });
  }

  readonly giveBack = (): void => {
    this.taken -= 1;
    this.admit();
  };

  private admit(): void {
    for (const begin of this.waiting) {
      if (this.taken >= this.size) return;

      this.waiting.delete(begin);
      this.taken += 1;
      begin();
    }
  }
}
