import { overrun, turnsOf } from "./conversation.js";
import type { Fault, Interim } from "./history.js";

const RETRIES_AFTER_FAULTS = 5;
const RETRIES_AFTER_UNUSABLE_REPLIES = 2;

/** With their back-off, these take a quarter of an hour or more. */
export const MOST_WAITS = 40;

const FIRST_DELAY = 0.5;

/** A provider's retry-after has no bound of its own. */
export const LONGEST_DELAY = 60;

/** The most output that any current model allows. */
const MOST_TOKENS = 128_000;

/** The faults of the step at hand. Each turn of a conversation, and each call of a tool, is a step of its own. */
function faultsOfStep(interim: readonly Interim[]): Fault[] {
  return interim
    .slice(interim.findLastIndex(({ type }) => ["paused", "tool_use", "tool_result"].includes(type)) + 1)
    .filter((entry) => entry.type === "fault");
}

/** Those of them that use up a retry. */
export function faultsIn(interim: readonly Interim[]): Fault[] {
  return faultsOfStep(interim).filter(({ cause }) => cause === undefined);
}

/** A rate limit or an outage concerns every sample, so the whole queue waits it out. */
export function holdsQueue({ cause }: Pick<Fault, "cause">): boolean {
  return cause === "rate_limit" || cause === "outage";
}

export function waitsIn(interim: readonly Interim[]): number {
  return faultsOfStep(interim).filter(holdsQueue).length;
}

/** What the request at hand is to leave out, if it was turned down and has only waited since. */
export function omissionsIn(interim: readonly Interim[]): string[] | undefined {
  const last = interim.findLast((entry) => entry.type !== "fault" || !holdsQueue(entry));

  return last?.type === "fault" ? last.without : undefined;
}

/** Why a step must be given up through no failure of the model or the candidate, if it must. */
export function persistentFault(interim: readonly Interim[]): string | undefined {
  const faults = faultsIn(interim);
  if (faults.at(-1)?.is_final) return faults.at(-1)?.message;

  return faults.length > RETRIES_AFTER_FAULTS ? `${faults.at(-1)?.message} (tried ${faults.length} times)` : undefined;
}

/** Why the model will give no usable reply, if it will not. */
export function modelFailure(interim: readonly Interim[], mostRounds: number): string | undefined {
  const declined = interim.find((entry) => entry.type === "declined");
  if (declined) return declined.message;

  const unusable = interim.filter((entry) => entry.type === "unusable");
  if (unusable.length > RETRIES_AFTER_UNUSABLE_REPLIES) {
    return `no usable reply in ${unusable.length} tries: ${unusable.at(-1)?.message}`;
  }

  return overrun(turnsOf(interim), mostRounds);
}

/** Seconds to wait before the next try. */
export function backOff(interim: readonly Interim[]): number {
  const last = interim.at(-1);
  if (last?.type !== "fault" || last.cause === "fallback") return 0;

  // The whole queue waits too, so a sample's own wait can start small and grow gently.
  const delay = holdsQueue(last)
    ? Math.max(last.retry_after ?? 0, 0.05 * 1.3 ** waitsIn(interim))
    : (last.retry_after ?? FIRST_DELAY * 2 ** (faultsIn(interim).length - 1));

  return Math.min(delay, LONGEST_DELAY);
}

/** The default room for a reply doubles each time that one is cut off. */
export function maxTokensFor(maxTokens: number, interim: readonly Interim[]): number {
  const cutOff = interim.filter((entry) => entry.type === "unusable" && entry.cut_off);

  return Math.max(maxTokens, Math.min(maxTokens * 2 ** cutOff.length, MOST_TOKENS));
}
