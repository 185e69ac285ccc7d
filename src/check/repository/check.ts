import { unshadowed } from "../../draft/admission.js";
import { type Change, type Draft, isPatch, mainCode } from "../../draft/draft.js";
import { forbiddenPath } from "../../draft/paths.js";
import type { StoredFile } from "../../draft/stored-files.js";
import { changesBetween, fileAfter, filtered, type Tree, withChanges } from "../../repository/tree/tree.js";
import { forbidden, permitted, type Workspace } from "../../repository/workspace.js";
import { foldersAbove, isScript } from "../../sandbox/files.js";
import { type Sandbox, TaskUnusable } from "../../sandbox/sandbox.js";
import type { Placed } from "../kinds/kind.js";
import type { CheckResult } from "../verdict.js";
import { applyPatch, lenientPatching, SWE_BENCH_WAYS } from "./apply-patch.js";
import { describeProtected, explain } from "./feedback.js";
import { inContainer, lackOfRoom } from "./in-container.js";
import { refusal, resultOf } from "./result.js";
import { type JudgedRun, runAndJudge } from "./run.js";
import type { RepositorySuite } from "./suite.js";

export type PlacedRepository = Placed<RepositorySuite>;

export function workspaceIn({ task, suite, helpers }: PlacedRepository): Promise<Workspace> {
  if (!helpers?.workspaceFor) throw new TypeError("a repository is to be checked without its tree");

  return helpers.workspaceFor(task, suite.command);
}

/** Checks a change to a task's repository. `run` is missing if it never ran. It throws as the sandbox does. */
export async function checkChange(
  sandbox: Sandbox,
  placed: PlacedRepository,
  draft: Draft,
  signal?: AbortSignal,
): Promise<{ result: CheckResult; run?: JudgedRun; ownTests?: number }> {
  const { task, suite, containerSpec } = placed;
  const { limits } = containerSpec;
  const workspace = await workspaceIn(placed);

  const lack = workspace.inImage && lackOfRoom(workspace.inImage.room, limits);
  if (lack) throw new TaskUnusable(`the repository ${lack.problem}. Give it ${lack.memory} of memory or more`);

  const hidden = await hiddenTests(sandbox, placed, workspace, signal);
  const given = await changesOf(sandbox, placed, workspace, draft, signal);
  if (typeof given === "string") return { result: refusal(suite, `The patch does not apply.\n${given}`) };

  const written = { changes: unshadowed(given, hidden).map(workspace.protection.withoutInnerTests) };
  const changes = permitted(workspace, written);
  const outside =
    task.writes &&
    forbiddenPath(
      changes.map(({ path }) => path),
      task.writes,
    );
  if (outside)
    return {
      result: refusal(suite, `The patch was not run. Its file ${JSON.stringify(outside.path)} ${outside.problem}.`),
    };

  const clash = clashIn(withChanges(workspace.base, [...changes, ...hidden]), changes);
  if (clash)
    return {
      result: refusal(suite, `The patch was not run. It makes ${JSON.stringify(clash)} both a file and a folder.`),
    };

  const trial = { command: suite.command, changes, hidden, isBare: suite.swe_bench !== undefined, limits };
  const run = await inContainer(
    workspace,
    sandbox,
    containerSpec,
    signal,
  )(trial, (copy) => runAndJudge(copy, { workspace, suite, baseline: suite.baseline, limits }, signal));

  if (run.verdict === "passed") {
    const ownTests = changes.reduce((sum, change) => sum + workspace.protection.testsAddedBy(change), 0);
    return { run, ownTests, result: resultOf(run, suite, "") };
  }

  const touched = forbidden(workspace, written);
  const note = touched.length > 0 ? `\n\n${describeProtected(workspace, touched)}.` : "";

  return { run, result: resultOf(run, suite, explain(run, workspace, hidden) + note) };
}

async function changesOf(
  sandbox: Sandbox,
  { suite, helpers }: PlacedRepository,
  { base, inImage }: Workspace,
  draft: Draft,
  signal?: AbortSignal,
): Promise<Change[] | string> {
  if (draft.changes) return draft.changes;
  if (!isPatch(draft))
    return changesBetween(
      base,
      withChanges(
        base,
        draft.files.map((file) => laidOver(base, file)),
      ),
    );

  const patch = mainCode(draft);
  const manner = suite.swe_bench ? { patch, ways: SWE_BENCH_WAYS } : lenientPatching(patch);
  const patching = { tree: base, committed: inImage?.committed, ...manner };

  return applyPatch(sandbox, { ...patching, images: helpers?.images ?? {} }, signal);
}

function laidOver(base: Tree, { path, content, base64, executable }: StoredFile): Change {
  const isExecutable = executable || base.get(path)?.kind === "executable" || isScript(content);

  return { path, kind: isExecutable ? "executable" : "file", content, base64 };
}

/** SWE-bench's patch of the tests is made against the commit, whatever the image has changed since. */
async function hiddenTests(
  sandbox: Sandbox,
  { suite: { files, swe_bench }, helpers }: PlacedRepository,
  { base, inImage }: Workspace,
  signal?: AbortSignal,
): Promise<Change[]> {
  if (!swe_bench) return files.map((file) => laidOver(base, file));

  const tree = new Map([...base, ...(inImage?.committed ?? [])]);
  const patching = { tree, patch: swe_bench.test_patch, ways: ["git apply"], images: helpers?.images ?? {} };
  const changes = await applyPatch(sandbox, patching, signal);
  if (typeof changes !== "string") return changes;

  throw new TaskUnusable(
    `the test_patch does not apply, so the image is not this instance's: ${changes.split("\n", 1)[0]}`,
  );
}

function clashIn(tree: Tree, changes: readonly Change[]): string | undefined {
  const written = new Set(changes.filter((change) => fileAfter(change)).map(({ path }) => path));
  const concerned = filtered(tree, (path) => [path, ...foldersAbove(path)].some((at) => written.has(at)));

  return [...concerned.keys()].flatMap(foldersAbove).find((folder) => tree.has(folder));
}
