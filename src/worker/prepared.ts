import type { Engine } from "../sandbox/docker/engine/engine.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import type { StepHandler } from "./step-handlers.js";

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
  model: StepHandler;
  /** Missing if no code is to run in a container. */
  docker?: ReadyEngine;
  /** Does the checks in place of the usual handler. It is given a sandbox if there is an engine. */
  check?: (sandbox: Sandbox | undefined) => StepHandler;
}
