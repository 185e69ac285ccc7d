// A request is one use of a sandbox that belongs to no run, and whose caller waits for the answer. It is a job on the
// check queue and a hash with its request and its reply, which expires unless the caller keeps it alive. The worker that
// answers puts its id in the caller's inbox, a list. requester.ts is the caller's end.

import type { Redis } from "ioredis";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { helperSpecsOf, specOf } from "../check/containers.js";
import { BadSuite } from "../check/examine.js";
import { ExecResult } from "../check/program.js";
import { RUNNERS, Snippet, SnippetResult } from "../check/snippet.js";
import { SuiteName } from "../check/suites.js";
import { Draft } from "../draft/draft.js";
import { StoredFile } from "../draft/stored-files.js";
import { MIB } from "../input/quantity.js";
import { isCompiled, Language, specOfProgram } from "../languages/languages.js";
import { Entry } from "../loop/history.js";
import { Limits } from "../sandbox/limits.js";
import { Task } from "../task/task.js";
import { demandOf, type SandboxDemand } from "./policy.js";

/** How long Redis keeps a request, its task or an inbox that nobody renews. */
export const KEPT_MS = 30_000;

/** It may run in a container that has served other such requests. */
const reuses = z.boolean().optional();

const Exec = z.object({
  type: z.literal("exec"),
  language: Language,
  files: z.tuple([StoredFile], StoredFile),
  args: z.array(z.string()),
  stdin: z.string().optional(),
  stdin_base64: z.string().optional(),
  returnFiles: z.array(z.string()).optional(),
  limits: Limits,
  image: z.string().optional(),
  packages: z.array(z.string()),
  reuses,
});

const Check = z.object({
  type: z.literal("check"),
  suite: SuiteName,
  draft: Draft,
  vanishedBefore: z.boolean(),
  stopsAtFailure: z.boolean().optional(),
  reuses,
});

const StoredRequest = z.discriminatedUnion("type", [
  Exec,
  Snippet.extend({ type: z.literal("snippet"), reuses }),

  // A string is the key of a hash that has the task and its stored cases, for all the checks of it.
  Check.extend({ task: z.union([z.string(), Task]) }),

  // The repository that lives in a task's image.
  z.object({ type: z.literal("tree"), task: Task }),

  // The tasks share an image. With `memory`, their tests must be readable within that.
  z.object({
    type: z.literal("inspect"),
    tasks: z.tuple([Task], Task),
    runtime: z.string().optional(),
    memory: z.number().optional(),
  }),
]);

export type SandboxRequest =
  Exclude<z.infer<typeof StoredRequest>, { type: "check" }> | (z.infer<typeof Check> & { task: Task });

/** One of these is set, or `bad` and the `tasks` with their plans. */
export const Reply = z
  .object({
    ran: ExecResult,
    snippet: SnippetResult,
    entry: Entry,
    /** A compressed archive, in base64. */
    tree: z.string(),
    bad: z.array(BadSuite),
    tasks: z.array(Task),
    fatal: z.string(),
    /** Beside `fatal`: the trouble was the workers' own. */
    is_fault: z.boolean(),
    /** Beside `fatal`: the packages that kept an image from being built. */
    failed_packages: z.array(z.string()),
  })
  .partial();
export type Reply = z.infer<typeof Reply>;

export const LOST: Reply = { entry: { type: "fault", step: "check", message: "Redis lost the request" } };

export function demandOfRequest(request: SandboxRequest): SandboxDemand {
  if (request.type === "check" || request.type === "tree") return demandOf(request.task, undefined);
  if (request.type === "inspect") {
    const { tasks, runtime } = request;

    return { role: "check", spec: specOf(tasks[0]), helperSpecs: tasks.flatMap(helperSpecsOf), runtime };
  }

  const { limits } = request;
  const language = request.type === "exec" ? request.language : RUNNERS[request.runner].language;
  const spec =
    request.type === "exec" ? specOfProgram(language, request.image, request.packages) : specOfProgram(language);

  return { role: "check", spec, limits, isCompiled: isCompiled(language) };
}

export function keyOfRequest(id: string): string {
  return `tillgreen:errand:${id}`;
}

/** ARGV: the reply, the request's id, how long an inbox is kept. It deletes first, since a full Redis then allows the other writes. */
const ANSWER = `
local inbox = redis.call('HGET', KEYS[1], 'inbox')
if redis.call('HDEL', KEYS[1], 'request') == 0 then return end

redis.call('HSET', KEYS[1], 'reply', ARGV[1])
if inbox then
  redis.call('RPUSH', inbox, ARGV[2])
  redis.call('PEXPIRE', inbox, ARGV[3])
end`;

const TASK_BYTES_REMEMBERED = 16 * MIB;

/** The worker's end. */
export class RequestStore {
  /** By their keys, which change with their content. */
  private readonly tasks = new LRUCache<string, Task>({ maxSize: TASK_BYTES_REMEMBERED });

  constructor(private readonly redis: Redis) {}

  /** A request, and the hash that holds its task's cases. Undefined if nobody waits for it any more. */
  async load(id: string): Promise<{ request: SandboxRequest; blobsKey: string } | undefined> {
    const json = await this.redis.hget(keyOfRequest(id), "request");
    if (json === null) return undefined;

    const request = StoredRequest.parse(JSON.parse(json));
    if (request.type !== "check") return { request, blobsKey: keyOfRequest(id) };

    const blobsKey = typeof request.task === "string" ? request.task : keyOfRequest(id);
    const task = typeof request.task === "string" ? await this.loadTask(request.task) : request.task;
    if (task) return { request: { ...request, task }, blobsKey };

    await this.answer(id, LOST);
    return undefined;
  }

  async isWanted(id: string): Promise<boolean> {
    return (await this.redis.hexists(keyOfRequest(id), "request")) === 1;
  }

  /** Only the first answer counts. */
  async answer(id: string, reply: Reply): Promise<void> {
    await this.redis.eval(ANSWER, 1, keyOfRequest(id), JSON.stringify(reply), id, KEPT_MS);
  }

  private async loadTask(key: string): Promise<Task | undefined> {
    const known = this.tasks.get(key);
    if (known) return known;

    const json = await this.redis.hget(key, "task");
    if (json === null) return undefined;

    const task = Task.parse(JSON.parse(json));
    this.tasks.set(key, task, { size: json.length });

    return task;
  }
}
