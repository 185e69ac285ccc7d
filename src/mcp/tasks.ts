import type { CheckResult } from "../check/verdict.js";
import { checkSettings } from "../commands/settings.js";
import type { WrittenDraft } from "../draft/assignment.js";
import { TillgreenError } from "../errors.js";
import type { Cluster } from "../run/cluster.js";
import { type Context, progressOf } from "../run/context.js";
import { examineTests } from "../run/examine.js";
import { localCluster, prepareWork } from "../run/local.js";
import { refuseBadSuites, whyNotSealed } from "../run/preflight.js";
import { RequestQueue } from "../server/requests/queue.js";
import { checkSample } from "../server/requests/sample.js";
import { finder, listIds } from "../task/ids.js";
import { sharePackages, withInstallableTasks } from "../task/shared-image.js";
import type { TaskSet } from "../task/task-set.js";
import { draftOf, type Task } from "../task/task.js";

/** The tasks that an agent may have its work checked against. */
export class AgentTasks {
  readonly ids: string[];
  private readonly queue: RequestQueue;
  private readonly find: (spelling: string) => string | undefined;

  private constructor(
    private readonly set: TaskSet,
    private readonly cluster: Cluster,
    private readonly unsealed: ReadonlySet<string>,
  ) {
    this.ids = [...set.tasks.ids()].filter((id) => !unsealed.has(id));
    this.queue = new RequestQueue(cluster);
    this.find = finder([...set.tasks.ids()]);
  }

  /** Builds their images and examines their tests. What it throws may quote those, and is not for the agent. */
  static async open(
    set: TaskSet,
    options: Context & { runtime?: string; trust?: "sealed" | "shared" },
  ): Promise<AgentTasks> {
    // An answer that depended on the holdout would let the agent probe it, so that is never run.
    set.tasks.change((task) => ({
      ...task,
      holdout: undefined,
      rubric: undefined,
      research: undefined,
      tools: undefined,
    }));
    for (const { id, tests } of set.tasks) if (!tests) set.tasks.delete(id);
    sharePackages(set);

    const { env, runtime, trust } = options;
    const settings = checkSettings({ env, runtime });
    const prepared = await withInstallableTasks(set, () =>
      prepareWork(settings, { tasks: set.tasks, source: set.cases.source }, options),
    );
    const cluster = await localCluster(settings, prepared, options);

    try {
      const { bad } = await examineTests(cluster, set, {
        ...progressOf(options),
        runtime: settings.runtime,
        seconds: 0,
      });
      if (set.tasks.size === 0) throw new TillgreenError("No task has tests, and there is no judge here.");
      refuseBadSuites(bad, set);

      const unsealed =
        trust === "shared" ? [] : Array.from(set.tasks, (task) => (whyNotSealed(task) ? task.id : [])).flat();
      const message = `A pass of these could be forged, so they are offered only with --trust shared: ${listIds(unsealed)}.`;
      if (unsealed.length > 0) options.onEvent({ type: "warning", message });

      return new AgentTasks(set, cluster, new Set(unsealed));
    } catch (error) {
      await cluster.close();
      throw error;
    }
  }

  get(spelling: string): Task {
    const task = this.set.tasks.get(this.find(spelling) ?? spelling);
    if (!task) throw new TillgreenError(`There is no task ${JSON.stringify(spelling)}. list_tasks has their ids.`);

    if (this.unsealed.has(task.id))
      throw new TillgreenError(
        `${JSON.stringify(task.id)} is not sealed, so it is checked only if the user starts this server with --trust shared.`,
      );

    return task;
  }

  check(spelling: string, solution: WrittenDraft, signal: AbortSignal): Promise<CheckResult> {
    const { queue, set } = this;
    const task = this.get(spelling);
    const sample = {
      task,
      source: set.cases.source,
      draft: draftOf(task, solution),
      reuses: false,
      stopsAtFailure: false,
    };

    return queue.inTurn(signal, () => checkSample(queue, sample, signal));
  }

  close(): Promise<void> {
    return this.cluster.close();
  }
}
