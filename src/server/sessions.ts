import { randomBytes, randomUUID } from "node:crypto";
import { repeat } from "../host/timers.js";
import {
  AnswerLetter,
  KEPT_FOR_MS,
  keyOfOwner,
  listen,
  post,
  type SessionAnswer,
  type SessionCall,
  SIGN_OF_LIFE_MS,
} from "../queue/mailbox.js";
import { demandOfSession, refusalBy } from "../queue/policy.js";
import { SessionEnded } from "../session/session.js";
import type { SessionSettings } from "../session/settings.js";
import { digestOf } from "./digest.js";
import { Refusal } from "./refusal.js";
import type { RequestQueue } from "./requests/queue.js";

/** A worker that misses more in a row counts as lost. */
const MOST_MISSED_HEARTBEATS = 10;

const [RANDOM_DIGITS, CHECK_DIGITS] = [32, 8];

type Done = Extract<SessionAnswer, { type: "done" }>;

/** Told that the worker has taken a call up, and of its output. */
export type Progress = (answer: Extract<SessionAnswer, { type: "working" | "output" }>) => void;

/** A server's way to sessions. An id names its worker, so any server can reach it, and can tell a lost one from a made-up one. */
export class Sessions {
  private readonly name = `server-${randomUUID()}`;
  private readonly waiting = new Map<string, (answer: SessionAnswer) => void>();
  private readonly closed = new AbortController();
  private isListening = false;

  constructor(private readonly queue: RequestQueue) {}

  async open(settings: SessionSettings, signal: AbortSignal): Promise<string> {
    const demand = demandOfSession(settings);
    const obstacle = await this.queue.obstacleTo(demand);
    if (obstacle) throw obstacle;

    // Ties are broken at random, since the counts are slightly out of date.
    const workers = (await this.queue.roster())
      .working("check")
      .filter((member) => member.check?.sessions && refusalBy(member, demand) === undefined)
      .map(({ id, check, open_sessions = 0 }) => ({
        id,
        load: (open_sessions + Math.random()) / (check?.sessions?.most ?? 1),
      }))
      .toSorted((a, b) => a.load - b.load);

    let refusal: unknown = new Refusal("no_worker", "No check worker takes sessions. Start one of this version.");

    for (const worker of workers) {
      const id = idFor(worker.id);

      try {
        await this.exchange(worker.id, id, { type: "open", settings }, signal);
        return id;
      } catch (error) {
        // It may have opened just as its client hung up.
        this.tell(worker.id, id, { type: "close" });
        signal.throwIfAborted();

        refusal =
          error instanceof Refusal && error.code === "gone"
            ? new Refusal("no_worker", "A worker did not answer. Try again.")
            : error;
      }
    }

    throw refusal;
  }

  async call(id: string, call: SessionCall, signal: AbortSignal, onProgress?: Progress): Promise<Done> {
    const worker = workerOf(id);
    if (worker === undefined) throw new Refusal("not_found", "There is no such session. POST /v1/sessions opens one.");

    // A worker that this server has not heard of may only just have joined.
    const isAlive = async (fresh: boolean): Promise<boolean> =>
      (await this.queue.roster(fresh)).alive.some((member) => member.id === worker);
    if (!(await isAlive(false)) && !(await isAlive(true))) throw lost();

    return this.exchange(worker, id, call, signal, onProgress);
  }

  /** Its sessions end a few seconds later. */
  close(): void {
    this.closed.abort();
    if (this.isListening) this.queue.cluster.dispatcher.redis.del(keyOfOwner(this.name)).catch(() => {});
  }

  private exchange(
    worker: string,
    session: string,
    call: SessionCall,
    signal: AbortSignal,
    onProgress?: Progress,
  ): Promise<Done> {
    signal.throwIfAborted();
    this.listen();

    const { cluster } = this.queue;
    const id = randomUUID();
    let missedHeartbeats = 0;

    return new Promise((resolve, reject) => {
      const settle = (): void => {
        clearInterval(watch);
        signal.removeEventListener("abort", abandon);
        this.waiting.delete(id);
      };

      const giveUp = (error: unknown, last: SessionCall = { type: "cancel" }): void => {
        settle();
        this.tell(worker, session, last, last.type === "cancel" ? id : undefined);
        reject(error);
      };
      const abandon = (): void => giveUp(signal.reason);

      const watch = setInterval(() => {
        if (++missedHeartbeats <= MOST_MISSED_HEARTBEATS) return;

        // The session is closed too, so that one which is reported as lost does not live on.
        if (cluster.isUp) giveUp(lost(), { type: "close" });
        else giveUp(new Refusal("no_redis", `${cluster.outage} The call may or may not have been made.`));
      }, SIGN_OF_LIFE_MS);

      signal.addEventListener("abort", abandon);
      this.waiting.set(id, (answer) => {
        missedHeartbeats = 0;
        if (answer.type === "working" || answer.type === "output") return onProgress?.(answer);

        settle();
        return answer.type === "done" ? resolve(answer) : reject(new Refusal(answer.code, answer.message));
      });

      post(cluster.dispatcher.redis, worker, { id, from: this.name, session, call }).catch((error: unknown) =>
        giveUp(error),
      );
    });
  }

  /** Without waiting for an answer. */
  private tell(worker: string, session: string, call: SessionCall, id: string = randomUUID()): void {
    post(this.queue.cluster.dispatcher.redis, worker, { id, from: this.name, session, call }).catch(() => {});
  }

  private listen(): void {
    if (this.isListening) return;
    this.isListening = true;

    const { server, dispatcher } = this.queue.cluster;
    const { signal } = this.closed;
    const heartbeat = (): Promise<unknown> => dispatcher.redis.set(keyOfOwner(this.name), "", "PX", KEPT_FOR_MS);

    listen(server, this.name, AnswerLetter, ({ id, answer }) => this.waiting.get(id)?.(answer), signal);
    heartbeat().catch(() => {});
    repeat(SIGN_OF_LIFE_MS, signal, heartbeat, () => {});
  }
}

function lost(): Refusal {
  return new Refusal("gone", new SessionEnded("its worker was lost").message);
}

function idFor(worker: string, random = randomBytes(RANDOM_DIGITS / 2).toString("hex")): string {
  return random + digestOf(random + worker).slice(0, CHECK_DIGITS) + Buffer.from(worker).toString("base64url");
}

function workerOf(id: string): string | undefined {
  const worker = Buffer.from(id.slice(RANDOM_DIGITS + CHECK_DIGITS), "base64url").toString();

  return idFor(worker, id.slice(0, RANDOM_DIGITS)) === id ? worker : undefined;
}
