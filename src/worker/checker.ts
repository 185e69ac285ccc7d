import type { Redis } from "ioredis";
import { z } from "zod";
import { LatePlans } from "../check/plan.js";
import { messageOf, TillgreenError } from "../errors.js";
import type { Environment } from "../host/environment.js";
import type { Log } from "../host/log.js";
import { parseFields } from "../input/fields.js";
import { demandOf, type Demand, type Offer, type SandboxDemand } from "../queue/policy.js";
import { answerRequest, demandOfRequest, type Reply, type SandboxRequest } from "../queue/requests.js";
import { RunStore } from "../queue/store.js";
import { openSandbox, type DockerSandbox } from "../sandbox/docker/docker-sandbox.js";
import { ping, type Engine } from "../sandbox/docker/engine/engine.js";
import { examineEngine, findEngine, warningAbout } from "../sandbox/docker/engine/search.js";
import type { PoolUse } from "../sandbox/docker/pool-policy.js";
import { sweep } from "../sandbox/docker/sweep.js";
import { imageName, problemWithPackages, specName } from "../sandbox/image-spec.js";
import { writtenLimits } from "../sandbox/limits.js";
import { SandboxFault } from "../sandbox/sandbox.js";
import { LeftForOthers } from "./consumer.js";
import { Images } from "./images.js";
import { checkHandler, poolUseOf, toFault, type Checking, type StepHandler } from "./step-handlers.js";

/** No run can have this id. */
const REQUESTS: PoolUse = { owner: "", reuses: false, isLoop: false };

interface Surroundings {
  redis: Redis;
  env: Environment;
  log: Log;
  policy: NonNullable<Offer["check"]>;

  /** Aborted when the worker has ended. */
  signal: AbortSignal;

  /** Throws unless this worker may meet the demand. */
  admit: (demand: Demand) => void;

  /** Told whenever the engine is found to have come or gone. */
  onEngine: (isUp: boolean) => void;
}

/** A worker's side of an engine. While that is down, its steps are left for others and are nobody's fault. */
export class Checker {
  private docker: { engine: Engine; sandbox: DockerSandbox; images: Images } | undefined;
  private problem: string | undefined = "";
  private readonly plans = new LatePlans();

  constructor(private readonly around: Surroundings) {}

  readonly handle: StepHandler = (step, state, signal) => {
    const demand = demandOf(state.task, state.settings.runtime);

    return this.meet(demand, poolUseOf(state.run, state.settings), signal, (checking) =>
      checkHandler(checking)(step, state, signal),
    ).catch((error: unknown) => toFault(error, step.type));
  };

  readonly answerRequest = (request: SandboxRequest, signal: AbortSignal): Promise<Reply> =>
    this.meet(demandOfRequest(request), REQUESTS, signal, (checking) =>
      answerRequest(request, checking, this.around.policy.ceilings, signal),
    ).catch((error: unknown) => toFault(error, "check"));

  /** Finds out whether the engine answers. */
  async look(): Promise<boolean> {
    const { log, onEngine } = this.around;
    const problem = await this.reach().then(() => undefined, messageOf);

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

    for (const run of sandbox?.owners().filter((owner) => owner !== REQUESTS.owner) ?? []) {
      const standing = await new RunStore(this.around.redis, { run, epoch: 0 }).standing();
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

  private async reach(): Promise<void> {
    const { redis, env, log, policy, signal } = this.around;

    if (this.docker) {
      if (await ping(this.docker.engine)) throw new TillgreenError("The Docker engine has stopped answering.");
      return;
    }

    const engine = await findEngine(env);
    const warning = warningAbout(await examineEngine(engine, policy.runtime));
    if (warning) log.warn(warning);

    const images = new Images(redis, { engine, env, signal, notify: (message) => log.info(message) });
    const warn = (message: string): void => log.warn(message);

    this.docker ??= { engine, images, sandbox: openSandbox(engine, policy.runtime, policy.concurrency, warn) };
  }

  /** It throws as a sandbox does, or LeftForOthers. */
  private async meet<Value>(
    demand: SandboxDemand,
    poolUse: PoolUse,
    signal: AbortSignal,
    use: (checking: Checking) => Promise<Value>,
  ): Promise<Value> {
    assertWellFormed(demand);
    this.around.admit(demand);

    if (!this.docker || this.problem !== undefined) throw new LeftForOthers("The engine is down.");
    const { images } = this.docker;
    const sandbox = this.docker.sandbox.pooledFor(poolUse);
    const { spec } = demand;

    const attempt = async (mayRetry: boolean): Promise<Value> => {
      const id = await images.idOf(spec, signal).catch((error: unknown) => {
        throw error instanceof TillgreenError || signal.aborted
          ? error
          : new SandboxFault(`there is no image: ${messageOf(error)}`);
      });

      const [result] = await Promise.allSettled([
        use({ sandbox, images: { [specName(spec)]: id }, plans: this.plans }),
      ]);
      if (result.status === "fulfilled") return result.value;
      if (!mayRetry || !(result.reason instanceof TillgreenError)) throw result.reason;

      // The image may have been pruned since it was last looked up.
      images.forget(spec);
      return attempt(false);
    };

    return attempt(true).catch(async (error: unknown) => {
      if (signal.aborted || (await this.look())) throw error;

      images.forget(spec);
      throw new LeftForOthers("The engine went down during a check.");
    });
  }
}

/** A submitter is not trusted to have checked these. To an engine, a limit of 0 or -1 is none at all. */
function assertWellFormed({ spec: { toolchain, image, packages }, limits }: SandboxDemand): void {
  parseFields(z.object({ ...writtenLimits, image: imageName.optional() }), { ...limits, image }, (path) =>
    String(path[0]),
  );

  const problem = problemWithPackages({ toolchain, packages });
  if (problem) throw new TillgreenError(`packages: ${problem}.`);
}
