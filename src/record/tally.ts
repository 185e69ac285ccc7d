import { CheckResult } from "../check/verdict.js";
import { attemptsOf, standingOf } from "../loop/attempts.js";
import { gaveNoFirstDraft, hintsOf, type History, notesOf, unusableFirstReply } from "../loop/history.js";
import { addOutcome, noOutcomes, Outcome } from "../loop/loop.js";
import { Settings } from "../loop/settings.js";
import { Task } from "../task/task.js";
import type { RunFolder } from "./inputs.js";
import { Miss, missOfFirstReply } from "./misses.js";
import { PassTally } from "./passes.js";
import { Past } from "./past.js";
import { Spending } from "./spending.js";
import { interval, mean, passAtK } from "./statistics.js";
import { Interval, Summary } from "./summary.js";
import { counted } from "./wording.js";

const USUAL_K = [1, 10, 100];

/** Counts of a task's samples. NaN stands for a count that a missing verdict leaves open. */
export interface TaskCounts {
  samples: number;
  firstPassed: number;
  firstPassedBoth: number;
  solved: number;
  /** The same as `solved`, but never open. */
  solvedSoFar: number;
}

type Count = Exclude<keyof TaskCounts, "samples" | "solvedSoFar">;

/** Adds samples up as they end, keeping a few numbers for each task and nothing for each sample. */
export class RunTally {
  readonly outcomes = noOutcomes();
  /** `open` says how many samples leave each count open. */
  private readonly sums = new Map<string, Omit<TaskCounts, "solvedSoFar"> & { open: Record<Count, number> }>();

  private readonly solvedOn: number[] = [];
  private readonly missed: Record<Miss, number> = { cut_off: 0, no_code: 0, malformed: 0 };
  private readonly passes = new PassTally();
  private hinted = 0;
  private unwrapped = 0;
  private extracted = 0;
  private sanitized = 0;
  private unresearched = 0;
  private uncited = 0;
  private acceptedWithUnmetCriterion = 0;
  hasHoldout = false;

  get tasks(): Map<string, TaskCounts> {
    return new Map(
      Array.from(this.sums, ([id, sums]) => {
        const count = (name: Count): number => (sums.open[name] > 0 ? NaN : sums[name]);

        return [
          id,
          {
            samples: sums.samples,
            firstPassed: count("firstPassed"),
            firstPassedBoth: count("firstPassedBoth"),
            solved: count("solved"),
            solvedSoFar: sums.solved,
          },
        ];
      }),
    );
  }

  /** With `times` of -1 it takes back a sample that was added like this. */
  add(task: Task, history: History, outcome: Outcome, times: 1 | -1 = 1): void {
    const attempts = attemptsOf(history);
    const none = { firstPassed: 0, firstPassedBoth: 0, solved: 0 };
    const sums = this.sums.get(task.id) ?? { samples: 0, ...none, open: none };
    const count = (name: Count, points: number): void => {
      if (Number.isNaN(points)) sums.open[name] += times;
      else sums[name] += times * points;
    };
    this.sums.set(task.id, sums);

    // A model that gave no draft has missed. A fault or a stop says nothing about the model.
    const withoutVerdict = outcome === "errored" || outcome === "cancelled" || outcome === "generated" ? NaN : 0;
    const [first] = attempts;
    const score = (result?: CheckResult): number => (result ? Number(result.verdict === "passed") : withoutVerdict);
    const scores = { accepted: 1, failed: 0, rejected: 0, untested: withoutVerdict, unjudged: withoutVerdict };
    const passed = hasMissedFirst(history) ? 0 : scores[first ? standingOf(task, first) : "untested"];

    sums.samples += times;
    count("firstPassed", passed);
    count("firstPassedBoth", passed === 1 && task.holdout ? score(first?.holdout) : passed);
    count("solved", outcome === "solved" ? 1 : withoutVerdict);

    addOutcome(this.outcomes, outcome, times);
    this.passes.add(task, attempts, outcome, times);
    this.hasHoldout ||= task.holdout !== undefined;
    if (hintsOf(history).length > 0) this.hinted += times;
    if (attempts.some(({ draft }) => draft.unwrapped)) this.unwrapped += times;
    if (attempts.some(({ draft }) => draft.extraction?.some((done) => done !== "sanitized"))) this.extracted += times;
    if (attempts.some(({ draft }) => draft.extraction?.includes("sanitized"))) this.sanitized += times;
    if (task.research && first && !notesOf(history)) this.unresearched += times;
    if (notesOf(history)?.citations.length === 0) this.uncited += times;
    if (outcome === "solved" && attempts.at(-1)?.judgement?.findings.some(({ met }) => !met))
      this.acceptedWithUnmetCriterion += times;

    const miss = missOfFirstReply(task, history);
    if (miss) this.missed[miss] += times;

    if (outcome === "solved") {
      const on = numberOfLastAttempt(history) - 1;
      this.solvedOn[on] = (this.solvedOn[on] ?? 0) + times;
    }
  }

  /** `selected` is the tasks whose samples were added, unless all were. */
  summary(
    folder: RunFolder,
    { spending, hasReused }: Past,
    stopped: string | null,
    selected?: Iterable<Task>,
  ): Summary {
    const { dir, manifest } = folder;
    const { settings } = manifest;
    const tasks = [...this.tasks.values()];
    const samples = selected ? tasks.reduce((total, counts) => total + counts.samples, 0) : manifest.samples;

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
      ...(manifest.tasks_left_out && { tasks_left_out: manifest.tasks_left_out }),
      tasks: tasks.length,
      samples,
      outcomes: { ...this.outcomes },
      solved_by_attempt: Array.from(
        { length: Math.max(settings.max_attempts, this.solvedOn.length) },
        (_, at) => (solvedSoFar += this.solvedOn[at] ?? 0),
      ),
      ...(Object.values(this.missed).some(Boolean) && { first_replies_missed: { ...this.missed } }),
      ...ratesOf(tasks, settings, this.hasHoldout),
      ...this.passes.summary(selected ?? folder.tasks),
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
      this.sanitized > 0 &&
        `Code that the entry point does not need was left out of ${counted(this.sanitized, "sample")}.`,
      this.acceptedWithUnmetCriterion > 0 &&
        `The judge accepted ${counted(this.acceptedWithUnmetCriterion, "sample")} in which it found a criterion unmet.`,
      this.unresearched > 0 &&
        `Research came to nothing for ${counted(this.unresearched, "sample")}, which did without.`,
      this.uncited > 0 && `Research cited no source for ${counted(this.uncited, "sample")}.`,
      estimated > 0 && `The server reported no usage for ${counted(estimated, "call")}, whose tokens are estimates.`,
    ].filter((text) => text !== false);
  }

  private status({ min_pass_rate, generate_only }: Settings, samples: number): Summary["status"] {
    if (this.outcomes.errored + this.outcomes.cancelled > 0) return "unfinished";

    return generate_only || this.outcomes.solved / samples >= min_pass_rate ? "green" : "red";
  }
}

function hasMissedFirst(history: History): boolean {
  return gaveNoFirstDraft(history) || unusableFirstReply(history) !== undefined;
}

/** As `solved_by_attempt` counts: a first go that gave no draft was still the first. */
export function numberOfLastAttempt(history: History): number {
  return Math.max(attemptsOf(history).length, hasMissedFirst(history) ? 2 : 1);
}

/** The rates of some tasks, as a summary has them. */
export function ratesOf(
  tasks: readonly TaskCounts[],
  settings: Settings,
  hasHoldout: boolean,
): Pick<Summary, "pass_at_k" | "pass_at_k_holdout" | "intervals"> {
  const plain = estimate(tasks, settings, "firstPassed");
  const both = hasHoldout ? estimate(tasks, settings, "firstPassedBoth") : undefined;

  return {
    pass_at_k: plain.rates,
    pass_at_k_holdout: both?.rates ?? null,
    intervals: {
      pass_at_k: plain.intervals,
      pass_at_k_holdout: both?.intervals ?? null,
      solve_rate: solveRateInterval(tasks),
    },
  };
}

/** pass@k over some tasks, for each k that the settings ask for. */
function estimate(
  tasks: readonly TaskCounts[],
  settings: Settings,
  count: Count,
): { rates: Summary["pass_at_k"]; intervals: Record<string, Interval> } {
  const isOpen = tasks.some((counts) => Number.isNaN(counts[count]));
  const ks = settings.k ?? USUAL_K.filter((usual) => tasks.every(({ samples }) => samples >= usual));

  const rates: Summary["pass_at_k"] = {};
  const intervals: Record<string, Interval> = {};

  for (const k of settings.generate_only ? [] : ks) {
    const scores = tasks.map((counts) => passAtK(counts.samples, counts[count], k));

    rates[k] = isOpen ? null : mean(scores);
    intervals[k] = isOpen ? null : interval(scores);
  }

  return { rates, intervals };
}

/** For the mean over tasks of their share of solved samples. */
function solveRateInterval(tasks: readonly TaskCounts[]): Interval {
  const rates = tasks.map((counts) => counts.solved / counts.samples);

  return rates.some(Number.isNaN) ? null : interval(rates);
}
