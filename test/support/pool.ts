import { onTestFinished, vi } from "vitest";
import { openSandbox } from "../../src/sandbox/docker/docker-sandbox.js";
import type { PoolUse } from "../../src/sandbox/docker/pool-policy.js";
import { containersOf, engine } from "./docker.js";

/** A sandbox with a pool of its own, for a test that runs alone. */
export function pooled(size: number, use: Partial<PoolUse> = {}) {
  const own: typeof engine = Object.create(engine);
  const creating = vi.spyOn(own, "createContainer");
  const docker = openSandbox(own, undefined, size);

  onTestFinished(() => docker.close());

  return {
    docker,
    where: docker.pooledFor({ owner: "run", reuses: false, isLoop: false, ...use }),

    /** How many containers the engine has been asked for. */
    made: () => creating.mock.calls.length,
  };
}

export async function runningIds(pid = process.pid): Promise<string[]> {
  return (await containersOf(pid)).filter(({ State }) => State === "running").map(({ Id }) => Id);
}
