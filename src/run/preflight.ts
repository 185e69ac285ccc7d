import type { BadSuite } from "../check/inspect.js";
import { refuseBadSuites, withPlans } from "../commands/tasks.js";
import { TillgreenError } from "../errors.js";
import { servedModels, type Settings } from "../loop/settings.js";
import { demandOf, type Demand } from "../queue/policy.js";
import { sendRequest } from "../queue/requests.js";
import type { Roster } from "../queue/roster.js";
import { specName } from "../sandbox/image-spec.js";
import { specOf } from "../task/image-spec.js";
import type { LoadedTask } from "../task/load.js";
import { needsSandbox, suitesOf, type Task } from "../task/task.js";
import type { Cluster } from "./cluster.js";
import { assertPriced } from "./machine.js";

const UNEXAMINED =
  "No check worker examined the tests in time, so any that no draft could pass will go unnoticed. `tillgreen validate` finds them.";

/** Throws if the workers that are alive would refuse any of a run's steps. */
export async function preflight(settings: Settings, tasks: Iterable<Task>, roster: Roster): Promise<void> {
  await assertPriced(settings);

  const refuse = (demand: Demand, who = ""): void => {
    const refusal = roster.refusalOf(demand);
    if (refusal) throw new TillgreenError(who + refusal);
  };

  for (const { provider } of servedModels(settings)) refuse({ role: "model", provider });
  for (const task of tasks) {
    if (needsSandbox(task)) refuse(demandOf(task, settings.runtime), `${JSON.stringify(task.id)}: `);
  }
}

/** Has a worker plan the tests, and throws if it finds any that no draft could pass. It warns if none could look. */
export async function examineTests(
  cluster: Cluster,
  tasks: readonly LoadedTask[],
  { runtime, seconds, signal }: { runtime?: string; seconds: number; signal?: AbortSignal },
): Promise<{ planned: LoadedTask[]; warning?: string }> {
  const byImage = new Map<string, [LoadedTask, ...LoadedTask[]]>();
  for (const task of tasks.filter(({ tests }) => tests)) {
    const name = specName(specOf(task));
    if (!byImage.get(name)?.push(task)) byImage.set(name, [task]);
  }

  const arePrograms = tasks.flatMap(suitesOf).some(({ kind }) => kind === "code" || kind === "command");
  const planned: Task[] = [];
  const unfinished = (): { planned: LoadedTask[]; warning?: string } => ({
    planned: withPlans(tasks, planned),
    warning: arePrograms ? UNEXAMINED : undefined,
  });
  if ((await cluster.roster()).absenceOf("check")) return unfinished();

  const late = AbortSignal.timeout(seconds * 1000);
  const bad: BadSuite<LoadedTask>[] = [];

  for (const sharing of byImage.values()) {
    const request = { type: "inspect", tasks: sharing, runtime } as const;
    const reply = await sendRequest(
      cluster.dispatcher,
      request,
      AbortSignal.any(signal ? [signal, late] : [late]),
    ).catch((error: unknown) => {
      signal?.throwIfAborted();
      if (!late.aborted) throw error;
    });

    if (reply?.fatal !== undefined) throw new TillgreenError(reply.fatal);
    if (!reply?.bad) return unfinished();
    planned.push(...(reply.tasks ?? []));

    for (const { id, suite, problem } of reply.bad) {
      bad.push({ task: sharing.find((task) => task.id === id) ?? sharing[0], suite, problem });
    }
  }

  refuseBadSuites(bad);
  return { planned: withPlans(tasks, planned) };
}
