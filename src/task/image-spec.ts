import { z } from "zod";
import { isScripting, LANGUAGES, runsOnNode, type Language, type Toolchain } from "../languages/languages.js";
import type { Limits } from "../sandbox/limits.js";
import { callsEntryPoint, runsScratchCode, suitesOf, type Task } from "./task.js";

/** What decides the image that a program runs in. */
export interface ImageSpec {
  toolchain: Toolchain;
  image: string | undefined;
  packages: readonly string[];

  /** What a user's own image must be given: the supervisor, also the means to run a program, or also an adapter. */
  needs: "supervisor" | "toolchain" | "adapter";

  /** npm would double the size of the Node image, so it is added only for the commands that name it. */
  needsNpm: boolean;
}

// These go into a Dockerfile and an installer's arguments, so they can be no option, path or URL.
const PIP = /^[a-z0-9][\w.-]*(\[[\w.,-]+\])? *(([=!<>~]=|[<>]) *(\d+!)?[\w.*+-]+ *(, *)?)*$/i;
const NPM = /^(@\w[\w.-]*\/)?\w[\w.-]*(@[\w^~<>=*][\w.+^~<>=*| -]*)?$/;
const ARCHIVE = /\.(whl|zip|tgz|tar(\.\w+)?)$/i;

export const imageName = z
  .string()
  .regex(/^[a-z0-9][\w.:/@-]{0,400}$/i, "must be the name of an image, such as python:3.13-slim");

export function problemWithPackages(language: Language, packages: readonly string[]): string | undefined {
  if (packages.length === 0) return undefined;
  if (!isScripting(language)) {
    return `are pip's or npm's, so ${LANGUAGES[language].title} has none. Name an image that has what you need`;
  }

  const [pattern, example] = runsOnNode(language) ? [NPM, "lodash@4"] : [PIP, "sympy==1.13.3"];
  const bad = packages.find((name) => name.length > 200 || !pattern.test(name) || ARCHIVE.test(name));

  return bad === undefined
    ? undefined
    : `${JSON.stringify(bad)} must be the name of a package, perhaps with a version, such as ${example}`;
}

export function specOfProgram(language: Language, image?: string, packages: readonly string[] = []): ImageSpec {
  return { toolchain: LANGUAGES[language].toolchain, image, packages, needs: "toolchain", needsNpm: false };
}

export function specOf(task: Task): ImageSpec {
  const spec = specOfProgram(task.language, task.image, task.packages);
  const suites = suitesOf(task);

  if (suites.some(callsEntryPoint)) spec.needs = "adapter";
  else if (!runsScratchCode(task) && suites.every(({ kind }) => kind === "command")) spec.needs = "supervisor";

  const namesNpm = suites.some((suite) => suite.kind === "command" && /\bnp[mx]\b/.test(suite.command));
  return { ...spec, needsNpm: namesNpm && task.image === undefined };
}

/** A readable name that is the same for all who can share an image. */
export function specName({ toolchain, image, packages, needs, needsNpm }: ImageSpec): string {
  const start = image === undefined ? toolchain : `${image} (${toolchain} ${needs})`;

  return [needsNpm ? `${start} with npm` : start, ...packages.toSorted()].join(" + ");
}

/** The id of an image among those that were prepared, by their names. */
export function imageOf(spec: ImageSpec, images: Readonly<Record<string, string>>): string {
  const image = images[specName(spec)];
  if (image === undefined) throw new TypeError(`no image was prepared for ${specName(spec)}`);

  return image;
}

/** What a task's containers are made of. */
export function containerSpecOf(
  task: Task,
  images: Readonly<Record<string, string>>,
): { image: string; limits: Limits; hostsFile: boolean } {
  const spec = specOf(task);

  return { image: imageOf(spec, images), limits: task.limits, hostsFile: needsHostsFile(spec) };
}

/** Whether a sandbox needs /etc/hosts for "localhost" to resolve. */
export function needsHostsFile({ toolchain, image }: ImageSpec): boolean {
  return image !== undefined || !["python", "node"].includes(toolchain);
}
