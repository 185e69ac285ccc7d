// What a run's passes are worth.

import { z } from "zod";
import { trustOf } from "../check/suites.js";
import { type CheckResult, Trust } from "../check/verdict.js";
import type { Attempt } from "../loop/attempts.js";
import type { Outcome } from "../loop/loop.js";
import type { Task } from "../task/task.js";
import { counted } from "./wording.js";

const MOST_IDS = 10;

export const Passes = z.object({
  /** The solved samples by their trust. Those that passed on an exit status alone are among the shared ones. */
  passes: z.object({ sealed: z.number(), shared: z.number(), judged: z.number(), exit_status_only: z.number() }),

  /** The samples that are not solved, although an attempt passed in one process. */
  disputed: z.number(),

  /** Each reason for a trust, with how many tasks have it and the first few of their ids. */
  trust: z.array(z.object({ trust: Trust, reason: z.string(), tasks: z.number(), task_ids: z.array(z.string()) })),
});
export type Passes = z.infer<typeof Passes>;

/** The last check that passed in one process and not sealed. */
export function disputedIn(attempts: readonly Attempt[]): CheckResult | undefined {
  return attempts.flatMap(({ tests, holdout }) => [tests, holdout]).findLast((result) => result?.disputed);
}

/** A pass is as weak as the weaker of its suites. */
export function trustOfPass({ tests, holdout }: Partial<Attempt> = {}): Trust {
  return holdout?.trust === "shared" ? "shared" : (tests?.trust ?? "judged");
}

export class PassTally {
  private readonly passes = { sealed: 0, shared: 0, judged: 0, exit_status_only: 0 };
  private readonly disputed = { withReference: 0, without: 0 };
  /** It takes a pass over all tasks, and never changes. */
  private trust: Passes["trust"] | undefined;

  add(task: Task, attempts: readonly Attempt[], outcome: Outcome, times: number): void {
    const last = attempts.at(-1);

    if (outcome === "solved") {
      this.passes[trustOfPass(last)] += times;
      this.passes.exit_status_only += times * Number(last?.tests?.exit_status_only === true);
    } else if (disputedIn(attempts)) {
      this.disputed[task.reference === undefined ? "without" : "withReference"] += times;
    }
  }

  summary(tasks: Iterable<Task>): Passes {
    return {
      passes: { ...this.passes },
      disputed: this.disputed.withReference + this.disputed.without,
      trust: (this.trust ??= trustGroupsOf(tasks)),
    };
  }

  warnings(): string[] {
    const { withReference, without } = this.disputed;
    if (withReference + without === 0) return [];

    const advice = without > 0 ? ' A "reference" in the task would settle it.' : "";
    return [
      `${counted(withReference + without, "sample")} passed in one process and not sealed, which counts as a failure: ` +
        `either a forgery, or tests that the seal cannot judge. See "dispute" in the rows.${advice}`,
    ];
  }
}

function trustGroupsOf(tasks: Iterable<Task>): Passes["trust"] {
  const groups = new Map<string, Passes["trust"][number]>();

  for (const { id, tests } of tasks) {
    const { trust, reason } = tests ? trustOf(tests) : ({ trust: "judged", reason: "it has no tests" } as const);
    if (reason === "") continue;

    const group = groups.get(trust + reason) ?? { trust, reason, tasks: 0, task_ids: [] };

    groups.set(trust + reason, group);
    if (++group.tasks <= MOST_IDS) group.task_ids.push(id);
  }

  return [...groups.values()];
}
