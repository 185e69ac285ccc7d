import { examineTasks } from "../check/examine.js";
import { runProgram } from "../check/program.js";
import { runSnippet } from "../check/snippet.js";
import { unstored } from "../draft/stored-files.js";
import { demandOfRequest, type Reply, type SandboxRequest } from "../queue/requests.js";
import { imageOf, needsHostsFile } from "../sandbox/image-spec.js";
import { Limits } from "../sandbox/limits.js";
import { type Sandbox, TestsTooLarge } from "../sandbox/sandbox.js";
import { checkEntry, type Checking } from "./check-handler.js";
import { replyWith } from "./trees.js";

/** It throws as the sandbox does. */
export async function answerRequest(
  request: SandboxRequest,
  checking: Checking,
  ceilings: Limits,
  signal: AbortSignal,
): Promise<Reply> {
  if (request.type === "check")
    return checkEntry(checking, request.task, request, signal).then((entry) => ({ entry }), refuseLargeTests);

  if (request.type === "tree") return replyWith(await checking.readImage(request.task));

  const { sandbox, images } = checking;
  const { spec } = demandOfRequest(request);
  const image = imageOf(spec, images);

  if (request.type === "inspect") {
    // No verdict comes of this, so its limits can be lowered to fit.
    const most = { ...ceilings, memory: Math.min(ceilings.memory, request.memory ?? Infinity) };
    const lowered: Sandbox = {
      ...sandbox,
      execute: (execution) => sandbox.execute({ ...execution, limits: cappedAt(most, execution.limits) }, signal),
      withContainer: (containerSpec, use) =>
        sandbox.withContainer({ ...containerSpec, limits: cappedAt(most, containerSpec.limits) }, use, signal),
    };
    return examineTasks(lowered, image, request.tasks, signal, checking).catch(refuseLargeTests);
  }

  const containerSpec = { image, limits: request.limits, hostsFile: needsHostsFile(spec) };

  if (request.type === "snippet")
    return { snippet: await sandbox.schedule(() => runSnippet(sandbox, containerSpec, request, signal), signal) };

  const [main, ...others] = request.files;
  const stdin = request.stdin_base64 === undefined ? request.stdin : Buffer.from(request.stdin_base64, "base64");
  const program = { ...request, containerSpec, stdin, files: [unstored(main), ...others.map(unstored)] as const };

  return { ran: await sandbox.schedule(() => runProgram(sandbox, program, signal), signal) };
}

/** Trying again would give the same. */
function refuseLargeTests(error: unknown): Reply {
  if (error instanceof TestsTooLarge) return { fatal: `task: ${error.message}.` };

  throw error;
}

/** To an engine, a limit of 0 or less is none at all. */
function cappedAt(ceilings: Limits, limits: Limits): Limits {
  return Limits.parse(
    Object.fromEntries(
      Limits.keyof().options.map((name) => [
        name,
        limits[name] > 0 ? Math.min(limits[name], ceilings[name]) : ceilings[name],
      ]),
    ),
  );
}
