import { timingSafeEqual } from "node:crypto";
import { BlockList, isIP } from "node:net";
import { hostname } from "node:os";
import type { MiddlewareHandler } from "hono";
import { digestOf } from "./digest.js";
import { Refusal } from "./refusal.js";

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet("127.0.0.0", 8);
LOOPBACK.addAddress("::1", "ipv6");

export interface Access {
  token: string | undefined;
  host: string;
  allowHost: readonly string[];
}

export function isLoopback(host: string): boolean {
  return host === "localhost" || (isIP(host) > 0 && LOOPBACK.check(host, isIP(host) === 6 ? "ipv6" : "ipv4"));
}

/**
 * Refuses requests that another site's page makes: by DNS rebinding, which shows in the Host header, or across
 * origins, which shows in the Origin header.
 */
export function ownOriginOnly({ host: bound, allowHost }: Access): MiddlewareHandler {
  const isPublic = !isLoopback(bound);
  const names = [...allowHost, ...(isPublic ? [bound, hostname()] : [])].map((name) => name.toLowerCase());

  return ({ req }, next) => {
    const host = req.header("host")?.toLowerCase() ?? "";
    const name = host.replace(/:\d*$/, "").replace(/^\[(.*)\]$/, "$1");

    // A public server accepts any IP address as Host, since DNS rebinding needs a name.
    if (!isLoopback(name) && !names.includes(name) && !(isPublic && isIP(name) > 0)) {
      throw new Refusal(
        "forbidden",
        "This server does not answer to that Host. Its operator can add it with --allow-host.",
      );
    }

    const origin = req.header("origin");
    const isForeign = origin === undefined ? false : origin.toLowerCase().replace(/^https?:\/\//, "") !== host;
    const isEmbedded =
      /^(cross|same)-site$/.test(req.header("sec-fetch-site") ?? "") && req.header("sec-fetch-dest") !== "document";

    if (isForeign || isEmbedded) throw new Refusal("forbidden", "A page from another Origin may not use this server.");
    return next();
  };
}

/** With `takesBasic`, the token may also be the user or the password of a URL, which clients send as basic authentication. */
export function tokenHoldersOnly({ token }: Access, takesBasic = false): MiddlewareHandler {
  const isToken = (given: string): boolean =>
    token === undefined || timingSafeEqual(Buffer.from(digestOf(given)), Buffer.from(digestOf(token)));

  const ways = `as: Authorization: Bearer TOKEN${takesBasic ? ", or in the URL: http://user:TOKEN@HOST:PORT/run_code" : ""}`;

  return ({ req }, next) => {
    const header = req.header("authorization") ?? "";
    const [, bearer = ""] = /^bearer +(.*)/i.exec(header) ?? [];
    const [, basic = ""] = (takesBasic && /^basic +(.*)/i.exec(header)) || [];
    const [user = "", ...password] = Buffer.from(basic, "base64").toString().split(":");

    if (![bearer, user, password.join(":")].some(isToken))
      throw new Refusal("unauthorized", `Send the server's TILLGREEN_TOKEN ${ways}`);

    return next();
  };
}
