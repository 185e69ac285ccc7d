import { messageOf, TillgreenError } from "../../errors.js";
import { OUT_OF_MEMORY, SandboxFault, type Cast, type Enclosure, type Ending, type Programs } from "../sandbox.js";
import type { Container } from "./container.js";
import { filesFit } from "./restrictions.js";

/** Where a loan gets its container, and leaves it. */
export interface Lender {
  /** Whether a container that is found clean serves again. */
  reuses: boolean;

  /** One that was started for such programs, if any is waiting. It may have died since. */
  take(enclosure: Enclosure, cast: Cast): Container | undefined;
  make(enclosure: Enclosure): Container;

  /** Only a container that is clean may serve again. */
  giveBack(container: Container, enclosure: Enclosure, cast: Cast, isClean: boolean): void;
}

/** One container's executions for one check. It gets the container when the first one says what is to run. */
export class Loan {
  private held: { container: Container; cast: Cast; hasWaited: boolean } | undefined;
  private hasStarted = false;

  /** After a limit or a fault, the container is not worth a scrub. */
  private isSpoilt = false;

  constructor(
    private readonly lender: Lender,
    private readonly enclosure: Enclosure,
    private readonly signal: AbortSignal | undefined,
  ) {}

  /** It throws as a sandbox does. */
  async execute(programs: Programs): Promise<Ending> {
    const { lender, enclosure, signal } = this;

    signal?.throwIfAborted();
    if (!filesFit(programs, enclosure.limits)) return OUT_OF_MEMORY;

    if (this.held && programs.exposesTests && !this.held.cast.exposesTests) await this.makeWayForTests(programs);

    if (!this.held) {
      const waiting = lender.take(enclosure, programs);
      this.held = { container: waiting ?? lender.make(enclosure), cast: programs, hasWaited: waiting !== undefined };
    }

    const { container, cast, hasWaited } = this.held;
    signal?.addEventListener("abort", container.hangUp);

    try {
      return await this.executeIn(container, programs, hasWaited);
    } catch (error) {
      this.isSpoilt = true;
      signal?.throwIfAborted();

      if (!hasWaited || this.hasStarted) {
        const isExplained = error instanceof SandboxFault || error instanceof TillgreenError;
        throw isExplained ? error : new SandboxFault(`the sandbox failed: ${messageOf(error).trim()}`);
      }
    } finally {
      signal?.removeEventListener("abort", container.hangUp);
    }

    // It died while it waited, which says nothing of the candidate or of the engine as it is now.
    lender.giveBack(container, enclosure, cast, false);
    this.held = { container: lender.make(enclosure), cast, hasWaited: false };
    this.isSpoilt = false;

    return this.execute(programs);
  }

  async end(): Promise<void> {
    if (!this.held) return;

    const { container, cast } = this.held;
    const isClean = this.lender.reuses && !this.isSpoilt && (await container.scrub());

    this.lender.giveBack(container, this.enclosure, cast, isClean);
  }

  /** A container that is to serve again must not see tests. One that is thrown away anyway only needs a scrub. */
  private async makeWayForTests(cast: Cast): Promise<void> {
    const { held } = this;

    if (held && !this.lender.reuses && !this.isSpoilt && (await held.container.scrub({ switching: true }))) {
      held.cast = cast;
      return;
    }

    await this.end();
    this.held = undefined;
    this.isSpoilt = this.hasStarted = false;
  }

  private async executeIn(container: Container, programs: Programs, hasWaited: boolean): Promise<Ending> {
    const result = await container.execute(programs, this.enclosure.limits, () => (this.hasStarted = true));
    this.signal?.throwIfAborted();

    if ("complaints" in result) {
      this.isSpoilt = true;

      if (hasWaited && !this.hasStarted) throw new SandboxFault("the container had ended");
      return container.inquest(result, this.hasStarted);
    }

    this.isSpoilt ||= result.limit !== null;
    return result;
  }
}
