import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "hono";
import { streamSSE } from "hono/streaming";
import type { z } from "zod";
import { stringifyJson } from "../input/exact-json.js";
import { parseFields } from "../input/fields.js";
import { FILES } from "../record/folder.js";
import { readResults, type Result } from "../record/results.js";
import { storedSummary } from "../record/summary.js";
import { digestOf } from "./digest.js";
import { hasEventAfter, sendEvents } from "./events.js";
import { rowWithoutHoldout } from "./holdout.js";
import type { Route } from "./openapi.js";
import { Refusal } from "./refusal.js";
import { optionsOf, planRequest, readBody } from "./bodies.js";
import type { IndexedRun } from "./run-index.js";
import type { RunManager } from "./run-manager.js";
import { Page, ResultsReply, ResumeRequest, RunReply, RunRequest, type RunRow, RunsReply } from "./schemas.js";
import { type Services, loadRunState, workOf } from "./services.js";

export function runRoutes(services: Services): Route[] {
  const { runIndex, readers, env, containers, explain } = services;
  const manager = (): RunManager => workOf(services).manager;
  const runIn = ({ req }: Context): IndexedRun => runIndex.find(req.param("id"));

  const ownRunIn = (context: Context): IndexedRun => {
    const run = runIn(context);
    if (runIndex.isOwn(run)) return run;

    throw new Refusal(
      "forbidden",
      "The server did not submit this run, or it has been moved, so it is only read. Use the command line.",
    );
  };

  const rowOf = async (run: IndexedRun): Promise<RunRow> => {
    const { created, settings, samples } = run.manifest;
    const state = await loadRunState(services, run);
    const status = (state.state === "ended" && storedSummary(run.dir)?.status) || "unfinished";

    return { id: run.id, created, command: settings.command, samples, ...state, status };
  };

  const replyOf = async (run: IndexedRun): Promise<z.infer<typeof RunReply>> => ({
    ...(await rowOf(run)),
    summary: storedSummary(run.dir) ?? (await readers.of(run)).summarySoFar(),
  });

  /** By the digest of its Idempotency-Key: each submission that is not on disk yet. */
  const pending = new Map<string | undefined, Promise<unknown>>();

  const submit: Route["handle"] = async (context, _signal, sent) => {
    const { body, record } = await readBody(sent, RunRequest);
    const given = context.req.header("idempotency-key");
    const served = { key: given ? digestOf(given) : undefined, body: digestOf(new TextDecoder().decode(sent)) };

    while (pending.has(served.key)) await pending.get(served.key);
    const earlier =
      served.key === undefined
        ? undefined
        : runIndex.all().find(({ id, manifest }) => id === manifest.id && manifest.served?.key === served.key);

    if (earlier && earlier.manifest.served?.body !== served.body) {
      throw new Refusal(
        "key_reused",
        `This Idempotency-Key began the run ${earlier.manifest.id} with another body. Use a new key.`,
      );
    }
    if (earlier) return context.json(await replyOf(earlier), 200, { location: `/v1/runs/${earlier.manifest.id}` });

    const submitting = planRequest(Object.assign({ containers }, body), record, env, (samples) =>
      manager().assertRoomFor(samples),
    ).then((submission) => manager().submit({ ...submission, served }));
    if (served.key !== undefined)
      pending.set(
        served.key,
        submitting.catch(() => {}).finally(() => pending.delete(served.key)),
      );

    const id = await submitting;
    return context.json(await replyOf(runIndex.find(id)), 201, { location: `/v1/runs/${id}` });
  };

  const follow: Route["handle"] = async (context, signal) => {
    const run = runIn(context);
    const last = context.req.header("last-event-id") || "0";
    if (!/^\d{1,15}$/.test(last))
      throw new Refusal("bad_request", "Last-Event-ID must be the id of one of the run's events.");

    // An EventSource comes back after every stream, until it is told that there is no more.
    const after = Number(last);
    const hasEnded = after > 0 && (await loadRunState(services, run)).state === "ended";
    if (hasEnded && !(await hasEventAfter(run, after))) return context.body(null, 204);

    context.header("x-accel-buffering", "no");

    return streamSSE(context, (stream) =>
      sendEvents(stream, { run, after, services, signal }).catch((error: unknown) =>
        stream.writeSSE({ event: "error", data: JSON.stringify({ type: "error", ...explain(error).body }) }),
      ),
    );
  };

  return [
    {
      name: "submitRun",
      method: "post",
      path: "/v1/runs",
      summary: "Start a run of the loop, or score ready-made samples",
      body: RunRequest,
      headers: { "Idempotency-Key": "Any text. The same request with the same key starts only one run" },
      replies: { 201: ["The new run", RunReply], 200: ["The run that this key began", RunReply] },
      needsRedis: true,
      handle: submit,
    },
    {
      name: "listRuns",
      method: "get",
      path: "/v1/runs",
      summary: "List the runs, newest first",
      query: Page,
      replies: { 200: ["A page of runs", RunsReply] },
      async handle(context) {
        const { items, next_offset } = await pageOf(runIndex.all(), context);
        return context.json({ runs: await Promise.all(items.map(rowOf)), next_offset });
      },
    },
    {
      name: "readRun",
      method: "get",
      path: "/v1/runs/:id",
      summary: "Read a run's state and totals",
      replies: { 200: ["The run", RunReply] },
      handle: async (context) => context.json(await replyOf(runIn(context))),
    },
    {
      name: "readResults",
      method: "get",
      path: "/v1/runs/:id/results",
      summary: "Read a run's rows in input order. A row is there once all before it have ended",
      query: Page,
      replies: { 200: ["A page of rows", ResultsReply] },
      async handle(context) {
        const { dir } = runIn(context);
        const { items, next_offset } = await pageOf<Result>(
          existsSync(join(dir, FILES.results)) ? readResults(dir) : [],
          context,
        );

        // The fields of a sample may hold integers that a number cannot.
        const page = stringifyJson({ results: items.map(rowWithoutHoldout), next_offset });

        return context.body(page, 200, { "content-type": "application/json" });
      },
    },
    {
      name: "followRun",
      method: "get",
      path: "/v1/runs/:id/events",
      summary: "Follow a run's events. The stream ends with a finished event or an error event",
      headers: { "Last-Event-ID": "Send only the events after this one" },
      replies: { 200: ["Server-sent events", "text/event-stream"], 204: ["The run has ended, and there are no more"] },
      handle: follow,
    },
    {
      name: "cancelRun",
      method: "post",
      path: "/v1/runs/:id/cancel",
      summary: "Stop a run, and wait until its containers and model calls have ended",
      replies: { 200: ["The run", RunReply] },
      needsRedis: true,
      async handle(context) {
        const run = ownRunIn(context);

        await manager().cancel(run);
        return context.json(await replyOf(run));
      },
    },
    {
      name: "resumeRun",
      method: "post",
      path: "/v1/runs/:id/resume",
      summary: "Continue a run that has ended, perhaps with a hint, a higher cap or a higher budget",
      body: ResumeRequest,
      replies: { 200: ["The run", RunReply] },
      needsRedis: true,
      async handle(context, _signal, sent) {
        const run = ownRunIn(context);

        await manager().resume(run, optionsOf((await readBody(sent, ResumeRequest)).body));
        return context.json(await replyOf(run));
      },
    },
    {
      name: "deleteRun",
      method: "delete",
      path: "/v1/runs/:id",
      summary: "Cancel a run if it is going, and delete its folder",
      replies: { 204: ["It is gone"] },
      needsRedis: true,
      async handle(context) {
        await manager().delete(ownRunIn(context));
        return context.body(null, 204);
      },
    },
  ];
}

async function pageOf<Item>(
  all: Iterable<Item> | AsyncIterable<Item>,
  { req }: Context,
): Promise<{ items: Item[]; next_offset: number | null }> {
  const { offset, limit } = parseFields(Page, req.query(), (path) => path.join("."));
  const items: Item[] = [];
  let at = 0;

  for await (const item of all) {
    if (items.length === limit) return { items, next_offset: at };
    if (at++ >= offset) items.push(item);
  }

  return { items, next_offset: null };
}
