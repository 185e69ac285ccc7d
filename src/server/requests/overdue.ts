import { digestOf } from "../digest.js";
import { Refusal } from "../refusal.js";

/** Longer than clients pause before they try again. */
const KEPT_MS = 15_000;

interface Work<Value> {
  result: Promise<Value>;
  stop: AbortController;
  expiry?: NodeJS.Timeout;
}

/**
 * Work that outlasts its request's deadline goes on for a while, and the next request with the same body takes it over.
 * So a client that is answered 504 and tries again keeps its place. No result is given twice.
 */
export class Overdue<Value> {
  private readonly unclaimed = new Map<string, Set<Work<Value>>>();

  /** `deadline` is a time as from Date.now. */
  answer(
    body: Buffer,
    { deadline, signal }: { deadline: number; signal: AbortSignal },
    begin: (signal: AbortSignal) => Promise<Value>,
  ): Promise<Value> {
    signal.throwIfAborted();

    const key = digestOf(body);
    const [earlier] = this.unclaimed.get(key) ?? [];
    if (earlier) this.forget(key, earlier);

    const stop = earlier?.stop ?? new AbortController();
    const work = earlier ?? { result: begin(stop.signal), stop };

    return new Promise((resolve, reject) => {
      const abandon = (): void => {
        stop.abort(signal.reason);
        reject(signal.reason);
      };
      const stopWaiting = (): void => {
        clearTimeout(timer);
        signal.removeEventListener("abort", abandon);
      };
      const timer = setTimeout(() => {
        stopWaiting();
        if (!stop.signal.aborted) this.keep(key, work);
        reject(
          new Refusal(
            "try_again",
            "The workers are busy or away. Send the same request again, and it keeps its place.",
          ),
        );
      }, deadline - Date.now());

      signal.addEventListener("abort", abandon);
      work.result.finally(stopWaiting).then(resolve, reject);
    });
  }

  private keep(key: string, work: Work<Value>): void {
    this.unclaimed.set(key, (this.unclaimed.get(key) ?? new Set<Work<Value>>()).add(work));

    work.expiry = setTimeout(() => {
      this.forget(key, work);
      work.stop.abort(new Refusal("hung_up", "Nobody waits for this."));
    }, KEPT_MS).unref();
  }

  private forget(key: string, work: Work<Value>): void {
    clearTimeout(work.expiry);

    const others = this.unclaimed.get(key);
    if (others?.delete(work) && others.size === 0) this.unclaimed.delete(key);
  }
}
