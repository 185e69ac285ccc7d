import { TillgreenError } from "../../errors.js";
import type { Log } from "../../host/log.js";
import { startThread } from "../../host/thread.js";
import type { RunningWorker, WorkerSetUp } from "../../worker/worker.js";
import type { WorkerCalls } from "./worker-thread.js";

/** The server's own worker has a thread to itself, so that no check, however large, keeps a route waiting. */
export async function startWorkerThread({ server, offer, name, env, log }: WorkerSetUp): Promise<RunningWorker> {
  const logging: Log = {
    info: (about, message) => log.info(about, message),
    warn: (about, message) => log.warn(about, message),
    error: (about, message) => log.error(about, message),
  };
  const thread = startThread<WorkerCalls>(new URL("worker-thread.js", import.meta.url), logging, (error) => {
    throw error;
  });

  try {
    const problem = await thread.calls.start(server.way, { offer, name, env });
    if (problem !== undefined) throw new TillgreenError(problem);
  } catch (error) {
    await thread.stop();
    throw error;
  }

  const leave = async (hurry: AbortSignal): Promise<void> => {
    const tell = (): void => void thread.calls.hurry.asEvent();

    if (hurry.aborted) tell();
    hurry.addEventListener("abort", tell);
    try {
      await thread.calls.leave();
    } finally {
      hurry.removeEventListener("abort", tell);
      await thread.stop();
    }
  };
  let leaving: Promise<void> | undefined;

  return { leave: (hurry) => (leaving ??= leave(hurry)) };
}
