import { z } from "zod";
import { ExecResult } from "../check/program.js";
import { openApiOf, type Route } from "./openapi.js";
import type { RequestType } from "./requests/answerer.js";
import { RunCodeReply, RunCodeRequest } from "./requests/fusion.js";
import { runRoutes } from "./run-routes.js";
import { BatchReply, BatchRequest, CheckReply, CheckRequest, ExecRequest, HealthReply } from "./schemas.js";
import { type Services, workOf } from "./services.js";
import { sessionRoutes } from "./session-routes.js";

export function routesOf(services: Services): Route[] {
  const answering =
    (type: RequestType): Route["handle"] =>
    async (context, signal, sent, arrived) =>
      context.body(await workOf(services).requests.answer({ type, sent, arrived }, signal), 200, {
        "content-type": "application/json",
      });

  const routes: Route[] = [
    {
      name: "exec",
      method: "post",
      path: "/v1/exec",
      summary: "Run one untrusted program, and wait for its output",
      body: ExecRequest,
      replies: { 200: ["It ran, however it ended", ExecResult] },
      needsRedis: true,
      handle: answering("exec"),
    },
    {
      name: "check",
      method: "post",
      path: "/v1/check",
      summary: "Check one candidate against a task's tests, and wait for the verdict",
      body: CheckRequest,
      replies: { 200: ["The verdict, whatever it is", CheckReply] },
      needsRedis: true,
      handle: answering("check"),
    },
    {
      name: "batch",
      method: "post",
      path: "/v1/batch",
      summary: "Check many candidates, and wait for their verdicts",
      body: BatchRequest,
      replies: { 200: ["A row for each sample", BatchReply] },
      needsRedis: true,
      handle: answering("batch"),
    },
    {
      name: "run_code",
      method: "post",
      path: "/run_code",
      summary: "Run one untrusted program, by SandboxFusion's protocol",
      body: RunCodeRequest,
      replies: { 200: ["It ran, however it ended", RunCodeReply] },
      isForVerl: true,
      isRoutine: true,
      handle: answering("run_code"),
    },
    ...sessionRoutes(services),
    ...runRoutes(services),
    {
      name: "health",
      method: "get",
      path: "/healthz",
      summary: "Whether the server and its Redis answer",
      replies: { 200: ["They do", HealthReply] },
      isOpen: true,
      isRoutine: true,
      needsRedis: true,
      async handle(context) {
        const { cluster } = workOf(services);
        const roster = await cluster.unlessAway(cluster.roster());
        const workers = { check: roster.working("check").length, model: roster.working("model").length };

        return context.json({ status: "ok", workers });
      },
    },
    {
      name: "metrics",
      method: "get",
      path: "/metrics",
      summary: "Figures for Prometheus",
      replies: { 200: ["Its text format", "text/plain"] },
      isRoutine: true,
      async handle() {
        const { cluster, manager } = workOf(services);

        return cluster.unlessAway(services.metrics.response(cluster, manager.load));
      },
    },
    {
      name: "openapi",
      method: "get",
      path: "/openapi.json",
      summary: "This description",
      replies: { 200: ["OpenAPI 3.1", z.looseObject({})] },
      isOpen: true,
      handle: async (context) => context.json(openApiOf(routes)),
    },
  ];

  return routes;
}
