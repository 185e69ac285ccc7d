import type { Trust } from "../check/verdict.js";

export const MEANINGS: Record<Trust | "disputed", string> = {
  sealed: "The tests ran where the candidate could not read them, change them or speak for them.",
  shared: "The candidate ran inside the test runner, where a determined one could forge a pass.",
  judged: "No test was run. This is the opinion of a model or a scorer.",
  disputed:
    "It passed in one process and not sealed, which counts as a failure: a forgery, or tests that the seal cannot judge.",
};
