// Checks samples of any tasks, with no record. One sample's trouble is never another's, and never a verdict.

import { setMaxListeners } from "node:events";
import type { Draft } from "../../draft/draft.js";
import { TillgreenError } from "../../errors.js";
import { demandOf } from "../../queue/policy.js";
import { whyNotSealed } from "../../run/preflight.js";
import { type LimitOverrides, withLimits } from "../../sandbox/limits.js";
import type { Task } from "../../task/task.js";
import { isOutage, Refusal } from "../refusal.js";
import type { CheckReply } from "../schemas.js";
import type { NamedTask } from "./catalogue.js";
import type { Examinations } from "./examinations.js";
import type { RequestQueue } from "./queue.js";
import { checkSample } from "./sample.js";

/** A sample has no draft if its task cannot be loaded. */
export interface BatchSample {
  named: NamedTask;
  draft: Draft | undefined;
}

export interface BatchRules extends LimitOverrides {
  reuses: boolean;
  stopAtFirstFailure?: boolean;
  trust?: "sealed";
}

/** A sample's verdict, or what was thrown in its place. */
export type Checked = { reply: CheckReply } | { error: unknown };

/** One for each sample, in their order. It throws if the signal is aborted, or nobody is there to begin. */
export async function checkBatch(
  { queue, examinations }: { queue: RequestQueue; examinations: Examinations },
  samples: readonly BatchSample[],
  rules: BatchRules,
  signal: AbortSignal,
): Promise<Checked[]> {
  setMaxListeners(0, signal);

  const checked: Checked[] = [];
  const fail = ({ drafts }: Group, error: unknown): void => drafts.forEach(([index]) => (checked[index] = { error }));
  const groups: Group[] = [];

  for (const group of groupByTask(samples)) {
    try {
      const obstacle = await queue.obstacleTo(demandOf(taskOf(group, rules), undefined));
      if (obstacle) throw obstacle;

      groups.push(group);
    } catch (error) {
      if (isOutage(error) && groups.length === 0) throw error;
      fail(group, error);
    }
  }

  const sources = new Map<string | undefined, NamedTask["source"]>();

  function* tasks(): Generator<Task> {
    for (const group of groups) {
      const task = taskOf(group, rules);

      sources.set(task.repository?.tree?.hash, group.named.source);
      yield task;
    }
  }
  const findings = await examinations.examine(queue, tasks(), signal, (tree) => sources.get(tree.hash)?.(tree) ?? []);

  const examined = (group: Group): Task => {
    const finding = findings.get(group.named.id) ?? {};
    if ("error" in finding) throw finding.error;

    if ("bad" in finding) {
      const { id, suite, problem } = finding.bad;
      const place = group.named.load().places[suite];

      throw new TillgreenError(`${place}: ${suite}: the tests of ${JSON.stringify(id)} ${problem}. Correct them.`);
    }

    const task = { ...taskOf(group, rules), ...finding };
    const why = rules.trust === "sealed" && whyNotSealed(task);
    if (why) throw new Refusal("not_sealed", `A pass of ${JSON.stringify(task.id)} could be forged: ${why}.`);

    return task;
  };

  // Once one sample has waited in vain for a worker or for Redis, the others are spared the same.
  let outage: Refusal | undefined;

  function* works(): Generator<() => Promise<void>> {
    for (const group of groups) {
      let task: Task | undefined;

      for (const [index, draft] of group.drafts) {
        yield async () => {
          try {
            if (outage) throw outage;
            if (!draft) throw new TypeError("a sample of a sound task has no draft");

            const { reuses, stopAtFirstFailure: stopsAtFailure } = rules;
            const sample = {
              task: (task ??= examined(group)),
              source: group.named.source,
              draft,
              reuses,
              stopsAtFailure,
            };
            checked[index] = { reply: await checkSample(queue, sample, signal) };
          } catch (error) {
            if (isOutage(error)) outage = error;
            checked[index] = { error };
          }
        };
      }
    }
  }

  await queue.eachInTurn(signal, works());
  signal.throwIfAborted();

  return checked;
}

/** The samples of one task, each with its place in the batch. */
interface Group {
  named: NamedTask;
  drafts: [index: number, draft: Draft | undefined][];
}

/** They are checked together, so that a task is loaded and sent to Redis once. */
function groupByTask(samples: readonly BatchSample[]): Iterable<Group> {
  const groups = new Map<string, Group>();

  for (const [index, { named, draft }] of samples.entries()) {
    const group = groups.get(named.id) ?? { named, drafts: [] };

    group.drafts.push([index, draft]);
    groups.set(named.id, group);
  }

  return groups.values();
}

function taskOf({ named }: Group, limits: LimitOverrides): Task {
  const { places, references: _references, rubric: _rubric, research: _research, ...task } = named.load();
  if (!task.tests)
    throw new TillgreenError(`${places.task}: has no "tests", and a check asks no judge. Submit it as a run.`);

  return { ...task, limits: withLimits(task.limits, limits) };
}
