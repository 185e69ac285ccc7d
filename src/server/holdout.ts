// What failed in a holdout would give its tests away. Whatever the server sends of a run has been through here.

import type { RecordedEvent } from "../record/events.js";
import type { Result } from "../record/results.js";

const WITHHELD = { feedback: "", dispute: undefined };

export function eventWithoutHoldout(event: RecordedEvent): RecordedEvent {
  if (event.type !== "step" || event.entry.type !== "check" || event.entry.suite !== "holdout") return event;

  return { ...event, entry: { ...event.entry, result: { ...event.entry.result, ...WITHHELD, tests: undefined } } };
}

export function rowWithoutHoldout(row: Result): Result {
  if (row.holdout_verdict === null || row.holdout_verdict === "passed") return row;

  return { ...row, ...WITHHELD, result: row.result?.replace(/^failed: [^]*/, "failed: on the holdout") };
}
