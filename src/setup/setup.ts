import { TillgreenError } from "../errors.js";
import type { Environment } from "../host/environment.js";
import { findProgram } from "../host/programs.js";
import { LANGUAGES, type Language } from "../languages/languages.js";
import { findRedisServer, REDIS_PROGRAMS } from "../queue/redis/private.js";
import type { Engine } from "../sandbox/docker/engine/engine.js";
import { searchForEngine } from "../sandbox/docker/engine/search.js";
import { ensureImage } from "../sandbox/docker/images/images.js";
import { howToGetAnEngine, installPackages, mayInstall, thisHost, type Host } from "./packages.js";
import { PID_FILE, startPrivateEngine } from "./private-engine.js";

export interface SetupOptions {
  env: Environment;
  /** Whose images to build now, rather than when they are first needed. */
  languages: readonly Language[];
  /** Told of each thing that is about to be done. With nothing to do, it is never called. */
  notify: (message: string) => void;
  signal?: AbortSignal;
  host?: Host;
}

/** Root's tools are not on the PATH that `su` or cron gives. */
const SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/** Gives this machine an engine, a Redis and the images, or says how a person can get the engine. */
export async function setup({ env: given, languages, notify, signal, host = thisHost() }: SetupOptions): Promise<void> {
  const installs = mayInstall(host);
  const env = installs ? { ...given, PATH: [given.PATH, SYSTEM_PATH].filter(Boolean).join(":") } : given;

  const install = async (...names: string[]): Promise<void> => {
    notify(`Installing ${names.join(", ")} with apt-get.`);
    await installPackages(names, env, signal);
  };

  const found = await searchForEngine(env);
  if (!found && !installs) throw new TillgreenError(`No Docker engine is running. ${howToGetAnEngine(host)}`);

  const packages = [
    ...(found || findProgram(["dockerd"], env.PATH) ? [] : ["docker.io"]),
    ...(installs && !findProgram(REDIS_PROGRAMS, env.PATH) ? ["redis-server"] : []),
  ];
  if (packages.length > 0) await install(...packages);

  const engine = found?.engine ?? (await startEngine(env, notify, signal));
  const provideBootstrapper = installs ? () => install("mmdebstrap", "debian-archive-keyring") : undefined;
  const toolchains = languages.map((language) => LANGUAGES[language].toolchain.image);

  for (const name of findRedisServer(env) ? toolchains : [...toolchains, "redis" as const]) {
    await ensureImage({ engine, env, notify, signal, provideBootstrapper }, name);
  }
}

async function startEngine(env: Environment, notify: SetupOptions["notify"], signal?: AbortSignal): Promise<Engine> {
  // An init system other than systemd may have started the engine that was just installed.
  const found = await searchForEngine(env);
  if (found) return found.engine;

  notify(`Starting a private Docker engine. To stop it: kill $(cat ${PID_FILE})`);
  return startPrivateEngine(findProgram(["dockerd"], env.PATH) ?? "dockerd", env, signal);
}
