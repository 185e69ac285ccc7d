import { spawnSync } from "node:child_process";
import { TillgreenError } from "../../errors.js";
import type { Environment } from "../../host/environment.js";
import { findProgram } from "../../host/programs.js";
import { searchForEngine } from "../../sandbox/docker/engine/search.js";
import { ensureImage } from "../../sandbox/docker/images/images.js";
import { startInContainer } from "./container.js";
import { startAsProcess } from "./process.js";
import type { PrivateRedis, StartRedis } from "./server.js";
import { OLDEST_REDIS } from "./shared.js";

export const REDIS_PROGRAMS = ["redis-server", "valkey-server"];

/** The first server on PATH that is new enough. Ubuntu 22.04's is not. */
export function findRedisServer(env: Environment): string | undefined {
  return process.platform === "win32" ? undefined : findProgram(REDIS_PROGRAMS, env.PATH, isNewEnough);
}

function isNewEnough(program: string): boolean {
  const { stdout } = spawnSync(program, ["--version"], {
    encoding: "utf8",
    env: { PATH: "/usr/bin:/bin" },
    timeout: 5000,
  });

  return !(Number(/\bv=(\d+\.\d+)/.exec(stdout)?.[1]) < OLDEST_REDIS);
}

/** This machine cannot start a private Redis, as a process or in a container. */
export class NoPrivateRedis extends TillgreenError {}

export async function startPrivateRedis(...args: Parameters<typeof prepareRedis>): Promise<PrivateRedis> {
  const start = await prepareRedis(...args).catch((error: unknown) => {
    throw error instanceof TillgreenError ? new NoPrivateRedis((name) => error.wordedWith(name)) : error;
  });

  return start();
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
      `No Docker engine is running, and neither redis-server (${OLDEST_REDIS} or later) nor valkey-server is on PATH. ` +
        "Start your engine, or run `tillgreen setup`.",
    );
  }

  const image = await ensureImage({ engine, env, notify, signal }, "redis");
  return () => startInContainer(engine, image);
}
