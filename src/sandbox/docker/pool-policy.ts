import type { Cast, Enclosure } from "../sandbox.js";
import type { Container } from "./container.js";
import type { Lender } from "./lease.js";
import type { Kind, Pool } from "./pool.js";

/** Starting a container takes the cores that a check needs, so a short one is let finish first. */
const RESTOCK_AFTER_MS = 50;

const KINDS_REMEMBERED = 256;

/** Whose checks a sandbox runs, and how. */
export interface Tenancy {
  /** A run's id. Its containers serve no other. */
  owner: string;

  /** Whether a container serves many checks, with a scrub after each. */
  reuses: boolean;

  /** Whether any check is likely to be followed by one like it. Otherwise that is believed from the second on. */
  isLoop: boolean;
}

/** What the tenants of one engine share. */
export interface Premises {
  pool: Pool<Container>;
  make: (enclosure: Enclosure, cast?: Cast) => Container;
  discard: (container: Container) => void;

  /** The kinds that were asked for lately. */
  asked: Set<string>;
}

/** Decides when a run's containers are started, and whether they serve again. */
export class Tenant implements Lender {
  readonly reuses: boolean;
  readonly make: Premises["make"];

  /** For each container in use, what is to start its successor. */
  private readonly restocking = new Map<Container, () => void>();

  constructor(
    private readonly premises: Premises,
    private readonly tenancy: Tenancy,
  ) {
    this.reuses = tenancy.reuses;
    this.make = premises.make;
  }

  expect(enclosure: Enclosure, cast: Cast): void {
    this.premises.pool.stock(this.kindOf(enclosure, cast), () => this.make(enclosure, cast));
  }

  take(enclosure: Enclosure, cast: Cast): Container | undefined {
    const kind = this.kindOf(enclosure, cast);
    const waiting = this.premises.pool.take(kind);
    if (this.reuses || !(this.tenancy.isLoop || this.wasAskedFor(kind))) return waiting;

    if (waiting?.isSettled) {
      const restock = (): void => {
        clearTimeout(timer);
        this.restocking.delete(waiting);
        this.expect(enclosure, cast);
      };

      const timer = setTimeout(restock, RESTOCK_AFTER_MS);
      this.restocking.set(waiting, restock);
    } else {
      // The stock did not last, so it grows by one.
      this.expect(enclosure, cast);
      if (waiting) this.expect(enclosure, cast);
    }

    return waiting;
  }

  giveBack(container: Container, enclosure: Enclosure, cast: Cast, isClean: boolean): void {
    if (isClean) return this.premises.pool.add(this.kindOf(enclosure, cast), container);

    // The verdict is let reach the queue first.
    const restock = this.restocking.get(container);
    setImmediate(() => this.restocking.has(container) && restock?.());

    this.premises.discard(container);
    if (this.reuses && this.tenancy.isLoop) this.expect(enclosure, cast);
  }

  /** A batch whose every task has an image of its own must not start two containers for each. */
  private wasAskedFor({ owner, key }: Kind): boolean {
    const { asked } = this.premises;
    if (asked.size > KINDS_REMEMBERED) asked.clear();

    return asked.size === asked.add(owner + key).size;
  }

  /** The limits on time and output come with each execution, and so do programs that are not started ahead. */
  private kindOf({ image, limits: { memory, cpus, pids }, hostsFile }: Enclosure, cast: Cast): Kind {
    const { candidate, tests, exposesTests = false } = cast;
    const ahead = { fork: [candidate], wait: [candidate, tests], none: [] }[candidate.start ?? "none"];
    const commands = ahead.map((command) => command && [command.argv, command.env]);
    const key = JSON.stringify([image, memory, cpus, pids, !!hostsFile, commands, exposesTests]);

    return { owner: this.tenancy.owner, key, exposesTests };
  }
}
