import type { Result } from "../record/results.js";

const START_OF_A_CAUSE = /^.{0,160}/u;

/** The start of a row's feedback, or its reason where no verdict explains it. */
export function causeOf({ outcome, feedback, reason = "" }: Pick<Result, "outcome" | "feedback" | "reason">): string {
  const isVerdict = feedback !== "" && (outcome === "unsolved" || outcome === "overfit");

  return startOf(isVerdict ? feedback : reason);
}

/** On one line. Spaces within a line are kept, since they may be what a test is about. */
export function startOf(text: string): string {
  const line = text
    .split(/[\n\r\u2028\u2029]/)
    .map((each) => each.trim().replaceAll("\t", " "))
    .filter(Boolean)
    .join(" | ");
  const [start = ""] = START_OF_A_CAUSE.exec(line) ?? [];

  return start.length < line.length ? `${start}...` : line;
}
