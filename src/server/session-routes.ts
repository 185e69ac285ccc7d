import { finished, Readable } from "node:stream";
import type { HttpBindings } from "@hono/node-server";
import type { Context } from "hono";
import { streamSSE } from "hono/streaming";
import { z } from "zod";
import { readCommandOptions, readSessionOptions } from "../commands/options/session.js";
import { MIB } from "../input/quantity.js";
import type { SessionCall } from "../queue/mailbox.js";
import { CommandResult } from "../session/command.js";
import { sessionSettings } from "../session/settings.js";
import { optionsOf, readBody } from "./bodies.js";
import type { Route } from "./openapi.js";
import { Refusal } from "./refusal.js";
import { CommandRequest, SessionRequest } from "./schemas.js";
import { type Services, workOf } from "./services.js";
import type { Sessions } from "./sessions.js";

const BYTES = "application/octet-stream";
const FILE = "/v1/sessions/:id/files/:path{.+}";

/** A file stays in memory until its client has read it. */
const MOST_HELD = 256 * MIB;

const Files = z.object({ files: z.array(z.object({ path: z.string(), bytes: z.number() })) });

export function sessionRoutes(services: Services): Route[] {
  const sessions = (): Sessions => workOf(services).sessions;
  const idOf = (context: Context): string => context.req.param("id") ?? "";
  const pathOf = (context: Context): string => context.req.param("path") ?? "";

  let held = 0;
  const holdUntilSent = ({ env: { outgoing } }: Context<{ Bindings: HttpBindings }>, bytes: number): void => {
    if (bytes > MIB && held + bytes > MOST_HELD)
      throw new Refusal("too_busy", "Too many large files are being sent. Try again soon.");

    held += bytes;
    finished(outgoing, () => (held -= bytes));
  };

  const routes: Route[] = [
    {
      name: "open_session",
      method: "post",
      path: "/v1/sessions",
      summary: "Open a sandbox that lasts between commands",
      body: SessionRequest,
      replies: { 201: ["It is open", z.object({ id: z.string() })] },
      async handle(context, signal, sent) {
        const { body } = await readBody(sent, SessionRequest);
        const id = await sessions().open(sessionSettings(readSessionOptions(optionsOf(body))), signal);

        return context.json({ id }, 201, { location: `/v1/sessions/${id}` });
      },
    },
    {
      name: "exec_in_session",
      method: "post",
      path: "/v1/sessions/:id/exec",
      summary: "Run a command in a session. A client that accepts text/event-stream gets its output as it comes",
      body: CommandRequest,
      replies: { 200: ["It ran, however it ended", CommandResult] },
      isRoutine: true,
      async handle(context, signal, sent) {
        const { code, ...options } = (await readBody(sent, CommandRequest)).body;
        const { language, timeout } = readCommandOptions(optionsOf(options));
        const streams = /\btext\/event-stream\b/i.test(context.req.header("accept") ?? "");
        const call = { type: "exec", code, language, timeout, streams } as const;

        return streams
          ? streamed(context, services, call, signal)
          : context.json((await sessions().call(idOf(context), call, signal)).result);
      },
    },
    {
      name: "list_session_files",
      method: "get",
      path: "/v1/sessions/:id/files",
      summary: "The plain files of a session",
      replies: { 200: ["Up to 10,000 of them", Files] },
      handle: async (context, signal) =>
        context.json({ files: (await sessions().call(idOf(context), { type: "list" }, signal)).files }),
    },
    {
      name: "read_session_file",
      method: "get",
      path: FILE,
      summary: "A file's bytes",
      replies: { 200: ["Whatever the session's code has put there", BYTES] },
      async handle(context) {
        const call = { type: "read", path: pathOf(context) } as const;
        const { base64 = "" } = await sessions().call(idOf(context), call, context.req.raw.signal);
        holdUntilSent(context, Buffer.byteLength(base64, "base64"));

        // It must never be shown as a page of ours.
        return context.body(Buffer.from(base64, "base64"), 200, {
          "content-type": BYTES,
          "content-disposition": "attachment",
        });
      },
    },
    {
      name: "write_session_file",
      method: "put",
      path: FILE,
      summary: "Write a file, and the folders that it is in",
      body: "bytes",
      replies: { 204: ["It is there"] },
      async handle(context, signal, sent) {
        await sessions().call(
          idOf(context),
          { type: "write", path: pathOf(context), base64: sent.toString("base64") },
          signal,
        );

        return context.body(null, 204);
      },
    },
    {
      name: "close_session",
      method: "delete",
      path: "/v1/sessions/:id",
      summary: "End a session",
      replies: { 204: ["It has ended"] },
      async handle(context, signal) {
        await sessions().call(idOf(context), { type: "close" }, signal);

        return context.body(null, 204);
      },
    },
  ];

  return routes.map((route) => ({ ...route, needsRedis: true }));
}

/** The stream begins once the worker has the command, so that a session which has gone is still a status code. */
async function streamed(
  context: Context,
  services: Services,
  call: SessionCall,
  signal: AbortSignal,
): Promise<Response> {
  const events = new Readable({ objectMode: true, read() {} });
  const send = (event: string, data: unknown): boolean => events.push({ event, data: JSON.stringify(data) });

  let begin = (): void => {};
  const begun = new Promise<void>((resolve) => (begin = resolve));

  const done = workOf(services).sessions.call(context.req.param("id") ?? "", call, signal, (answer) => {
    begin();

    if (answer.type === "working") events.push({});
    else if (answer.text !== "") send(answer.stream, { text: answer.text });
  });
  await Promise.race([begun, done]);

  void done
    .then(
      ({ result }) => send("result", result),
      (error: unknown) => send("error", services.explain(error).body),
    )
    .finally(() => events.push(null));

  return streamSSE(context, async (stream) => {
    // A comment keeps a proxy from giving up on a silent command.
    for await (const message of events) await ("data" in message ? stream.writeSSE(message) : stream.write(":\n\n"));
  });
}
