const WINDOW_SECONDS = 10;

/** Counts things as they happen, and says how many a second there were in the last ten whole seconds. */
export class RateMeter {
  private readonly counts = new Map<number, number>();

  constructor(private readonly now = (): number => performance.now()) {}

  add(): void {
    const second = this.second();

    this.counts.set(second, (this.counts.get(second) ?? 0) + 1);
  }

  read(): number {
    const present = this.second();
    let total = 0;

    for (const [second, count] of this.counts) {
      if (second < present - WINDOW_SECONDS) this.counts.delete(second);
      else if (second < present) total += count;
    }

    return total / WINDOW_SECONDS;
  }

  private second(): number {
    return Math.floor(this.now() / 1000);
  }
}
