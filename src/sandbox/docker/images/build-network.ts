// What a build must be told in order to reach the package servers as the host does.

import { existsSync, readFileSync } from "node:fs";
import { unescape } from "node:querystring";
import { rootCertificates } from "node:tls";
import { z } from "zod";
import type { Environment } from "../../../host/environment.js";
import { isLoopback, proxyUrl } from "../../../host/proxy.js";
import { dockerConfig } from "../engine/docker-config.js";
import type { Engine } from "../engine/engine.js";

const REGISTRY_VARIABLES = ["PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_TRUSTED_HOST", "npm_config_registry"];

/** The host, as an engine in a virtual machine knows it. */
const HOST_OF_THE_VM = "host.docker.internal";

const Info = z.object({ OperatingSystem: z.string().default("") });

export interface BuildNetwork {
  /** "host", or undefined for the engine's default. */
  mode: string | undefined;
  variables: Record<string, string>;

  /** The passwords in those, as they may be printed. */
  secrets: string[];
}

/** apt reads only the lower-case names, and some tools only the others. The engine keeps these out of an image. */
export function proxySettings(env: Environment, notify?: (message: string) => void): Record<string, string> {
  const { httpProxy, httpsProxy, noProxy } = dockerConfig(env, notify).proxies?.default ?? {};
  const valueOf = (name: string): string | undefined =>
    env[name]?.trim() || env[name.toUpperCase()]?.trim() || undefined;
  const withScheme = (value?: string): string | undefined =>
    value && !value.includes("://") ? `http://${value}` : value;
  const forAll = valueOf("all_proxy")?.startsWith("socks") ? undefined : valueOf("all_proxy");

  const settings = {
    http_proxy: withScheme(valueOf("http_proxy") ?? forAll ?? httpProxy),
    https_proxy: withScheme(valueOf("https_proxy") ?? forAll ?? httpsProxy),
    no_proxy: valueOf("no_proxy") ?? noProxy,
  };

  return Object.fromEntries(
    Object.entries(settings).flatMap(([name, value]) =>
      value ? [name, name.toUpperCase()].map((key) => [key, value]) : [],
    ),
  );
}

/** These may hold a password, so they are for an installer's own process and never for a Dockerfile. */
export function registrySettings(env: Environment): Record<string, string> {
  const settings = REGISTRY_VARIABLES.flatMap((name) => {
    const value = env[name] ?? env[name.toUpperCase()];
    return value ? [[name, value]] : [];
  });

  return Object.fromEntries(settings);
}

/** To a container on a bridge, 127.0.0.1 is itself. A proxy or a registry there needs another way to the host. */
export async function networkFor(engine: Engine, given: Record<string, string>): Promise<BuildNetwork> {
  const urls = Object.entries(given)
    .filter(([name]) => !/^no_proxy$/i.test(name))
    .flatMap(([, value]) => value.split(/\s+/).flatMap((word) => proxyUrl(word) ?? []));

  // A token often stands where the user's name would.
  const passwords = urls.flatMap(({ username, password }) => password || username || []);
  const secrets = [...new Set([...passwords, ...passwords.map((password) => unescape(password))])];

  const local = urls.filter(isLoopback).map(({ hostname }) => hostname);
  if (local.length > 0 && (await isInVirtualMachine(engine))) {
    const renamed = Object.entries(given).map(([name, value]) => [
      name,
      local.reduce((rest, hostname) => rest.replaceAll(hostname, HOST_OF_THE_VM), value),
    ]);

    return { mode: undefined, variables: Object.fromEntries(renamed), secrets };
  }

  // An engine without a bridge, such as the private one, can reach any server only through the host.
  const hasBridge = (await engine.listNetworks()).some(({ Driver }) => Driver === "bridge");
  return { mode: hasBridge && local.length === 0 ? undefined : "host", variables: given, secrets };
}

async function isInVirtualMachine(engine: Engine): Promise<boolean> {
  return process.platform !== "linux" || Info.parse(await engine.info()).OperatingSystem.includes("Docker Desktop");
}

/** The public authorities, which an image may lack, and the host's, since a company's proxy signs with its own. */
export function authorities(env: Environment): Buffer {
  const named = [env.SSL_CERT_FILE, env.PIP_CERT, env.NODE_EXTRA_CA_CERTS, "/etc/ssl/certs/ca-certificates.crt"];
  const files = named.flatMap((path) => (path && existsSync(path) ? [readFileSync(path, "utf8")] : []));

  // Such a file may also hold a private key.
  const certificates = [...files, ...rootCertificates]
    .join("\n")
    .match(/-+BEGIN CERTIFICATE-+[^-]+-+END CERTIFICATE-+/g);
  return Buffer.from(`${[...new Set(certificates)].join("\n")}\n`);
}
