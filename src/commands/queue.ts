import { type Naming, TillgreenError } from "../errors.js";
import type { Functions } from "../model/functions.js";
import { chosenRedis } from "../queue/redis/shared.js";
import { Summary } from "../record/summary.js";
import { sharedCluster, withCluster } from "../run/cluster.js";
import type { Context } from "../run/context.js";
import { localCluster, prepareWork } from "../run/local.js";
import { assertCanBegin, type Submission, submitRun } from "../run/submit.js";
import { withInstallableTasks } from "../task/shared-image.js";

type QueueOptions = Pick<Context, "env"> & { redis?: string; detach?: boolean } & Functions & {
    concurrency?: number;
    modelConcurrency?: number;
    save?: string;
  };

/** The URL of the shared Redis that options ask for, if any. It throws if the rest of them do not suit that choice. */
export function sharedRedisIn(options: QueueOptions): string | undefined {
  const { redis, env, detach, scorer, tools = [] } = options;
  const url = chosenRedis(redis, env);

  if (url === undefined) {
    if (detach)
      throw new TillgreenError(
        (name) => `${name("detach")} needs a shared Redis to leave the run with. Give ${name("redis")} too.`,
      );
    return undefined;
  }

  const here = (name: Naming): string =>
    redis === undefined ? `give ${name("redis")} none, since TILLGREEN_REDIS_URL is set` : `leave ${name("redis")} out`;
  const width = (["concurrency", "modelConcurrency"] as const).find((key) => options[key] !== undefined);

  if (scorer || tools.length > 0) {
    throw new TillgreenError(
      (name) => `A scorer and tools are functions, which cannot travel to a worker. To run here, ${here(name)}.`,
    );
  }
  if (width) {
    throw new TillgreenError(
      (name) => `${name(width)}: on a shared Redis each worker has its own. Leave it out, or ${here(name)}.`,
    );
  }
  if (detach && options.save !== undefined) {
    throw new TillgreenError(
      (name) => `${name("save")}: a detached run has no solution yet. Give it to \`tillgreen resume\` instead.`,
    );
  }

  return url;
}

/** Starts a run on the queue that the options ask for, and sees it through. */
export async function submit(
  submission: Submission,
  options: Context & QueueOptions & { out?: string },
): Promise<Summary> {
  const { settings, set } = submission;

  try {
    const url = sharedRedisIn(options);
    // Images may take minutes to build.
    assertCanBegin(submission, options.out);

    const opening =
      url === undefined
        ? localCluster(
            settings,
            await withInstallableTasks(set, () =>
              prepareWork(settings, { tasks: set.tasks, source: set.cases.source }, options),
            ),
            options,
          )
        : sharedCluster(url);

    return await withCluster(opening, (cluster) => submitRun(submission, cluster, options));
  } finally {
    set.close();
  }
}
