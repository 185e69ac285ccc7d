import { specOfProgram } from "../languages/languages.js";
import { imageOf, needsHostsFile, type ImageSpec } from "../sandbox/image-spec.js";
import type { Limits } from "../sandbox/limits.js";
import { callsEntryPoint, runsScratchCode, suitesOf, type Task } from "./task.js";

export function specOf(task: Task): ImageSpec {
  const spec = specOfProgram(task.language, task.image, task.packages);
  const suites = suitesOf(task);

  if (suites.some(callsEntryPoint)) spec.needs = "adapter";
  else if (!runsScratchCode(task) && suites.every(({ kind }) => kind === "command")) spec.needs = "supervisor";

  const namesNpm = suites.some((suite) => suite.kind === "command" && /\bnp[mx]\b/.test(suite.command));
  return { ...spec, needsNpm: namesNpm && task.image === undefined };
}

/** What a task's containers are made of. */
export function containerSpecOf(
  task: Task,
  images: Readonly<Record<string, string>>,
): { image: string; limits: Limits; hostsFile: boolean } {
  const spec = specOf(task);

  return { image: imageOf(spec, images), limits: task.limits, hostsFile: needsHostsFile(spec) };
}
