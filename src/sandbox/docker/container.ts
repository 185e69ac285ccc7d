import { randomUUID } from "node:crypto";
import { Socket } from "node:net";
import type { Duplex } from "node:stream";
import { messageOf, TillgreenError } from "../../errors.js";
import type { Limits } from "../limits.js";
import {
  OUT_OF_MEMORY,
  SandboxFault,
  type Action,
  type ActionEnding,
  type WarmStart,
  type ContainerSpec,
  type Ending,
  type Programs,
} from "../sandbox.js";
import { attachTo, REQUEST_TIMEOUT_MS } from "./engine/attach.js";
import { ping, statusOf, type Engine } from "./engine/engine.js";
import { SupervisorClient, wallSeconds, type Disconnected } from "./protocol.js";
import { restrictedContainer } from "./restrictions.js";
import { ownerLabels } from "./sweep.js";

const EXIT_GRACE_MS = 1000;

/** The supervisor keeps the deadline. The host steps in only if it has not, this much later. */
const BACKSTOP_GRACE_SECONDS = 10;

/** The exit code of a supervisor whose host stopped listening. */
const HOST_LOST = 75;

/** Exit codes of a container that was stopped, killed or removed from outside. No candidate can signal the supervisor. */
const SIGKILLED = 137;
const SIGTERMED = [2, 143];

/** One container, from its creation until we hang up on its supervisor, which ends it. */
export class Container {
  /** Known beforehand, so the container can be removed even if its creation seemed to fail. */
  readonly name = `tillgreen-${randomUUID()}`;

  /** Whether the engine is done starting it, or has failed to. */
  isSettled = false;

  private readonly settled: Promise<void>;
  private readonly supervisor: Promise<SupervisorClient>;
  private attached: Duplex | undefined;
  private hasHungUp = false;

  /** With a warm start, the supervisor starts what it can of those programs at once. */
  constructor(
    private readonly engine: Engine,
    private readonly containerSpec: ContainerSpec,
    runtime: string | undefined,
    warmStart?: WarmStart,
  ) {
    this.supervisor = this.start(containerSpec, runtime, warmStart);
    this.settled = Promise.allSettled([this.supervisor]).then(() => void (this.isSettled = true));
  }

  /**
   * Throws as a sandbox does, or what the engine answered.
   * `onStart` is called when the programs start. Until then, nothing that goes wrong can be their doing.
   */
  async execute(programs: Programs, limits: Limits, onStart: () => void): Promise<Ending | Disconnected> {
    const supervisor = await this.supervisor;

    const timeout = limits.timeout + (programs.laps?.seconds ?? 0);

    return this.withBackstop(2 * wallSeconds({ ...limits, timeout }), (renew) => {
      const { repeats } = programs;
      const onEnding = (ending: Ending): void => {
        renew();
        repeats?.onEnding(ending);
      };

      return supervisor.run({ ...programs, repeats: repeats && { ...repeats, onEnding } }, limits, onStart);
    });
  }

  /** It throws a SandboxFault if the container has ended, whatever ended it. */
  async act(action: Action, limits: Limits, signal?: AbortSignal): Promise<ActionEnding> {
    const supervisor = await this.supervisor;
    const timeout = action.type === "command" ? action.timeout : limits.timeout;

    this.keepProcessAlive(true);
    const result = await this.withBackstop(2 * wallSeconds({ ...limits, timeout }), () =>
      supervisor.act(action, limits, signal),
    );
    if ("stderr" in result) throw new SandboxFault("its container has ended");

    return result;
  }

  /** A session that waits for its next command is no reason for a program not to end. */
  keepProcessAlive(isKept: boolean): void {
    if (this.attached instanceof Socket) this.attached[isKept ? "ref" : "unref"]();
  }

  /**
   * Wipes what the programs left. Returns whether the supervisor confirms that nothing of theirs is there.
   * Unless it is `switching` to other programs, the supervisor then starts the same ones ahead.
   */
  scrub({ switching = false } = {}): Promise<boolean> {
    return this.supervisor
      .then((supervisor) => this.withBackstop(0, () => supervisor.scrub(switching)))
      .catch(() => false);
  }

  readonly hangUp = (): void => {
    this.hasHungUp = true;
    this.attached?.destroy();
  };

  /** Gives it a moment to end after a hang-up, since the engine starts a process to kill one that has not. */
  async ended(): Promise<void> {
    await this.settled;
    await this.waitForExit(EXIT_GRACE_MS);
  }

  /** Asks the engine what became of a container whose supervisor disconnected. If the engine cannot say, that is a fault. */
  async diagnoseExit({ stderr }: Disconnected, candidateStarted: boolean): Promise<Ending> {
    await this.waitForExit(REQUEST_TIMEOUT_MS);

    const container = this.engine.getContainer(this.name);
    const { State } = await container.inspect({ abortSignal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });
    if (State.OOMKilled && candidateStarted) return OUT_OF_MEMORY;

    const wasStopped = [HOST_LOST, SIGKILLED, ...SIGTERMED].includes(State.ExitCode) && stderr.trim() === "";
    const wasCutOff = this.hasHungUp || State.Running || State.ExitCode === 0;
    const isSuspect = candidateStarted && !wasStopped && !wasCutOff && !(await ping(this.engine));

    const detail = stderr.trim() ? `: ${stderr.trim().split("\n")[0]}` : "";
    throw new SandboxFault(
      `the container ended without a closing message (status ${State.ExitCode})${detail}`,
      isSuspect,
    );
  }

  private async waitForExit(withinMs: number): Promise<void> {
    const abortSignal = AbortSignal.timeout(withinMs);

    await Promise.allSettled([
      this.engine
        .getContainer(this.name)
        .wait({ abortSignal, ...(this.containerSpec.removesItself && { condition: "removed" }) }),
    ]);
  }

  private withBackstop<Value>(seconds: number, work: (renew: () => void) => Promise<Value>): Promise<Value> {
    // Ticks are counted, and not time, so that a host which was frozen first reads what has come meanwhile.
    let ticksLeft = seconds + BACKSTOP_GRACE_SECONDS;
    const backstop = setInterval(() => --ticksLeft < 0 && this.hangUp(), 1000);

    return work(() => (ticksLeft = seconds + BACKSTOP_GRACE_SECONDS)).finally(() => clearInterval(backstop));
  }

  private async start(
    containerSpec: ContainerSpec,
    runtime: string | undefined,
    warmStart?: WarmStart,
  ): Promise<SupervisorClient> {
    await this.create(containerSpec, runtime);
    const attached = (this.attached = await attachTo(this.engine, this.name));

    if (this.hasHungUp) {
      attached.destroy();
      throw new SandboxFault("the container was given up before it started");
    }

    await this.engine.getContainer(this.name).start({ abortSignal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });

    const supervisor = new SupervisorClient(attached, containerSpec);
    if (warmStart?.candidate.start) supervisor.standBy(warmStart);

    return supervisor;
  }

  private async create(containerSpec: ContainerSpec, runtime: string | undefined): Promise<void> {
    try {
      await this.engine.createContainer({
        ...restrictedContainer(containerSpec, ownerLabels(), runtime),
        name: this.name,
        abortSignal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
      });
    } catch (error) {
      if (statusOf(error) === 404) {
        throw new TillgreenError("The sandbox image is no longer in the engine. `tillgreen setup` builds it again.");
      }
      if (statusOf(error) === 400) {
        throw new TillgreenError(`The engine refuses the sandbox's settings: ${messageOf(error).trim()}`);
      }
      throw error;
    }
  }
}
