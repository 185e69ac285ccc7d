import { z } from "zod";
import { Assignment } from "../../draft/assignment.js";
import { Draft } from "../../draft/draft.js";
import { TillgreenError } from "../../errors.js";
import type { BlobSource } from "../../input/blob.js";
import type { Path } from "../../input/file-record.js";
import { Language } from "../../languages/languages.js";
import type { ImageSpec } from "../../sandbox/image-spec.js";
import { Limits } from "../../sandbox/limits.js";
import type { ContainerSpec, Sandbox, WarmStart } from "../../sandbox/sandbox.js";
import type { CaseList, SizeOf } from "../case-list.js";
import type { Helpers } from "../helpers.js";
import type { Observed } from "../observation.js";
import type { CheckResult } from "../verdict.js";

/** All that differs from one kind of test to another. `Suite` is what a task stores of its tests. */
export interface Kind<Suite> {
  /** The keys of `tests` in a task file that choose this kind. Each has its help, for editors. */
  keys: z.ZodRawShape;
  /** Whether it takes such a task. The first kind that has the key and does so reads it. */
  suits?(task: Pick<Assignment, "language" | "repository">): boolean;
  /** The other keys that it takes. */
  options: z.ZodRawShape;
  /** What a task with such tests gets where it does not say. */
  defaults?(written: Record<string, unknown>): { language?: Language; limits?: Partial<Limits> };
  read(reading: SuiteReading): Suite | Promise<Suite>;

  /**
   * What its image needs, which follows from how a draft is used: imported through an "adapter", run as a program by a
   * "toolchain", or left to a command under the "supervisor".
   */
  needs: ImageSpec["needs"];
  /** With a toolchain: the draft is built together with the tests, and is no program by itself. */
  isLinked?: boolean;
  /** The images of the task's own programs, such as a checker. */
  helperSpecs?(suite: Suite): ImageSpec[];
  needsNpm?(suite: Suite): boolean;
  /** What a model must know to write a draft for such tests. */
  instructions(task: Pick<Assignment, "language" | "entry_point">): string;
  trust(suite: Suite): SuiteTrust;
  /** How many tests every candidate gets, if that is known. */
  total(suite: Suite): number | undefined;

  /** Why no candidate could pass within the task's limits. It completes "the tests ...". */
  problemWithSize(suite: Suite, task: Assignment): string | undefined;
  /** Finds the suites that no candidate could pass, and plans the others. They share an image. It throws as the sandbox does. */
  examine?(sandbox: Sandbox, suites: readonly Placed<Suite>[], signal?: AbortSignal): Promise<Examined<Suite>[]>;
  /** Whether `examine` has anything to do for a suite. The default is yes. */
  needsExamining?(suite: Suite): boolean;
  /** For a suite that cannot be run without a plan, and has none: returns what makes one. */
  latePlanner?(placed: Placed<Suite>): ((sandbox: Sandbox, signal?: AbortSignal) => Promise<Suite>) | undefined;
  /** The pairs of cases, in a task's tests and its holdout together, that want different things of the same input. */
  contradictions?(task: Assignment, suites: readonly [string, Suite][], source: BlobSource): Promise<string[]>;

  /** What a check will run in its container, if that can be started without a draft. */
  warmStart?(suite: Suite, task: Assignment): WarmStart;
  /** Runs one draft. Whatever that does is observed, or comes to a result; it throws as the sandbox does. */
  run(sandbox: Sandbox, trial: Trial<Suite>, signal?: AbortSignal): Promise<Observed | CheckResult>;
}

/** `tests` or `holdout`, as it is being read from a task file. Whatever throws names the file, line and key. */
export interface SuiteReading {
  task: Assignment;
  /** Where the task's paths start from. Without one, it may name no file. */
  folder: string | undefined;
  parse<Shape extends z.ZodRawShape>(shape: Shape): z.output<z.ZodObject<Shape>>;
  /** Reads the list under a key, a few cases at a time. */
  each<Case>(key: string, item: z.ZodType<Case>): Iterable<Case>;
  keep<Case>(cases: Iterable<Case>, sizeOf: SizeOf<Case>): Promise<CaseList<Case>>;
  /** A problem with the suite, or with one of its keys. */
  refuse: (problem: string, ...key: Path) => TillgreenError;
  assertHasEntryPoint(): void;
}

/** What a pass means, and why. It is a guess for as long as the suite has not been examined. */
export interface SuiteTrust {
  trust: "sealed" | "shared";
  reason: string;
  isGuess?: boolean;
}

/** A suite, its task, and where it is run. */
export interface Placed<Suite> {
  task: Assignment;
  suite: Suite;
  containerSpec: ContainerSpec;
  /** Needed only if the suite has `helperSpecs`, or its task a repository. */
  helpers?: Helpers;
}

/** `problem` completes "the tests ...". `missing` is a module that they import and the sandbox lacks. */
export type Examined<Suite> = { problem: string; missing?: string } | { suite: Suite };

/** The same, with a draft whose paths are known to be in order. */
export interface Trial<Suite> extends Placed<Suite> {
  draft: Draft;
  source: BlobSource;
  /** The cases after the first that fails are not to count, and need not be run. */
  stopsAtFailure?: boolean;
  standing?: Standing;
}

/** Where a check stands among a sample's attempts. */
export interface Standing {
  attempt: number;
  cap: number;
  /** The result of attempt 1, if this is a later one. */
  first: CheckResult | undefined;
}
