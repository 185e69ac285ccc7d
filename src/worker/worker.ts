import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import { messageOf, TillgreenError } from "../errors.js";
import type { Environment } from "../host/environment.js";
import { sparingly, type Log } from "../host/log.js";
import { briefly, repeat } from "../host/timers.js";
import { choiceFor, isServed, Provider } from "../loop/settings.js";
import { openProviders } from "../model/providers/providers.js";
import { Dispatcher, type QueueName } from "../queue/dispatch.js";
import { refusalBy, type Demand, type Offer } from "../queue/policy.js";
import type { RedisServer } from "../queue/redis/shared.js";
import { HEARTBEAT_MS, Roster, type Member } from "../queue/roster.js";
import { FORMAT } from "../record/folder.js";
import { thisOwner } from "../sandbox/docker/sweep.js";
import { VERSION } from "../version.js";
import { Checker } from "./checker.js";
import { LeftForOthers, startWorker, type StepWorker } from "./consumer.js";
import { asSeenFromContainer } from "./container-host.js";
import type { StepEvent, StepHandling } from "./handle-step.js";
import { modelHandler, sandboxed, type StepHandler } from "./step-handlers.js";

const LOOK_EVERY_MS = 1000;
const TIDY_EVERY_MS = 5000;
const LONGEST_FAREWELL_MS = 5000;

export interface Joining {
  server: RedisServer;
  offer: Offer;
  name: string;
  env: Environment;
  log: Log;
  onDisk?: StepHandling["onDisk"];
}

export interface SharedWorker {
  /** Takes no new job, and leaves once those in flight are done, or at once when `hurry` is aborted. */
  leave(hurry: AbortSignal): Promise<void>;
}

/** Unique, since several workers may have one host name and, in containers, one pid. */
export function workerName(given = hostname()): string {
  return `${given}-${randomBytes(3).toString("hex")}`;
}

/** Works for a shared Redis until it is told to leave. It keeps nothing on disk. */
export async function join({ server, offer, name, env, log, onDisk }: Joining): Promise<SharedWorker> {
  const model = await openProviders(
    Provider.array().parse(offer.model?.providers ?? []),
    asSeenFromContainer(env),
    (message) => log.warn(message),
  );

  const redis = server.connect();
  const dispatcher = new Dispatcher(redis);
  const ended = new AbortController();
  const warn = sparingly((message) => log.warn(message));
  const onError = (error: unknown): void => warn(messageOf(error));

  const owner = thisOwner();
  const member: Member = { ...offer, id: name, version: VERSION, format: FORMAT, owner, state: "ready" };
  const workers: Partial<Record<QueueName, StepWorker>> = {};
  let roster = new Roster();

  const beat = async (): Promise<void> => {
    roster = await Roster.read(redis, member);
  };

  const admit = admitting(offer, () => roster);

  // Another process may have set the window from a later roster than ours.
  const windowFor: StepHandling["windowFor"] = async (settings, present) => {
    if (roster.windowFor(settings) !== present) await beat();
    return roster.windowFor(settings);
  };

  const start = (queue: QueueName, handle: StepHandler): StepWorker =>
    startWorker({
      queue,
      handle,
      dispatcher,
      name,
      onDisk,
      onError,
      concurrency: offer[queue]?.concurrency ?? 1,
      windowFor,
      onStep: (run, event) => log.info({ run, ...aboutStep(event) }, "step"),
      shared: { onLeft: warn, answerRequest: checker?.answerRequest },
    });

  const onEngine = (isUp: boolean): void => {
    if (!checker || (member.state !== "ready" && member.state !== "no_engine")) return;

    member.state = isUp ? "ready" : "no_engine";
    if (isUp) workers.check ??= start("check", checker.handle);
    workers.check?.setTaking(isUp);
    beat().catch(onError);
  };

  const checker: Checker | undefined =
    offer.check && new Checker({ redis, env, log, policy: offer.check, signal: ended.signal, admit, onEngine });

  if (checker) member.state = "no_engine";
  await beat();
  await checker?.look();
  await beat();

  if (offer.model) {
    const ask = modelHandler(model, {});

    const handle: StepHandler = async (step, state, signal) => {
      const choice = step.type === "check" || step.type === "tool" ? undefined : choiceFor(state.settings, step.type);
      if (isServed(choice)) admit({ role: "model", provider: choice.provider });

      return ask(step, state, signal);
    };

    workers.model = start("model", sandboxed(handle));
  }

  repeat(HEARTBEAT_MS, ended.signal, beat, onError);

  if (checker) {
    repeat(LOOK_EVERY_MS, ended.signal, () => checker.look(), onError);
    repeat(LOOK_EVERY_MS, ended.signal, () => checker.retire(), onError);
    repeat(TIDY_EVERY_MS, ended.signal, () => checker.tidy((other) => roster.isGone(other)), onError);
  }

  redis.on("reconnecting", () => warn("Redis does not answer. This worker waits for it."));
  log.info({ redis: server.address, version: VERSION, ...offer }, "joined");

  return {
    async leave(hurry) {
      const all = Object.values(workers);
      const hurried = new Promise<void>((resolve) =>
        hurry.aborted ? resolve() : hurry.addEventListener("abort", () => resolve()),
      );

      member.state = "draining";
      beat().catch(onError);

      if (!hurry.aborted) log.info("draining");
      await Promise.race([Promise.all(all.map((worker) => worker.drain())), hurried]);

      if (hurry.aborted) log.info("handing jobs back");
      await briefly(Promise.all(all.map((worker) => worker.stop())), LONGEST_FAREWELL_MS);

      ended.abort();
      await checker?.close();

      member.state = "left";
      if (redis.status === "ready")
        await briefly(
          beat().then(() => dispatcher.close()),
          LONGEST_FAREWELL_MS,
        );

      redis.disconnect();
      log.info("left");
    },
  };
}

/** A demand stops its run only once nobody has offered it for some heartbeats, since the roster may be behind. */
function admitting(offer: Offer, roster: () => Roster): (demand: Demand) => void {
  const unmet = new Map<string, { since: number; last: number }>();

  return (demand) => {
    const refusal = refusalBy(offer, demand);
    if (refusal === undefined) return;

    const now = performance.now();
    for (const [key, { last }] of unmet) if (now - last > 5 * HEARTBEAT_MS) unmet.delete(key);

    const { since = now } = unmet.get(refusal) ?? {};
    if (roster().refusalOf(demand)) unmet.set(refusal, { since, last: now });
    else unmet.delete(refusal);

    const isHopeless = unmet.has(refusal) && now - since > 2.5 * HEARTBEAT_MS;
    throw isHopeless
      ? new TillgreenError(refusal)
      : new LeftForOthers("A job asks for what this worker does not offer.");
  };
}

/** Nothing of a task, a draft or a reply. */
function aboutStep({ index, attempt, entry, seconds }: StepEvent): object {
  return {
    index,
    attempt,
    entry: entry.type,
    seconds,
    ...(entry.type === "check" && { verdict: entry.result.verdict, image: entry.image }),
    ...(entry.type === "fault" && { fault: entry.message }),
  };
}
