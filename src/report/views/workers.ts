type Role = "check" | "model";

export interface WorkerRow {
  id: string;
  version: string;
  /** One is "silent" if it has stopped giving signs of life without having left. */
  state: "ready" | "no_engine" | "draining" | "left" | "silent";
  /** The seconds since its last sign of life. */
  silent: number;
  /** How many jobs it does at once, in each role that it has. */
  slots: Partial<Record<Role, number>>;
  providers: string[];
  /** Of one that is alive and checks: how many a second over the last ten, and its sessions. */
  checksASecond?: number;
  sessions?: { open: number; most: number };
}

export interface QueueRow {
  role: Role;
  waiting: number;
  active: number;
  delayed: number;
  workers: number;
  slots: number;
  /** Why its jobs must wait, if they must. */
  problem?: string;
}

export interface WorkersView {
  /** The address of a shared Redis, without its password. */
  redis: string | null;
  queues: QueueRow[];
  workers: WorkerRow[];
  /** What this server is carrying. */
  load: { runs: number; samples: number };
}
