import { attemptsOf, standingOf } from "../loop/attempts.js";
import { interimOf, type Entry } from "../loop/history.js";
import { capOf } from "../loop/settings.js";
import type { SampleName } from "../record/events.js";
import type { RunFolder } from "../record/folder.js";
import type { Past } from "../record/past.js";

export interface Reopening extends SampleName {
  attempt: number;
  entry: Extract<Entry, { type: "reopened" }>;
}

/**
 * The entries with which a new epoch begins. It forgives faults, gives unsolved samples a cap that is higher than the
 * one that they ended under, or more room if they were cut off, and passes a hint to each sample that has failed and
 * may try again.
 */
export function reopenings(past: Past, { tasks, manifest }: RunFolder, hint: string | undefined): Reopening[] {
  return [...past.samples.values()].flatMap(({ name, entries, attempt, ending, settingsAtEnd }) => {
    const task = tasks.get(name.task_id);
    if (!task) return [];

    const cap = capOf(task, manifest.settings);
    const errored = ending?.outcome === "errored";
    const before = settingsAtEnd ?? manifest.settings;
    const wasCutOff = interimOf(entries, "generate").some((entry) => entry.type === "unusable" && entry.cut_off);
    const hasMoreRoom = wasCutOff && manifest.settings.max_tokens > before.max_tokens;
    const unsolved = ending?.outcome === "unsolved" && (cap > capOf(task, before) || hasMoreRoom);
    if (ending && !errored && !unsolved) return [];

    // A first attempt never gets a hint, since pass@k is made of those.
    const attempts = attemptsOf(entries);
    const hasFailed = attempts.some((earlier) => ["failed", "rejected"].includes(standingOf(task, earlier)));
    const isHinted = hint !== undefined && (unsolved || (hasFailed && attempts.length < cap));

    if (!unsolved && !isHinted && !errored && entries.at(-1)?.type !== "fault") return [];

    return [{ ...name, attempt, entry: { type: "reopened", unsolved, hint: isHinted ? hint : undefined } }];
  });
}
