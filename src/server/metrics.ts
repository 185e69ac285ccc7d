import { Counter, Gauge, Histogram, Registry } from "prom-client";
import { tokensIn } from "../loop/tokens.js";
import type { RunEvent } from "../record/events.js";
import type { Cluster } from "../run/cluster.js";
import { queuesOf } from "./workers.js";

/** The counters are of the runs that this process drives. The queues and the workers are the whole Redis's. */
export class Metrics {
  private readonly registry = new Registry();

  private readonly requests = this.counter("http_requests_total", "Requests that were answered", [
    "method",
    "route",
    "status",
  ]);
  private readonly samples = this.counter("samples_total", "Samples that ended", ["outcome"]);
  private readonly checks = this.counter("checks_total", "Checks of the runs' drafts", ["verdict"]);
  private readonly faults = this.counter("faults_total", "Steps that had to be tried again", ["step"]);
  private readonly tokens = this.counter("tokens_total", "Tokens, cached ones included", ["direction"]);
  private readonly dollars = this.counter("cost_usd_total", "What the calls with a known price have cost", []);

  private readonly redisUp = this.gauge("redis_up", "Whether Redis answers", []);
  private readonly jobs = this.gauge("queue_jobs", "Jobs on each queue", ["queue", "state"]);
  private readonly workers = this.gauge("workers", "Workers that take jobs", ["role"]);
  private readonly slots = this.gauge("worker_slots", "Jobs that those can do at once", ["role"]);
  private readonly sessions = this.gauge("sessions_open", "Sessions that the workers hold", []);
  private readonly runs = this.gauge("runs_live", "Runs that this server is driving", []);
  private readonly backlog = this.gauge("backlog_samples", "Their samples that have not ended", []);

  private readonly seconds = new Histogram({
    ...this.about("step_seconds", "How long steps took", ["entry"]),
    buckets: [0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300],
  });

  readonly observe = (event: RunEvent): void => {
    if (event.type === "ended") this.samples.inc({ outcome: event.outcome });

    if ("call" in event && event.call) {
      this.tokens.inc({ direction: "in" }, tokensIn(event.call.usage));
      this.tokens.inc({ direction: "out" }, event.call.usage.output_tokens);
      this.dollars.inc(event.call.cost_usd ?? 0);
    }

    if (event.type !== "step") return;
    const { entry, seconds } = event;

    this.seconds.observe({ entry: entry.type }, seconds);
    if (entry.type === "check") this.checks.inc({ verdict: entry.result.verdict });
    if (entry.type === "fault") this.faults.inc({ step: entry.step });
  };

  countRequest(method: string, route: string, status: number): void {
    this.requests.inc({ method, route, status });
  }

  async response(cluster: Cluster, load: { runs: number; samples: number }): Promise<Response> {
    this.redisUp.set(Number(cluster.isUp));
    this.runs.set(load.runs);
    this.backlog.set(load.samples);
    for (const gauge of [this.jobs, this.workers, this.slots]) gauge.reset();

    const { alive = [] } = cluster.isUp ? await cluster.roster() : {};
    this.sessions.set(alive.reduce((total, { open_sessions = 0 }) => total + open_sessions, 0));

    for (const { role, slots, waiting, active, delayed, workers } of cluster.isUp ? await queuesOf(cluster) : []) {
      this.workers.set({ role }, workers);
      this.slots.set({ role }, slots);
      for (const [state, count] of Object.entries({ waiting, active, delayed })) {
        this.jobs.set({ queue: role, state }, count);
      }
    }

    return new Response(await this.registry.metrics(), { headers: { "content-type": this.registry.contentType } });
  }

  private counter(name: string, help: string, labels: string[]): Counter {
    return new Counter(this.about(name, help, labels));
  }

  private gauge(name: string, help: string, labels: string[]): Gauge {
    return new Gauge(this.about(name, help, labels));
  }

  private about(
    name: string,
    help: string,
    labelNames: string[],
  ): { name: string; help: string; labelNames: string[]; registers: Registry[] } {
    return { name: `tillgreen_${name}`, help, labelNames, registers: [this.registry] };
  }
}
