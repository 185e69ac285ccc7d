import type { WarmStart, ContainerSpec } from "../sandbox.js";
import type { Container } from "./container.js";
import type { ContainerSource } from "./lease.js";
import type { PoolKind, Pool } from "./pool.js";

/** Starting a container takes the cores that a check needs, so a short check gets this long to finish first. */
const RESTOCK_AFTER_MS = 50;

const KINDS_REMEMBERED = 256;

/** Whose checks a sandbox runs, and how. */
export interface PoolUse {
  /** A run's id. Its containers serve no other. */
  owner: string;

  /** Whether a container serves many checks, with a scrub after each. */
  reuses: boolean;

  /** Whether any check is likely to be followed by one like it. If not, containers are started ahead only from the second of a kind. */
  isLoop: boolean;
}

/** What all the runs on one engine share. */
export interface SharedPool {
  pool: Pool<Container>;
  make: (containerSpec: ContainerSpec, warmStart?: WarmStart) => Container;
  discard: (container: Container) => void;

  /** The kinds that were asked for lately. */
  asked: Set<string>;
}

/** Decides when a run's containers are started, and whether they serve again. */
export class PoolPolicy implements ContainerSource {
  readonly reuses: boolean;
  readonly make: SharedPool["make"];

  /** For each container in use, the function that starts its replacement. */
  private readonly restocking = new Map<Container, () => void>();

  constructor(
    private readonly shared: SharedPool,
    private readonly use: PoolUse,
  ) {
    this.reuses = use.reuses;
    this.make = use.reuses ? (spec, warmStart) => shared.make({ ...spec, isReused: true }, warmStart) : shared.make;
  }

  expect(containerSpec: ContainerSpec, warmStart: WarmStart): void {
    this.shared.pool.stock(this.kindOf(containerSpec, warmStart), () => this.make(containerSpec, warmStart));
  }

  take(containerSpec: ContainerSpec, warmStart: WarmStart): Container | undefined {
    const kind = this.kindOf(containerSpec, warmStart);
    const waiting = this.shared.pool.take(kind);
    if (this.reuses || !(this.use.isLoop || this.wasAskedFor(kind))) return waiting;

    if (waiting?.isSettled) {
      const restock = (): void => {
        clearTimeout(timer);
        this.restocking.delete(waiting);
        this.expect(containerSpec, warmStart);
      };

      const timer = setTimeout(restock, RESTOCK_AFTER_MS);
      this.restocking.set(waiting, restock);
    } else {
      // The stock did not last, so it grows by one.
      this.expect(containerSpec, warmStart);
      if (waiting) this.expect(containerSpec, warmStart);
    }

    return waiting;
  }

  giveBack(container: Container, containerSpec: ContainerSpec, warmStart: WarmStart, isClean: boolean): void {
    if (isClean) return this.shared.pool.add(this.kindOf(containerSpec, warmStart), container);

    // Deferred, so that the verdict reaches the queue first.
    const restock = this.restocking.get(container);
    setImmediate(() => this.restocking.has(container) && restock?.());

    this.shared.discard(container);
    if (this.reuses && this.use.isLoop) this.expect(containerSpec, warmStart);
  }

  /** A batch whose every task has an image of its own must not start two containers for each. */
  private wasAskedFor({ owner, key }: PoolKind): boolean {
    const { asked } = this.shared;
    if (asked.size > KINDS_REMEMBERED) asked.clear();

    return asked.size === asked.add(owner + key).size;
  }

  /** The limits on time and output come with each execution, and so do programs that are not started ahead. */
  private kindOf(
    { image, limits: { memory, cpus, pids }, hostsFile, home, removesItself }: ContainerSpec,
    warmStart: WarmStart,
  ): PoolKind {
    const { candidate, tests, exposesTests = false } = warmStart;
    const ahead = { fork: [candidate], wait: [candidate, tests], kernel: [candidate], none: [] }[
      candidate.start ?? "none"
    ];
    const commands = ahead.map((command) => command && [command.argv, command.env]);
    const key = JSON.stringify([image, memory, cpus, pids, !!hostsFile, home, removesItself, commands, exposesTests]);

    return { owner: this.use.owner, key, exposesTests };
  }
}
