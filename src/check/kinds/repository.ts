import { admitFiles } from "../../draft/admission.js";
import { isPatch, patchDraft, readDraft } from "../../draft/draft.js";
import { GIB, MIB } from "../../input/quantity.js";
import { unstored } from "../../draft/stored-files.js";
import { roomFor } from "../../sandbox/docker/restrictions.js";
import type { Limits } from "../../sandbox/limits.js";
import type { Sandbox } from "../../sandbox/sandbox.js";
import { hasGlob, mustPass, reachIn } from "../command/must-pass.js";
import { GIT_IMAGE } from "../repository/apply-patch.js";
import { countsOf, namesWith } from "../repository/baseline.js";
import { checkChange, type PlacedRepository, workspaceIn } from "../repository/check.js";
import { inContainer, lackOfRoom } from "../repository/in-container.js";
import { checkRepair } from "../repository/repair.js";
import { totalOfSuite } from "../repository/result.js";
import type { JudgedRun } from "../repository/run.js";
import { lackOfImage } from "../repository/start.js";
import type { RepositorySuite } from "../repository/suite.js";
import { command } from "./command.js";
import type { Examined, Kind } from "./kind.js";
import { files, mapOnAllCores, readTestFiles } from "./parts.js";

/** What a real suite needs. A worker allows as much unless it is told otherwise. */
export const ROOMY_LIMITS: Limits = { timeout: 300, memory: 4 * GIB, cpus: 1, pids: 1024, output: 64 * MIB };

/** A missing program or test runner. A path into the tree does not match, since a draft may be meant to write that file. */
const NO_PROGRAM = /^sh: (?:\d+: )?([\w.+-]+): not found$|^\S*python[\d.]*: No module named (pytest|tox|nox)$/m;

/** A shell command that runs a test runner in the task's repository, after a draft has changed that. */
export const repositoryKind: Kind<RepositorySuite> = {
  keys: { command },
  suits: ({ repository }) => repository !== undefined,
  options: { files, must_pass: mustPass },
  read: (reading) => ({
    kind: "repository",
    ...reading.parse({ command, must_pass: mustPass }),
    files: readTestFiles(reading) ?? [],
  }),

  needs: "supervisor",
  // A writer in `fix` has the tree, and says what has changed in it.
  helperSpecs: ({ is_repair }) => (is_repair ? [] : [GIT_IMAGE]),
  instructions: () => "The answer is a patch for the repository, and a command then runs its tests.",
  trust: () => ({ trust: "shared", reason: "the candidate runs inside the test command" }),
  total: totalOfSuite,

  problemWithSize(suite, { repository, limits }) {
    const lack = lackOfRoom((repository?.tree?.room ?? 0) + roomFor(suite.files.map(unstored)), limits);

    return lack && `run in a tree that ${lack.problem}, so raise limits.memory to ${lack.memory}`;
  },

  needsExamining: ({ is_repair, swe_bench }) => !is_repair && !swe_bench,
  examine: (sandbox, suites, signal) =>
    mapOnAllCores(suites, (placed) => sandbox.schedule(() => examineOne(sandbox, placed, signal), signal)),

  latePlanner(placed) {
    const { task, suite } = placed;
    const hasMoreToLearn = suite.must_pass
      ? hasGlob(suite.must_pass) && task.reference !== undefined && !suite.reach
      : !suite.baseline;
    if (suite.is_repair || suite.swe_bench || !hasMoreToLearn) return undefined;

    return async (sandbox, signal) => (await sandbox.schedule(() => firstRun(sandbox, placed, signal), signal)).suite;
  },

  async run(sandbox, trial, signal) {
    const { task, suite, draft, containerSpec, standing } = trial;
    if (!suite.is_repair || !standing) return (await checkChange(sandbox, trial, draft, signal)).result;

    const workspace = await workspaceIn(trial);
    const check = { workspace, suite, draft, standing, repository: task.repository ?? {}, limits: task.limits };

    return checkRepair(inContainer(workspace, sandbox, containerSpec, signal), check, signal);
  },
};

async function examineOne(
  sandbox: Sandbox,
  placed: PlacedRepository,
  signal?: AbortSignal,
): Promise<Examined<RepositorySuite>> {
  const { task } = placed;
  if (placed.suite.is_repair || placed.suite.swe_bench) return { suite: placed.suite };

  const { run, suite } = await firstRun(sandbox, placed, signal);
  if (!run || run.verdict === "passed") return { suite };

  const [, program, module] = (run.tally.total === 0 && NO_PROGRAM.exec(run.excerpt)) || [];
  const lack =
    (program ?? module)
      ? `It has no ${program ?? module}.`
      : lackOfImage(task.repository ?? {}, run.tally, run.excerpt);

  return lack
    ? {
        problem: `cannot run in their image. ${lack.replace(/\.?$/, ".")} Set "image", "packages" or "repository.setup"`,
      }
    : { suite };
}

/** A runner does not report the tests that it could not load, so a right solution shows best how many there are. */
async function firstRun(
  sandbox: Sandbox,
  placed: PlacedRepository,
  signal?: AbortSignal,
): Promise<{ run?: JudgedRun; suite: RepositorySuite }> {
  const { task, suite } = placed;
  const given = task.reference === undefined ? undefined : readDraft(task, task.reference, false);
  const reference = given && (isPatch(given) ? given : admitFiles({}, given));

  const trusting = { ...placed, suite: { ...suite, reach: [] } };
  const right = typeof reference === "object" ? await checkChange(sandbox, trusting, reference, signal) : undefined;
  const isRight = right?.run?.verdict === "passed";

  const { run, ownTests = 0 } = isRight ? right : await checkChange(sandbox, placed, patchDraft(""), signal);
  if (!run) return { suite };
  if (suite.must_pass)
    return { run, suite: { ...suite, reach: isRight ? reachIn(run.tally, suite.must_pass) : undefined } };

  // Another right patch need not bring the tests that the reference adds to its source files.
  const { tests, skipped } = countsOf(run.tally);

  return {
    run,
    suite: { ...suite, baseline: { tests: tests - ownTests, skipped, failed: namesWith("failed", run.tally) } },
  };
}
