import type { QueueName } from "../queue/dispatch.js";
import { type Demand, demandsOf } from "../queue/policy.js";
import type { RunStore } from "../queue/store.js";
import type { RunFolder } from "../record/inputs.js";
import type { RunWriter } from "../record/writer.js";
import type { Cluster } from "./cluster.js";
import type { Collector } from "./collector.js";
import type { Context } from "./context.js";

const ROUND_MS = 1000;

/** Longer than a heartbeat, so that workers are not missed just because Redis was away. */
const ROUNDS_BEFORE_TELLING = 3;
const IDLE_ROUNDS_BEFORE_REQUEUEING = 5;
const IDLE_ROUNDS_BEFORE_TELLING = 60;

/** Looks after a run: fits its window to the workers, and says when it must wait and why. */
export class RunMonitor {
  private readonly roles: QueueName[];
  private readonly demands: Demand[];
  private timer: NodeJS.Timeout | undefined;
  private isBusy = false;
  private announced = "";
  private trouble = { text: "", rounds: 0 };
  private idle = { seq: 0, rounds: 0 };

  constructor(
    private readonly folder: RunFolder,
    private readonly cluster: Cluster,
    private readonly store: RunStore,
    private readonly run: { collector: Collector; writer: RunWriter; context: Context },
  ) {
    // A command's own worker is there for as long as the command, and reports its own problems.
    const { settings } = folder.manifest;
    const isOwn = cluster.localWork !== undefined;

    this.demands = isOwn ? [] : demandsOf(settings, folder.tasks).map(({ demand }) => demand);
    const needs = { check: this.demands.some(({ role }) => role === "check"), model: !isOwn && settings.models };
    this.roles = (["model", "check"] as const).filter((role) => needs[role]);
  }

  async start(): Promise<void> {
    await this.cluster.dispatcher.requeue(this.store);
    this.announce(await this.findObstacles());

    // The collector meets the same errors, and reports them.
    this.timer = setInterval(() => void this.round().catch(() => {}), ROUND_MS).unref();
  }

  stop(): void {
    clearInterval(this.timer);
    this.timer = undefined;
  }

  private async round(): Promise<void> {
    if (!this.cluster.isUp) return this.notice(`${this.cluster.outage} The run waits for it.`);
    if (this.isBusy) return;

    this.isBusy = true;

    try {
      this.notice(await this.findObstacles());

      const { seq } = this.run.writer;
      this.idle = { seq, rounds: seq === this.idle.seq ? this.idle.rounds + 1 : 0 };

      const isDue = this.idle.rounds > 0 && this.idle.rounds % IDLE_ROUNDS_BEFORE_REQUEUEING === 0;
      if (isDue && this.timer) await this.cluster.dispatcher.requeue(this.store);
    } finally {
      this.isBusy = false;
    }
  }

  /** Returns why the run must wait, or nothing. */
  private async findObstacles(): Promise<string> {
    const roster = await this.cluster.roster();

    // Workers set the window in Redis.
    this.run.collector.window = roster.windowFor(this.folder.manifest.settings);

    const troubles = [
      ...this.roles.map((role) => roster.absenceOf(role)),
      ...this.demands.map((demand) => roster.obstacleTo(demand)),
    ];
    const isSlow = this.roles.includes("model") && this.idle.rounds >= IDLE_ROUNDS_BEFORE_TELLING;

    return [...new Set(troubles)].filter(Boolean).join("\n") || (isSlow ? SLOW : "");
  }

  private notice(text: string): void {
    this.trouble = { text, rounds: text === this.trouble.text ? this.trouble.rounds + 1 : 1 };

    if (this.timer && (text === "" || this.trouble.rounds >= ROUNDS_BEFORE_TELLING)) this.announce(text);
  }

  private announce(text: string): void {
    if (text !== this.announced) this.run.context.onEvent({ type: "notice", message: text || GOING_ON });
    this.announced = text;
  }
}

const SLOW = "No step has ended for a minute. A model may be thinking, loading or busy, which its worker's log says.";

export const GOING_ON = "The run goes on.";
