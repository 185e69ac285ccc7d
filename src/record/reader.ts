import { stat } from "node:fs/promises";
import { join } from "node:path";
import { TillgreenError } from "../errors.js";
import { yieldIfBusy } from "../host/timers.js";
import { unreadable } from "../input/text.js";
import { type Condition, MetadataFilter, metadataOf, showCondition } from "../task/metadata.js";
import type { Task } from "../task/task.js";
import { RecordedEvent } from "./events.js";
import { FILES, readManifest } from "./folder.js";
import { readFolder, type RunFolder } from "./inputs.js";
import { Past, type SampleSoFar, sampleSoFar } from "./past.js";
import { NO_BILL, sumOfBills } from "./spending.js";
import { storedSummary, type Summary } from "./summary.js";
import { RunTally } from "./tally.js";

const NOT_FINISHED = "It is still going, or was killed.";

/** Reads a run folder and writes nothing, so the run may be live, or killed. It keeps totals and an index, and no sample. */
export class RunReader {
  readonly tally = new RunTally();
  /** By task: what its calls with a price cost, and how many of its samples have a call with none. */
  private readonly costs = new Map<string, { dollars: number; unknown: number }>();
  /** Of the selected tasks. */
  private bill = NO_BILL;
  private reading: Promise<unknown> = Promise.resolve();

  private constructor(
    readonly folder: RunFolder,
    readonly past: Past,
    /** The tasks that count, unless all do. */
    private readonly selected?: ReadonlySet<string>,
  ) {}

  /** Every event passes through `shown` as it is read, which may redact it. */
  static async open(dir: string, shown?: (event: RecordedEvent) => RecordedEvent): Promise<RunReader> {
    return new RunReader(await readFolder(dir), await new Past(dir, shown).readOn()).countAll();
  }

  /** Reads a run as if it had only the tasks whose metadata match. It throws if none does. */
  static async openWhere(dir: string, where: readonly Condition[]): Promise<RunReader> {
    const folder = await readFolder(dir);
    const filter = new MetadataFilter(where);
    const selected = new Set<string>();

    for (const task of folder.tasks) if (filter.matches(metadataOf(task))) selected.add(task.id);
    filter.assertKeysExist();
    if (selected.size === 0) throw filter.noMatch();

    const { sources } = folder.manifest;
    sources.where = [sources.where ?? [], where.map(showCondition)].flat().join(", ");

    return new RunReader(folder, await new Past(dir).readOn(), selected).countAll();
  }

  *tasks(): Generator<Task> {
    for (const task of this.folder.tasks) if (this.counts(task)) yield task;
  }

  /** Reads what has been written since the last time. */
  catchUp(): Promise<this> {
    const done = this.reading.then(() => this.readNewEvents());
    this.reading = done.catch(() => {});

    return done.then(() => this);
  }

  /** Why a sample that has not ended counts as cancelled. */
  get stopped(): string {
    return this.past.stopped ?? NOT_FINISHED;
  }

  sampleAt(index: number): SampleSoFar | undefined {
    const isKnown = Number.isInteger(index) && index >= 0 && index < this.folder.manifest.samples;

    return isKnown ? sampleSoFar(this.folder, this.past, index) : undefined;
  }

  /** In input order. With `after`, only those that have a later event. */
  *samples(after = -1): Generator<SampleSoFar> {
    for (let index = 0; index < this.folder.manifest.samples; index++) {
      const sample = this.past.latestEventOf(index) > after ? sampleSoFar(this.folder, this.past, index) : undefined;
      if (sample && this.counts(sample.task)) yield sample;
    }
  }

  /** Null if the price of any of these tasks' calls is unknown. */
  costOf(taskIds: readonly string[]): number | null {
    const costs = taskIds.flatMap((id) => this.costs.get(id) ?? []);
    if (costs.some(({ unknown }) => unknown > 0)) return null;

    return Number(costs.reduce((total, { dollars }) => total + dollars, 0).toFixed(12));
  }

  /** The totals if the run were to end now. */
  summary(): Summary {
    const { folder, past, tally } = this;
    const summary = tally.summary(
      folder,
      past,
      tally.outcomes.cancelled > 0 ? this.stopped : (past.stopped ?? null),
      this.selected && this.tasks(),
    );
    if (this.selected) return { ...summary, ...this.bill, by_role: {} };

    // No event says whether a fix was applied, since that happens after the last.
    const stored = folder.manifest.settings.fix && storedSummary(folder.dir);

    return stored ? { ...summary, status: stored.status, fix: stored.fix } : summary;
  }

  /** The totals of a run that is going on. Its unfinished samples are in no count. */
  summarySoFar(): Summary {
    const summary = this.summary();

    return { ...summary, status: "unfinished", stopped: null, outcomes: { ...summary.outcomes, cancelled: 0 } };
  }

  private counts({ id }: Task): boolean {
    return this.selected?.has(id) ?? true;
  }

  private async countAll(): Promise<this> {
    for (let index = 0; index < this.folder.manifest.samples; index++) {
      const counted = this.count(index, 1);
      if (counted && this.selected) this.bill = sumOfBills(this.bill, counted.bill);
      await yieldIfBusy();
    }

    return this;
  }

  /** Returns the sample, if it counts. */
  private count(index: number, times: 1 | -1): SampleSoFar | undefined {
    const found = this.sampleAt(index);
    if (!found || !this.counts(found.task)) return undefined;

    this.tally.add(found.task, found.history, found.ending?.outcome ?? "cancelled", times);

    const { usage, cost_usd } = found.bill;
    if (usage.calls > 0) {
      const { dollars = 0, unknown = 0 } = this.costs.get(found.task.id) ?? {};
      this.costs.set(found.task.id, {
        dollars: dollars + times * (cost_usd ?? 0),
        unknown: unknown + times * Number(cost_usd === null),
      });
    }

    return found;
  }

  private async readNewEvents(): Promise<void> {
    const { folder, past } = this;
    const path = join(folder.dir, FILES.events);
    const { size } = await stat(path).catch((error: unknown) => Promise.reject(unreadable(path, error)));

    if (size === past.bytes) return;
    if (size < past.bytes) throw new TillgreenError(`${path} has become shorter while it was read. Try again.`);

    await past.readOn((event, add) => {
      // A resumed run may have other settings.
      if (event.type === "started" && event.epoch > 1) folder.manifest = readManifest(folder.dir);
      if ("index" in event) this.count(event.index, -1);
      add();
      if ("index" in event) this.count(event.index, 1);
    });
  }
}
