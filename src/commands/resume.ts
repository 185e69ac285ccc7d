import { TillgreenError } from "../errors.js";
import { Settings } from "../loop/settings.js";
import { isCollected, locateRun, readManifest } from "../record/folder.js";
import { readTasks } from "../record/inputs.js";
import { Summary } from "../record/summary.js";
import { sharedCluster, withCluster } from "../run/cluster.js";
import { elsewhere, resumeHere, resumeShared, type Resumption } from "../run/resume.js";
import { resumeRepair } from "./fix/resume.js";
import { readResumeOptions, type ResumeOptions } from "./options/resume.js";
import { sharedRedisIn } from "./queue.js";
import { assertCanSave, saveSolution } from "./save.js";

type ReadResumeOptions = ReturnType<typeof readResumeOptions>;

/** Continues a run of any command. */
export async function resumeAny(run: string, options: ResumeOptions): Promise<Summary> {
  const read = readResumeOptions(options);
  const dir = locateRun(run);
  const manifest = readManifest(dir);
  const { fix } = manifest.settings;

  if (read.onHost && !fix?.on_host)
    throw new TillgreenError((name) => `${name("onHost")}: this run was not started with it. Leave it out.`);
  if (fix) return resumeRepair({ dir, manifest }, fix, resumptionOf(read));

  const url = sharedRedisIn(read);
  const isElsewhere = url === undefined && read.redis === undefined && !isCollected(dir);
  if (isElsewhere && manifest.redis !== undefined) throw elsewhere(dir, manifest.redis);
  if (read.save !== undefined) assertCanSave(read.save, await readTasks(dir));

  const summary = await (url === undefined
    ? resumeHere(dir, resumptionOf(read))
    : withCluster(sharedCluster(url), (cluster) => resumeShared(dir, cluster, resumptionOf(read))));

  if (read.save !== undefined) await saveSolution(dir, read.save);

  return summary;
}

export function resumptionOf(read: ReadResumeOptions): ReadResumeOptions & Resumption {
  return { ...read, changesTo: (settings) => changesTo(settings, read) };
}

/** The settings that `resume` may change for good. */
function changesTo(
  { command, max_attempts }: Settings,
  { maxAttempts, hint, maxCost, tokenBudget, maxTokens, containers }: ReadResumeOptions,
): Partial<Settings> {
  if (command === "check" && (maxAttempts ?? hint ?? maxCost ?? tokenBudget ?? maxTokens) !== undefined) {
    throw new TillgreenError(
      (name) =>
        `This run only checks ready-made samples, so it takes neither ${name("maxAttempts")} nor ${name("hint")}, and no budget.`,
    );
  }
  if (command === "fix" && containers !== undefined) {
    throw new TillgreenError(
      (name) => `${name("containers")}: each check of \`fix\` has a new container. Leave it out.`,
    );
  }
  if (maxAttempts !== undefined && maxAttempts < max_attempts) {
    throw new TillgreenError(
      (name) => `${name("maxAttempts")}: this run's cap is ${max_attempts}, and it can only be raised.`,
    );
  }

  return {
    ...(maxAttempts !== undefined && { max_attempts: maxAttempts, max_prose_attempts: undefined }),
    ...(maxTokens !== undefined && { max_tokens: maxTokens, max_tokens_is_cap: true }),
    ...(maxCost !== undefined && { max_cost: maxCost }),
    ...(tokenBudget !== undefined && { token_budget: tokenBudget }),
    ...(containers !== undefined && { containers }),
  };
}
