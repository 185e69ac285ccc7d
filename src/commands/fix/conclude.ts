import { join } from "node:path";
import { baselineIn } from "../../check/repository/baseline.js";
import type { CheckResult } from "../../check/verdict.js";
import { messageOf, TillgreenError } from "../../errors.js";
import type { Environment } from "../../host/environment.js";
import { attemptsOf, bestAttempt } from "../../loop/attempts.js";
import { FILES, writeJson } from "../../record/folder.js";
import { RunReader } from "../../record/reader.js";
import type { Repair, Summary } from "../../record/summary.js";
import { writing } from "../../record/writer.js";
import { scoresOf } from "../../report/scores.js";
import { noteProtectedChanges } from "./protected-changes.js";
import { applyChanges, conflictsIn } from "../../repository/tree/apply.js";
import { draftOnDisk, forbidden, permitted, type Workspace } from "../../repository/workspace.js";

/** Applies the built-in writer's change if it passed, and adds to the summary what became of the tree. */
export async function conclude(
  workspace: Workspace,
  summary: Summary,
  env: Environment,
): Promise<Summary & { fix: Repair }> {
  const { root, base } = workspace;
  const reader = await RunReader.open(summary.dir);
  const { folder } = reader;
  const { dry_run = false, on_host = false } = folder.manifest.settings.fix ?? {};
  const [row] = scoresOf(reader).results();

  const { task = {}, history = [] } = reader.sampleAt(0) ?? {};
  const attempts = attemptsOf(history);
  const best = bestAttempt(task, attempts);
  const flaky = [...new Set(attempts.flatMap(({ tests }) => tests?.flaky ?? []))];
  const changes = permitted(workspace, best?.draft ?? {});

  const refused = [...new Set(attempts.flatMap(({ draft }) => forbidden(workspace, draft).map(({ path }) => path)))];

  const isOutside = folder.manifest.settings.models?.generate.provider === "agent";
  const hasPassed = summary.outcomes.solved > 0;
  const isOursToApply = hasPassed && !isOutside && !dry_run;
  const touched = isOutside && !hasPassed ? forbidden(workspace, await draftOnDisk(workspace, env)) : [];

  noteProtectedChanges(workspace, touched);

  let conflicts: string[] = [];

  try {
    if (isOursToApply) conflicts = conflictsIn(root, base, changes);
    if (isOursToApply && conflicts.length === 0) applyChanges(root, changes);
  } catch (error) {
    throw new TillgreenError(
      `The fix passed, but could not be applied (${messageOf(error)}), so the tree is as it was. ` +
        `The patch is ${join(summary.dir, row?.file ?? FILES.solutions)}.`,
    );
  }

  const fix: Repair = {
    applied: hasPassed && changes.length > 0 && !dry_run && conflicts.length === 0,
    patch: row?.file ?? null,
    files: changes.map(({ path }) => path),
    conflicts,
    protected_changed: touched.map(({ path }) => path),
    on_host,
    exit_status_only: row?.exit_status_only ?? false,
    refused: hasPassed || refused.length === 0 ? undefined : refused,
    flaky: flaky.length > 0 ? flaky : undefined,
    turned_green: hasPassed ? undefined : turnedGreen(attempts[0]?.tests, best?.tests, flaky),
  };

  const concluded = { ...summary, status: conflicts.length > 0 ? "red" : summary.status, fix } as const;
  await writing(folder, () => writeJson(join(summary.dir, FILES.summary), concluded));

  return concluded;
}

/** The tests that an attempt has fixed, provided that every test which still fails also failed at first. */
function turnedGreen(
  first: CheckResult | undefined,
  best: CheckResult | undefined,
  flaky: readonly string[],
): string[] | undefined {
  const failedAtFirst = new Set(first && baselineIn(first).failed);
  const named = (wanted: string): string[] =>
    best?.tests?.filter(({ verdict }) => verdict === wanted).map(({ name }) => name) ?? [];

  const [red, fixed] = [
    named("failed"),
    named("passed").filter((name) => failedAtFirst.has(name) && !flaky.includes(name)),
  ];

  // A new failure may hide behind the name of an old one.
  const hasBroken =
    red.length + fixed.length > (first?.tests?.filter(({ verdict }) => verdict === "failed").length ?? 0);

  return fixed.length > 0 && red.length > 0 && !hasBroken && red.every((name) => failedAtFirst.has(name))
    ? fixed
    : undefined;
}
