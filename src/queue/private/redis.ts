import { findProgram, type Environment } from "../../sandbox/host.js";
import { ensureImage } from "../../sandbox/images.js";
import { searchForEngine } from "../../sandbox/search.js";
import { TillgreenError } from "../../task/errors.js";
import { startInContainer } from "./container.js";
import { startAsProcess } from "./process.js";
import type { StartRedis } from "./server.js";

export function findRedisServer(env: Environment): string | undefined {
  return process.platform === "win32" ? undefined : findProgram(["redis-server", "valkey-server"], env.PATH);
}

/** Finds the way to a private Redis: a program on PATH, or else a container, whose image is built if need be. */
export async function prepareRedis(
  env: Environment,
  notify: (message: string) => void,
  signal?: AbortSignal,
): Promise<StartRedis> {
  const program = findRedisServer(env);
  if (program) return () => startAsProcess(program);

  const { engine } = (await searchForEngine(env)) ?? {};
  if (!engine) {
    throw new TillgreenError(
      "No Docker engine is running, and neither redis-server nor valkey-server is on PATH. " +
        "Start your engine, or run `tillgreen setup`.",
    );
  }

  const image = await ensureImage({ engine, env, notify, signal }, "redis");
  return () => startInContainer(engine, image);
}
