export { cancel, type Cancellation } from "./run/cancel.js";
export { check } from "./run/check.js";
export { exec } from "./run/exec.js";
export type {
  CancelOptions,
  CheckOptions,
  ExecOptions,
  FixOptions,
  ResumeOptions,
  RunOptions,
  ValidateOptions,
} from "./run/options.js";
export { report, type ReportOptions } from "./run/report.js";
export { fix } from "./fix/fix.js";
export { resume } from "./fix/resume.js";
export { run } from "./run/run.js";
export { validate, type Validation } from "./run/validate.js";
export { init } from "./setup/init.js";

export { tool, type Scored, type Scorer, type Tool } from "./model/functions.js";

export type { ExecResult } from "./check/program.js";
export type { RunEvent } from "./record/events.js";
export { readResults, type Result } from "./record/results.js";
export type { Summary } from "./record/summary.js";
export type { Language } from "./task/language.js";
export { TillgreenError } from "./task/errors.js";
