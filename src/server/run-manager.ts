import { rm } from "node:fs/promises";
import { join } from "node:path";
import { readResumeOptions } from "../commands/options/resume.js";
import { resumptionOf } from "../commands/resume.js";
import { messageOf } from "../errors.js";
import { isLocked } from "../host/lock.js";
import type { Log } from "../host/log.js";
import type { RunEvent } from "../record/events.js";
import { FILES, isCollected, newRunId } from "../record/folder.js";
import { withFolder } from "../record/inputs.js";
import { storedSummary } from "../record/summary.js";
import { cancelShared, closeFolder } from "../run/cancel.js";
import type { Cluster } from "../run/cluster.js";
import type { Context } from "../run/context.js";
import { CANCELLED, driveRun, LEAVE } from "../run/drive.js";
import { GOING_ON } from "../run/monitor.js";
import { resumeShared } from "../run/resume.js";
import { samplesIn, type Submission, submitRun } from "../run/submit.js";
import { Refusal } from "./refusal.js";
import type { IndexedRun, RunIndex } from "./run-index.js";

/** Each holds a connection to Redis and three open files. */
const MOST_LIVE_RUNS = 200;

const SECONDS_TO_EXAMINE = 10;

interface Live {
  /** How many of its samples have not ended. */
  left: number;
  notice?: string;
  stop: AbortController;

  /** Resolves once this process has let go of its folder. */
  done: Promise<void>;
}

interface Dependencies {
  cluster: Cluster;
  runIndex: RunIndex;
  env: Context["env"];
  log: Log;
  maxBacklog: number;
  onEvent: (event: RunEvent) => void;
}

/** Drives the runs that the server submitted, as the one writer of their folders. */
export class RunManager {
  private readonly live = new Map<string, Live>();
  private readonly failures = new Map<string, string>();

  constructor(private readonly dependencies: Dependencies) {}

  get load(): { runs: number; samples: number } {
    return { runs: this.live.size, samples: [...this.live.values()].reduce((total, { left }) => total + left, 0) };
  }

  /** Takes up the runs that an earlier server left unfinished. */
  async pickUp(): Promise<void> {
    const { runIndex, cluster, log } = this.dependencies;

    for (const { dir, manifest } of runIndex.all().filter((run) => runIndex.isOwn(run) && !isCollected(run.dir))) {
      const { id, samples, redis } = manifest;
      log.info({ run: id }, "picking up");

      const drive = async (context: Context): Promise<void> => {
        if (redis !== undefined && cluster.server.address === undefined) {
          throw new Error(
            `It was left with ${redis}. Start the server with that --redis, or cancel and resume the run.`,
          );
        }

        await withFolder(dir, (folder) => driveRun(folder, cluster, context));
      };

      await this.launch(id, samples, drive).catch((error: unknown) => this.fail(id, error));
    }
  }

  /** Resolves with the run's id once it is on disk. */
  async submit(submission: Submission): Promise<string> {
    const { cluster, runIndex } = this.dependencies;
    const [id, samples] = [newRunId(), samplesIn(submission)];

    try {
      runIndex.assertTakesRuns();
      this.assertRoomFor(samples);
      await this.launch(id, samples, (context) =>
        submitRun({ ...submission, id }, cluster, { ...context, out: runIndex.placeOf(id) }, SECONDS_TO_EXAMINE),
      );
    } finally {
      submission.set.close();
    }

    return id;
  }

  async resume(run: IndexedRun, options: object): Promise<void> {
    await this.assertIdle(run);

    const open = run.manifest.samples - (storedSummary(run.dir)?.outcomes.solved ?? 0);
    this.assertRoomFor(open);
    await this.launch(run.manifest.id, open, (context) =>
      resumeShared(run.dir, this.dependencies.cluster, resumptionOf(readResumeOptions({ ...options, ...context }))),
    );
  }

  /** Resolves once the run has ended. */
  async cancel(run: IndexedRun): Promise<void> {
    const { dispatcher } = this.dependencies.cluster;
    const live = this.live.get(run.manifest.id);

    if (live) {
      live.stop.abort(CANCELLED);
      await live.done;
    }

    if (isCollected(run.dir)) return;
    await this.assertIdle(run);

    // A halted run may still be going on in Redis.
    const standing = await dispatcher.storeOf({ run: run.manifest.id, epoch: 0 }).standing();
    if (standing)
      await cancelShared(run.manifest.id, run.dir, this.dependencies.cluster, {
        env: this.dependencies.env,
        onEvent() {},
        discard: true,
      });
    if (!isCollected(run.dir)) await closeFolder(run.dir);
  }

  async delete(run: IndexedRun): Promise<void> {
    await this.cancel(run);
    await this.assertIdle(run);

    // Without this file it is no run, however much of the rest a crash leaves.
    await rm(join(run.dir, FILES.manifest), { force: true });
    await rm(run.dir, { recursive: true, force: true });
    this.failures.delete(run.manifest.id);
  }

  /** Whether this server is driving a run, why that has to wait, and why it was halted. */
  statusOf(id: string): { isLive: boolean; notice?: string; failure?: string } {
    return { isLive: this.live.has(id), notice: this.live.get(id)?.notice, failure: this.failures.get(id) };
  }

  /** Lets go of every run without stopping it, so that the next server can pick it up. */
  async leave(): Promise<void> {
    const all = [...this.live.values()];

    for (const { stop } of all) stop.abort(LEAVE);
    await Promise.all(all.map(({ done }) => done));
  }

  /** Resolves when the run has begun, and rejects if it cannot. What goes wrong later halts it. */
  private launch(id: string, samples: number, drive: (context: Context) => Promise<unknown>): Promise<void> {
    const { env, log, onEvent: observe } = this.dependencies;
    if (this.live.has(id)) throw stillGoing();

    return new Promise((resolve, reject) => {
      const stop = new AbortController();
      let hasBegun = false;

      const onEvent = (event: RunEvent): void => {
        observe(event);

        if (event.type === "started" || event.type === "attached") {
          live.left = event.samples - Object.values(event.outcomes).reduce((total, count) => total + count, 0);
          hasBegun = true;
          this.failures.delete(id);
          resolve();
        }

        if (event.type === "ended") live.left -= 1;
        if (event.type === "notice") live.notice = event.message === GOING_ON ? undefined : event.message;
        if ("message" in event) log.warn({ run: id }, event.message);
      };

      const done = drive({ env, onEvent, signal: stop.signal })
        .then(
          () => resolve(),
          (error: unknown) => (hasBegun ? this.fail(id, error) : reject(error)),
        )
        .finally(() => this.live.delete(id));

      const live: Live = { left: samples, stop, done };
      this.live.set(id, live);
    });
  }

  private fail(run: string, error: unknown): void {
    this.failures.set(run, messageOf(error));
    this.dependencies.log.error({ run, problem: messageOf(error) }, "halted");
  }

  assertRoomFor(wanted: number): void {
    const { maxBacklog } = this.dependencies;
    const { runs, samples } = this.load;

    if (wanted > maxBacklog) {
      throw new Refusal(
        "too_large",
        `This server takes up to ${maxBacklog} samples at once (--max-backlog). Send fewer.`,
      );
    }
    if (samples + wanted > maxBacklog || runs >= MOST_LIVE_RUNS) {
      throw new Refusal("too_busy", `The backlog is full, with ${samples} samples in ${runs} runs. Try again later.`);
    }
  }

  private async assertIdle(run: IndexedRun): Promise<void> {
    if (this.live.has(run.manifest.id)) throw stillGoing();
    if (await isLocked(run.dir))
      throw new Refusal("conflict", "Another tillgreen process is writing this run. Stop that first.");
  }
}

function stillGoing(): Refusal {
  return new Refusal("conflict", "This run is still going. Wait for its end, or cancel it first.");
}
