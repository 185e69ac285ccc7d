import type { QueueRow, WorkerRow, WorkersView } from "../report/views/workers.js";
import type { Cluster } from "../run/cluster.js";

/** The workers of the last hour, and the depth of both queues. */
export async function workersViewOf(cluster: Cluster, load: WorkersView["load"]): Promise<WorkersView> {
  const roster = await cluster.roster();
  const alive = new Set(roster.alive);

  const workers = roster.members
    .toSorted((a, b) => Number(alive.has(b)) - Number(alive.has(a)) || a.id.localeCompare(b.id))
    .map((member): WorkerRow => {
      const { id, version, state, silent, check, model, checks_a_second, open_sessions = 0 } = member;
      return {
        id,
        version,
        state: state === "left" || alive.has(member) ? state : "silent",
        silent,
        slots: { check: check?.concurrency, model: model?.concurrency },
        providers: model?.providers ?? [],
        ...(check &&
          alive.has(member) && {
            checksASecond: checks_a_second,
            sessions: check.sessions && { open: open_sessions, most: check.sessions.most },
          }),
      };
    });

  return { redis: cluster.server.address ?? null, queues: await queuesOf(cluster), workers, load };
}

export async function queuesOf(cluster: Cluster): Promise<QueueRow[]> {
  const roster = await cluster.roster();

  return Promise.all(
    (["model", "check"] as const).map(async (role) => {
      const { waiting = 0, active = 0, delayed = 0 } = await cluster.dispatcher.depthOf(role);
      const staff = { workers: roster.working(role).length, slots: roster.capacity(role) };
      return { role, waiting, active, delayed, ...staff, problem: roster.absenceOf(role) };
    }),
  );
}
