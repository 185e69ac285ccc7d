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

export type { CancelOptions } from "./commands/options/cancel.js";
export type { CheckOptions, ValidateOptions } from "./commands/options/check.js";
export type { ExecOptions } from "./commands/options/exec.js";
export type { FixOptions } from "./commands/options/fix.js";
export type { ReportOptions } from "./commands/options/report.js";
export type { ResumeOptions } from "./commands/options/resume.js";
export type { RunOptions } from "./commands/options/run.js";
export type { Running } from "./commands/running.js";
export type { Cancellation } from "./run/cancellation.js";
export type { Validation } from "./commands/validate.js";
export type { ExecResult } from "./commands/exec.js";
export type { Session } from "./commands/session.js";
export type { CommandOptions, SessionOptions } from "./commands/options/session.js";
export type { CommandResult } from "./session/command.js";
export type { TaskDefinition } from "./task/definition.js";
export type { Scored, Scorer, Tool } from "./model/functions.js";
export type { RunEvent } from "./record/events.js";
export type { Result } from "./record/results.js";
export type { Summary } from "./record/summary.js";
export type { Language } from "./languages/languages.js";
