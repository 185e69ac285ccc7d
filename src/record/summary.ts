import { readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import type { CheckResult } from "../check/verdict.js";
import { jsonIn } from "../input/text.js";
import { attemptsOf, standingOf } from "../loop/attempts.js";
import { gaveNoFirstDraft, hintsOf, notesOf, Role, unusableFirstReply, type History } from "../loop/history.js";
import { Outcome } from "../loop/loop.js";
import type { Settings } from "../loop/settings.js";
import type { Task } from "../task/task.js";
import { FILES, type RunFolder } from "./folder.js";
import { Miss, missOfFirstReply } from "./misses.js";
import { Passes, PassTally } from "./passes.js";
import type { Past } from "./past.js";
import { Bill, type Spending } from "./spending.js";
import { interval, mean, passAtK } from "./statistics.js";
import { counted } from "./wording.js";

const USUAL_K = [1, 10, 100];

const Rates = z.record(z.string(), z.number().nullable());
const Interval = z.tuple([z.number(), z.number()]).nullable();
type Interval = z.infer<typeof Interval>;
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
  tasks: z.number(),
  samples: z.number(),
  outcomes: z.record(Outcome, z.number()),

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

export function noOutcomes(): Record<Outcome, number> {
  return { solved: 0, overfit: 0, unsolved: 0, errored: 0, cancelled: 0 };
}

/** Counts of a task's samples. NaN stands for a count that a missing verdict leaves open. */
export interface TaskCounts {
  samples: number;
  firstPassed: number;
  firstPassedBoth: number;
  solved: number;
}

/** Adds samples up as they end, keeping a few numbers for each task and nothing for each sample. */
export class Tally {
  readonly outcomes = noOutcomes();
  readonly tasks = new Map<string, TaskCounts>();

  private readonly solvedOn: number[] = [];
  private readonly missed: Record<Miss, number> = { cut_off: 0, no_code: 0, malformed: 0 };
  private readonly passes = new PassTally();
  private hinted = 0;
  private unwrapped = 0;
  private extracted = 0;
  private unresearched = 0;
  private uncited = 0;
  private indulged = 0;
  private hasHoldout = false;

  add(task: Task, history: History, outcome: Outcome): void {
    const attempts = attemptsOf(history);
    const counts = this.tasks.get(task.id) ?? { samples: 0, firstPassed: 0, firstPassedBoth: 0, solved: 0 };
    this.tasks.set(task.id, counts);

    // A model that gave no draft has missed. A fault or a stop says nothing about the model.
    const withoutVerdict = outcome === "errored" || outcome === "cancelled" ? NaN : 0;
    const [first] = attempts;
    const score = (result?: CheckResult): number => (result ? Number(result.verdict === "passed") : withoutVerdict);
    const scores = { accepted: 1, failed: 0, rejected: 0, untested: withoutVerdict, unjudged: withoutVerdict };
    const missedFirst = gaveNoFirstDraft(history) || unusableFirstReply(history) !== undefined;
    const passed = missedFirst ? 0 : scores[first ? standingOf(task, first) : "untested"];

    counts.samples += 1;
    counts.firstPassed += passed;
    counts.firstPassedBoth += passed === 1 && task.holdout ? score(first?.holdout) : passed;
    counts.solved += outcome === "solved" ? 1 : withoutVerdict;

    this.outcomes[outcome] += 1;
    this.passes.add(task, attempts, outcome);
    this.hasHoldout ||= task.holdout !== undefined;
    if (hintsOf(history).length > 0) this.hinted += 1;
    if (attempts.some(({ draft }) => draft.unwrapped)) this.unwrapped += 1;
    if (attempts.some(({ draft }) => draft.extraction)) this.extracted += 1;
    if (task.research && first && !notesOf(history)) this.unresearched += 1;
    if (notesOf(history)?.citations.length === 0) this.uncited += 1;
    if (outcome === "solved" && attempts.at(-1)?.judgement?.findings.some(({ met }) => !met)) this.indulged += 1;

    const miss = missOfFirstReply(task, history);
    if (miss) this.missed[miss] += 1;

    // A first go that gave no draft was still the first.
    const on = Math.max(attempts.length - 1, Number(missedFirst));
    if (outcome === "solved") this.solvedOn[on] = (this.solvedOn[on] ?? 0) + 1;
  }

  summary({ dir, manifest, tasks: given }: RunFolder, { spending, hasReused }: Past, stopped: string | null): Summary {
    const { settings, samples } = manifest;
    const tasks = [...this.tasks.values()];

    const plain = this.estimate(settings, "firstPassed");
    const both = this.hasHoldout ? this.estimate(settings, "firstPassedBoth") : undefined;
    const solveRates = tasks.map((counts) => counts.solved / counts.samples);

    let solvedSoFar = 0;

    return {
      run: manifest.id,
      dir,
      status: this.status(settings, samples),
      stopped,
      warnings: [
        ...manifest.warnings,
        ...this.passes.warnings(),
        ...spending.fallbacks,
        ...this.disclosures(settings, spending),
      ],
      tasks_without_samples: manifest.tasks_without_samples,
      tasks: tasks.length,
      samples,
      outcomes: this.outcomes,
      solved_by_attempt: Array.from(
        { length: Math.max(settings.max_attempts, this.solvedOn.length) },
        (_, at) => (solvedSoFar += this.solvedOn[at] ?? 0),
      ),
      ...(Object.values(this.missed).some(Boolean) && { first_replies_missed: { ...this.missed } }),
      pass_at_k: plain.rates,
      pass_at_k_holdout: both?.rates ?? null,
      intervals: {
        pass_at_k: plain.intervals,
        pass_at_k_holdout: both?.intervals ?? null,
        solve_rate: solveRates.some(Number.isNaN) ? null : interval(solveRates),
      },
      ...this.passes.summary(given.values()),
      ...spending.total,
      by_role: spending.byRole,
      seconds: Number(spending.seconds.toFixed(3)),
      ...(hasReused && { containers: "reused" }),
    };
  }

  private disclosures({ bare_drafts }: Settings, { estimated }: Spending): string[] {
    return [
      this.hinted > 0 &&
        `The solve rate is not the model's alone: ${counted(this.hinted, "sample")} had a person's hint.`,
      this.unwrapped > 0 &&
        !bare_drafts &&
        `Code was taken out of a Markdown fence for ${counted(this.unwrapped, "sample")}.`,
      this.extracted > 0 &&
        `Thoughts, tags or other blocks were left out of ${counted(this.extracted, "sample")}: see "extraction" in the rows.`,
      this.indulged > 0 &&
        `The judge accepted ${counted(this.indulged, "sample")} in which it found a criterion unmet.`,
      this.unresearched > 0 &&
        `Research came to nothing for ${counted(this.unresearched, "sample")}, which did without.`,
      this.uncited > 0 && `Research cited no source for ${counted(this.uncited, "sample")}.`,
      estimated > 0 && `The server reported no usage for ${counted(estimated, "call")}, whose tokens are estimates.`,
    ].filter((text) => text !== false);
  }

  private status({ min_pass_rate }: Settings, samples: number): Summary["status"] {
    if (this.outcomes.errored + this.outcomes.cancelled > 0) return "unfinished";

    return this.outcomes.solved / samples >= min_pass_rate ? "green" : "red";
  }

  private estimate(
    settings: Settings,
    count: "firstPassed" | "firstPassedBoth",
  ): { rates: Summary["pass_at_k"]; intervals: Record<string, Interval> } {
    const tasks = [...this.tasks.values()];
    const isOpen = tasks.some((counts) => Number.isNaN(counts[count]));

    const rates: Summary["pass_at_k"] = {};
    const intervals: Record<string, Interval> = {};

    for (const k of settings.k ?? USUAL_K.filter((usual) => tasks.every(({ samples }) => samples >= usual))) {
      const scores = tasks.map((counts) => passAtK(counts.samples, counts[count], k));

      rates[k] = isOpen ? null : mean(scores);
      intervals[k] = isOpen ? null : interval(scores);
    }

    return { rates, intervals };
  }
}
