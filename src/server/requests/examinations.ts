import { LRUCache } from "lru-cache";
import { specOf } from "../../check/containers.js";
import { type BadSuite, needsExamining, oversizedSuites } from "../../check/examine.js";
import { callsEntryPoint, suitesOf } from "../../check/suites.js";
import { TillgreenError } from "../../errors.js";
import type { BlobSource } from "../../input/blob.js";
import { MIB } from "../../input/quantity.js";
import { specName } from "../../sandbox/image-spec.js";
import type { Task } from "../../task/task.js";
import { digestOf } from "../digest.js";
import type { RequestQueue } from "./queue.js";

/** A task's suites with their plans, or the first that no candidate could pass. */
type Finding = Pick<Task, "tests" | "holdout"> | { bad: BadSuite };

/** Of the tasks that one worker is given at once. */
const GROUP = { bytes: 8 * MIB, tasks: 256 };

const BYTES_REMEMBERED = 64 * MIB;

interface Unexamined {
  task: Task;
  digest: string;
}

type Group = [Unexamined, ...Unexamined[]];

/** Has workers examine tests before a candidate meets them, since bad tests would look like a wrong answer. */
export class Examinations {
  private readonly known = new LRUCache<string, Finding>({
    maxSize: BYTES_REMEMBERED,
    sizeCalculation: (finding) => JSON.stringify(finding).length,
  });

  /** Returns what was found of each task that needs it, by id, or what was thrown in its place. */
  async examine(
    queue: RequestQueue,
    tasks: Iterable<Task>,
    signal: AbortSignal,
    source: BlobSource,
  ): Promise<Map<string, Finding | { error: unknown }>> {
    const found = new Map<string, Finding | { error: unknown }>();

    const inspect = async (group: Group): Promise<void> => {
      try {
        const [first, ...rest] = group;
        const request = {
          type: "inspect",
          memory: memoryFor(first.task),
          tasks: [first.task, ...rest.map(({ task }) => task)] satisfies [Task, ...Task[]],
        } as const;
        const reply = await queue.askUntilAnswered(request, signal, source);

        for (const [index, { task, digest }] of group.entries()) {
          const bad = reply.bad?.find(({ id }) => id === task.id);
          const { tests, holdout } = reply.tasks?.[index] ?? task;
          const finding = bad ? { bad } : { tests, holdout };

          found.set(task.id, finding);
          this.known.set(digest, finding);
        }
      } catch (error) {
        // One task can spoil the examination of all.
        if (error instanceof TillgreenError && group.length > 1) for (const one of group) await inspect([one]);
        else for (const { task } of group) found.set(task.id, { error });
      }
    };

    const unexamined = function* (known: Examinations["known"]): Generator<Unexamined> {
      for (const task of tasks) {
        const [bad] = oversizedSuites(task);
        if (bad) found.set(task.id, { bad });
        if (bad || !needsExamining(task)) continue;

        const digest = digestOf(JSON.stringify(task));
        const finding = known.get(digest);

        if (finding) found.set(task.id, finding);
        else yield { task, digest };
      }
    };

    const works = Array.from(groupsOf(unexamined(this.known)), (group) => () => inspect(group));
    await queue.eachInTurn(signal, works);

    return found;
  }
}

/** Tests that are compiled in every check must fit its memory, or each candidate would be blamed for that. */
function memoryFor(task: Task): number | undefined {
  return suitesOf(task).every(callsEntryPoint) ? task.limits.memory : undefined;
}

/** The tasks of a group share an image, and that memory. */
function* groupsOf(all: Iterable<Unexamined>): Generator<Group> {
  const open = new Map<string, { group: Group; bytes: number }>();

  for (const one of all) {
    const kind = `${specName(specOf(one.task))} ${memoryFor(one.task)}`;
    const filling = open.get(kind) ?? { group: [one], bytes: 0 };
    if (open.has(kind)) filling.group.push(one);
    open.set(kind, filling);

    filling.bytes += JSON.stringify(one.task).length + (one.task.repository?.tree?.bytes ?? 0);
    if (filling.bytes < GROUP.bytes && filling.group.length < GROUP.tasks) continue;

    open.delete(kind);
    yield filling.group;
  }

  for (const { group } of open.values()) yield group;
}
