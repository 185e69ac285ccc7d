import { TillgreenError } from "../errors.js";
import { locateRun, readFolder } from "../record/folder.js";
import type { Summary } from "../record/summary.js";
import { resumeRun } from "../run/resume.js";
import { resumeRepair } from "./fix/resume.js";
import type { ResumeOptions } from "./options.js";
import { readResumeOptions } from "./read-options.js";

/** Continues a run of any command. */
export async function resumeAny(run: string, options: ResumeOptions): Promise<Summary> {
  const read = readResumeOptions(options);
  const folder = await readFolder(locateRun(run));
  const { fix } = folder.manifest.settings;
  const [task] = folder.tasks.values();

  if (read.onHost && !fix?.on_host) {
    throw new TillgreenError("--on-host: this run was not started with it. Leave it out.");
  }

  return fix && task ? resumeRepair(folder, fix, task, read) : resumeRun(folder.dir, read);
}
