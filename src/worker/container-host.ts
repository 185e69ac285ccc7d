import type { Environment } from "../host/environment.js";
import { isLoopback, proxyUrl } from "../host/proxy.js";

const ADDRESSES = /^(OLLAMA_HOST|(OPENAI|ANTHROPIC)_BASE_URL|(https?|all)_proxy)$/i;

/**
 * In a container, 127.0.0.1 is the container. If TILLGREEN_HOST_NAME says what its host is called there, the addresses
 * of models and proxies that were written for the host are given that name.
 */
export function asSeenFromContainer(env: Environment): Environment {
  const host = env.TILLGREEN_HOST_NAME?.trim();
  if (!host) return env;

  const renamed = Object.entries(env).map(([name, value = ""]): [string, string] => {
    const written = value.trim().replace(/^(?=:\d)/, "127.0.0.1");
    const url = ADDRESSES.test(name) ? proxyUrl(written) : undefined;
    const isLocal = url && (isLoopback(url) || ["0.0.0.0", "[::]"].includes(url.hostname));

    return [name, isLocal ? written.replace(/^(\w+:\/\/)?([^/]*@)?(\[.*?\]|[^:/]*)/, `$1$2${host}`) : value];
  });

  return { ...Object.fromEntries(renamed), no_proxy: `${host},${env.no_proxy || env.NO_PROXY || ""}` };
}
