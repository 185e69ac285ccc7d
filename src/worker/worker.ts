import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { specOf } from "../check/containers.js";
import { messageOf } from "../errors.js";
import type { Environment } from "../host/environment.js";
import type { Log } from "../host/log.js";
import { briefly, repeat, sparingly } from "../host/timers.js";
import { choiceFor, isServed } from "../loop/settings.js";
import { openProviders } from "../model/providers/providers.js";
import { BlobCache } from "../queue/blobs.js";
import { Dispatcher, type QueueName } from "../queue/dispatch.js";
import type { Offer } from "../queue/policy.js";
import type { RedisServer } from "../queue/redis/shared.js";
import { Requester } from "../queue/requester.js";
import { RequestStore } from "../queue/requests.js";
import { HEARTBEAT_MS, type Member, Roster } from "../queue/roster.js";
import { FORMAT } from "../record/folder.js";
import { thisOwner } from "../sandbox/docker/sweep.js";
import { specName } from "../sandbox/image-spec.js";
import { VERSION } from "../version.js";
import { admissionCheck } from "./admit.js";
import { Checker } from "./checker.js";
import { consumeQueue, type Consumer } from "./consumer.js";
import { asSeenFromContainer } from "./container-host.js";
import type { StepEvent, StepHandling } from "./handle-step.js";
import type { PreparedWork } from "./prepared.js";
import { RateMeter } from "./rate-meter.js";
import { SessionHost } from "./session-host.js";
import { modelHandler, catchingFaults, type StepHandler } from "./step-handlers.js";
import { checkoutIn, commandOf, type InImage, Trees } from "./trees.js";

const POLL_EVERY_MS = 1000;
const TIDY_EVERY_MS = 5000;
const SHUTDOWN_TIMEOUT_MS = 5000;

export interface WorkerSetUp {
  server: RedisServer;
  offer: Offer;
  name: string;
  env: Environment;
  log: Log;
  /** For the worker of one command. Any other finds its own engine and providers. */
  prepared?: PreparedWork;
}

export interface RunningWorker {
  /** Takes no new job, and leaves once those in flight are done, or at once when `hurry` is aborted. */
  leave(hurry: AbortSignal): Promise<void>;
}

/** Unique, since several workers may have one host name and, in containers, one pid. */
export function workerName(given = hostname()): string {
  return `${given}-${randomBytes(3).toString("hex")}`;
}

/** The one host of workers: in `tillgreen worker`, in `serve` and in a local run. It keeps nothing on disk. */
export async function startWorker({ server, offer, name, env, log, prepared }: WorkerSetUp): Promise<RunningWorker> {
  const ask =
    prepared?.model ??
    modelHandler(
      await openProviders(offer.model?.providers ?? [], asSeenFromContainer(env), (message) => log.warn(message)),
      {},
    );

  const redis = server.connect();
  const dispatcher = new Dispatcher(redis);
  const requester = new Requester(server, dispatcher);
  const [blobs, trees] = [new BlobCache(redis), new Trees(prepared?.workspace)];
  const ended = new AbortController();
  const warn = sparingly((message) => log.warn(message));
  // The end of a private Redis is reported by its run.
  const onError = (error: unknown): void => (redis.status === "end" ? undefined : warn(messageOf(error)));

  const owner = thisOwner();
  const member: Member = { ...offer, id: name, version: VERSION, format: FORMAT, owner, state: "ready" };
  const consumers: Partial<Record<QueueName, Consumer>> = {};
  const checks = new RateMeter();
  let roster = new Roster();

  const heartbeat = async (): Promise<void> => {
    roster = await Roster.read(redis, { ...member, open_sessions: sessions?.count, checks_a_second: checks.read() });
  };

  const admit = admissionCheck(offer, () => roster);

  // Another process may have set the window from a later roster than ours.
  const windowFor: StepHandling["windowFor"] = async (settings, present) => {
    if (roster.windowFor(settings) !== present) await heartbeat();
    return roster.windowFor(settings);
  };

  const start = (queue: QueueName, handle: StepHandler): Consumer =>
    consumeQueue({
      queue,
      handle,
      dispatcher,
      name: prepared ? undefined : name,
      onDisk: server.address === undefined ? untilOnDisk : undefined,
      onError,
      concurrency: offer[queue]?.concurrency ?? 1,
      windowFor,
      onStep(run, event) {
        if (event.entry.type === "check") checks.add();
        log.info({ run, ...aboutStep(event) }, "step");
      },
      // Elsewhere a job may also fail because Redis was away.
      mostFailures: prepared ? 1 : 3,
      onLeft: warn,
      requests: checker && {
        store: new RequestStore(redis),
        async answer(request, blobsKey, signal) {
          const reply = await checker.answerRequest(request, blobsKey, signal);
          if (reply.entry?.type === "check" || reply.ran || reply.snippet) checks.add();

          return reply;
        },
      },
    });

  const onEngine = (isUp: boolean): void => {
    if (!checker || (member.state !== "ready" && member.state !== "no_engine")) return;

    member.state = isUp ? "ready" : "no_engine";
    if (isUp)
      consumers.check ??= start(
        "check",
        prepared?.check ? catchingFaults(prepared.check(checker.handle)) : checker.handle,
      );
    consumers.check?.setTaking(isUp);
    heartbeat().catch(onError);
  };

  const policy = prepared && !prepared.docker ? undefined : offer.check;
  const checker: Checker | undefined =
    policy &&
    new Checker({
      redis,
      blobs,
      trees,
      env,
      log,
      policy,
      prepared: prepared?.docker,
      signal: ended.signal,
      admit,
      onEngine,
    });

  const sessions: SessionHost | undefined =
    checker &&
    policy?.sessions &&
    new SessionHost({
      server,
      redis,
      name,
      policy: policy.sessions,
      longestTimeout: policy.ceilings.timeout,
      open: checker.openSession,
      onError,
    });

  if (checker) member.state = "no_engine";
  await heartbeat();
  await checker?.pollEngine();
  await heartbeat();

  if (prepared?.check && !checker) consumers.check = start("check", catchingFaults(prepared.check(undefined)));

  if (offer.model) {
    let isFirst = true;

    const handle: StepHandler = async (step, state, signal) => {
      const choice = step.type === "check" || step.type === "tool" ? undefined : choiceFor(state.settings, step.type);
      if (choice && isServed(choice) && !prepared) admit({ role: "model", provider: choice.provider });
      if (isFirst) checker?.expect(state);
      isFirst = false;

      const { task, blobsKey } = state;
      const inImage = (): InImage => ({
        key: `${state.run} ${specName(specOf(task))}`,
        read: async () => checkoutIn(await requester.send({ type: "tree", task }, signal)),
      });

      return ask(step, state, signal, () =>
        trees.workspaceFor(task, commandOf(task), blobs.sourceAt(blobsKey), inImage),
      );
    };

    consumers.model = start("model", catchingFaults(handle));
  }

  repeat(HEARTBEAT_MS, ended.signal, heartbeat, onError);

  if (checker) {
    repeat(POLL_EVERY_MS, ended.signal, () => checker.pollEngine(), onError);
    repeat(POLL_EVERY_MS, ended.signal, () => checker.retire(), onError);
    repeat(TIDY_EVERY_MS, ended.signal, () => checker.tidy((other) => roster.isGone(other)), onError);
  }

  redis.on("reconnecting", () => warn("Redis does not answer. This worker waits for it."));
  log.info({ redis: server.address, version: VERSION, ...offer }, "joined");

  const leave = async (hurry: AbortSignal): Promise<void> => {
    const all = Object.values(consumers);
    const hurried = new Promise<void>((resolve) =>
      hurry.aborted ? resolve() : hurry.addEventListener("abort", () => resolve()),
    );

    member.state = "draining";
    heartbeat().catch(onError);

    if (!hurry.aborted) log.info("draining");
    if (!hurry.aborted) await Promise.race([Promise.all(all.map((consumer) => consumer.drain())), hurried]);

    if (hurry.aborted) log.info("handing jobs back");
    await briefly(Promise.all(all.map((consumer) => consumer.stop())), SHUTDOWN_TIMEOUT_MS);

    sessions?.close();
    ended.abort();
    requester.close();
    await checker?.close();

    member.state = "left";
    if (redis.status === "ready")
      await briefly(
        heartbeat().then(() => dispatcher.close()),
        SHUTDOWN_TIMEOUT_MS,
      );

    redis.disconnect();
    log.info("left");
  };

  let leaving: Promise<void> | undefined;

  return { leave: (hurry) => (leaving ??= leave(hurry)) };
}

/** A private Redis dies with us, so a reply that was paid for is safe only in its run's folder. */
const untilOnDisk: NonNullable<StepHandling["onDisk"]> = async (seq, store, signal) => {
  for (; !signal.aborted; await sleep(2)) {
    // A run that was stopped makes no further call.
    const standing = await store.standing();
    if (!standing?.open || standing.collected >= seq) return;
  }
};

/** What the log says of a step. It holds nothing of a task, a draft or a reply. */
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
