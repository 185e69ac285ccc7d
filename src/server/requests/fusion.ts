// SandboxFusion's `POST /run_code`, from its request to its reply.

import { posix } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import type { ExecResult } from "../../check/program.js";
import { Runner, RUNNERS, type Snippet, type SnippetResult } from "../../check/snippet.js";
import { problemWithPaths } from "../../draft/paths.js";
import { storedFile } from "../../draft/stored-files.js";
import { TillgreenError } from "../../errors.js";
import { GIB, MIB, showSize } from "../../input/quantity.js";
import { Containers } from "../../loop/settings.js";
import type { Member } from "../../queue/roster.js";
import { DEFAULT_LIMITS, type Limits } from "../../sandbox/limits.js";
import { isOutage, Refusal } from "../refusal.js";
import type { RequestQueue } from "./queue.js";

const SECONDS = "must be a number of seconds from 0.001 to 86400";
const seconds = z.number(SECONDS).min(0.001, SECONDS).max(86_400, SECONDS).default(10);

/** As in that protocol, other fields are ignored. */
export const RunCodeRequest = z.object({
  code: z.string(),
  language: z.enum(Runner.options, `must be one of ${Runner.options.join(", ")}`),
  stdin: z.string().nullish(),
  compile_timeout: seconds,
  run_timeout: seconds,
  memory_limit_MB: z
    .number()
    .refine((size) => size <= 0 || size >= 32, "must be at least 32, or -1")
    .nullish()
    .describe("-1 is as much as the workers allow, up to 4 GiB"),
  files: z.record(z.string(), z.string().nullable()).nullish().describe("Each one's base64 by its path"),
  fetch_files: z.array(z.string()).nullish(),
  containers: Containers.optional().describe("Our own addition, as in a batch"),
});
export type RunCodeRequest = z.infer<typeof RunCodeRequest>;

const CommandResult = z.object({
  status: z.enum(["Finished", "Error", "TimeLimitExceeded"]),
  execution_time: z.number(),
  return_code: z.number().nullable(),
  stdout: z.string(),
  stderr: z.string(),
});
type CommandResult = z.infer<typeof CommandResult>;

export const RunCodeReply = z.object({
  status: z.enum(["Success", "Failed"]),
  message: z.string(),
  compile_result: CommandResult.nullable(),
  run_result: CommandResult.nullable(),
  executor_pod_name: z.null(),
  files: z.record(z.string(), z.string()),
});
export type RunCodeReply = z.infer<typeof RunCodeReply>;

/** SandboxFusion does not limit memory or output, so our defaults for them are generous. */
const ROOMY = { memory: 4 * GIB, output: 64 * MIB };

/** The exit code of a process that was killed. */
const KILLED = 137;

const LOOK_FOR_WORKERS_MS = 500;

/** While no worker or no Redis is there, it waits until the signal is aborted. */
export async function runCode(
  queue: RequestQueue,
  body: RunCodeRequest,
  { reuses, signal }: { reuses: boolean; signal: AbortSignal },
): Promise<RunCodeReply> {
  const snippet = snippetOf(body);

  const attempt = async (workers: readonly Member[]): Promise<RunCodeReply | undefined> => {
    const limits = limitsOf(body, workers);

    try {
      const reply = await queue.askUntilAnswered({ type: "snippet", ...snippet, limits, reuses }, signal);
      if (!reply.snippet) throw new TypeError("a worker answered a snippet with something else");

      return replyOf(body, reply.snippet, limits);
    } catch (error) {
      if (isOutage(error)) return undefined;

      // The request is known to be in order. verl would take the status SandboxError for a failed test.
      throw error instanceof TillgreenError ? new Refusal("fault", error.message) : error;
    }
  };

  return queue.inTurn(signal, async () => {
    for (;;) {
      const workers = (await queue.roster().catch(() => undefined))?.working("check") ?? [];
      const reply = workers.length > 0 ? await attempt(workers) : undefined;
      if (reply) return reply;

      await sleep(LOOK_FOR_WORKERS_MS);
      signal.throwIfAborted();
    }
  });
}

function snippetOf({
  language,
  code,
  stdin,
  compile_timeout,
  files,
  fetch_files,
}: RunCodeRequest): Omit<Snippet, "limits"> {
  const given = Object.entries(files ?? {}).flatMap(([path, base64]) => {
    if (base64 === null) return [];
    if (!/^[\w+/\s-]*(=\s*){0,2}$/.test(base64))
      throw new TillgreenError(`files: ${JSON.stringify(path)} must be in base64.`);

    return storedFile(posix.normalize(path), Buffer.from(base64, "base64"));
  });
  const fetch = [...new Set(fetch_files?.map((path) => posix.normalize(path)))];

  for (const [field, paths] of [
    ["files", [RUNNERS[language].file, ...given.map(({ path }) => path)]],
    ...fetch.map((path) => ["fetch_files", [path]] as const),
  ] as const) {
    const bad = problemWithPaths(paths);
    if (bad) throw new TillgreenError(`${field}: ${JSON.stringify(bad.path)} ${bad.problem}.`);
  }

  return { runner: language, code, stdin: stdin ?? undefined, compile_timeout, files: given, fetch };
}

function limitsOf({ run_timeout, memory_limit_MB }: RunCodeRequest, workers: readonly Member[]): Limits {
  const ceilings = workers.flatMap(({ check }) => check?.ceilings ?? []);
  const most = (name: keyof typeof ROOMY): number => Math.min(ROOMY[name], ...ceilings.map((each) => each[name]));
  const asked = Math.round((memory_limit_MB ?? -1) * MIB);

  return {
    ...DEFAULT_LIMITS,
    timeout: run_timeout,
    memory: asked > 0 ? asked : most("memory"),
    output: most("output"),
  };
}

function replyOf(
  { fetch_files }: RunCodeRequest,
  { compiled, ran, files }: SnippetResult,
  limits: Limits,
): RunCodeReply {
  const fetched = new Map(files);
  const { limit } = ran ?? {};

  return {
    status: ran?.exit_code === 0 ? "Success" : "Failed",
    message: limit && limit !== "timeout" ? `It was killed at the ${limit} limit of ${showSize(limits[limit])}.` : "",
    compile_result: compiled
      ? {
          status: compiled.is_timeout ? "TimeLimitExceeded" : "Finished",
          execution_time: compiled.seconds,
          return_code: compiled.is_timeout ? null : Number(compiled.errors !== undefined),
          stdout: "",
          stderr: compiled.errors ?? "",
        }
      : null,
    run_result: ran ? runResultOf(ran) : null,
    executor_pod_name: null,
    files: Object.fromEntries(
      (fetch_files ?? []).flatMap((path) => {
        const content = fetched.get(posix.normalize(path));

        return content === undefined ? [] : [[path, content]];
      }),
    ),
  };
}

function runResultOf({ limit, exit_code, seconds: execution_time, stdout, stderr }: ExecResult): CommandResult {
  return limit === "timeout"
    ? { status: "TimeLimitExceeded", execution_time, return_code: null, stdout, stderr }
    : { status: "Finished", execution_time, return_code: limit ? KILLED : exit_code, stdout, stderr };
}

/** verl gives up on a request after both time limits and ten seconds more, and then counts its test as failed. */
export function secondsToAnswer({ compile_timeout, run_timeout }: RunCodeRequest): number {
  return compile_timeout + run_timeout + 7;
}
