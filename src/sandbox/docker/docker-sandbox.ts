import type { WarmStart, ContainerSpec, Sandbox } from "../sandbox.js";
import { Throttle } from "../throttle.js";
import { Container } from "./container.js";
import type { Engine } from "./engine/engine.js";
import { Lease, type ContainerSource } from "./lease.js";
import { openContainer } from "./open.js";
import { Pool } from "./pool.js";
import { PoolPolicy, type SharedPool, type PoolUse } from "./pool-policy.js";
import { Removals } from "./removals.js";

export interface PooledSandbox extends Sandbox {
  /** Starts a container for a check that is to come, if the pool has room. */
  expect(containerSpec: ContainerSpec, warmStart: WarmStart): void;
}

/** As a sandbox, it starts a container when one is needed, and uses it once. */
export interface DockerSandbox extends Sandbox {
  /** The same engine, with containers that are started ahead of need. */
  pooledFor(use: PoolUse): PooledSandbox;

  /** The owners that have containers waiting. */
  owners(): string[];
  retire(owner: string): void;

  /** Tries again to remove the containers that the engine failed to. */
  tidy(): Promise<void>;

  /** Resolves once every container is gone, but for those of executions that have not ended. */
  close(): Promise<void>;
}

/**
 * Opening a sandbox also clears away the containers of dead owners. `runtime` is the OCI runtime, if not the engine's
 * default, and `poolSize` is how many containers may wait for a check. `notify` is told when checks are starved.
 */
export function openSandbox(
  engine: Engine,
  runtime?: string,
  poolSize = 0,
  notify: (message: string) => void = () => {},
): DockerSandbox {
  const throttle = new Throttle(notify);
  const removals = new Removals(engine);
  const { discard } = removals;

  const pool = new Pool(poolSize, discard);
  const make: SharedPool["make"] = (containerSpec, warmStart) =>
    new Container(engine, containerSpec, runtime, warmStart);
  const shared: SharedPool = { pool, make, discard, asked: new Set() };

  return {
    ...sandboxOf({ reuses: false, make, take: () => undefined, giveBack: discard }, throttle),

    pooledFor(use) {
      const policy = new PoolPolicy(shared, use);
      return {
        ...sandboxOf(policy, throttle),
        expect: (containerSpec, warmStart) => policy.expect(containerSpec, warmStart),
      };
    },

    owners: () => pool.owners,
    retire: (owner) => pool.retire(owner),
    tidy: () => removals.retry(),

    close() {
      pool.close();
      return removals.finish();
    },
  };
}

function sandboxOf(source: ContainerSource, throttle: Throttle): Sandbox {
  const withContainer: Sandbox["withContainer"] = async (containerSpec, use, signal) => {
    const lease = new Lease(source, containerSpec, signal);

    try {
      return await use((programs) => lease.execute(programs), lease.act);
    } finally {
      await lease.end();
    }
  };

  return {
    withContainer,
    open: (containerSpec, program, signal) => openContainer(source, containerSpec, program, signal),
    schedule: (work, signal) => throttle.run(work, signal),
    execute: (execution, signal) => withContainer(execution, (execute) => execute(execution), signal),
  };
}
