import Docker from "dockerode";
import { z } from "zod";
import { codeOf, messageOf, TillgreenError } from "../task/errors.js";
import { isListening } from "./socket.js";

export type Engine = Docker;

/** Where `tillgreen setup` starts an engine of its own. */
export const PRIVATE_ENGINE_SOCKET = "/run/tillgreen/docker.sock";

const USUAL_SOCKETS = ["/var/run/docker.sock", PRIVATE_ENGINE_SOCKET];
const PING_TIMEOUT_MS = 5000;

export type EngineSearch = { engine: Engine; address: string } | { engine?: undefined; denied: string[] };

/** Looks at DOCKER_HOST if it is set, and nowhere else. Otherwise it tries the usual sockets. */
export async function searchForEngine(dockerHost: string | undefined): Promise<EngineSearch> {
  const denied: string[] = [];

  for (const address of dockerHost ? [dockerHost] : USUAL_SOCKETS.map((socket) => `unix://${socket}`)) {
    const engine = engineAt(address);
    const problem = await ping(engine);

    if (problem === undefined) return { engine, address };
    if (codeOf(problem) === "EACCES") denied.push(address);
  }

  return { denied };
}

export async function findEngine(dockerHost: string | undefined): Promise<Engine> {
  const search = await searchForEngine(dockerHost);
  if (search.engine) return search.engine;

  throw new TillgreenError(
    knownRemedy(dockerHost, search.denied) ?? "No Docker engine is running. Start yours, or run `tillgreen setup`.",
  );
}

/** What to do about a failed search, where the cause is not simply that there is no engine. */
export function knownRemedy(dockerHost: string | undefined, denied: readonly string[]): string | undefined {
  if (denied.length > 0) {
    return `You may not use the Docker engine at ${denied[0]}. Run \`sudo usermod -aG docker $USER\` and log in again.`;
  }

  return dockerHost
    ? `No Docker engine answers at DOCKER_HOST (${dockerHost}). Start it, or unset the variable.`
    : undefined;
}

/** Why the engine does not answer, or undefined if it does. */
export async function ping(engine: Engine): Promise<Error | undefined> {
  try {
    await dial(engine, { path: "/_ping", method: "GET", abortSignal: AbortSignal.timeout(PING_TIMEOUT_MS) });

    // An engine that is shutting down still answers on the connections that it has.
    const { socketPath } = z.object({ socketPath: z.string().optional().catch(undefined) }).parse(engine.modem);
    return socketPath && !(await isListening(socketPath)) ? new Error("it is shutting down") : undefined;
  } catch (error) {
    return error instanceof Error ? error : new Error(messageOf(error));
  }
}

export function engineAt(address: string): Engine {
  // dockerode merges these over what it reads from the environment, so each of them is stated.
  if (address.startsWith("unix://") || address.startsWith("npipe://")) {
    return new Docker({ socketPath: address.replace(/^\w+:\/\//, ""), host: undefined, protocol: "http" });
  }

  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !["tcp:", "http:", "https:", "ssh:"].includes(url.protocol)) {
    throw new TillgreenError(`DOCKER_HOST (${address}) must start with unix://, tcp:// or ssh://.`);
  }

  const ssh = url.protocol === "ssh:";
  return new Docker({
    socketPath: undefined,
    host: url.hostname,
    port: url.port || (ssh ? 22 : 2375),
    ...(ssh && { protocol: "ssh", username: url.username }),
    ...(url.protocol === "https:" && { protocol: "https" }),
  });
}

/** A request that dockerode has no fitting method for. */
export function dial(engine: Engine, request: Parameters<Engine["modem"]["dial"]>[0]): Promise<unknown> {
  return new Promise((resolve, reject) => {
    engine.modem.dial({ statusCodes: { 200: true }, ...request }, (error, result) =>
      error ? reject(error) : resolve(result),
    );
  });
}

/** The HTTP status with which the engine refused a request. */
export function statusOf(error: unknown): number | undefined {
  return error instanceof Error && "statusCode" in error && typeof error.statusCode === "number"
    ? error.statusCode
    : undefined;
}
