import type { Environment } from "../host/environment.js";
import type { Progress } from "../host/progress.js";
import type { RunEvent } from "../record/events.js";

/** What every command is given by its caller. */
export interface Context {
  env: Environment;
  signal?: AbortSignal;
  onEvent: (event: RunEvent) => void;
}

export function progressOf({ signal, onEvent }: Omit<Context, "env">): Progress {
  return { signal, notify: (message) => onEvent({ type: "notice", message }) };
}
