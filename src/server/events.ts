import { stat } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { SSEStreamingApi } from "hono/streaming";
import { codeOf, TillgreenError } from "../errors.js";
import { RecordedEvent } from "../record/events.js";
import { FILES } from "../record/folder.js";
import { readLines } from "../record/lines.js";
import { offsetNear } from "../record/seek.js";
import { eventWithoutHoldout } from "./holdout.js";
import { Refusal } from "./refusal.js";
import type { IndexedRun } from "./run-index.js";
import { type Services, loadRunState } from "./services.js";

const POLL_MS = 50;

/** Proxies hang up on a silent stream. */
const KEEP_ALIVE_MS = 15_000;
const LONGEST_OUTAGE_MS = 10_000;

interface Subscription {
  run: IndexedRun;

  /** The number of the last event that the client has. */
  after: number;
  services: Services;
  signal: AbortSignal;
}

/**
 * Sends a run's events from its folder, so that only what is safely recorded is ever sent. It resolves after the last
 * one of a run that has ended. Any other end throws.
 */
export async function sendEvents(
  stream: SSEStreamingApi,
  { run, after, services, signal }: Subscription,
): Promise<void> {
  const path = join(run.dir, FILES.events);
  let [lastSent, lastUp] = [performance.now(), performance.now()];
  let lastProblem: string | undefined;

  try {
    let offset = await offsetNear(path, after);

    while (!stream.aborted) {
      // The state is read first, so that no event can come between the last read and the end.
      const { state, problem } = await loadRunState(services, run);

      for await (const { row, end } of (await stat(path)).size > offset ? readLines(path, RecordedEvent, offset) : []) {
        if (stream.aborted) return;
        offset = end;

        if (row.seq > after)
          await stream.writeSSE({
            id: String(row.seq),
            event: row.type,
            data: JSON.stringify(eventWithoutHoldout(row)),
          });
      }

      if (state === "ended") return;
      signal.throwIfAborted();
      if (state === "halted") throw new Refusal("halted", problem ?? "");

      if (problem !== undefined && problem !== lastProblem) {
        await stream.writeSSE({ event: "notice", data: JSON.stringify({ type: "notice", message: problem }) });
      }
      lastProblem = problem;

      const now = performance.now();
      const cluster = services.work instanceof Refusal ? undefined : services.work.cluster;
      if (!cluster || cluster.isUp || !run.manifest.served) lastUp = now;
      else if (now - lastUp > LONGEST_OUTAGE_MS)
        throw new Refusal("no_redis", `${cluster.outage} The run waits for it.`);

      if (now - lastSent > KEEP_ALIVE_MS) {
        await stream.write(":\n\n");
        lastSent = now;
      }

      await sleep(POLL_MS);
    }
  } catch (error) {
    if (codeOf(error) === "ENOENT") throw new Refusal("not_found", "The run has been deleted.");
    throw error instanceof TillgreenError ? new Refusal("halted", error.message) : error;
  }
}

export async function hasEventAfter({ dir }: IndexedRun, seq: number): Promise<boolean> {
  const path = join(dir, FILES.events);
  for await (const { row } of readLines(path, RecordedEvent, await offsetNear(path, seq)))
    if (row.seq > seq) return true;

  return false;
}
