import type { Environment } from "../host/environment.js";
import type { Containers } from "../loop/settings.js";
import type { Cluster } from "../run/cluster.js";
import type { Metrics } from "./metrics.js";
import type { Readers } from "./readers.js";
import type { Refusal } from "./refusal.js";
import type { RunIndex } from "./run-index.js";
import type { RunManager } from "./run-manager.js";
import type { Sessions } from "./sessions.js";
import type { Requests } from "./threads/requests.js";

/** What the routes work with. */
export interface Services {
  cluster: Cluster;
  manager: RunManager;
  runIndex: RunIndex;
  requests: Requests;
  sessions: Sessions;
  readers: Readers;
  metrics: Metrics;
  env: Environment;
  /** The operator's choice, for a run that makes none. */
  containers: Containers | undefined;

  /** What a client is told of an error. A bug is logged. */
  explain: (error: unknown) => Refusal;
}
