import { once } from "node:events";
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio, StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { MOST_FILE_BYTES } from "../check/files.js";
import type { readMcpOptions } from "../commands/options/session.js";
import { session } from "../commands/session.js";
import { TillgreenError } from "../errors.js";
import { runtimeIn } from "../host/environment.js";
import { specOfProgram } from "../languages/languages.js";
import { type Context, progressOf } from "../run/context.js";
import { prepareEngine } from "../run/engine.js";
import { sessionSettings } from "../session/settings.js";
import { loadTaskSet } from "../task/load.js";
import { VERSION } from "../version.js";
import { addSandboxTools, AgentSession } from "./sandbox-tools.js";
import { addTaskTools } from "./task-tools.js";
import { AgentTasks } from "./tasks.js";

/** An agent can install nothing, and these are what it reaches for first. */
const USUAL_PACKAGES = ["matplotlib", "pandas"];

/** Most clients give up on a call after a minute. */
const USUAL_TIMEOUT = 50;

/** An agent may be left alone over lunch. */
const [USUAL_IDLE, USUAL_LIFETIME] = ["2h", "24h"];

/** Serves one client on stdio, until that closes or the signal is aborted. `onError` is told what only the user may read. */
export async function serveMcp(
  options: ReturnType<typeof readMcpOptions>,
  given: Context,
  onError: (error: unknown) => void,
): Promise<void> {
  const { tasks: sources, trust, dataset, only, exclude, skipBadTasks, ...asked } = options;
  const {
    language,
    image,
    packages: own,
    limits,
  } = sessionSettings({ ...asked, timeout: asked.timeout ?? USUAL_TIMEOUT });
  const { timeout } = limits;

  const isAskedFor = (name: string): boolean =>
    own.some((other) => other.split(/[^\w.-]/, 1)[0]?.toLowerCase() === name);
  const usual = language === "python" && image === undefined ? USUAL_PACKAGES.filter((name) => !isAskedFor(name)) : [];
  const packages = [...usual, ...own];

  const over = new AbortController();
  const context = { ...given, signal: AbortSignal.any([over.signal, ...(given.signal ? [given.signal] : [])]) };

  const set =
    sources &&
    (await loadTaskSet(sources, {
      selection: { dataset, only, exclude, skipBadTasks },
      progress: progressOf(context),
    }));

  // A client waits only a moment for its first answer, so images are built meanwhile. A failure comes up again on use.
  const building = Promise.allSettled([
    prepareEngine(context, [specOfProgram(language, image, packages)], runtimeIn({ ...asked, ...context })),
  ]);
  const sandbox = new AgentSession(async () => {
    await building;

    return session({ idleTimeout: USUAL_IDLE, lifetime: USUAL_LIFETIME, ...asked, timeout, packages, ...context });
  });

  let tasks: Promise<AgentTasks> | undefined;
  const openTasks =
    set &&
    ((): Promise<AgentTasks> =>
      (tasks ??= AgentTasks.open(set, { ...context, runtime: asked.runtime, trust }).catch((error: unknown) => {
        tasks = undefined;
        if (!context.signal.aborted) onError(error);

        throw new TillgreenError("The tasks cannot be used. This server's log tells its user why.");
      })));

  openTasks?.().catch(() => {});

  // It also closes by itself, at a message that is larger than any file could make it.
  class Transport extends StdioServerTransport {
    override close(): Promise<void> {
      over.abort();
      return super.close();
    }
  }
  const transport = new Transport(process.stdin, process.stdout, { maxBufferSize: 2 * MOST_FILE_BYTES });

  const serving = serveStdio(
    () => {
      const server = new McpServer({ name: "tillgreen", version: VERSION }, { capabilities: { tools: {} } });

      addSandboxTools(server, sandbox, { language, packages, timeout });
      if (openTasks) addTaskTools(server, openTasks);

      return server;
    },
    { transport, onerror: onError },
  );

  await once(process.stdin, "end", { signal: context.signal }).catch(() => {});
  over.abort();

  await Promise.all([serving.close(), building, sandbox.close()]);
  await tasks?.then(
    (open) => open.close(),
    () => {},
  );
  set?.close();
}
