import { StringDecoder } from "node:string_decoder";
import type { Redis } from "ioredis";
import { LRUCache } from "lru-cache";
import { FileError } from "../check/files.js";
import { messageOf, TillgreenError } from "../errors.js";
import { repeat } from "../host/timers.js";
import { CallLetter, keyOfOwner, listen, post, type SessionAnswer, SIGN_OF_LIFE_MS } from "../queue/mailbox.js";
import type { SessionPolicy } from "../queue/policy.js";
import type { RedisServer } from "../queue/redis/shared.js";
import { type LiveSession, SessionEnded } from "../session/session.js";
import type { SessionSettings } from "../session/settings.js";

/** How many checks in a row may miss an owner's key. After Redis restarts, an owner takes a moment to write it again. */
const MOST_ABSENCES = 3;

type Refused = Extract<SessionAnswer, { type: "refused" }>;
type Done = Omit<Extract<SessionAnswer, { type: "done" }>, "type">;

export interface SessionHosting {
  server: RedisServer;
  redis: Redis;
  name: string;
  policy: SessionPolicy;
  longestTimeout: number;
  /** It throws as a sandbox does. */
  open: (settings: LiveSession["settings"], onEnd: (why: string) => void, signal: AbortSignal) => Promise<LiveSession>;
  onError: (error: unknown) => void;
}

/** A worker's sessions. Each ends when its owner does, which is the process that opened it. */
export class SessionHost {
  private readonly sessions = new Map<string, { live: LiveSession; owner: string; absences: number }>();
  private readonly ended = new LRUCache<string, string>({ max: 10_000 });
  private readonly calls = new Map<string, { from: string; stop: AbortController }>();
  private readonly closed = new AbortController();
  private opening = 0;

  constructor(private readonly hosting: SessionHosting) {
    const { server, name, onError } = hosting;
    const { signal } = this.closed;

    listen(server, name, CallLetter, (letter) => void this.receive(letter).catch(onError), signal);
    repeat(SIGN_OF_LIFE_MS, signal, async () => this.sendHeartbeats(), onError);
    repeat(SIGN_OF_LIFE_MS, signal, () => this.endOrphans(), onError);
  }

  get count(): number {
    return this.sessions.size + this.opening;
  }

  close(): void {
    this.closed.abort();
    for (const { live } of this.sessions.values()) live.end("its worker was stopped");
    for (const { stop } of this.calls.values()) stop.abort();
  }

  private async receive(letter: CallLetter): Promise<void> {
    const { id, from, session, call } = letter;

    if (call.type === "cancel") return this.calls.get(id)?.stop.abort();

    // A message that is sent again after an outage must not run its command twice.
    if (this.calls.has(id)) return;

    const stop = new AbortController();
    const answer = (given: SessionAnswer): Promise<unknown> => post(this.hosting.redis, from, { id, answer: given });
    this.calls.set(id, { from, stop });

    try {
      const done = await this.dispatch(letter, (given) => void answer(given).catch(this.hosting.onError), stop.signal);

      await answer({ type: "done", ...done });
    } catch (error) {
      const why = this.ended.get(session);

      await answer(refusalFor(stop.signal.aborted && why !== undefined ? new SessionEnded(why) : error));
    } finally {
      this.calls.delete(id);
    }
  }

  private async dispatch(
    { from, session: id, call }: CallLetter,
    tell: (answer: SessionAnswer) => void,
    signal: AbortSignal,
  ): Promise<Done> {
    if (call.type === "open") return this.open(id, from, call.settings, signal);

    const { live } = this.sessions.get(id) ?? {};
    if (!live) throw new SessionEnded(this.ended.get(id) ?? "its worker no longer has it");

    if (call.type === "read") return { base64: (await live.readFile(call.path, signal)).toString("base64") };
    if (call.type === "list") return { files: await live.listFiles() };
    if (call.type === "write") await live.writeFile(call.path, Buffer.from(call.base64, "base64"));
    if (call.type === "close") live.end("it was closed");
    if (call.type !== "exec") return {};

    const { longestTimeout } = this.hosting;
    if ((call.timeout ?? 0) > longestTimeout)
      throw new TillgreenError(
        `timeout: this session's worker allows ${longestTimeout} s. Ask for less, or start it with a higher --max-timeout.`,
      );

    // A character may be split between two pieces.
    const decoders = { stdout: new StringDecoder(), stderr: new StringDecoder() };
    const onOutput = (stream: "stdout" | "stderr", bytes: Buffer): void =>
      tell({ type: "output", stream, text: decoders[stream].write(bytes) });

    if (call.streams) tell({ type: "working" });
    return { result: await live.exec({ ...call, onOutput: call.streams ? onOutput : undefined }, signal) };
  }

  private async open(id: string, owner: string, settings: SessionSettings, signal: AbortSignal): Promise<Done> {
    const { most, lifetime: longest } = this.hosting.policy;
    const { lifetime = longest } = settings;

    if (lifetime > longest)
      throw new TillgreenError(
        `lifetime: a worker allows ${longest} s. Ask for less, or start it with a higher --max-session-lifetime.`,
      );
    if (this.count >= most)
      throw new NoRoomForSession(`As many sessions are open as --max-sessions allows. Close one, or try again later.`);

    const onEnd = (why: string): void => {
      this.sessions.delete(id);
      this.ended.set(id, why);
    };

    this.opening += 1;
    const live = await this.hosting
      .open({ ...settings, lifetime, idle_timeout: Math.min(settings.idle_timeout, lifetime) }, onEnd, signal)
      .finally(() => (this.opening -= 1));
    this.sessions.set(id, { live, owner, absences: 0 });

    return {};
  }

  private sendHeartbeats(): void {
    const { redis, onError } = this.hosting;
    if (redis.status !== "ready") return;

    for (const [id, { from }] of this.calls) post(redis, from, { id, answer: { type: "working" } }).catch(onError);
  }

  private async endOrphans(): Promise<void> {
    const held = [...this.sessions.values()];
    if (held.length === 0) return;

    const present = await this.hosting.redis.mget(held.map(({ owner }) => keyOfOwner(owner)));

    for (const [index, session] of held.entries()) {
      session.absences = present[index] === null ? session.absences + 1 : 0;
      if (session.absences >= MOST_ABSENCES) session.live.end("the server that opened it has gone");
    }
  }
}

class NoRoomForSession extends TillgreenError {}

function refusalFor(error: unknown): Refused {
  const problem = error instanceof FileError ? error.problem : undefined;
  const refused = (code: Refused["code"]): Refused => ({ type: "refused", code, message: messageOf(error) });

  if (error instanceof SessionEnded) return refused("gone");
  if (error instanceof NoRoomForSession) return refused("too_busy");
  if (problem === "missing") return refused("not_found");
  if (problem === "too_large" || problem === "no_room") return refused("too_large");

  return error instanceof TillgreenError
    ? refused("bad_request")
    : { ...refused("fault"), message: `The sandbox failed: ${messageOf(error)}` };
}
