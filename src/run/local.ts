import { availableParallelism } from "node:os";
import { helperSpecsOf, needsSandbox, specOf } from "../check/containers.js";
import type { Log } from "../host/log.js";
import type { BlobSource } from "../input/blob.js";
import { servedModels, Settings } from "../loop/settings.js";
import type { Functions } from "../model/functions.js";
import { openProviders } from "../model/providers/providers.js";
import { Offer } from "../queue/policy.js";
import { projectFilesIn } from "../repository/project/plan.js";
import { type ImageSpec, specName } from "../sandbox/image-spec.js";
import { Task } from "../task/task.js";
import type { PreparedWork } from "../worker/prepared.js";
import { modelHandler } from "../worker/step-handlers.js";
import { Cluster, privateCluster } from "./cluster.js";
import { type Context, progressOf } from "./context.js";
import { prepareEngine } from "./engine.js";
import { assertPriced } from "./preflight.js";

// A run in this process: what it needs of this machine, and the private queue that it then uses like any other.

const UNLIMITED = Number.MAX_SAFE_INTEGER;

/** Finds what a run needs, quickest first, so that whatever is missing is reported before any work starts. */
export async function prepareWork(
  settings: Settings,
  { tasks, source }: { tasks: Iterable<Task>; source: BlobSource },
  context: Context & Functions,
): Promise<PreparedWork> {
  const { env, scorer, tools } = context;
  await assertPriced(settings);

  const providers = servedModels(settings).map(({ provider }) => provider);
  const model = await openProviders(providers, env, progressOf(context).notify);

  const specs = new Map<string, ImageSpec>();
  for (const task of settings.generate_only ? [] : tasks) {
    for (const spec of needsSandbox(task) ? [specOf(task), ...helperSpecsOf(task)] : [])
      specs.set(specName(spec), spec);
  }

  return {
    model: modelHandler(model, { scorer, tools }),
    docker:
      specs.size > 0
        ? await prepareEngine(context, specs.values(), settings.runtime, projectFilesIn(source))
        : undefined,
  };
}

/** Its worker allows whatever a task asks for, since the user who wrote the task is also its operator. */
export function localCluster(settings: Settings, prepared: PreparedWork, context: Context): Promise<Cluster> {
  const progress = progressOf(context);
  const offer: Offer = {
    check: {
      concurrency: settings.concurrency ?? availableParallelism(),
      ceilings: { timeout: UNLIMITED, memory: UNLIMITED, cpus: UNLIMITED, pids: UNLIMITED, output: UNLIMITED },
      images: ["**"],
      packages: true,
      runtime: settings.runtime,
    },
    model: { concurrency: settings.model_concurrency, providers: [] },
  };
  const tell: Log["warn"] = (about, message) => progress.notify(typeof about === "string" ? about : (message ?? ""));

  return privateCluster({ offer, prepared, env: context.env, log: { info() {}, warn: tell, error: tell } }, progress);
}
