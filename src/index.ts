// Whatever is exported here is kept for good: see docs/compatibility.md.

export { check, fix, resume, run } from "./commands/library.js";
export { cancel } from "./commands/cancel.js";
export { exec } from "./commands/exec.js";
export { report, streamReport } from "./commands/report.js";
export { session } from "./commands/session.js";
export { validate } from "./commands/validate.js";
export { readResults } from "./record/results.js";
export { tool } from "./model/functions.js";
export { SessionEnded } from "./session/session.js";
export { TillgreenError } from "./errors.js";

export type {
  CancelOptions,
  CheckOptions,
  ExecOptions,
  FixOptions,
  ReportOptions,
  ResumeOptions,
  RunOptions,
  ValidateOptions,
} from "./commands/options.js";
export type { Running } from "./commands/running.js";
export type { Cancellation } from "./run/cancellation.js";
export type { Validation } from "./commands/validate.js";
export type { ExecResult } from "./commands/exec.js";
export type { Session } from "./commands/session.js";
export type { CommandOptions, SessionOptions } from "./commands/session-options.js";
export type { CommandResult } from "./session/command.js";
export type { TaskDefinition } from "./task/definition.js";
export type { Scored, Scorer, Tool } from "./model/functions.js";
export type { RunEvent } from "./record/events.js";
export type { Result } from "./record/results.js";
export type { Summary } from "./record/summary.js";
export type { Language } from "./languages/languages.js";
