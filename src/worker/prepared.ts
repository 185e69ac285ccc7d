import type { Workspace } from "../repository/workspace.js";
import type { Engine } from "../sandbox/docker/engine/engine.js";
import type { ModelHandler, StepHandler } from "./step-handlers.js";

export interface ReadyEngine {
  engine: Engine;

  /** The OCI runtime, if not the engine's default. */
  runtime: string | undefined;

  /** The ids of the images, by the names of their specs. */
  images: Record<string, string>;
}

/**
 * What a command brings to the worker of its own private queue. All of it was found before the run began, and it may
 * hold what cannot travel: functions, or a working tree.
 */
export interface PreparedWork {
  model: ModelHandler;
  /** Missing if no code is to run in a container. */
  docker?: ReadyEngine;
  /** The repository of the run's one task, where it is a working tree. */
  workspace?: Workspace;
  /** Does the steps of the check queue. It is given the usual handler if there is an engine. */
  check?: (usual: StepHandler | undefined) => StepHandler;
}
