import { messageOf, TillgreenError } from "../task/errors.js";
import type { Container } from "./container.js";
import { filesFit } from "./restrictions.js";
import { OUT_OF_MEMORY, SandboxFault, type Cast, type Enclosure, type Ending, type Programs } from "./sandbox.js";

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

  /** Undefined until a scrub, a limit or a fault has settled it. */
  private isClean: boolean | undefined;

  constructor(
    private readonly lender: Lender,
    private readonly enclosure: Enclosure,
    private readonly signal: AbortSignal | undefined,
  ) {}

  /** It throws as a sandbox does. If this execution is known to be the last, the scrub needs no message of its own. */
  async execute(programs: Programs, isLast: boolean): Promise<Ending> {
    const { lender, enclosure, signal } = this;

    signal?.throwIfAborted();
    if (!filesFit(programs, enclosure.limits)) return OUT_OF_MEMORY;

    if (!this.held) {
      const waiting = lender.take(enclosure, programs);
      this.held = { container: waiting ?? lender.make(enclosure), cast: programs, hasWaited: waiting !== undefined };
    }

    const { container, cast, hasWaited } = this.held;
    signal?.addEventListener("abort", container.hangUp);

    try {
      return await this.executeIn(container, programs, isLast, hasWaited);
    } catch (error) {
      this.isClean = false;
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
    this.isClean = undefined;

    return this.execute(programs, isLast);
  }

  async end(): Promise<void> {
    if (!this.held) return;

    const { container, cast } = this.held;
    const isClean = this.isClean ?? (this.lender.reuses && (await container.scrub()));

    this.lender.giveBack(container, this.enclosure, cast, isClean);
  }

  private async executeIn(
    container: Container,
    programs: Programs,
    isLast: boolean,
    hasWaited: boolean,
  ): Promise<Ending> {
    const scrub = isLast && this.lender.reuses;
    const onStart = (): void => void (this.hasStarted = true);

    const result = await container.execute(programs, this.enclosure.limits, { scrub, onStart });
    this.signal?.throwIfAborted();

    if ("complaints" in result) {
      this.isClean = false;

      if (hasWaited && !this.hasStarted) throw new SandboxFault("the container had ended");
      return container.inquest(result, this.hasStarted);
    }

    if (scrub || result.ending.limit) this.isClean = result.isClean;
    return result.ending;
  }
}
