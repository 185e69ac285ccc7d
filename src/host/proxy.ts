// The proxy variables, read as curl reads them. Unlike in curl, this machine's own addresses never go through a proxy.

import { BlockList, isIP } from "node:net";
import { TillgreenError } from "../errors.js";
import type { Environment } from "./environment.js";

export interface Proxy {
  variable: string;
  url: URL;
}

/** The proxy for requests to a URL, if there is one. No message quotes its value, which may hold a password. */
export function proxyFor(target: URL, env: Environment): Proxy | undefined {
  const variable = [`${target.protocol.slice(0, -1)}_proxy`, "all_proxy"]
    .flatMap((name) => [name, name.toUpperCase()])
    .find((name) => env[name]?.trim());

  const exceptions = (env.no_proxy || env.NO_PROXY || "").toLowerCase().split(/[\s,]+/);
  if (!variable || isLoopback(target) || exceptions.some((exception) => covers(exception, target))) return undefined;

  const url = proxyUrl(env[variable] ?? "");
  if (url && /^https?:$/.test(url.protocol)) return { variable, url };

  throw new TillgreenError(
    `${variable} must name an HTTP proxy, such as http://127.0.0.1:3128, with any of @ / ? # in its password ` +
      `percent-encoded. To reach ${target.hostname} without one, add it to NO_PROXY.`,
  );
}

/** A proxy is often written without its scheme. */
export function proxyUrl(written: string): URL | undefined {
  const text = written.includes("://") ? written.trim() : `http://${written.trim()}`;

  return URL.canParse(text) ? new URL(text) : undefined;
}

export function isLoopback({ hostname }: URL): boolean {
  return /^((.+\.)?localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
}

/** An entry of NO_PROXY is `*`, an address, a range such as 10.0.0.0/8, or a domain. A port narrows it. */
function covers(exception: string, { hostname, port, protocol }: URL): boolean {
  const host = hostname.replace(/^\[|\]$/g, "");
  const [, range = "", bits] = /^(.+)\/(\d+)$/.exec(exception) ?? [];

  if (isIP(range)) {
    const family = isIP(range) === 4 ? "ipv4" : "ipv6";
    const list = new BlockList();

    list.addSubnet(range, Math.min(Number(bits), family === "ipv4" ? 32 : 128), family);
    return isIP(host) === isIP(range) && list.check(host, family);
  }

  const domain = exception.replace(/^\*?\./, "");
  const names = [host, hostname, `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`];

  return exception === "*" || (domain !== "" && names.some((name) => name === domain || name.endsWith(`.${domain}`)));
}
