import { attemptsOf, standingOf } from "../loop/attempts.js";
import { type Entry, interimOf } from "../loop/history.js";
import { capOf } from "../loop/settings.js";
import { nameOf, type SampleName } from "../record/events.js";
import type { RunFolder } from "../record/inputs.js";
import { type Past, sampleSoFar } from "../record/past.js";

export interface Reopening extends SampleName {
  attempt: number;
  entry: Extract<Entry, { type: "reopened" }>;
}

/**
 * The entries with which a new epoch begins. It forgives faults, gives unsolved samples a cap that is higher than the
 * one that they ended under, or more room if they were cut off, and passes a hint to each sample that has failed and
 * may try again.
 */
export function reopenings(past: Past, folder: RunFolder, hint: string | undefined): Reopening[] {
  const found: Reopening[] = [];

  for (let index = 0; index < folder.manifest.samples; index++) {
    if (past.latestEventOf(index) > 0 && past.outcomeOf(index) !== "solved")
      found.push(...reopeningOf(index, past, folder, hint));
  }

  return found;
}

function reopeningOf(index: number, past: Past, folder: RunFolder, hint: string | undefined): Reopening[] {
  const { manifest } = folder;
  const { sample, task, entries, attempt, ending, seq } = sampleSoFar(folder, past, index);

  const cap = capOf(task, manifest.settings);
  const errored = ending?.outcome === "errored";
  const before = past.settingsAt(seq) ?? manifest.settings;
  const wasCutOff = interimOf(entries, "generate").some((entry) => entry.type === "unusable" && entry.cut_off);
  const hasMoreRoom = wasCutOff && manifest.settings.max_tokens > before.max_tokens;
  const unsolved = ending?.outcome === "unsolved" && (cap > capOf(task, before) || hasMoreRoom);
  if (ending && !errored && !unsolved) return [];

  // A first attempt never gets a hint, since pass@k is made of those.
  const attempts = attemptsOf(entries);
  const hasFailed = attempts.some((earlier) => ["failed", "rejected"].includes(standingOf(task, earlier)));
  const isHinted = hint !== undefined && (unsolved || (hasFailed && attempts.length < cap));

  if (!unsolved && !isHinted && !errored && entries.at(-1)?.type !== "fault") return [];

  return [{ ...nameOf(sample), attempt, entry: { type: "reopened", unsolved, hint: isHinted ? hint : undefined } }];
}
