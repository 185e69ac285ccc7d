import { messageOf } from "../errors.js";
import type { Environment } from "../host/environment.js";
import { showSize } from "../input/quantity.js";
import { Language, LANGUAGES } from "../languages/languages.js";
import { openProviders, providersIn } from "../model/providers/providers.js";
import { startInContainer } from "../queue/redis/container.js";
import { findRedisServer } from "../queue/redis/private.js";
import { startAsProcess } from "../queue/redis/process.js";
import type { PrivateRedis } from "../queue/redis/server.js";
import { OLDEST_REDIS, reachRedis } from "../queue/redis/shared.js";
import { Roster } from "../queue/roster.js";
import { counted } from "../record/wording.js";
import { openSandbox } from "../sandbox/docker/docker-sandbox.js";
import type { Engine } from "../sandbox/docker/engine/engine.js";
import { examineEngine, searchForEngine } from "../sandbox/docker/engine/search.js";
import { imageId } from "../sandbox/docker/images/build.js";
import { recipeFor } from "../sandbox/docker/images/images.js";
import { ImageStock } from "../sandbox/docker/images/prune.js";
import { howToGetAnEngine, thisHost } from "./packages.js";
import { probeLimits } from "./probes.js";
import { unneededIn } from "./prune.js";

export interface Finding {
  /** Scripts read this name, so it must not change. */
  name: string;
  /** With a note, some uses need a further step. With a problem, code cannot be run, or not safely. */
  status: "ok" | "note" | "problem";
  detail: string;
  remedy?: string;
}

export interface DoctorOptions {
  env: Environment;
  runtime?: string;
  /** The URL of a shared Redis, to examine in place of the private one. */
  redis?: string;
  signal?: AbortSignal;
}

type Found = Omit<Finding, "name">;

const ENGINE_FIRST = "See to the engine first.";

/** Examines this machine, and changes nothing: it installs nothing, builds nothing and asks no model. */
export async function* doctor(options: DoctorOptions): AsyncGenerator<Finding> {
  const { env, runtime, redis, signal } = options;
  let engine: Engine | undefined;

  // Our errors end with their own remedy.
  const examine = async (name: string, look: () => Promise<Found>): Promise<Finding> => {
    const found = await look().catch((error: unknown): Found => {
      const [detail = "", ...rest] = messageOf(error).split(/(?<=\.) (?=[A-Z])/);
      return { status: "problem", detail, remedy: rest.join(" ") || undefined };
    });
    signal?.throwIfAborted();
    return { name, ...found };
  };

  yield await examine("engine", async () => {
    const found = await searchForEngine(env);
    if (!found)
      return { status: "problem", detail: "No Docker engine is running.", remedy: howToGetAnEngine(thisHost()) };

    const info = await examineEngine(found.engine, runtime);
    engine = found.engine;
    const size = `${counted(info.NCPU ?? 0, "core")} and ${showSize(info.MemTotal ?? 0)}`;
    const kind = `${info.ServerVersion} on ${info.Architecture}, with cgroup v${info.CgroupVersion}, ${size}`;
    return { status: "ok", detail: `${kind}, at ${found.address} (${found.via})` };
  });

  yield await examine("images", () => images(engine));
  yield await examine("redis", () => (redis === undefined ? privateRedis(env, engine) : sharedRedis(redis)));
  yield await examine("key", () => keys(env));
  yield* limits(engine, options);
}

async function images(engine: Engine | undefined): Promise<Found> {
  if (!engine) return { status: "problem", detail: "Unknown without an engine.", remedy: ENGINE_FIRST };

  const missing: Language[] = [];
  for (const language of Language.options)
    if (!(await built(engine, LANGUAGES[language].toolchain.image))) missing.push(language);

  const ready = Language.options.filter((language) => !missing.includes(language));
  const disk = await diskUse(engine);
  if (missing.length === 0) return { status: "ok", detail: `${ready.join(", ")}. ${disk}` };

  return {
    status: missing.includes("python") ? "note" : "ok",
    detail: `${ready.join(", ") || "none"} built. Each of the others is built when it is first needed. ${disk}`,
    remedy: `To do that now: \`tillgreen setup ${missing.join(" ")}\`, or only those that you use.`,
  };
}

async function diskUse(engine: Engine): Promise<string> {
  const stock = await ImageStock.read(engine);
  const spare = stock.sizeOf(unneededIn(stock));

  return `Our images take ${showSize(stock.size)}${spare > 0 ? `, of which \`tillgreen prune\` frees ${showSize(spare)}` : ""}`;
}

async function privateRedis(env: Environment, engine: Engine | undefined): Promise<Found> {
  const program = findRedisServer(env);
  if (program) return tryOut(await startAsProcess(program), `from ${program}`);

  if (!engine) {
    return {
      status: "problem",
      detail: `None is on PATH (${OLDEST_REDIS} or later), and its container needs an engine.`,
      remedy: ENGINE_FIRST,
    };
  }

  const image = await built(engine, "redis");
  if (image)
    return tryOut(
      await startInContainer(engine, image),
      `in a container with no network, since none is on PATH (${OLDEST_REDIS} or later)`,
    );

  return {
    status: "note",
    detail: `none is on PATH (${OLDEST_REDIS} or later), so it will run in a container, whose image is not built yet`,
    remedy: "The first run builds it, and so does `tillgreen setup`.",
  };
}

async function tryOut(server: PrivateRedis, where: string): Promise<Found> {
  const connection = server.connect();
  try {
    const [, version] = /^redis_version:(\S+)/m.exec(await connection.info("server")) ?? [];
    return { status: "ok", detail: `${version}, ${where}` };
  } finally {
    connection.disconnect();
    await server.stop();
  }
}

async function sharedRedis(url: string): Promise<Found> {
  const server = await reachRedis(url);
  const connection = server.connect();

  try {
    const roster = await Roster.read(connection);
    const workers = (["check", "model"] as const).map((role) => counted(roster.working(role).length, `${role} worker`));
    const remedy = roster.absenceOf("check") ?? roster.absenceOf("model");
    return {
      status: remedy ? "note" : "ok",
      detail: `shared at ${server.address}, with ${workers.join(" and ")}`,
      remedy,
    };
  } finally {
    connection.disconnect();
  }
}

async function keys(env: Environment): Promise<Found> {
  const providers = providersIn(env);
  await openProviders(providers, env);

  if (providers.length > 0) return { status: "ok", detail: `set for ${providers.join(" and ")}, and not tried` };
  return {
    status: "note",
    detail: "none is set, which check, exec, --replay and a local Ollama do not need",
    remedy: "For a hosted model, export ANTHROPIC_API_KEY or OPENAI_API_KEY.",
  };
}

async function* limits(engine: Engine | undefined, { runtime, signal }: DoctorOptions): AsyncGenerator<Finding> {
  const image = engine && (await built(engine, "python"));
  if (!engine || !image) {
    const detail = `Not proved, which needs ${engine ? "the Python image" : "an engine"}.`;
    yield {
      name: "limits",
      status: "problem",
      detail,
      remedy: engine ? "Run `tillgreen setup`, and then this again." : ENGINE_FIRST,
    };
    return;
  }

  const sandbox = openSandbox(engine, runtime);
  try {
    for await (const { probe, held, seen } of probeLimits(sandbox, image, signal)) {
      yield {
        name: probe.name,
        status: held ? "ok" : "problem",
        detail: seen,
        remedy: held ? undefined : probe.remedy,
      };
    }
  } catch (error) {
    signal?.throwIfAborted();
    const remedy = "Restart the engine, and look in its log if this goes on.";
    yield { name: "limits", status: "problem", detail: `A sandbox could not be run: ${messageOf(error)}`, remedy };
  } finally {
    await sandbox.close();
  }
}

function built(engine: Engine, name: string): Promise<string | undefined> {
  return imageId(engine, recipeFor(name).tag);
}
