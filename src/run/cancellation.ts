import type { Summary } from "../record/summary.js";

// It is part of the library's types, which must not reach those of Redis or Docker.
export interface Cancellation {
  run: string;

  /** Whether it was still going. */
  stopped: boolean;

  /** Present if its folder is here and had no other writer, so that the run was also collected. */
  summary?: Summary;
}
