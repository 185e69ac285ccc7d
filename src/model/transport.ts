import { Agent, fetch, ProxyAgent } from "undici";
import { codeOf, messageOf } from "../errors.js";
import type { Environment } from "../host/environment.js";
import { proxyFor } from "../host/proxy.js";
import { ServerError, Unreachable, WebPage } from "./api-errors.js";

/** A model may think, or work through other requests, for longer than Node's five minutes. Each call has a deadline. */
const PATIENT = { headersTimeout: 0, bodyTimeout: 0 };

/** A fetch for one server. It resolves only to a reply, and throws one of the errors of api-errors.ts otherwise. */
export function fetchFor(baseUrl: string, env: Environment): typeof globalThis.fetch {
  const proxy = proxyFor(new URL(baseUrl), env);
  const dispatcher = proxy
    ? new ProxyAgent({ uri: proxy.url.href, proxyTunnel: false, ...PATIENT })
    : new Agent(PATIENT);

  const send = async (url: string, init: { signal?: AbortSignal }): Promise<unknown> => {
    const response = await fetch(url, { ...init, dispatcher }).catch((error: unknown) => {
      init.signal?.throwIfAborted();

      const cause = rootCauseOf(error);
      const reason = /proxy/i.test(messageOf(cause))
        ? messageOf(cause).replace(/ !== 200.*/, "")
        : (codeOf(cause) ?? messageOf(cause));

      throw proxy
        ? new Unreachable(
            `${reason}, through ${proxy.url.host}, which ${proxy.variable} names`,
            /\(40\d\)/.test(reason),
          )
        : new Unreachable(reason);
    });

    if (!response.ok) throw new ServerError(await response.text(), response.status, retryAfterIn(response.headers));

    if (response.headers.get("content-type")?.includes("text/html")) {
      await response.body?.cancel();
      throw new WebPage();
    }

    return response;
  };

  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- undici's own types differ from Node's copy of them
  return send as typeof globalThis.fetch;
}

function rootCauseOf(error: unknown): unknown {
  return error instanceof Error && error.cause ? rootCauseOf(error.cause) : error;
}

function retryAfterIn(headers: Pick<Headers, "get">): number | undefined {
  const milliseconds = Number.parseFloat(headers.get("retry-after-ms") ?? "");
  const written = headers.get("retry-after") ?? "";
  const seconds = /^[\d.]+$/.test(written) ? Number(written) : (Date.parse(written) - Date.now()) / 1000;

  return [milliseconds / 1000, seconds].find((wait) => Number.isFinite(wait) && wait >= 0);
}
