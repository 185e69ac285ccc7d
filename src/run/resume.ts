import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { readResumeOptions } from "../commands/read-options.js";
import { assertCanSave, saveSolution } from "../commands/save.js";
import { TillgreenError } from "../errors.js";
import { lockFolder } from "../host/lock.js";
import { shellWord } from "../host/shell.js";
import type { Settings } from "../loop/settings.js";
import type { Functions } from "../model/functions.js";
import type { RunStore } from "../queue/store.js";
import { FILES, isCollected, readFolder, readManifest, writeJson, type RunFolder } from "../record/folder.js";
import { readPast, type Past } from "../record/past.js";
import type { Summary } from "../record/summary.js";
import { writing } from "../record/writer.js";
import { sharedRedisIn, withCluster, type Cluster } from "./cluster.js";
import { conduct } from "./conduct.js";
import { assertPriced, prepareMachine, type Machine } from "./machine.js";
import { preflight } from "./preflight.js";
import { reopenings, type Reopening } from "./reopen.js";
import { conductShared, standingAfter } from "./shared.js";

/** Prepares for the new epoch of a run, whose folder has the settings that it will go on with. */
export type Preparer = (folder: RunFolder, isOver: boolean) => Promise<Machine>;

type ReadResumeOptions = ReturnType<typeof readResumeOptions>;

const CHANGED = "It was resumed with changes.";

/** Continues a run of `run` or `check`, here or on a shared queue. */
export function resumeRun(dir: string, read: ReadResumeOptions): Promise<Summary> {
  const url = sharedRedisIn(read);
  if (url !== undefined) return withCluster(url, (cluster) => resumeShared(dir, cluster, read));

  const { redis } = readManifest(dir);
  if (redis !== undefined && !isCollected(dir) && read.redis === undefined) throw elsewhere(dir, redis);

  return resumeFolder(dir, read);
}

/** Continues a run in this process, from its folder alone. No step that is in it is done again. */
export function resumeFolder(
  dir: string,
  read: ReadResumeOptions,
  prepare: Preparer = ({ manifest: { settings }, tasks }, isOver) =>
    prepareMachine(isOver ? { ...settings, models: null } : settings, tasks.values(), read),
): Promise<Summary> {
  return withFolder(dir, read, async (stored) => {
    const past = await readPast(dir);
    const { kept, reopened, isOver } = await planEpoch(stored, past, read);
    const machine = await prepare(kept, isOver);
    const { settings } = (await keep(stored, kept, undefined)).manifest;

    // These two suit the machine rather than the run, so they hold for this epoch only.
    const folder = withSettings(kept, {
      concurrency: read.concurrency ?? settings.concurrency,
      model_concurrency: read.modelConcurrency ?? settings.model_concurrency,
    });

    return conduct(folder, past, machine, read, reopened);
  });
}

/** Takes up a run that is live and unchanged. Any other is collected, and goes on from its folder in a new epoch. */
export function resumeShared(dir: string, cluster: Cluster, read: ReadResumeOptions): Promise<Summary> {
  return withFolder(dir, read, async (stored) => {
    const { id: run, redis, settings } = stored.manifest;
    const { address } = cluster.server;

    const past = await readPast(dir);
    const store = cluster.dispatcher.storeOf({ run, epoch: past.epoch });
    const standing = await standingAfter(store, past.last);
    if (!standing && redis !== undefined && redis !== address && !isCollected(dir)) throw elsewhere(dir, redis);

    const isUnchanged = isDeepStrictEqual(settings, { ...settings, ...changesTo(settings, read) });
    if (standing?.open && isUnchanged && read.hint === undefined) return conductShared(stored, cluster, read);

    // A live run is stopped only once it is known that it can go on.
    if (standing) await readAhead(past, store);

    const { kept, isOver } = await planEpoch(stored, past, read);
    if (!isOver) await preflight(kept.manifest.settings, kept.tasks.values(), await cluster.roster());

    if (standing) {
      await store.stop(CHANGED);
      await conductShared(stored, cluster, { env: read.env, signal: read.signal, onEvent() {} });
    }

    const reopened = reopenings(standing ? await readPast(dir) : past, kept, read.hint);
    return conductShared(await keep(stored, kept, address), cluster, read, reopened);
  });
}

/** Adds the events that Redis holds, and records none. */
async function readAhead(past: Past, store: RunStore): Promise<void> {
  for (let events; (events = await store.eventsAfter(past.seq)).length > 0;) {
    for (const event of events) past.add(event);
  }
}

function elsewhere(dir: string, redis: string): TillgreenError {
  return new TillgreenError(
    `This run was left with ${redis}, which may hold work that its folder lacks. Give that one as --redis. ` +
      `If it is gone for good, first use \`tillgreen cancel --redis none ${shellWord(dir)}\`.`,
  );
}

async function withFolder(
  dir: string,
  { save }: ReadResumeOptions,
  carry: (stored: RunFolder) => Promise<Summary>,
): Promise<Summary> {
  const lock = await lockFolder(dir);

  try {
    const stored = await readFolder(dir);
    if (save !== undefined) assertCanSave(save, [...stored.tasks.values()]);

    const summary = await carry(stored);
    if (save !== undefined) await saveSolution(dir, save);

    return summary;
  } finally {
    await lock.release();
  }
}

/** The folder with its new settings, and the entries that the next epoch begins with. It throws if it cannot begin. */
async function planEpoch(
  stored: RunFolder,
  past: Past,
  read: ReadResumeOptions,
): Promise<{ kept: RunFolder; reopened: Reopening[]; isOver: boolean }> {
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
  const isOver = reopened.length === 0 && [...past.samples.values()].filter(({ ending }) => ending).length === samples;
  await assertPriced(settings);
  if (!isOver) assertSameFunctions(settings, read);

  return { kept, reopened, isOver };
}

/** Stores the new settings, and which shared Redis has the run now. */
async function keep(stored: RunFolder, kept: RunFolder, redis: string | undefined): Promise<RunFolder> {
  const manifest = { ...kept.manifest, redis };

  if (redis !== stored.manifest.redis || !isDeepStrictEqual(manifest.settings, stored.manifest.settings)) {
    await writing(kept, () => writeJson(join(kept.dir, FILES.manifest), manifest));
  }

  return { ...kept, manifest };
}

/** The settings that `resume` may change for good. */
function changesTo(
  { command, max_attempts }: Settings,
  { maxAttempts, hint, maxCost, tokenBudget, maxTokens, containers }: ReadResumeOptions,
): Partial<Settings> {
  if (command === "check" && (maxAttempts ?? hint ?? maxCost ?? tokenBudget ?? maxTokens) !== undefined) {
    throw new TillgreenError(
      "This run only checks ready-made samples, so it takes neither --max-attempts nor --hint, and no budget.",
    );
  }
  if (command === "fix" && containers !== undefined) {
    throw new TillgreenError("--containers: each check of `fix` has a new container. Leave it out.");
  }
  if (maxAttempts !== undefined && maxAttempts < max_attempts) {
    throw new TillgreenError(`--max-attempts: this run's cap is ${max_attempts}, and it can only be raised.`);
  }

  return {
    ...(maxAttempts !== undefined && { max_attempts: maxAttempts, max_prose_attempts: undefined }),
    ...(maxTokens !== undefined && { max_tokens: maxTokens, max_tokens_is_cap: true }),
    ...(maxCost !== undefined && { max_cost: maxCost }),
    ...(tokenBudget !== undefined && { token_budget: tokenBudget }),
    ...(containers !== undefined && { containers }),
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
