import type { VNode } from "preact";
import type { Overview } from "../../report/views/run.js";
import { inWords } from "../figures.js";

type Tone = "good" | "bad" | "warn" | "odd" | "busy" | "idle";

const TONES: Record<Tone, string[]> = {
  good: ["solved", "passed", "accepted", "ready", "fixed", "green", "met", "sealed", "new"],
  bad: ["unsolved", "failed", "rejected", "regressed", "red", "silent", "not_met", "removed", "missing"],
  warn: [
    "overfit",
    "timeout",
    "memory_limit",
    "output_limit",
    "halted",
    "unfinished",
    "draining",
    "no_engine",
    "shared",
  ],
  odd: ["errored", "crashed", "compile_error", "disputed"],
  busy: ["running", "repaired", "judged"],
  idle: [],
};

/** The class that gives an outcome, a verdict or a state its colour. The word is always shown too. */
export function toneOf(word: string): string {
  const parts = word.split(/[ ()]/);

  return Object.entries(TONES).find(([, words]) => words.some((each) => parts.includes(each)))?.[0] ?? "idle";
}

export function Badge({ word }: { word: string }): VNode {
  return <span class={`badge ${toneOf(word)}`}>{inWords(word)}</span>;
}

/** Any score makes a run of `check` green by default, so that word would mislead. */
export function RunBadge({ run: { state, command, summary } }: { run: Overview }): VNode {
  if (state !== "ended") return <Badge word={state} />;
  if (summary.outcomes.generated && summary.status === "green") return <Badge word="generated" />;

  return <Badge word={command === "check" && summary.status === "green" ? "scored" : summary.status} />;
}
