import type { CheckResult } from "../../check/verdict.js";
import type { Draft } from "../../draft/draft.js";
import type { Environment } from "../../host/environment.js";
import { isSource } from "../../repository/tree/text.js";
import { changesBetween, withChanges } from "../../repository/tree/tree.js";
import { draftOnDisk, forbidden, type Workspace } from "../../repository/workspace.js";
import { withProtectedChanges } from "../../check/repository/feedback.js";

/** An outside agent may go on editing the real tree during a check. This fails the pass if the tree is no longer what was checked. */
export async function confirmAgentPass(
  pass: CheckResult,
  workspace: Workspace,
  checked: Draft,
  { env, isOnHost }: { env: Environment; isOnHost: boolean },
): Promise<CheckResult> {
  const onDisk = await draftOnDisk(workspace, env);
  const touched = forbidden(workspace, onDisk);
  if (touched.length > 0) return withProtectedChanges(pass, workspace, touched);

  const before = withChanges(workspace.base, checked.changes ?? []);
  const after = withChanges(workspace.base, onDisk.changes ?? []);

  // This very run's output may be going to a file in the tree.
  const isLog = (path: string): boolean => {
    const old = before.get(path)?.bytes;
    return !isSource(path) && old !== undefined && after.get(path)?.bytes.subarray(0, old.length).equals(old) === true;
  };

  const late = changesBetween(before, after).find(({ path }) => !isLog(path));
  const failed = (feedback: string): CheckResult => ({
    ...pass,
    verdict: "failed",
    feedback,
    exit_status_only: undefined,
  });

  if (late)
    return failed(`The command passed, but ${late.path} changed meanwhile. Finish every edit before you reply.`);

  if (isOnHost && checked.changes?.length === 0) {
    return failed(
      "The command passed with no change to the tree, so what changed is ignored or installed, as in node_modules. " +
        "The fix must be in the implementation.",
    );
  }

  return pass;
}
