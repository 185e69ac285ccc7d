import { readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { jsonIn } from "../input/text.js";
import { Role } from "../loop/history.js";
import { OutcomeCounts } from "../loop/loop.js";
import { LeftOut } from "../task/task-set.js";
import { FILES } from "./folder.js";
import { Miss } from "./misses.js";
import { Passes } from "./passes.js";
import { Bill } from "./spending.js";

const Rates = z.record(z.string(), z.number().nullable());
export const Interval = z.tuple([z.number(), z.number()]).nullable();
export type Interval = z.infer<typeof Interval>;
const Intervals = z.record(z.string(), Interval);

/** What `fix` left behind. Paths are relative to the tree, and the patch's to the run folder. */
export const Repair = z.object({
  /** Whether the tree now holds a change that passed. */
  applied: z.boolean(),

  /** The change that passed, or else the best attempt, and the files that it touches. */
  patch: z.string().nullable(),
  files: z.array(z.string()),

  /** Files that someone changed meanwhile, so that the patch was not applied. */
  conflicts: z.array(z.string()),

  /** Protected files that an outside agent has left changed, new or deleted. */
  protected_changed: z.array(z.string()),
  on_host: z.boolean(),
  exit_status_only: z.boolean(),

  /** Present if nothing passed, and drafts changed these protected files. */
  refused: z.array(z.string()).optional(),
  /** Present if any test both passed and failed on one draft. */
  flaky: z.array(z.string()).optional(),
  /** Present if the best attempt made these pass, and only tests that failed at first are still red. */
  turned_green: z.array(z.string()).optional(),
});
export type Repair = z.infer<typeof Repair>;

/** summary.json. */
export const Summary = z.object({
  run: z.string(),
  dir: z.string(),

  /** "green" if enough samples were solved, "red" if not, and "unfinished" if any is errored or cancelled. */
  status: z.enum(["green", "red", "unfinished"]),

  /** Why the run was stopped, if it was. */
  stopped: z.string().nullable(),

  /** What a reader of the scores should know. */
  warnings: z.array(z.string()),

  /** `tasks` counts those that were scored, which these were not. */
  tasks_without_samples: z.array(z.string()),
  /** Present if any task was excluded, or skipped as bad. */
  tasks_left_out: z.array(LeftOut).optional(),
  tasks: z.number(),
  samples: z.number(),
  outcomes: OutcomeCounts,

  /**
   * How many samples were solved by the first attempt, by the second, and so on up to the cap. A draft that followed a
   * missed first reply counts as the second, also under a cap of one.
   */
  solved_by_attempt: z.array(z.number()),

  /** How many first replies gave no draft, if any did. Each is a miss in pass@k. */
  first_replies_missed: z.record(Miss, z.number()).optional(),

  /** From first attempts only. Null while one of those has no verdict through no failure of the model. */
  pass_at_k: Rates,
  pass_at_k_holdout: Rates.nullable(),
  intervals: z.object({ pass_at_k: Intervals, pass_at_k_holdout: Intervals.nullable(), solve_rate: Interval }),

  /** A summary of format 1 has none of these. */
  ...Passes.partial().shape,

  ...Bill.shape,
  by_role: z.partialRecord(Role, Bill),
  seconds: z.number(),
  fix: Repair.optional(),

  /** At least one check was, whatever the run was resumed with. */
  containers: z.literal("reused").optional(),

  /** The run goes on without this process. Its unfinished samples are in no count. */
  detached: z.literal(true).optional(),
});
export type Summary = z.infer<typeof Summary>;

/** Undefined unless the run has ended. */
export function storedSummary(dir: string): Summary | undefined {
  try {
    const stored = Summary.safeParse(jsonIn(readFileSync(join(dir, FILES.summary), "utf8"))).data;
    // The folder may have been moved.
    return stored && { ...stored, dir };
  } catch {
    return undefined;
  }
}
