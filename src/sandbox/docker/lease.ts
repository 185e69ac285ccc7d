import {
  asSandboxError,
  OUT_OF_MEMORY,
  SandboxFault,
  type Act,
  type WarmStart,
  type ContainerSpec,
  type Ending,
  type Programs,
} from "../sandbox.js";
import type { Container } from "./container.js";
import { filesFit } from "./restrictions.js";

/** Where a lease gets its container, and leaves it. */
export interface ContainerSource {
  /** Whether a container that is found clean serves again. */
  reuses: boolean;

  /** One that was started for such programs, if any is waiting. It may have died since. */
  take(containerSpec: ContainerSpec, warmStart: WarmStart): Container | undefined;
  make(containerSpec: ContainerSpec): Container;

  /** Only a container that is clean may serve again. */
  giveBack(container: Container, containerSpec: ContainerSpec, warmStart: WarmStart, isClean: boolean): void;
}

/** One container's executions for one check. It gets the container when the first one says what is to run. */
export class Lease {
  private held: { container: Container; warmStart: WarmStart; hasWaited: boolean } | undefined;
  private hasStarted = false;

  /** Set after a limit or a fault. The container is then discarded without a scrub. */
  private mustDiscard = false;

  constructor(
    private readonly source: ContainerSource,
    private readonly containerSpec: ContainerSpec,
    private readonly signal: AbortSignal | undefined,
  ) {}

  /** It throws as a sandbox does. */
  async execute(programs: Programs): Promise<Ending> {
    const { source, containerSpec, signal } = this;

    signal?.throwIfAborted();
    if (!filesFit(programs, containerSpec.limits)) return OUT_OF_MEMORY;

    if (this.held && programs.exposesTests && !this.held.warmStart.exposesTests)
      await this.prepareToExposeTests(programs);

    if (!this.held) {
      const waiting = source.take(containerSpec, programs);
      this.held = {
        container: waiting ?? source.make(containerSpec),
        warmStart: programs,
        hasWaited: waiting !== undefined,
      };
    }

    const { container, warmStart, hasWaited } = this.held;
    signal?.addEventListener("abort", container.hangUp);

    try {
      return await this.executeIn(container, programs, hasWaited);
    } catch (error) {
      this.mustDiscard = true;
      signal?.throwIfAborted();

      if (!hasWaited || this.hasStarted) throw asSandboxError(error);
    } finally {
      signal?.removeEventListener("abort", container.hangUp);
    }

    // It died while it waited, which says nothing of the candidate or of the engine as it is now.
    source.giveBack(container, containerSpec, warmStart, false);
    this.held = { container: source.make(containerSpec), warmStart, hasWaited: false };
    this.mustDiscard = false;

    return this.execute(programs);
  }

  /** Acts on the files and processes that the last execution left. */
  readonly act: Act = (action, signal) => {
    if (!this.held) throw new SandboxFault("nothing has run in the container");

    return this.held.container.act(action, this.containerSpec.limits, signal);
  };

  async end(): Promise<void> {
    if (!this.held) return;

    const { container, warmStart } = this.held;
    const isClean = this.source.reuses && !this.mustDiscard && (await container.scrub());

    this.source.giveBack(container, this.containerSpec, warmStart, isClean);
  }

  /** A container that is to serve again must not see tests. One that is thrown away anyway only needs a scrub. */
  private async prepareToExposeTests(warmStart: WarmStart): Promise<void> {
    const { held } = this;

    if (held && !this.source.reuses && !this.mustDiscard && (await held.container.scrub({ switching: true }))) {
      held.warmStart = warmStart;
      return;
    }

    await this.end();
    this.held = undefined;
    this.mustDiscard = this.hasStarted = false;
  }

  private async executeIn(container: Container, programs: Programs, hasWaited: boolean): Promise<Ending> {
    const result = await container.execute(programs, this.containerSpec.limits, () => (this.hasStarted = true));
    this.signal?.throwIfAborted();

    if ("stderr" in result) {
      this.mustDiscard = true;

      if (hasWaited && !this.hasStarted) throw new SandboxFault("the container had ended");
      return container.diagnoseExit(result, this.hasStarted);
    }

    this.mustDiscard ||= result.limit !== null;
    return result;
  }
}
