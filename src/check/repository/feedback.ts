import type { Change } from "../../draft/draft.js";
import { patchOf } from "../../repository/tree/patch.js";
import { isSecret } from "../../repository/tree/secrets.js";
import { textOf } from "../../repository/tree/text.js";
import { fileAfter } from "../../repository/tree/tree.js";
import type { Workspace } from "../../repository/workspace.js";
import { haveDetails } from "../command/journal.js";
import type { RunnerResult } from "../command/tally.js";
import { readable } from "../feedback.js";
import { Observation } from "../observation.js";
import type { CheckResult } from "../verdict.js";
import { listed } from "./baseline.js";
import type { JudgedRun } from "./run.js";

const LONGEST_DIFF_QUOTED = 3000;
const MOST_FAILURES_ADDED = 5;

/** Why a run is no pass. Where there are hidden tests, it quotes none of their lines. */
export function explain(run: JudgedRun, workspace: Workspace, hidden: readonly Change[]): string {
  const { verdict, headline, tally, ending, printed, excerpt, relative } = run;
  const failures = tally.results.filter((result) => result.verdict === "failed");
  const isRejectedSuccess =
    verdict === "failed" && failures.length === 0 && ending.candidate?.code === 0 && !run.deciders;
  const opening = isRejectedSuccess ? `${headline} That is no pass.` : headline;

  const joined = (...parts: string[]): string => workspace.withoutSecrets(parts.filter(Boolean).join("\n\n").trimEnd());

  if (hidden.length === 0) {
    // A quiet reporter, or one that writes to a file, prints nothing of why a test failed.
    const unprinted = failures.filter(({ detail }) => !printed.includes(detail.split("\n", 1)[0] ?? ""));

    return joined(opening, excerpt, relative(describe(unprinted)));
  }

  const seen = new Observation();
  seen.withholdLines(
    hidden.map((change) => textOf(fileAfter(change)) ?? ""),
    hidden.map(({ path }) => workspace.read(path) ?? ""),
  );

  return joined(opening, seen.censor()(haveDetails(failures) ? relative(describe(failures)) : excerpt));
}

function describe(failures: readonly RunnerResult[]): string {
  const described = failures.slice(0, MOST_FAILURES_ADDED).map(({ name, detail }) => `${name}\n${detail}`);

  return readable(described.map((text) => text.replaceAll("\n", "\n  ")).join("\n\n"));
}

export function describeRelapse(flaky: readonly string[]): string {
  const what = flaky.length > 0 ? `These tests are flaky: ${listed(flaky)}.` : "The command is flaky.";

  return `It passed once, and failed when it was run again, so that is no pass. ${what}`;
}

export function describeProtected({ base }: Workspace, touched: readonly Change[]): string {
  const named = touched.map(
    ({ path, kind }) => `${path} (${kind === "deleted" ? kind : base.has(path) ? "changed" : "new"})`,
  );

  return `Protected files were touched: ${readable(listed(named))}. The check used the originals and left out new ones`;
}

/** In `fix`, nothing is a pass while protected files differ, and the writer is told which do. */
export function withProtectedChanges(
  result: CheckResult,
  workspace: Workspace,
  touched: readonly Change[],
): CheckResult {
  if (touched.length === 0) return result;

  const { base, withoutSecrets } = workspace;
  const quotable = touched.filter(({ path }) => base.has(path) && !isSecret(path, base.get(path)));
  const diff = withoutSecrets(patchOf(base, quotable));

  const feedback = [
    `${describeProtected(workspace, touched)}, and nothing is a pass while they differ. The fix must be in the implementation.`,
    diff.length <= LONGEST_DIFF_QUOTED && diff.trimEnd(),
    result.verdict === "passed" ? "Without those changes, the command passes." : result.feedback,
  ];

  return {
    ...result,
    verdict: result.verdict === "passed" ? "failed" : result.verdict,
    feedback: feedback.filter(Boolean).join("\n\n"),
    exit_status_only: undefined,
  };
}
