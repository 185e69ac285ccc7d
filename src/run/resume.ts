import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Settings } from "../loop/settings.js";
import type { Functions } from "../model/functions.js";
import { FILES, readFolder, writeJson, type RunFolder } from "../record/folder.js";
import { lockFolder } from "../record/lock.js";
import { readPast } from "../record/past.js";
import type { Summary } from "../record/summary.js";
import { writing } from "../record/writer.js";
import { TillgreenError } from "../task/errors.js";
import { conduct } from "./conduct.js";
import { assertPriced, prepareMachine, type Machine } from "./machine.js";
import type { readResumeOptions } from "./options.js";
import { reopenings } from "./reopen.js";
import { assertCanSave, saveSolution } from "./save.js";

/** Prepares for the new epoch of a run, whose folder has the settings that it will go on with. */
export type Preparer = (folder: RunFolder, isOver: boolean) => Promise<Machine>;

/** Continues a run from its folder alone. No step that is in it is done again. */
export async function resumeFolder(
  dir: string,
  read: ReturnType<typeof readResumeOptions>,
  prepare: Preparer = ({ manifest: { settings }, tasks }, isOver) =>
    prepareMachine(isOver ? { ...settings, models: null } : settings, tasks.values(), read),
): Promise<Summary> {
  const lock = await lockFolder(dir);

  try {
    const [stored, past] = await Promise.all([readFolder(dir), readPast(dir)]);
    if (read.save !== undefined) assertCanSave(read.save, [...stored.tasks.values()]);

    const kept = withSettings(stored, changesTo(stored.manifest.settings, read));
    const { settings, samples } = kept.manifest;

    const reopened = reopenings(past, kept, read.hint);
    if (read.hint !== undefined && !reopened.some(({ entry }) => entry.hint !== undefined)) {
      throw new TillgreenError(
        "--hint: no sample is left to hear it. It goes to those that have failed an attempt and have another, " +
          `so give a --max-attempts above ${settings.max_attempts} if any is unsolved.`,
      );
    }

    // A run with nothing left to do needs no key and no functions.
    const isOver =
      reopened.length === 0 && [...past.samples.values()].filter(({ ending }) => ending).length === samples;
    await assertPriced(settings);
    if (!isOver) assertSameFunctions(settings, read);

    const machine = await prepare(kept, isOver);

    if (!isDeepStrictEqual(settings, stored.manifest.settings))
      await writing(kept, () => writeJson(join(dir, FILES.manifest), kept.manifest));

    // These two suit the machine rather than the run, so they hold for this epoch only.
    const folder = withSettings(kept, {
      concurrency: read.concurrency ?? settings.concurrency,
      model_concurrency: read.modelConcurrency ?? settings.model_concurrency,
    });

    const summary = await conduct(folder, past, machine, read, reopened);
    if (read.save !== undefined) await saveSolution(dir, read.save);

    return summary;
  } finally {
    await lock.release();
  }
}

/** The settings that `resume` may change for good. */
function changesTo(
  { command, max_attempts }: Settings,
  { maxAttempts, hint, maxCost, tokenBudget, maxTokens }: ReturnType<typeof readResumeOptions>,
): Partial<Settings> {
  if (command === "check" && (maxAttempts ?? hint ?? maxCost ?? tokenBudget ?? maxTokens) !== undefined) {
    throw new TillgreenError(
      "This run only checks ready-made samples, so it takes neither --max-attempts nor --hint, and no budget.",
    );
  }
  if (maxAttempts !== undefined && maxAttempts < max_attempts) {
    throw new TillgreenError(`--max-attempts: this run's cap is ${max_attempts}, and it can only be raised.`);
  }

  return {
    ...(maxAttempts !== undefined && { max_attempts: maxAttempts, max_prose_attempts: undefined }),
    ...(maxTokens !== undefined && { max_tokens: maxTokens }),
    ...(maxCost !== undefined && { max_cost: maxCost }),
    ...(tokenBudget !== undefined && { token_budget: tokenBudget }),
  };
}

/** Functions cannot be stored, so they must be passed again. New ones would make the samples incomparable. */
function assertSameFunctions({ models, tools: stored = [] }: Settings, { scorer, tools = [] }: Functions): void {
  const listed = (hasScorer: boolean, some: readonly { name: string }[]): string =>
    [...(hasScorer ? ["a scorer"] : []), ...some.map(({ name }) => `the tool ${name}`).toSorted()].join(", ");

  const wanted = listed(models?.judge?.provider === "function", stored);
  if (wanted === listed(scorer !== undefined, tools)) return;

  throw new TillgreenError(
    wanted === ""
      ? "This run was started with no scorer and no tools, and can gain none. Leave them out, or start a new run."
      : `This run was started with ${wanted}. Pass the same to the library's resume().`,
  );
}

function withSettings(folder: RunFolder, changes: Partial<Settings>): RunFolder {
  return { ...folder, manifest: { ...folder.manifest, settings: { ...folder.manifest.settings, ...changes } } };
}
