import type { Agent } from "node:http";
import Docker from "dockerode";
import { z } from "zod";
import { messageOf, TillgreenError } from "../../../errors.js";
import type { Environment } from "../../../host/environment.js";
import { isListening } from "./socket.js";
import { sshAgentFor } from "./ssh.js";

export type Engine = Docker;

export type Certificates = Partial<Record<"ca" | "cert" | "key", string>>;

const PING_TIMEOUT_MS = 5000;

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

export function isSocket(address: string): boolean {
  return /^(unix|npipe):\/\//.test(address);
}

export function isAddress(address: string): boolean {
  return isSocket(address) || (/^(tcp|https?|ssh):\/\//.test(address) && URL.canParse(address));
}

/** dockerode merges these settings over what it reads from DOCKER_HOST and its companions, so each of them is stated. */
export function engineAt(address: string, certificates?: Certificates, env: Environment = {}): Engine {
  if (isSocket(address)) {
    return clientWith({ socketPath: address.replace(/^\w+:\/\//, ""), host: undefined, protocol: "http" });
  }

  const url = new URL(address);
  const { protocol, hostname, port } = url;
  const remote = { socketPath: undefined, host: hostname };

  if (protocol === "ssh:") {
    return clientWith({ ...remote, host: "docker", protocol: "http", port: 2375, agent: sshAgentFor(url, env) });
  }

  return certificates || protocol === "https:" || port === "2376"
    ? clientWith({ ...remote, protocol: "https", port: port || 2376, ...certificates })
    : clientWith({ ...remote, protocol: "http", port: port || 2375 });
}

function clientWith(settings: Docker.DockerOptions & { agent?: Agent }): Engine {
  try {
    return new Docker(settings);
  } catch (error) {
    throw new TillgreenError(
      `Docker's variables cannot be used (${messageOf(error)}). ` +
        "Put ca.pem, cert.pem and key.pem in DOCKER_CERT_PATH, or unset it, and check DOCKER_HOST.",
    );
  }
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
