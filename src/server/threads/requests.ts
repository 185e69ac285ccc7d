import { TillgreenError } from "../../errors.js";
import type { Log } from "../../host/log.js";
import { startThread, type Thread } from "../../host/thread.js";
import { KIB } from "../../input/quantity.js";
import type { Cluster } from "../../run/cluster.js";
import { Refusal } from "../refusal.js";
import { Answerer, type RawRequest } from "../requests/answerer.js";
import { RequestQueue } from "../requests/queue.js";
import type { RequestCalls, ThreadSetUp } from "./requests-thread.js";

/** Whatever a body of this size holds, reading it takes about a tenth of a second at most. */
const LARGEST_IN_PLACE = 256 * KIB;

/**
 * Answers the requests that wait. Batches, large bodies and the operator's tasks are in a thread, where they neither
 * block nor kill the server. That has a window of its own, so no number of small requests can crowd a batch out.
 */
export class Requests {
  private readonly queue: RequestQueue;
  private readonly answerer: Answerer;
  private thread: { running: Thread<RequestCalls>; started: Promise<string | undefined> } | undefined;
  private count = 0;

  constructor(
    cluster: Cluster,
    private readonly setUp: ThreadSetUp,
    private readonly log: Log,
  ) {
    this.queue = new RequestQueue(cluster);
    this.answerer = new Answerer(setUp.allowsReuse);
  }

  /** Reads the operator's tasks, and throws if they will not do. */
  async start(): Promise<void> {
    if (this.setUp.tasks) await this.openThread();
  }

  /** Resolves with the reply's JSON. */
  async answer(request: RawRequest, signal: AbortSignal): Promise<string> {
    if (!this.needsThread(request)) return this.answerer.answer(this.queue, request, signal);

    const { calls } = await this.openThread();
    signal.throwIfAborted();

    const id = ++this.count;
    let abandon = (): void => {};

    // After a hang-up the thread is still waited for, so that the body counts against the bounds while it is held.
    const shutDown = new Promise<never>((_, reject) => {
      abandon = () => {
        calls.abandon(id).catch(() => {});
        if (signal.reason instanceof Refusal && signal.reason.code === "shutting_down") reject(signal.reason);
      };
    });
    signal.addEventListener("abort", abandon);

    try {
      const answer = await Promise.race([calls.answer(id, request), shutDown]);
      if ("reply" in answer) return answer.reply;

      throw new Refusal(answer.code, answer.message);
    } catch (error) {
      signal.throwIfAborted();
      throw error;
    } finally {
      signal.removeEventListener("abort", abandon);
    }
  }

  async close(): Promise<void> {
    await this.thread?.running.stop();
    this.thread = undefined;
  }

  /** /run_code has a deadline to keep whatever the thread is doing, and its body is a few strings that are quick to read. */
  private needsThread({ type, sent }: RawRequest): boolean {
    if (type === "run_code") return false;

    return type === "batch" || sent.length > LARGEST_IN_PLACE || (type === "check" && this.setUp.tasks !== undefined);
  }

  private async openThread(): Promise<Thread<RequestCalls>> {
    if (!this.thread) {
      const logging: Pick<Log, "info" | "warn"> = {
        info: (about, message) => this.log.info(about, message),
        warn: (about, message) => this.log.warn(about, message),
      };
      const module = new URL("requests-thread.js", import.meta.url);
      const running = startThread<RequestCalls>(module, logging, () => (this.thread = undefined));

      this.thread = { running, started: running.calls.start(this.setUp) };
    }

    const { running, started } = this.thread;
    const problem = await started;
    if (problem === undefined) return running;

    await this.close();
    throw new TillgreenError(problem);
  }
}
