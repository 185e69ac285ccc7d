/** A sample that has ended is not heard of again, so only the latest are kept. */
const MOST_SAMPLES = 1000;

const PROBE_AFTER_MS = 5000;

/** Tells a provider's outage from a failure that only some requests meet. */
export class Outages {
  /** When the latest request that was answered had been sent. */
  private answeredSentAt = -Infinity;

  /** When each sample's request first failed, for those that have had no answer since. */
  private readonly failedAt = new Map<string | undefined, number>();

  private hasProbed = false;

  get hasAnswered(): boolean {
    return this.answeredSentAt > -Infinity;
  }

  noteAnswer(sentAt: number): void {
    this.answeredSentAt = Math.max(this.answeredSentAt, sentAt);
    this.hasProbed = false;
  }

  /** A sample's own request has been answered. */
  forget(sample: string | undefined): void {
    this.failedAt.delete(sample);
  }

  /** True once in each outage, when it has lasted a while. */
  isDueForProbe(): boolean {
    if (this.hasProbed) return false;

    this.hasProbed = performance.now() - Math.min(...this.unexplained()) > PROBE_AFTER_MS;
    return this.hasProbed;
  }

  /**
   * Notes a failure, and says whether it is an outage: whether at least `fewest` samples have begun to fail with no later
   * request answered. A sample that goes on failing while others are answered does not count.
   */
  isOutage(sample: string | undefined, fewest: number): boolean {
    const { failedAt } = this;

    if (!failedAt.has(sample)) failedAt.set(sample, performance.now());
    if (failedAt.size > MOST_SAMPLES) failedAt.delete(failedAt.keys().next().value);

    return this.unexplained().length >= fewest;
  }

  private unexplained(): number[] {
    return [...this.failedAt.values()].filter((time) => time > this.answeredSentAt);
  }
}
