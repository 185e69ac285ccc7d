import { KEPT_FROM_THE_TREE } from "../../sandbox/docker/images/project-image.js";
import { relativeTo, type Workspace } from "../../repository/workspace.js";
import type { Limits } from "../../sandbox/limits.js";
import { type CommandRun, judgeCommand, runTestCommand } from "../command/checker.js";
import { type Decider, decidersIn } from "../command/must-pass.js";
import type { Verdict } from "../verdict.js";
import { breakage, shortfall } from "./baseline.js";
import { endsOf, excerptOf } from "./excerpt.js";
import type { TreeCopy } from "./in-container.js";
import type { Baseline, RepositorySuite } from "./suite.js";
import { decidersInLog, readLog } from "./swe-bench-log.js";

export interface Rules {
  workspace: Workspace;
  suite: RepositorySuite;
  baseline: Baseline | undefined;
  limits: Limits;
}

/** One run of a repository's command, and what it comes to. */
export interface JudgedRun extends CommandRun {
  verdict: Verdict;
  headline: string;
  deciders: Decider[] | undefined;

  /** Both ends of what it printed, and the part of that which matters. */
  printed: string;
  excerpt: string;
  /** Makes the paths in a text relative to the tree. */
  relative: (text: string) => string;
}

/** It throws as the place does. */
export async function runAndJudge(
  copy: TreeCopy,
  { workspace, suite, baseline, limits }: Rules,
  signal?: AbortSignal,
  repeated?: readonly string[],
): Promise<JudgedRun> {
  const { must_pass, swe_bench, is_repair } = suite;
  const pieces: Buffer[] = [];
  const reported = await runTestCommand(copy.run(repeated), (bytes) => pieces.push(bytes), signal);

  const output = Buffer.concat(pieces);
  const log = swe_bench && readLog(swe_bench.log, output.toString());
  const run = log ? { ...reported, tally: log.tally } : reported;
  const { tally, ending } = run;

  const relative = (text: string): string => relativeTo([copy.path, KEPT_FROM_THE_TREE], text);
  const printed = workspace.withoutSecrets(endsOf(output));
  const excerpt = excerptOf(relative(printed));

  const deciders = log
    ? decidersInLog(log, must_pass ?? [], swe_bench.must_not_fail)
    : must_pass && decidersIn(tally, must_pass, printed, suite.reach);

  const objection = (): string | undefined => {
    // A log is only text, which a patch can print too.
    if (log && ending.candidate?.code !== 0 && tally.counts.failed === 0)
      return "The tests' command failed, though no test did.";
    if (!baseline || (must_pass && !is_repair)) return undefined;

    return breakage(tally, baseline) ?? shortfall(tally, baseline);
  };

  return { ...run, ...judgeCommand(run, excerpt, limits, objection, deciders), deciders, printed, excerpt, relative };
}
