// Where a Docker engine may be, as the environment and the home folder have it.

import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { TillgreenError } from "../../../errors.js";
import type { Environment } from "../../../host/environment.js";
import { jsonIn } from "../../../input/text.js";
import { dockerFolder, homeIn } from "./docker-config.js";
import { isAddress, isSocket, type Certificates } from "./engine.js";

/** Where `tillgreen setup` starts an engine of its own. */
export const PRIVATE_ENGINE_SOCKET = "/run/tillgreen/docker.sock";

export interface Place {
  address: string;
  /** What leads there, such as "DOCKER_HOST" or "Colima's socket". */
  via: string;
  certificates?: Certificates;
  /** Set if the user chose this engine, so that no other will do. It says how to undo the choice. */
  undo?: string;
}

const Config = z.object({ currentContext: z.string() });
const Context = z.object({ Endpoints: z.object({ docker: z.object({ Host: z.string() }) }) });

/** In the order in which they are tried. It throws if the user's choice is malformed. */
export function placesToLook(env: Environment, platform = process.platform): Place[] {
  const home = homeIn(env, platform);
  const settings = dockerFolder(env, platform);
  const first = fromVariable(env, settings) ?? fromContext(env, settings);

  if (first && !isAddress(first.address)) {
    throw new TillgreenError(`${first.via} (${first.address}) must start with unix://, tcp://, ssh:// or npipe://.`);
  }
  if (first?.undo) return [first];

  return [...(first ? [first] : []), ...(platform === "win32" ? usualPipes() : usualSockets(env, home, platform))];
}

function fromVariable(env: Environment, settings: string): Place | undefined {
  const given = env.DOCKER_HOST?.trim();
  if (!given) return undefined;

  return {
    address: /^[\w.-]+:\d+$/.test(given) ? `tcp://${given}` : given,
    via: "DOCKER_HOST",
    certificates:
      env.DOCKER_TLS_VERIFY || env.DOCKER_CERT_PATH ? certificatesIn(env.DOCKER_CERT_PATH || settings) : undefined,
    undo: "unset the variable",
  };
}

function fromContext(env: Environment, settings: string): Place | undefined {
  const name = env.DOCKER_CONTEXT || Config.safeParse(jsonAt(settings, "config.json")).data?.currentContext;
  if (!name || name === "default") return undefined;

  const id = createHash("sha256").update(name).digest("hex");
  const { data } = Context.safeParse(jsonAt(settings, "contexts", "meta", id, "meta.json"));
  const undo = env.DOCKER_CONTEXT ? "unset DOCKER_CONTEXT" : "run `docker context use default`";

  if (!data) {
    if (env.DOCKER_CONTEXT) throw new TillgreenError(`There is no Docker context ${name}. Create it, or ${undo}.`);
    return undefined;
  }

  // An uninstalled desktop leaves its context behind. But code that was meant for another machine must not run on this one.
  const address = data.Endpoints.docker.Host;
  const tls = join(settings, "contexts", "tls", id, "docker");
  return {
    address,
    via: `the Docker context ${name}`,
    certificates: existsSync(tls) ? certificatesIn(tls) : undefined,
    undo: env.DOCKER_CONTEXT || !isSocket(address) ? undo : undefined,
  };
}

function usualSockets(env: Environment, home: string, platform: string): Place[] {
  const runtime = env.XDG_RUNTIME_DIR || `/run/user/${process.getuid?.()}`;
  const colimas = [
    env.COLIMA_HOME || join(home, ".colima"),
    join(env.XDG_CONFIG_HOME || join(home, ".config"), "colima"),
  ];
  const machine = join(home, ".local/share/containers/podman/machine");
  // Anybody could put a socket into a shared temporary folder. On macOS each user has their own.
  const hasOwnTmp = platform === "darwin" && /^(\/private)?\/var\/folders\//.test(env.TMPDIR ?? "");

  const sockets = {
    "the system's": ["/var/run/docker.sock"],
    "Docker Desktop's": [join(home, ".docker/run/docker.sock"), join(home, ".docker/desktop/docker.sock")],
    "rootless Docker's": [join(runtime, "docker.sock")],
    "Colima's": colimas.map((folder) => join(folder, "default/docker.sock")),
    "OrbStack's": [join(home, ".orbstack/run/docker.sock")],
    "Rancher Desktop's": [join(home, ".rd/docker.sock")],
    "Podman's": [
      join(runtime, "podman/podman.sock"),
      ...(hasOwnTmp ? [join(env.TMPDIR ?? "", "podman/podman-machine-default-api.sock")] : []),
      join(machine, "podman.sock"),
      join(machine, "qemu/podman.sock"),
      "/run/podman/podman.sock",
    ],
    "the private engine's": [PRIVATE_ENGINE_SOCKET],
  };

  return Object.entries(sockets).flatMap(([whose, paths]) =>
    paths.map((path) => ({ address: `unix://${path}`, via: `${whose} socket` })),
  );
}

function usualPipes(): Place[] {
  return ["docker_engine", "dockerDesktopLinuxEngine", "podman-machine-default"].map((name) => ({
    address: `npipe:////./pipe/${name}`,
    via: `the pipe ${name}`,
  }));
}

function certificatesIn(folder: string): Certificates {
  return { ca: textAt(folder, "ca.pem"), cert: textAt(folder, "cert.pem"), key: textAt(folder, "key.pem") };
}

/** A damaged file is not passed over, since it may have chosen another machine. */
function jsonAt(...path: string[]): unknown {
  const json = jsonIn(textAt(...path)?.trim() || "{}");
  if (json !== undefined) return json;

  throw new TillgreenError(
    `${join(...path)} is not valid JSON, so the Docker context is unknown. Mend the file, or set DOCKER_HOST.`,
  );
}

function textAt(...path: string[]): string | undefined {
  try {
    return readFileSync(join(...path), "utf8");
  } catch {
    return undefined;
  }
}
