import { findRedisServer } from "../queue/private-redis.js";
import { knownRemedy, searchForEngine, type Engine } from "../sandbox/engine.js";
import { ensureImage } from "../sandbox/images.js";
import { findProgram, type Environment } from "../sandbox/program.js";
import { TillgreenError } from "../task/errors.js";
import { LANGUAGES, type Language } from "../task/language.js";
import { howToInstall, installPackages, thisHost, usesApt, type Host } from "./packages.js";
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

/** Gives this machine an engine, a Redis server and the images, or says what a person must install. */
export async function setup({ env: given, languages, notify, signal, host = thisHost() }: SetupOptions): Promise<void> {
  const mayInstall = host.isRoot && usesApt(host);
  const env = mayInstall ? { ...given, PATH: [given.PATH, SYSTEM_PATH].filter(Boolean).join(":") } : given;

  const install = async (...names: string[]): Promise<void> => {
    notify(`Installing ${names.join(", ")} with apt-get.`);
    await installPackages(names, env, signal);
  };

  const search = await searchForEngine(env.DOCKER_HOST);
  const remedy = search.engine ? undefined : knownRemedy(env.DOCKER_HOST, search.denied);
  if (remedy) throw new TillgreenError(remedy);

  const needsRedis = !findRedisServer(env);
  if (!mayInstall && (!search.engine || needsRedis)) throw whatToInstall(host, !search.engine, needsRedis);

  const packages = [
    ...(search.engine || findProgram(["dockerd"], env.PATH) ? [] : ["docker.io"]),
    ...(needsRedis ? ["redis-server"] : []),
  ];
  if (packages.length > 0) await install(...packages);

  const engine = search.engine ?? (await startEngine(env, notify, signal));
  const provideBootstrapper = mayInstall ? () => install("mmdebstrap", "debian-archive-keyring") : undefined;

  for (const language of languages) {
    await ensureImage({ engine, env, notify, signal, provideBootstrapper }, LANGUAGES[language].toolchain);
  }
}

async function startEngine(env: Environment, notify: SetupOptions["notify"], signal?: AbortSignal): Promise<Engine> {
  // An init system other than systemd may have started the engine that was just installed.
  const { engine } = await searchForEngine(undefined);
  if (engine) return engine;

  notify(`Starting a private Docker engine. To stop it: kill $(cat ${PID_FILE})`);
  return startPrivateEngine(findProgram(["dockerd"], env.PATH) ?? "dockerd", env, signal);
}

function whatToInstall(host: Host, engine: boolean, redis: boolean): TillgreenError {
  const lines = [
    "tillgreen needs something that it cannot install here:",
    engine && `  a running Docker engine: ${howToInstall("engine", host)}`,
    redis && `  a Redis server on PATH: ${howToInstall("redis", host)}`,
    "Then run this again.",
  ];

  return new TillgreenError(lines.filter(Boolean).join("\n"));
}
