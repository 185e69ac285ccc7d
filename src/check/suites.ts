import { z } from "zod";
import { admitFiles } from "../draft/admission.js";
import { Assignment } from "../draft/assignment.js";
import { Draft, isPatch } from "../draft/draft.js";
import type { BlobSource, StoredBlob } from "../input/blob.js";
import { languageOfFile, LANGUAGES } from "../languages/languages.js";
import type { SuiteTrust } from "./kinds/kind.js";
import { kindOf, KINDS, Suite } from "./kinds/kinds.js";

export const SuiteName = z.enum(["tests", "holdout"]);

export type SuiteName = z.infer<typeof SuiteName>;

/** As much of a task as checking it takes. */
export const Checkable = Assignment.extend({ tests: Suite.optional(), holdout: Suite.optional() });
export type Checkable = z.infer<typeof Checkable>;

type Suites = Pick<Checkable, SuiteName>;

export function namedSuitesOf(task: Suites): [SuiteName, Suite][] {
  return SuiteName.options.flatMap((name): [SuiteName, Suite][] => (task[name] ? [[name, task[name]]] : []));
}

export function suitesOf(task: Suites): Suite[] {
  return namedSuitesOf(task).map(([, suite]) => suite);
}

export function callsEntryPoint(suite: Pick<Suite, "kind">): boolean {
  return kindOf(suite).needs === "adapter";
}

export function needsToolchain(suite: Pick<Suite, "kind">): boolean {
  return kindOf(suite).needs === "toolchain";
}

export function runsDraftAsProgram(suite: Pick<Suite, "kind">): boolean {
  return needsToolchain(suite) && !kindOf(suite).isLinked;
}

export function runsCommand(suite: Pick<Suite, "kind">): boolean {
  return kindOf(suite).needs === "supervisor";
}

export function trustOf(suite: Suite): SuiteTrust {
  return kindOf(suite).trust(suite);
}

export function totalOf(suite: Suite): number | undefined {
  return kindOf(suite).total(suite);
}

/** The cases and the tree that a task names by their hash. */
export function blobsOf(task: Suites & Pick<Assignment, "repository">): StoredBlob[] {
  const { tree } = task.repository ?? {};
  const cases = suitesOf(task).flatMap((suite) => ("cases" in suite && !Array.isArray(suite.cases) ? suite.cases : []));

  return tree ? [...cases, tree] : cases;
}

/** The files of a draft that count, or why none does. Only these enter a sandbox, or are ever written to disk. */
export function admit(task: Assignment, suite: Suite | undefined, given: Draft): Draft | string {
  // What a patch writes is known only once it has been applied.
  if (task.repository && isPatch(given)) return given;

  const draft = admitFiles(task.repository ? {} : task, given, suite && "files" in suite ? suite.files : []);
  if (typeof draft === "string" || !suite || runsCommand(suite)) return draft;

  return languageOfFile(draft.files[0].path) === task.language
    ? draft
    : `It has no ${LANGUAGES[task.language].title} file.`;
}

export async function contradictionsIn(task: Checkable, source: BlobSource): Promise<string[]> {
  const found: string[][] = [];

  for (const [name, kind] of KINDS) {
    const suites = namedSuitesOf(task).filter(([, suite]) => suite.kind === name);
    if (suites.length > 0 && kind.contradictions) found.push(await kind.contradictions(task, suites, source));
  }

  return found.flat();
}
