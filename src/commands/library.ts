// The commands that start or continue a run, as the library offers them.

import type { Repair, Summary } from "../record/summary.js";
import type { TaskSource } from "../task/entries.js";
import type { SampleSource } from "../task/samples.js";
import { check as score } from "./check.js";
import { fix as repair } from "./fix/fix.js";
import type { CheckOptions } from "./options/check.js";
import type { FixOptions } from "./options/fix.js";
import type { ResumeOptions } from "./options/resume.js";
import type { RunOptions } from "./options/run.js";
import { resumeAny } from "./resume.js";
import { run as loop } from "./run.js";
import { running, type Running } from "./running.js";

/**
 * Runs the loop on tasks: paths of files or folders, or objects in the task format. It resolves with the summary
 * however the samples end, and rejects with a TillgreenError if the run cannot start or its folder cannot be written.
 */
export function run(tasks: TaskSource | readonly TaskSource[], options: RunOptions = {}): Running {
  return running(options, (given) => loop(tasks, given));
}

/** Scores ready-made candidates, from a file or as objects in the sample format. It ends as `run` does. */
export function check(
  tasks: TaskSource | readonly TaskSource[],
  samples: SampleSource,
  options: CheckOptions = {},
): Running {
  return running(options, (given) => score(tasks, samples, given));
}

/**
 * Changes a working tree until a command passes: a string for a shell, or a program and its arguments. It ends as `run`
 * does, and the summary's `fix` says what became of the tree.
 */
export function fix(command: string | readonly string[], options: FixOptions = {}): Running<Summary & { fix: Repair }> {
  return running(options, (given) => repair(command, given));
}

/** Continues a run, given its id or its folder. No step that is in its folder is done again. */
export function resume(idOrFolder: string, options: ResumeOptions = {}): Running {
  return running(options, (given) => resumeAny(idOrFolder, given));
}
