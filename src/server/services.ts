import type { Environment } from "../host/environment.js";
import type { Containers } from "../loop/settings.js";
import { stateOf } from "../record/folder.js";
import type { RunStatus } from "../report/views/run.js";
import type { Metrics } from "./metrics.js";
import type { Readers } from "./readers.js";
import { Refusal } from "./refusal.js";
import type { IndexedRun, RunIndex } from "./run-index.js";
import type { Work } from "./work.js";

/** What the routes work with. */
export interface Services {
  /** A server that has no Redis only shows run folders, and refuses the rest with this. */
  work: Work | Refusal;
  runIndex: RunIndex;
  readers: Readers;
  metrics: Metrics;
  env: Environment;
  /** The operator's choice, for a run that makes none. */
  containers: Containers | undefined;

  /** What a client is told of an error. A bug is logged. */
  explain: (error: unknown) => Refusal;
}

/** It throws if the server only shows run folders. */
export function workOf({ work }: Services): Work {
  if (work instanceof Refusal) throw work;

  return work;
}

export async function loadRunState({ work, runIndex }: Services, run: IndexedRun): Promise<RunStatus> {
  const own = work instanceof Refusal || !runIndex.isOwn(run) ? undefined : work.manager.statusOf(run.id);
  const state = own?.isLive ? "running" : await stateOf(run.dir);
  if (state !== "halted") return { state, problem: own?.notice };

  return { state, problem: own?.failure ?? "The process that started it has detached or died." };
}
