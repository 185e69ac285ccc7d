import { runsScratchCode } from "../draft/assignment.js";
import { specOfProgram } from "../languages/languages.js";
import { imageOf, type ImageSpec, needsHostsFile } from "../sandbox/image-spec.js";
import type { ContainerSpec } from "../sandbox/sandbox.js";
import { kindOf } from "./kinds/kinds.js";
import { callsEntryPoint, Checkable, runsCommand, suitesOf } from "./suites.js";

export function specOf(task: Checkable): ImageSpec {
  const spec = specOfProgram(task.language, task.image, task.packages);
  const suites = suitesOf(task);

  if (suites.some(callsEntryPoint)) spec.needs = "adapter";
  else if (!runsScratchCode(task) && suites.every(runsCommand)) spec.needs = "supervisor";

  const namesNpm = suites.some((suite) => kindOf(suite).needsNpm?.(suite));
  const { tree, project, workdir, commit } = task.repository ?? {};
  if (tree && project) spec.project = { ...project, tree };
  if (workdir !== undefined) spec.workdir = { path: workdir, commit };

  return { ...spec, addons: task.addons, needsNpm: namesNpm && task.image === undefined };
}

/** The further images that its checks need, for programs of the task's own. */
export function helperSpecsOf(task: Checkable): ImageSpec[] {
  return suitesOf(task).flatMap((suite) => kindOf(suite).helperSpecs?.(suite) ?? []);
}

/** What a task's containers are made of. */
export function containerSpecOf(task: Checkable, images: Readonly<Record<string, string>>): ContainerSpec {
  return containerSpecIn(imageOf(specOf(task), images), task);
}

export function needsSandbox(task: Checkable): boolean {
  return task.tests !== undefined || runsScratchCode(task);
}

/** The same, where the image's id is known. */
export function containerSpecIn(image: string, task: Checkable): ContainerSpec {
  const { limits, repository } = task;

  return repository
    ? { image, limits, hostsFile: true, home: repository.workdir }
    : { image, limits, hostsFile: needsHostsFile(specOf(task)) };
}
