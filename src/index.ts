// Whatever is exported here is kept for good: see docs/compatibility.md.

export { check, fix, resume, run } from "./library/runs.js";
export { cancel } from "./run/cancel.js";
export { exec } from "./run/exec.js";
export { report } from "./run/report.js";
export { validate } from "./run/validate.js";
export { readResults } from "./record/results.js";
export { tool } from "./model/functions.js";
export { TillgreenError } from "./task/errors.js";

export type {
  CancelOptions,
  CheckOptions,
  ExecOptions,
  FixOptions,
  ReportOptions,
  ResumeOptions,
  RunOptions,
  ValidateOptions,
} from "./run/options.js";
export type { Running } from "./library/running.js";
export type { Cancellation } from "./run/cancel.js";
export type { Validation } from "./run/validate.js";
export type { ExecResult } from "./check/program.js";
export type { Scored, Scorer, Tool } from "./model/functions.js";
export type { RunEvent } from "./record/events.js";
export type { Result } from "./record/results.js";
export type { Summary } from "./record/summary.js";
export type { Language } from "./task/language.js";
