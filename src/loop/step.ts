import type { SuiteName } from "../check/suites.js";
import type { Draft } from "../draft/draft.js";
import type { Notes } from "../task/research.js";
import { type Attempt, attemptsOf, stallIn } from "./attempts.js";
import { pendingCall, toolRounds, type Turn, turnsOf } from "./conversation.js";
import { hintsOf, type History, type Interim, interimOf, notesOf, type Role, type ToolCall } from "./history.js";
import { backOff, faultsIn, omissionsIn, maxTokensFor, waitsIn } from "./retries.js";
import type { Settings } from "./settings.js";

export interface ModelStep {
  type: Role;
  delay: number;
  maxTokens: number;

  attempts: Attempt[];
  hints: string[];
  notes: Notes | undefined;

  /** Why the draft is to be written afresh, if it is. */
  stall: string | undefined;

  /** The conversation so far, which is only ever appended to. */
  turns: Turn[];

  /** The model has used up its tools, or has already tried to answer. */
  mustAnswer: boolean;

  /** The draft is asked for as it is, by choice or since the model has once failed to put one into JSON. */
  isBare: boolean;

  /** What was wrong with the last reply, if it was whole and could not be used. */
  objection: string | undefined;

  /** An earlier reply to this question could not be used. */
  isRetry: boolean;

  /** How often this very request has met a rate limit or an outage. */
  waits: number;

  /** What to leave out, if this request has been turned down. */
  without: string[] | undefined;
}

interface SandboxStep {
  delay: number;

  /** This code has already made a container vanish, so a second time is its own doing. */
  vanishedBefore: boolean;
}

export interface CheckStep extends SandboxStep {
  type: "check";
  suite: SuiteName;
  draft: Draft;
}

export interface ToolStep extends SandboxStep {
  type: "tool";
  /** Who made the call. */
  role: Role;
  call: ToolCall;

  /** How many calls came before it in the same reply. */
  place: number;
}

/** One provider request, sandbox execution or call of a tool, to be started after `delay` seconds. */
export type Step = ModelStep | CheckStep | ToolStep;

export function checkStep(suite: SuiteName, draft: Draft, history: History): CheckStep {
  return { type: "check", suite, draft, ...sandboxStep(interimOf(history, "check")) };
}

/** The next step of a role's conversation: a tool that the model has called, or else a request. */
export function conversationStep(
  role: Role,
  {
    max_tokens,
    max_tokens_is_cap,
    strategy,
    bare_drafts,
  }: Pick<Settings, "max_tokens" | "max_tokens_is_cap" | "strategy" | "bare_drafts">,
  history: History,
  mostRounds: number,
): ModelStep | ToolStep {
  const interim = interimOf(history, role);
  const turns = turnsOf(interim);

  const call = pendingCall(turns);
  if (call) return { type: "tool", role, call, place: turns.at(-1)?.results.length ?? 0, ...sandboxStep(interim) };

  const attempts = attemptsOf(history);

  // The question cannot change in the middle of a conversation.
  const settled =
    turns.length > 0
      ? history.slice(
          0,
          history.findIndex((entry) => "content" in entry && entry.content === turns[0]?.content),
        )
      : history;

  const objection = interim.filter((entry) => entry.type === "unusable").findLast(({ cut_off }) => !cut_off)?.message;

  return {
    type: role,
    delay: backOff(interim),
    maxTokens: max_tokens_is_cap ? max_tokens : maxTokensFor(max_tokens, interim),
    attempts,
    hints: hintsOf(history),
    notes: notesOf(history),
    stall: role === "generate" && strategy !== "resample" ? stallIn(attempts) : undefined,
    turns,
    mustAnswer: toolRounds(turns) >= mostRounds || objection !== undefined,
    objection,
    isBare:
      role === "generate" && (bare_drafts || settled.some((entry) => entry.type === "unusable" && entry.misquoted)),
    isRetry: interim.some(({ type }) => type === "unusable"),
    waits: waitsIn(interim),
    without: omissionsIn(interim),
  };
}

function sandboxStep(interim: readonly Interim[]): SandboxStep {
  return { delay: backOff(interim), vanishedBefore: faultsIn(interim).some(({ vanished }) => vanished) };
}
