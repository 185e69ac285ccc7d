import { type CommandPlace, judgeCommand, runTestCommand } from "../../check/command/checker.js";
import type { Tally } from "../../check/command/tally.js";
import { readable } from "../../check/feedback.js";
import { MOST_RESULTS_KEPT } from "../../check/observation.js";
import type { CheckResult } from "../../check/verdict.js";
import type { Change, Draft } from "../../draft/draft.js";
import { TillgreenError } from "../../errors.js";
import { KEPT_FROM_THE_TREE } from "../../sandbox/docker/images/project-image.js";
import type { Limits } from "../../sandbox/limits.js";
import { patchOf } from "../tree/patch.js";
import { isSecret } from "../tree/secrets.js";
import { type Tree, withChanges } from "../tree/tree.js";
import { forbidden, permitted, relativeTo, type Workspace } from "../workspace.js";
import { endsOf, excerptOf } from "./excerpt.js";
import { couldNotStart } from "./start.js";
import { countsOf, newlySkipped, shortfall } from "./verdict.js";

const LONGEST_DIFF_QUOTED = 3000;
const MOST_PATHS_NAMED = 20;
const MOST_FAILURES_ADDED = 5;

export interface TreeTrial {
  tree: Tree;
  /** The paths that the writer has changed. */
  written: string[];
  limits: Limits;
}

/** Where the command runs on a copy of a tree: in a container or on the host. `onCopy` is told where that copy is. */
export type TreePlace = (trial: TreeTrial, onCopy: (folder: string) => void) => CommandPlace;

export interface TreeCheck {
  workspace: Workspace;
  draft: Draft;
  limits: Limits;
  first: CheckResult | undefined;
}

/** Checks a draft with the protected files as they were. It throws a TillgreenError if the command cannot start. */
export async function checkTree(placeFor: TreePlace, check: TreeCheck, signal: AbortSignal): Promise<CheckResult> {
  const { workspace, draft, limits, first } = check;
  const changes = permitted(workspace, draft);
  const printed: Buffer[] = [];
  let copy = "";
  const trial = { tree: withChanges(workspace.base, changes), written: changes.map(({ path }) => path), limits };
  const run = await runTestCommand(
    placeFor(trial, (folder) => (copy = folder)),
    (bytes) => printed.push(bytes),
    signal,
  );
  const { ending, tally, isKnownRunner } = run;
  const whole = workspace.withoutSecrets(endsOf(Buffer.concat(printed)));
  const output = excerptOf(relativeTo([copy, KEPT_FROM_THE_TREE], whole));

  if (!first && couldNotStart(workspace, ending, tally, output)) throw notStarted(workspace, output);

  if (!first && isKnownRunner && tally.total === 0 && !ending.limit && ending.candidate?.code === 0) {
    throw new TillgreenError(
      "The command succeeds but reports no test, so a fix could not be told from a cheat. Make sure that it finds " +
        `the tests.\n${output.slice(-1500)}`,
    );
  }

  const { verdict, headline } = judgeCommand(run, output, limits, () => first && shortfall(tally, first));
  const isDodge = verdict === "failed" && tally.counts.failed === 0 && ending.candidate?.code === 0;
  const tests = tally.results.slice(0, MOST_RESULTS_KEPT).map((test) => ({ ...test, detail: undefined }));

  const added = relativeTo([copy, KEPT_FROM_THE_TREE], failuresMissingFrom(whole, tally));
  const explanation = [isDodge ? `${headline} That is no pass.` : headline, output, readable(added)]
    .filter(Boolean)
    .join("\n\n");

  const result: CheckResult = {
    verdict,
    trust: "shared",
    feedback: verdict === "passed" ? newlySkipped(tally, first) : workspace.withoutSecrets(explanation.trimEnd()),
    tests_passed: tally.counts.passed,
    tests_total: tally.counts.passed + tally.counts.failed,
    tests: tests.length > 0 ? tests : undefined,
    counts: tally.total > 0 ? countsOf(tally) : undefined,
    exit_status_only: (verdict === "passed" && tally.total === 0) || undefined,
    seconds: Number(ending.seconds.toFixed(3)),
    memory: ending.memory,
  };

  return withProtectedChanges(result, workspace, forbidden(workspace, draft));
}

/** Nothing is a pass while protected files differ, and the writer is told which do. */
export function withProtectedChanges(
  result: CheckResult,
  workspace: Workspace,
  touched: readonly Change[],
): CheckResult {
  if (touched.length === 0) return result;

  const { base, withoutSecrets } = workspace;
  const named = touched.slice(0, MOST_PATHS_NAMED).map(({ path, kind }) => {
    return `${path} (${kind === "deleted" ? kind : base.has(path) ? "changed" : "new"})`;
  });

  const quotable = touched.filter(({ path }) => base.has(path) && !isSecret(path, base.get(path)));
  const diff = withoutSecrets(patchOf(base, quotable));

  const feedback = [
    `Protected files were touched: ${named.join(", ")}${touched.length > named.length ? ", and more" : ""}. ` +
      "The check used the originals and left out new ones, and nothing is a pass while they differ. " +
      "The fix must be in the implementation.",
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

/** A quiet reporter, or one that writes to a file, prints nothing of why a test failed. */
function failuresMissingFrom(output: string, { results }: Tally): string {
  const missing = results.filter(
    ({ verdict, detail }) => verdict === "failed" && !detail.split("\n", 1).every((line) => output.includes(line)),
  );

  return missing
    .slice(0, MOST_FAILURES_ADDED)
    .map(({ name, detail }) => `${name}\n${detail}`.replaceAll("\n", "\n  "))
    .join("\n\n");
}

function notStarted({ on_host }: Workspace, output: string): TillgreenError {
  const remedy = on_host
    ? "Correct it, or install what it needs."
    : "Correct it, or give the container what it needs with --apt, --setup or --image. Ignored files are not copied in.";

  return new TillgreenError(`The command cannot start, which is nothing to repair. ${remedy}\n${output.slice(-1500)}`);
}
