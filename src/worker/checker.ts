import type { Redis } from "ioredis";
import { z } from "zod";
import { warmStartFor } from "../check/check.js";
import { containerSpecOf, specOf } from "../check/containers.js";
import { LatePlans } from "../check/examine.js";
import { CompiledHelpers } from "../check/helpers.js";
import { readFromImage } from "../check/repository/workspaces.js";
import type { Assignment } from "../draft/assignment.js";
import { messageOf, TillgreenError } from "../errors.js";
import type { Environment } from "../host/environment.js";
import type { Log } from "../host/log.js";
import { parseFields } from "../input/fields.js";
import type { BlobCache } from "../queue/blobs.js";
import type { SampleState } from "../queue/dispatch.js";
import { type Demand, demandOf, demandOfSession, type Offer, type SandboxDemand } from "../queue/policy.js";
import { demandOfRequest, type Reply, type SandboxRequest } from "../queue/requests.js";
import { RunStore } from "../queue/store.js";
import { type DockerSandbox, openSandbox } from "../sandbox/docker/docker-sandbox.js";
import { type Engine, ping } from "../sandbox/docker/engine/engine.js";
import { examineEngine, findEngine, warningAbout } from "../sandbox/docker/engine/search.js";
import type { PoolUse } from "../sandbox/docker/pool-policy.js";
import { sweep } from "../sandbox/docker/sweep.js";
import { imageName, imageOf, PackagesFailed, problemWithPackages, specName } from "../sandbox/image-spec.js";
import { writtenLimits } from "../sandbox/limits.js";
import { SandboxFault } from "../sandbox/sandbox.js";
import { LiveSession } from "../session/session.js";
import { specOfSession } from "../session/settings.js";
import { answerRequest } from "./answer-request.js";
import { checkHandler, type Checking, poolUseOf } from "./check-handler.js";
import { LeftForOthers } from "./consumer.js";
import { Images } from "./images.js";
import type { ReadyEngine } from "./prepared.js";
import type { SessionHosting } from "./session-host.js";
import { type StepHandler, toFault } from "./step-handlers.js";
import type { InImage, Trees } from "./trees.js";

/** No run can have these ids. */
const FRESH_REQUESTS: PoolUse = { owner: "", reuses: false, isLoop: false };
const REUSING_REQUESTS: PoolUse = { owner: " ", reuses: true, isLoop: false };
const SESSIONS: PoolUse = { owner: "  ", reuses: false, isLoop: true };

const WellFormed = z.object({ ...writtenLimits, image: imageName.optional() });

interface CheckerOptions {
  blobs: BlobCache;
  trees: Trees;
  redis: Redis;
  env: Environment;
  log: Log;
  policy: NonNullable<Offer["check"]>;

  /** The engine and the images of a worker that serves one command. No other worker could take its steps, so an engine failure is a fault. */
  prepared?: ReadyEngine;
  /** Aborted when the worker has ended. */
  signal: AbortSignal;

  /** Throws unless this worker may meet the demand. */
  admit: (demand: Demand) => void;

  /** Told whenever the engine is found to have come or gone. */
  onEngine: (isUp: boolean) => void;
}

/** Runs a worker's checks, requests and sessions on its engine. While that is down, jobs are left for other workers with no fault recorded. */
export class Checker {
  private docker: { engine: Engine; sandbox: DockerSandbox; images: Images } | undefined;
  private problem: string | undefined = "";
  private readonly plans = new LatePlans();
  private readonly compiled = new CompiledHelpers();
  /** The owners of the containers that serve requests, which no run's end retires. */
  private readonly requestOwners = new Set([FRESH_REQUESTS.owner, REUSING_REQUESTS.owner, SESSIONS.owner]);

  constructor(private readonly options: CheckerOptions) {}

  readonly handle: StepHandler = (step, state, signal) => {
    const { run, task, settings, blobsKey } = state;

    return this.withChecking(demandOf(task, settings.runtime), poolUseOf(run, settings), blobsKey, signal, (checking) =>
      checkHandler(checking)(step, state, signal),
    ).catch((error: unknown) => toFault(error, step.type));
  };

  readonly answerRequest = async (request: SandboxRequest, blobsKey: string, signal: AbortSignal): Promise<Reply> => {
    // No candidate runs in an examination, so its containers can serve again until it ends.
    const own = request.type === "inspect" ? { owner: blobsKey, reuses: true, isLoop: false } : undefined;
    const use = own ?? ("reuses" in request && request.reuses ? REUSING_REQUESTS : FRESH_REQUESTS);
    this.requestOwners.add(use.owner);

    try {
      return await this.withChecking(demandOfRequest(request), use, blobsKey, signal, (checking) =>
        answerRequest(request, checking, this.options.policy.ceilings, signal),
      );
    } catch (error) {
      return {
        ...toFault(error, "check"),
        ...(error instanceof PackagesFailed && { failed_packages: [...error.packages] }),
      };
    } finally {
      if (own && this.requestOwners.delete(use.owner)) this.docker?.sandbox.retire(use.owner);
    }
  };

  readonly openSession: SessionHosting["open"] = (settings, onEnd, signal) =>
    this.withChecking(demandOfSession(settings), SESSIONS, "", signal, ({ sandbox, images }) =>
      LiveSession.open(sandbox, { image: imageOf(specOfSession(settings), images), settings, onEnd }, signal),
    );

  /** Starts a container for a run's first check, while its model is still writing. */
  expect({ run, task, settings }: SampleState): void {
    const { prepared } = this.options;
    if (!prepared || !task.tests || task.repository) return;

    this.docker?.sandbox
      .pooledFor(poolUseOf(run, settings))
      .expect(containerSpecOf(task, prepared.images), warmStartFor(task, task.tests));
  }

  /** Finds out whether the engine answers. */
  async pollEngine(): Promise<boolean> {
    const { log, onEngine } = this.options;
    const problem = await this.connectToEngine().then(() => undefined, messageOf);

    if (problem !== this.problem) {
      this.problem = problem;

      if (problem === undefined) log.info("The engine answers, so this worker takes checks.");
      else log.warn({ problem }, "This worker takes no checks until its engine answers.");
      onEngine(problem === undefined);
    }

    return problem === undefined;
  }

  /** Gives up the containers that wait for runs which are over. */
  async retire(): Promise<void> {
    const sandbox = this.docker?.sandbox;

    for (const run of sandbox?.owners().filter((owner) => !this.requestOwners.has(owner)) ?? []) {
      const standing = await new RunStore(this.options.redis, { run, epoch: 0 }).standing();
      if (!standing?.open) sandbox?.retire(run);
    }
  }

  /** Removes the containers that an outage or a dead worker left. */
  async tidy(isGone: (owner: string) => boolean): Promise<void> {
    if (this.docker && this.problem === undefined) {
      await Promise.all([this.docker.sandbox.tidy(), sweep(this.docker.engine, isGone)]);
    }
  }

  async close(): Promise<void> {
    await this.docker?.sandbox.close();
  }

  private async connectToEngine(): Promise<void> {
    const { redis, env, log, policy, signal, prepared } = this.options;
    if (prepared && this.docker) return;

    if (this.docker) {
      if (await ping(this.docker.engine)) throw new TillgreenError("The Docker engine has stopped answering.");
      return;
    }

    const engine = prepared?.engine ?? (await findEngine(env));
    const warning = !prepared && warningAbout(await examineEngine(engine, policy.runtime));
    if (warning) log.warn(warning);

    const images = new Images(redis, { engine, env, signal, notify: (message) => log.info(message) });
    const warn = (message: string): void => log.warn(message);

    this.docker ??= { engine, images, sandbox: openSandbox(engine, policy.runtime, policy.concurrency, warn) };
  }

  private checkingWith(own: Pick<Checking, "sandbox" | "source" | "images">, signal: AbortSignal): Checking {
    const { trees } = this.options;

    const inImage = (task: Assignment): InImage => {
      const image = imageOf(specOf(task), own.images);

      return { key: image, read: () => readFromImage(own.sandbox, image, signal) };
    };

    return {
      ...own,
      plans: this.plans,
      compiled: this.compiled,
      workspaceFor: (task, command) => trees.workspaceFor(task, command, own.source, () => inImage(task)),
      readImage: (task) => trees.checkoutOf(inImage(task)),
    };
  }

  /** It throws as a sandbox does, or LeftForOthers. */
  private async withChecking<Value>(
    demand: SandboxDemand,
    poolUse: PoolUse,
    blobsKey: string,
    signal: AbortSignal,
    use: (checking: Checking) => Promise<Value>,
  ): Promise<Value> {
    assertWellFormed(demand);
    if (!this.options.prepared) this.options.admit(demand);

    if (!this.docker || this.problem !== undefined) throw new LeftForOthers("The engine is down.");
    const { images } = this.docker;
    const reuses = poolUse.reuses && this.options.policy.containers !== "fresh";
    const sandbox = this.docker.sandbox.pooledFor({ ...poolUse, reuses });
    const specs = [demand.spec, ...(demand.helperSpecs ?? [])];
    const forget = (): void => specs.forEach((spec) => images.forget(spec));
    const source = this.options.blobs.sourceAt(blobsKey);
    const checking = (ids: Record<string, string>): Checking =>
      this.checkingWith({ sandbox, source, images: ids }, signal);
    if (this.options.prepared) return use(checking(this.options.prepared.images));

    const attempt = async (mayRetry: boolean): Promise<Value> => {
      const ids: Record<string, string> = {};

      for (const spec of specs) {
        ids[specName(spec)] ??= await images.idOf(spec, signal, source).catch((error: unknown) => {
          throw error instanceof TillgreenError || signal.aborted
            ? error
            : new SandboxFault(`there is no image: ${messageOf(error)}`);
        });
      }

      const [result] = await Promise.allSettled([use(checking(ids))]);
      if (result.status === "fulfilled") return result.value;
      if (!mayRetry || !(result.reason instanceof TillgreenError)) throw result.reason;

      // The image may have been pruned since it was last looked up.
      forget();
      return attempt(false);
    };

    return attempt(true).catch(async (error: unknown) => {
      if (signal.aborted || (await this.pollEngine())) throw error;

      forget();
      throw new LeftForOthers("The engine went down during a check.");
    });
  }
}

/** A submitter is not trusted to have checked these. To an engine, a limit of 0 or -1 is none at all. */
function assertWellFormed({ spec: { toolchain, image, packages }, limits }: SandboxDemand): void {
  parseFields(WellFormed, { ...limits, image }, (path) => String(path[0]));

  const problem = problemWithPackages({ toolchain, packages });
  if (problem) throw new TillgreenError(`packages: ${problem}.`);
}
