import { spawn } from "node:child_process";
import { closeSync, mkdirSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { TillgreenError } from "../errors.js";
import type { Environment } from "../host/environment.js";
import { findProgram } from "../host/programs.js";
import { engineAt, ping, type Engine } from "../sandbox/docker/engine/engine.js";
import { PRIVATE_ENGINE_SOCKET } from "../sandbox/docker/engine/places.js";

const RUNTIME = dirname(PRIVATE_ENGINE_SOCKET);
const STATE = "/var/lib/tillgreen";
const LOG = join(STATE, "engine.log");

export const PID_FILE = join(RUNTIME, "docker.pid");

const START_TIMEOUT_MS = 90_000;

/** Starts a Docker engine of our own that outlives this process. It has no network, and leaves the host's alone. */
export async function startPrivateEngine(dockerd: string, env: Environment, signal?: AbortSignal): Promise<Engine> {
  // As with the system's engine, the socket is for root and the docker group.
  mkdirSync(RUNTIME, { recursive: true, mode: 0o755 });
  mkdirSync(STATE, { recursive: true, mode: 0o700 });

  // Without a file of its own it would read the settings of the system's engine.
  const config = join(STATE, "engine.json");
  writeFileSync(config, `${JSON.stringify({ runtimes: otherRuntimes(env) })}\n`);

  const isStarting = isRunning(PID_FILE, "dockerd");
  const hasEnded = isStarting ? () => !isRunning(PID_FILE, "dockerd") : launch(dockerd, config, env);

  const engine = engineAt(`unix://${PRIVATE_ENGINE_SOCKET}`);
  const deadline = Date.now() + START_TIMEOUT_MS;

  while (await ping(engine)) {
    if (hasEnded() || Date.now() > deadline) {
      const log = readFileSync(LOG, "utf8").trim().split("\n").slice(-12).join("\n");
      throw new TillgreenError(
        "The Docker engine did not start. Inside a container it needs --privileged; or set DOCKER_HOST to an engine " +
          `elsewhere. ${LOG} ends:\n${log}`,
      );
    }
    await sleep(100, undefined, { signal });
  }

  return engine;
}

/** gVisor, if it is installed. It has a network stack of its own, which is left with nothing but loopback. */
function otherRuntimes(env: Environment): object | undefined {
  const path = findProgram(["runsc"], env.PATH);

  return path === undefined ? undefined : { runsc: { path, runtimeArgs: ["--network=none"] } };
}

/** Returns a function that tells whether the engine has ended. */
function launch(dockerd: string, config: string, env: Environment): () => boolean {
  // A pid file left by a crash may name a number that another process has by now.
  const containerdPidFile = join(RUNTIME, "exec", "containerd", "containerd.pid");
  rmSync(PID_FILE, { force: true });
  if (!isRunning(containerdPidFile, "containerd")) rmSync(containerdPidFile, { force: true });

  const args = [
    `--host=unix://${PRIVATE_ENGINE_SOCKET}`,
    `--data-root=${join(STATE, "engine")}`,
    `--exec-root=${join(RUNTIME, "exec")}`,
    `--pidfile=${PID_FILE}`,
    `--config-file=${config}`,
    "--log-level=error",
    "--bridge=none",
    "--iptables=false",
    "--ip6tables=false",
    "--ip-forward=false",
    "--ip-masq=false",
  ];

  // It lives on, so it gets none of our secrets: only what it needs to find its tools and reach a registry.
  const needed = Object.entries(env).filter(([name]) => /^(PATH|(https?|no)_proxy|SSL_CERT_(FILE|DIR))$/i.test(name));

  const log = openSync(LOG, "w");
  const daemon = spawn(dockerd, args, {
    cwd: "/",
    detached: true,
    env: Object.fromEntries(needed),
    stdio: ["ignore", log, log],
  });
  closeSync(log);

  let ended = false;
  daemon.on("error", () => (ended = true)).on("exit", () => (ended = true));
  daemon.unref();

  // If another setup won the race, ours ends at once and theirs is the one to wait for.
  return () => ended && !isRunning(PID_FILE, "dockerd");
}

function isRunning(pidFile: string, name: string): boolean {
  try {
    const stat = readFileSync(`/proc/${Number(readFileSync(pidFile, "utf8"))}/stat`, "utf8");
    return stat.includes(`(${name}) `) && !stat.includes(`(${name}) Z`);
  } catch {
    return false;
  }
}
