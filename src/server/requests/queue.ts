import { setTimeout as sleep } from "node:timers/promises";
import { TillgreenError } from "../../errors.js";
import type { BlobSource } from "../../input/blob.js";
import type { Fault } from "../../loop/history.js";
import { backOff, persistentFault } from "../../loop/retries.js";
import type { SandboxDemand } from "../../queue/policy.js";
import { demandOfRequest, type Reply, type SandboxRequest } from "../../queue/requests.js";
import { Roster } from "../../queue/roster.js";
import type { Cluster } from "../../run/cluster.js";
import { Refusal } from "../refusal.js";
import { Turns } from "./turns.js";

/** Time for a dead worker to be replaced, or for Redis to restart. */
const PATIENCE_SECONDS = 15;

const ROSTER_KEPT_MS = 500;

interface Asking {
  signal: AbortSignal;
  /** In seconds. */
  delay?: number;
  source?: BlobSource;
}

/**
 * Sends one thread's HTTP requests to the workers. They share a window of the same size as a run's, so requests and
 * runs cannot starve each other. A batch queues for one turn at a time, so a large one cannot hold up the rest.
 */
export class RequestQueue {
  private readonly turns = new Turns(new Roster().windowFor({ models: null }));
  private latest: { roster: Promise<Roster>; at: number } | undefined;

  constructor(readonly cluster: Cluster) {}

  async inTurn<Value>(signal: AbortSignal, work: () => Promise<Value>): Promise<Value> {
    await this.turns.take(signal);

    return work().finally(this.turns.giveBack);
  }

  /** Does each piece of work in a turn of its own. Whatever goes wrong, none is still under way when it settles. */
  async eachInTurn(signal: AbortSignal, works: Iterable<() => Promise<void>>): Promise<void> {
    const underWay = new Set<Promise<unknown>>();
    const errors: unknown[] = [];

    try {
      for (const work of works) {
        if (errors.length > 0) break;
        await this.turns.take(signal);

        const done: Promise<unknown> = work()
          .catch((error: unknown) => errors.push(error))
          .finally(() => {
            underWay.delete(done);
            this.turns.giveBack();
          });
        underWay.add(done);
      }
    } finally {
      await Promise.all(underWay);
    }

    if (errors.length > 0) throw errors[0];
  }

  roster(isFresh = false): Promise<Roster> {
    if (isFresh || !this.latest || performance.now() - this.latest.at > ROSTER_KEPT_MS) {
      const roster = this.cluster.unlessAway(this.cluster.roster()).then((read) => {
        this.turns.resize(read.windowFor({ models: null }));
        return read;
      });

      this.latest = { roster, at: performance.now() };
    }

    return this.latest.roster;
  }

  /** Why no worker would meet a demand now. */
  async obstacleTo(demand: SandboxDemand): Promise<Refusal | undefined> {
    const look = async (): Promise<Refusal | undefined> => {
      const roster = this.cluster.isUp ? await this.roster().catch(() => undefined) : undefined;
      if (!roster) return new Refusal("no_redis", this.cluster.outage);

      const [refusal, absence] = [roster.refusalOf(demand), roster.obstacleTo(demand)];

      return refusal ? new Refusal("bad_request", refusal) : absence ? new Refusal("no_worker", absence) : undefined;
    };
    if (!(await look())) return undefined;

    // A worker may have only just come.
    this.latest = undefined;
    return look();
  }

  /** Has a worker do a request. It gives up when nobody has been there to do it for a while. */
  async ask(request: SandboxRequest, { signal, delay = 0, source }: Asking): Promise<Reply> {
    const { cluster } = this;
    const demand = demandOfRequest(request);

    const atOnce = await this.obstacleTo(demand);
    if (atOnce?.code === "bad_request") throw atOnce;
    signal.throwIfAborted();

    const over = new AbortController();
    const abandon = (): void => over.abort(signal.reason);
    let rounds = 0;

    const look = async (): Promise<void> => {
      const found = await this.obstacleTo(demand);

      rounds = found ? rounds + 1 : 0;
      if (rounds >= PATIENCE_SECONDS) over.abort(found);
    };
    const watch = setInterval(() => void look(), 1000);
    signal.addEventListener("abort", abandon);

    try {
      if (delay > 0) await sleep(delay * 1000, undefined, { signal: over.signal });

      const reply = await cluster.unlessAway(cluster.requester.send(request, over.signal, source), over.signal);
      if (reply.fatal !== undefined)
        throw reply.is_fault ? new Refusal("fault", reply.fatal) : new TillgreenError(reply.fatal);

      return reply;
    } catch (error) {
      over.signal.throwIfAborted();
      throw error;
    } finally {
      clearInterval(watch);
      signal.removeEventListener("abort", abandon);
    }
  }

  /** Like `ask`, but retries after a sandbox fault, with the loop's back-off and its limit on retries. */
  async askUntilAnswered(request: SandboxRequest, signal: AbortSignal, source?: BlobSource): Promise<Reply> {
    for (const faults: Fault[] = []; ;) {
      const givenUp = persistentFault(faults);
      if (givenUp !== undefined) throw new Refusal("fault", `The sandbox failed: ${givenUp}.`);

      const reply = await this.ask(request, { signal, source, delay: backOff(faults) });
      if (reply.entry?.type !== "fault") return reply;

      faults.push(reply.entry);
    }
  }
}
