import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { TillgreenError } from "../errors.js";
import { shellWord } from "../host/shell.js";
import type { Settings } from "../loop/settings.js";
import type { Functions } from "../model/functions.js";
import type { RunStore } from "../queue/store.js";
import { FILES, isCollected, writeJson } from "../record/folder.js";
import { blobsIn, type RunFolder, withFolder } from "../record/inputs.js";
import { type Past, readPast } from "../record/past.js";
import type { Summary } from "../record/summary.js";
import { writing } from "../record/writer.js";
import type { PreparedWork } from "../worker/prepared.js";
import { type Cluster, withCluster } from "./cluster.js";
import { standingAfter } from "./collector.js";
import { type DriveContext, driveRun } from "./drive.js";
import { localCluster, prepareWork } from "./local.js";
import { assertPriced, assertWorkersAllow } from "./preflight.js";
import { type Reopening, reopenings } from "./reopen.js";

/** What is to be different when a run goes on. */
export interface Resumption extends DriveContext, Functions {
  /** The settings that change for good. It throws if the run cannot take them. */
  changesTo: (settings: Settings) => Partial<Settings>;
  hint?: string;
  /** These suit the machine rather than the run, so they hold for this epoch only. */
  concurrency?: number;
  modelConcurrency?: number;
}

/** Finds what the new epoch of a run needs, given the settings that it will go on with. */
export type Preparer = (folder: RunFolder, isOver: boolean) => Promise<PreparedWork>;

const CHANGED = "It was resumed with changes.";

/** Continues a run in this process, from its folder alone. No step that is in it is done again. */
export function resumeHere(
  dir: string,
  resumption: Resumption,
  prepare: Preparer = ({ manifest: { settings }, tasks }, isOver) =>
    prepareWork(isOver ? { ...settings, models: null } : settings, { tasks, source: blobsIn({ dir }) }, resumption),
): Promise<Summary> {
  return withFolder(dir, async (stored) => {
    const past = await readPast(dir);
    const { updated, reopened, isOver } = await planEpoch(stored, past, resumption);
    const folder = withSettings(updated, {
      concurrency: resumption.concurrency ?? updated.manifest.settings.concurrency,
      model_concurrency: resumption.modelConcurrency ?? updated.manifest.settings.model_concurrency,
    });

    return withCluster(
      localCluster(folder.manifest.settings, await prepare(updated, isOver), resumption),
      async (cluster) => {
        await saveManifest(stored, updated, undefined);

        return driveRun(folder, cluster, resumption, reopened);
      },
    );
  });
}

/** Takes up a run that is live and unchanged. Any other is collected, and goes on from its folder in a new epoch. */
export function resumeShared(dir: string, cluster: Cluster, resumption: Resumption): Promise<Summary> {
  return withFolder(dir, async (stored) => {
    const { id: run, redis, settings } = stored.manifest;
    const { address } = cluster.server;

    const past = await readPast(dir);
    const store = cluster.dispatcher.storeOf({ run, epoch: past.epoch });
    const standing = await standingAfter(store, past.last);
    if (!standing && redis !== undefined && redis !== address && !isCollected(dir)) throw elsewhere(dir, redis);

    const isUnchanged = isDeepStrictEqual(settings, { ...settings, ...resumption.changesTo(settings) });
    if (standing?.open && isUnchanged && resumption.hint === undefined) return driveRun(stored, cluster, resumption);

    // A live run is stopped only once it is known that it can go on.
    if (standing) await readAhead(past, store);

    const { updated, isOver } = await planEpoch(stored, past, resumption);
    if (!isOver) await assertWorkersAllow(updated.manifest.settings, updated.tasks, cluster);

    if (standing) {
      await store.stop(CHANGED);
      await driveRun(stored, cluster, { env: resumption.env, signal: resumption.signal, onEvent() {} });
    }

    const reopened = reopenings(standing ? await readPast(dir) : past, updated, resumption.hint);
    return driveRun(await saveManifest(stored, updated, address), cluster, resumption, reopened);
  });
}

/** Adds the events that Redis holds, and records none. */
async function readAhead(past: Past, store: RunStore): Promise<void> {
  for (let events; (events = await store.eventsAfter(past.seq)).length > 0;) {
    for (const event of events) past.addAhead(event);
  }
}

export function elsewhere(dir: string, redis: string): TillgreenError {
  return new TillgreenError(
    (name) =>
      `This run was left with ${redis}, which may hold work that its folder lacks. Give that one as ${name("redis")}. ` +
      `If it is gone for good, first use \`tillgreen cancel --redis none ${shellWord(dir)}\`.`,
  );
}

/** The folder with its new settings, and the entries that the next epoch begins with. It throws if it cannot begin. */
async function planEpoch(
  stored: RunFolder,
  past: Past,
  resumption: Resumption,
): Promise<{ updated: RunFolder; reopened: Reopening[]; isOver: boolean }> {
  const updated = withSettings(stored, resumption.changesTo(stored.manifest.settings));
  const { settings, samples } = updated.manifest;

  const reopened = reopenings(past, updated, resumption.hint);
  if (resumption.hint !== undefined && !reopened.some(({ entry }) => entry.hint !== undefined)) {
    throw new TillgreenError(
      (name) =>
        `${name("hint")}: no sample is left to hear it. It goes to those that have failed an attempt and have another, ` +
        `so give a ${name("maxAttempts")} above ${settings.max_attempts} if any is unsolved.`,
    );
  }

  // A run with nothing left to do needs no key and no functions.
  const isOver = reopened.length === 0 && past.ended === samples;
  await assertPriced(settings);
  if (!isOver) assertSameFunctions(settings, resumption);

  return { updated, reopened, isOver };
}

/** Stores the new settings, and which shared Redis has the run now. */
async function saveManifest(stored: RunFolder, updated: RunFolder, redis: string | undefined): Promise<RunFolder> {
  const manifest = { ...updated.manifest, redis };

  if (redis !== stored.manifest.redis || !isDeepStrictEqual(manifest.settings, stored.manifest.settings)) {
    await writing(updated, () => writeJson(join(updated.dir, FILES.manifest), manifest));
  }

  return { ...updated, manifest };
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
