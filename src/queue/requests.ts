// A request is one use of a sandbox that belongs to no run, and whose caller waits for the answer. It is a job on the
// check queue and a hash with its request and its reply, which expires unless the caller keeps asking.

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Redis } from "ioredis";
import { z } from "zod";
import { examineTasks } from "../check/plan.js";
import { ExecResult, runProgram } from "../check/program.js";
import { Draft } from "../draft/draft.js";
import { unstored } from "../draft/stored-files.js";
import { isCompiled, Language, specOfProgram } from "../languages/languages.js";
import { Entry, SuiteName } from "../loop/history.js";
import { imageOf, needsHostsFile } from "../sandbox/image-spec.js";
import { Limits } from "../sandbox/limits.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import { specOf } from "../task/image-spec.js";
import { StoredFile, Task } from "../task/task.js";
import { checkEntry, type Checking } from "../worker/step-handlers.js";
import type { Dispatcher } from "./dispatch.js";
import { demandOf, type SandboxDemand } from "./policy.js";

const KEPT_MS = 30_000;

export const SandboxRequest = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("exec"),
    language: Language,
    files: z.tuple([StoredFile], StoredFile),
    args: z.array(z.string()),
    stdin: z.string().optional(),
    limits: Limits,
    image: z.string().optional(),
    packages: z.array(z.string()),
  }),
  z.object({ type: z.literal("check"), task: Task, suite: SuiteName, draft: Draft, vanishedBefore: z.boolean() }),

  // The tasks share an image.
  z.object({ type: z.literal("inspect"), tasks: z.tuple([Task], Task), runtime: z.string().optional() }),
]);
export type SandboxRequest = z.infer<typeof SandboxRequest>;

/** One of these is set, or `bad` and the `tasks` with their plans. */
export const Reply = z
  .object({
    ran: ExecResult,
    entry: Entry,
    bad: z.array(z.object({ id: z.string(), suite: SuiteName, problem: z.string() })),
    tasks: z.array(Task),
    fatal: z.string(),
  })
  .partial();
export type Reply = z.infer<typeof Reply>;

export function demandOfRequest(request: SandboxRequest): SandboxDemand {
  if (request.type === "check") return demandOf(request.task, undefined);
  if (request.type === "inspect") return { role: "check", spec: specOf(request.tasks[0]), runtime: request.runtime };

  const { language, image, packages, limits } = request;
  return { role: "check", spec: specOfProgram(language, image, packages), limits, isCompiled: isCompiled(language) };
}

/** It throws as the sandbox does. */
export async function answerRequest(
  request: SandboxRequest,
  checking: Checking,
  ceilings: Limits,
  signal: AbortSignal,
): Promise<Reply> {
  if (request.type === "check") return { entry: await checkEntry(checking, request.task, request, signal) };

  const { sandbox, images } = checking;
  const { spec } = demandOfRequest(request);
  const image = imageOf(spec, images);

  if (request.type === "inspect") {
    // No verdict comes of this, so its limits can be lowered to fit.
    const lowered: Sandbox = {
      ...sandbox,
      execute: (execution) => sandbox.execute({ ...execution, limits: within(ceilings, execution.limits) }, signal),
      withContainer: (containerSpec, use) =>
        sandbox.withContainer({ ...containerSpec, limits: within(ceilings, containerSpec.limits) }, use, signal),
    };
    const { bad, tasks } = await examineTasks(lowered, image, request.tasks, signal);
    return { tasks, bad: bad.map(({ task, suite, problem }) => ({ id: task.id, suite, problem })) };
  }

  const [main, ...others] = request.files;
  const containerSpec = { image, limits: request.limits, hostsFile: needsHostsFile(spec) };
  const program = { ...request, containerSpec, files: [unstored(main), ...others.map(unstored)] as const };

  return { ran: await sandbox.schedule(() => runProgram(sandbox, program, signal), signal) };
}

/** The caller's end. Aborting the signal ends the request's container too. */
export async function sendRequest(
  dispatcher: Dispatcher,
  request: SandboxRequest,
  signal: AbortSignal,
): Promise<Reply> {
  const { redis } = dispatcher;
  const id = randomUUID();
  const started = performance.now();

  try {
    await redis.eval(
      "redis.call('HSET', KEYS[1], 'request', ARGV[1]) redis.call('PEXPIRE', KEYS[1], ARGV[2])",
      1,
      keyOf(id),
      JSON.stringify(request),
      KEPT_MS,
    );
    await dispatcher.queueRequest(id);

    // Asking again and again survives a lost connection, which a subscription would not. It adds a twentieth at most.
    for (;;) {
      await sleep(Math.min(250, 2 + (performance.now() - started) / 20), undefined, { signal });

      const [isKept, reply] = await Promise.all([redis.pexpire(keyOf(id), KEPT_MS), redis.hget(keyOf(id), "reply")]);
      if (reply !== null) return Reply.parse(JSON.parse(reply));
      if (!isKept) return { entry: { type: "fault", step: "check", message: "Redis lost the request" } };
    }
  } finally {
    await Promise.all([redis.del(keyOf(id)), dispatcher.dropRequest(id)]);
  }
}

/** The worker's end. */
export class RequestStore {
  constructor(
    private readonly redis: Redis,
    private readonly id: string,
  ) {}

  /** Undefined if nobody waits for it any more. */
  async load(): Promise<SandboxRequest | undefined> {
    const request = await this.redis.hget(keyOf(this.id), "request");

    return request === null ? undefined : SandboxRequest.parse(JSON.parse(request));
  }

  async isWanted(): Promise<boolean> {
    return (await this.redis.exists(keyOf(this.id))) === 1;
  }

  async answer(reply: Reply): Promise<void> {
    const lua = "if redis.call('EXISTS', KEYS[1]) == 1 then redis.call('HSETNX', KEYS[1], 'reply', ARGV[1]) end";

    await this.redis.eval(lua, 1, keyOf(this.id), JSON.stringify(reply));
  }
}

/** To an engine, a limit of 0 or less is none at all. */
function within(ceilings: Limits, limits: Limits): Limits {
  return Limits.parse(
    Object.fromEntries(
      Limits.keyof().options.map((name) => [
        name,
        limits[name] > 0 ? Math.min(limits[name], ceilings[name]) : ceilings[name],
      ]),
    ),
  );
}

function keyOf(id: string): string {
  return `tillgreen:errand:${id}`;
}
