import { Hono } from "hono";
import { compress } from "hono/compress";
import { secureHeaders } from "hono/secure-headers";
import type { Log } from "../host/log.js";
import { dashboardHandlers } from "./dashboard.js";
import { ownOriginOnly, tokenHoldersOnly, type Access } from "./guards.js";
import type { Handler } from "./openapi.js";
import { Refusal } from "./refusal.js";
import { routesOf } from "./routes.js";
import { type Services, workOf } from "./services.js";
import { hungUp, Uploads, type Bounds } from "./uploads.js";

type Gate = Access & Bounds;

/** The routes behind their guards. `closing` is aborted, with a Refusal, when requests should end. */
export function appOf(services: Services, gate: Gate, log: Log, closing: AbortSignal): Pick<Hono, "fetch"> {
  const { metrics, explain } = services;
  const app = new Hono<{ Variables: { route?: string; isRoutine?: boolean; isForVerl?: boolean } }>({ strict: false });

  // The log has the route and never the URL, in which a careless client may have put its token.
  app.use(async (context, next) => {
    const started = performance.now();
    await next();

    const { status } = context.res;
    const route = context.get("route");
    const method = route === undefined ? "other" : context.req.method;

    metrics.countRequest(method, route ?? "other", status);
    if (status === 200 && context.get("isRoutine")) return;

    const about = { method: context.req.method, route, status, ms: Math.round(performance.now() - started) };

    if (status !== 504 && context.get("isForVerl"))
      log.warn(about, "A request failed, which verl counts as a failed test.");
    else log.info(about, "request");
  });

  app.use(secureHeaders({ strictTransportSecurity: false }), ownOriginOnly(gate));
  app.use("/ui/*", compress());

  const uploads = new Uploads(gate);

  const serve = ({ method, path, body, isOpen, needsRedis, isRoutine, isForVerl, handle }: Handler): void => {
    app.on(method, path, (context, next) => {
      context.set("route", path);
      context.set("isRoutine", isRoutine);
      context.set("isForVerl", isForVerl);
      return next();
    });

    if (!isOpen) app.on(method, path, tokenHoldersOnly(gate, isForVerl));

    app.on(method, path, async (context) => {
      const arrived = Date.now();
      if (method !== "get") closing.throwIfAborted();
      if (needsRedis) assertRedisIsUp(services);

      if (!body) return handle(context, closing, Buffer.alloc(0), arrived);

      // AbortSignal.any would leave a trace of every request on a signal that lives as long as we do.
      const abandoned = new AbortController();
      const close = (): void => abandoned.abort(closing.reason);

      closing.addEventListener("abort", close);
      context.req.raw.signal.addEventListener("abort", () => abandoned.abort(hungUp()));

      const answer = async (sent: Buffer): Promise<Response> => {
        if (sent.length > 0 && body !== "bytes") assertIsJson(context.req.header("content-type"));

        return handle(context, abandoned.signal, sent, arrived);
      };

      return (
        isForVerl ? uploads.admitWhenRoom(context.req.raw, answer) : uploads.admit(context.req.raw, answer)
      ).finally(() => closing.removeEventListener("abort", close));
    });
  };

  const routes = [...routesOf(services), ...dashboardHandlers(services)];
  for (const route of routes) serve(route);

  for (const path of new Set(routes.map((route) => route.path))) {
    const allow = routes.flatMap((route) => (route.path === path ? route.method.toUpperCase() : [])).join(", ");

    app.all(path, (context) =>
      context.json(new Refusal("wrong_method", `This route takes ${allow}.`).body, 405, { allow }),
    );
  }

  app.notFound(() => new Refusal("not_found", "There is no such route. GET /openapi.json lists them.").response);

  // Whatever was cut short by a client that has gone is no bug of ours.
  app.onError((error, context) => {
    const refusal = context.req.raw.signal.aborted ? hungUp() : explain(error);

    return (context.get("isForVerl") ? refusal.asTimeout : refusal).response;
  });

  return app;
}

function assertRedisIsUp(services: Services): void {
  const { cluster } = workOf(services);

  if (!cluster.isUp) throw new Refusal("no_redis", `${cluster.outage} Try again soon.`);
}

function assertIsJson(contentType = ""): void {
  if (/^application\/json\s*(;|$)/i.test(contentType)) return;

  throw new Refusal("not_json", "Send the body as JSON, with Content-Type: application/json");
}
