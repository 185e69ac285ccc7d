import type { Environment } from "../../host/environment.js";
import { startThread, type Thread } from "../../host/thread.js";
import { KIB } from "../../input/quantity.js";
import type { Cluster } from "../../run/cluster.js";
import { answerRequest, type RequestType } from "../checks.js";
import { Refusal } from "../refusal.js";
import type { RequestCalls } from "./requests-thread.js";

/** Whatever a body of this size holds, reading it takes about a tenth of a second at most. */
const LARGEST_IN_PLACE = 256 * KIB;

/** Answers `/v1/check` and `/v1/exec`. Large bodies go to a thread, where they neither block nor kill the server. */
export class Requests {
  private thread: Thread<RequestCalls> | undefined;
  private count = 0;

  constructor(
    private readonly cluster: Cluster,
    private readonly env: Environment,
  ) {}

  async answer(type: RequestType, sent: Buffer, signal: AbortSignal): Promise<object> {
    if (sent.length <= LARGEST_IN_PLACE) return answerRequest(this.cluster, type, sent, signal);
    signal.throwIfAborted();

    const { calls } = (this.thread ??= startThread<RequestCalls>(
      new URL("requests-thread.js", import.meta.url),
      {},
      () => (this.thread = undefined),
    ));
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
      const place = { way: this.cluster.server.way, env: this.env };
      const answer = await Promise.race([calls.answer(id, place, type, sent), shutDown]);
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
    await this.thread?.stop();
  }
}
