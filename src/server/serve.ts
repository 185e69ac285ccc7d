import { once, setMaxListeners } from "node:events";
import { accessSync, constants, mkdirSync } from "node:fs";
import { createServer, type Server } from "node:http";
import { isIP } from "node:net";
import { resolve } from "node:path";
import { getRequestListener } from "@hono/node-server";
import { codeOf, messageOf, TillgreenError } from "../errors.js";
import type { Environment } from "../host/environment.js";
import type { Log } from "../host/log.js";
import { briefly } from "../host/timers.js";
import { makeHome, RUNS } from "../record/folder.js";
import { appOf } from "./app.js";
import { Metrics } from "./metrics.js";
import type { ServeOptions } from "./options.js";
import { Readers } from "./readers.js";
import { Refusal } from "./refusal.js";
import { RunIndex } from "./run-index.js";
import { fieldFor } from "./schemas.js";
import { startWork, type Work } from "./work.js";

const SHUTDOWN_GRACE_MS = 3000;

export interface Serving {
  url: string;

  /** Resolves if the private Redis dies, after which the server can do nothing more. */
  broken: Promise<unknown>;

  /** Its runs are left as they stand, for the next server to pick up. */
  close(hurry: AbortSignal): Promise<void>;
}

export async function serve(
  options: ServeOptions,
  given: Environment,
  log: Log,
  signal: AbortSignal,
): Promise<Serving> {
  const env = { ...given, TILLGREEN_RUNTIME: options.runtime ?? given.TILLGREEN_RUNTIME };
  const runIndex = new RunIndex(runsFolder(options.runs));
  const metrics = new Metrics();

  const work = await startWork(options, { runIndex, env, log, onEvent: metrics.observe }, signal);
  const { cluster, manager, requests, sessions }: Partial<Work> = work instanceof Refusal ? {} : work;

  const closing = new AbortController();
  setMaxListeners(0, closing.signal);

  const explain = (error: unknown): Refusal => {
    const refusal = Refusal.of(error, fieldFor);
    if (refusal.code === "internal") log.error({ stack: error instanceof Error ? error.stack : String(error) }, "bug");

    return refusal;
  };

  const app = appOf(
    { work, runIndex, readers: new Readers(), metrics, env, containers: options.containers, explain },
    options,
    log,
    closing.signal,
  );
  const listener = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  const server = createServer((request, response) => void listener(request, response));

  const close = async (hurry: AbortSignal): Promise<void> => {
    const closed = new Promise((done) => server.close(done));

    await cluster?.own?.worker.leave(hurry).catch((error: unknown) => log.warn(messageOf(error)));
    closing.abort(new Refusal("shutting_down", "The server is shutting down. Its runs go on when it is back."));
    sessions?.close();
    await manager?.leave();

    server.closeIdleConnections();
    await briefly(closed, SHUTDOWN_GRACE_MS);
    server.closeAllConnections();
    await requests?.close();
    await cluster?.close();
  };

  try {
    if (requests) await unlessAborted(requests.start(), signal);

    // The port is taken first, so that a second server started by mistake touches no run.
    const url = await listen(server, options);
    await manager?.pickUp();

    if (work instanceof Refusal) log.warn(work.message);

    return { url, close, broken: new Promise((done) => cluster?.dispatcher.redis.once("end", done)) };
  } catch (error) {
    await close(AbortSignal.abort());
    throw error;
  }
}

/** Large tasks take minutes to read, and Ctrl-C must not wait for that. */
function unlessAborted(work: Promise<void>, signal: AbortSignal): Promise<unknown> {
  signal.throwIfAborted();

  return Promise.race([work, once(signal, "abort")]).then(() => signal.throwIfAborted());
}

function runsFolder(given: string | undefined): string {
  const dir = resolve(given ?? RUNS);

  try {
    mkdirSync(dir, { recursive: true });
    accessSync(dir, constants.R_OK);
    if (given === undefined) makeHome(".");
  } catch (error) {
    throw new TillgreenError(`--runs: ${dir} cannot be used (${messageOf(error)}). Choose another folder.`);
  }

  return dir;
}

async function listen(server: Server, { host, port }: ServeOptions): Promise<string> {
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    throw new TillgreenError(
      codeOf(error) === "EADDRINUSE"
        ? `--port: ${port} is in use. Choose another.`
        : `Cannot listen on ${host}, port ${port} (${messageOf(error)}). Choose another --host or --port.`,
    );
  }

  const address = server.address();
  return `http://${isIP(host) === 6 ? `[${host}]` : host}:${typeof address === "object" ? address?.port : port}`;
}
