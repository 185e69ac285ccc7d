import { TillgreenError } from "../errors.js";
import { type Demand, Offer, refusalBy } from "../queue/policy.js";
import { HEARTBEAT_MS, Roster } from "../queue/roster.js";
import { LeftForOthers } from "./consumer.js";

/**
 * Returns a function that throws unless this worker offers what a job demands. The job is left for other workers, and
 * stops its run only once none has offered it for some heartbeats, since the roster may be out of date.
 */
export function admissionCheck(offer: Offer, roster: () => Roster): (demand: Demand) => void {
  const unmet = new Map<string, { since: number; last: number }>();

  return (demand) => {
    const refusal = refusalBy(offer, demand);
    if (refusal === undefined) return;

    const now = performance.now();
    for (const [key, { last }] of unmet) if (now - last > 5 * HEARTBEAT_MS) unmet.delete(key);

    const { since = now } = unmet.get(refusal) ?? {};
    if (roster().refusalOf(demand)) unmet.set(refusal, { since, last: now });
    else unmet.delete(refusal);

    const isHopeless = unmet.has(refusal) && now - since > 2.5 * HEARTBEAT_MS;
    throw isHopeless
      ? new TillgreenError(refusal)
      : new LeftForOthers("A job asks for what this worker does not offer.");
  };
}
