import type { Environment } from "../host/environment.js";
import type { Cluster } from "../run/cluster.js";
import type { Metrics } from "./metrics.js";
import type { Readers } from "./readers.js";
import type { Refusal } from "./refusal.js";
import type { Shelf } from "./run-index.js";
import type { Keeper } from "./run-manager.js";

/** What the routes work with. */
export interface Services {
  cluster: Cluster;
  keeper: Keeper;
  shelf: Shelf;
  readers: Readers;
  metrics: Metrics;
  env: Environment;

  /** What a client is told of an error. A bug is logged. */
  explain: (error: unknown) => Refusal;
}
