// Decides, once for a task and before any candidate runs, how its test program is run and what a pass then means.

import { Assignment } from "../../draft/assignment.js";
import { type Draft, mainCode, readDraft } from "../../draft/draft.js";
import { moduleOf } from "../../draft/paths.js";
import { languageOfFile, shareToolchain } from "../../languages/languages.js";
import type { Sandbox } from "../../sandbox/sandbox.js";
import type { Placed } from "../kinds/kind.js";
import { verdictOn } from "../observation.js";
import { isLiteralProgram } from "./literal.js";
import { signsIn } from "./signs.js";
import { CodeSuite, TestPlan } from "./suite.js";
import { classesIn, definitionsIn, type Usage, usageOf } from "./usage.js";
import { type CodeRun, runSealed, runShared, type Witnessed } from "./witness.js";

/** What reading a test program in its own language showed. */
export interface Outline {
  /** Its top-level statements that assert. */
  statements: string[];

  /** Whether it may have other tests, which only running its top level can list. */
  has_runner: boolean;
}

type Planning = Placed<CodeSuite>;
type Decision = Pick<TestPlan, "trust" | "reason"> & Partial<Pick<TestPlan, "methods">>;
type InContainer = (run: (codeRun: CodeRun) => Promise<Witnessed>) => Promise<Witnessed>;

/** Calls across the seal for each second of the time limit. With more, their overhead would use much of that limit. */
const CROSSINGS_A_SECOND = 2000;

const LONGEST_NAME = 200;

/** It runs no code but the tests and the reference, and throws as the sandbox does, so a fault decides nothing. */
export async function planCode(
  sandbox: Sandbox,
  planning: Planning,
  outline: Outline,
  signal?: AbortSignal,
): Promise<TestPlan> {
  const { task, suite, containerSpec } = planning;
  const reference = task.reference === undefined ? undefined : readDraft(task, task.reference, false);

  const inContainer: InContainer = (run) =>
    sandbox.schedule(
      () => sandbox.withContainer(containerSpec, (execute) => run({ execute, task, suite }), signal),
      signal,
    );

  // A dataset's tests can be megabytes long, and their trust is already known, so they are not parsed.
  const usage = usageOf({ ...task, module: moduleOf(task) }, suite.dataset && reference ? [] : sourcesOf(task, suite));
  const classes = task.language === "python" ? classesFor(task, usage, reference) : [];

  const { trust, reason, methods = null } = await decideTrust(planning, { usage, classes, reference }, inContainer);
  const collected = outline.has_runner
    ? (await inContainer((codeRun) => runShared(codeRun, reference, true))).collected
    : [];

  return {
    trust,
    reason,
    classes,
    methods,
    tests: [...outline.statements, ...collected].map((name) => name.slice(0, LONGEST_NAME)),
    literal: trust === "sealed" && isLiteralProgram(task.language, suite.code),
  };
}

async function decideTrust(
  { task, suite }: Planning,
  { usage, classes, reference }: { usage: Usage; classes: string[]; reference: Draft | undefined },
  inContainer: InContainer,
): Promise<Decision> {
  const given = suite.trust && {
    trust: suite.trust,
    reason: suite.dataset ? `it is from ${suite.dataset}` : "the task says so",
  };
  if (given && (given.trust === "shared" || suite.dataset)) return given;

  const ownModules = suite.files?.map(({ path }) => path.replace(/\/.*|\.py$/, "")) ?? [];
  const { certain, likely } = given ? {} : signsIn(task.language, usage, ownModules);
  if (certain) return { trust: "shared", reason: `the tests ${certain}` };

  if (reference) {
    const most_crossings = given ? undefined : CROSSINGS_A_SECOND * task.limits.timeout;
    const sealed = await inContainer((codeRun) =>
      runSealed(codeRun, reference, { classes, methods: [], learn: true, most_crossings }),
    );

    if (verdictOn(sealed) === "passed") {
      return { trust: "sealed", reason: "the reference passes sealed", ...given, methods: sealed.end?.methods };
    }

    // Tests that never reach the solution pass anything in one process.
    const neverCallsSolution = sealed.seen.failures[0]?.error?.startsWith("the tests never called");

    if (
      !given &&
      !neverCallsSolution &&
      verdictOn(await inContainer((codeRun) => runShared(codeRun, reference))) === "passed"
    ) {
      const cause = sealed.end?.how === "refused" ? ` (${sealed.end.problem})` : "";
      return { trust: "shared", reason: `the reference passes in one process and not sealed${cause}` };
    }
  }

  if (likely) return { trust: "shared", reason: `the tests ${likely}, and no reference shows that this can be sealed` };
  return given ?? { trust: "sealed", reason: "nothing in the tests is known to need one process" };
}

/**
 * The names that stand for classes. Otherwise a candidate could define a function as a class, and supply whatever
 * methods the tests call on its results. The reference says which they are, or else a signature, or else a capital.
 */
function classesFor({ prompt, entry_point }: Assignment, usage: Usage, reference: Draft | undefined): string[] {
  const source = reference ? mainCode(reference) : "";
  const { classes, functions } = /^(class|_*[A-Z]|def _*[A-Z])/m.test(source)
    ? definitionsIn(source)
    : { classes: [], functions: [] };
  const signatures = Array.from(prompt.matchAll(/\bdef (\w+)\(/g), ([, name]) => name);

  const isFunction = (name: string): boolean => (reference ? functions : signatures).includes(name);
  const byCapital = classesIn(usage).filter((name) => !isFunction(name));
  const isUsed = (name: string): boolean =>
    usage.nodes.length === 0 || name === entry_point || [...usage.paths].some((path) => path.split(".").includes(name));

  return [...new Set([...classes.filter(isUsed), ...byCapital])];
}

function sourcesOf({ language }: Assignment, { code, files = [] }: CodeSuite): string[] {
  const isSource = (path: string): boolean => shareToolchain(languageOfFile(path), language);

  return [code, ...files.filter(({ path }) => isSource(path)).map(({ content }) => content)];
}
