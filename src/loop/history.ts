import { z } from "zod";
import { SuiteName } from "../check/suites.js";
import { CheckResult } from "../check/verdict.js";
import { Draft } from "../draft/draft.js";
import { Critique } from "../task/recording.js";
import { Notes } from "../task/research.js";
import { Judgement } from "../task/rubric.js";

/** What a model is asked to do. Research is the generator's, in a conversation of its own. */
export const Role = z.enum(["research", "generate", "critique", "judge"]);
export type Role = z.infer<typeof Role>;

export const ToolCall = z.object({ id: z.string(), name: z.string(), input: z.unknown() });
export type ToolCall = z.infer<typeof ToolCall>;

export const ToolResult = z.object({ id: z.string(), name: z.string(), output: z.string(), is_error: z.boolean() });
export type ToolResult = z.infer<typeof ToolResult>;

/** In place of the image of a check that `fix` ran on the host. */
export const NO_CONTAINER = "none";

/** An entry that moves a sample on. */
const Progress = z.discriminatedUnion("type", [
  z.object({ type: z.literal("research"), notes: Notes }),

  // `stall` says why the draft was written afresh, without the last one in view.
  z.object({ type: z.literal("draft"), draft: Draft, notes: z.string(), stall: z.string().optional() }),
  z.object({ type: z.literal("check"), suite: SuiteName, result: CheckResult, image: z.string() }),
  z.object({ type: z.literal("critique"), critique: Critique }),
  z.object({ type: z.literal("judgement"), judgement: Judgement }),

  // Forgives the faults before it. `unsolved` says that the sample had ended so, and `hint` is a person's advice.
  z.object({ type: z.literal("reopened"), unsolved: z.boolean(), hint: z.string().optional() }),
]);

/** An entry that leaves a step still to do. None costs an attempt. */
const Interim = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("fault"),
    step: z.enum([...Role.options, "check", "tool"]),
    message: z.string(),

    /** The wait that the provider asked for, in seconds. */
    retry_after: z.number().optional(),

    /** The provider asked for fewer requests, is down, or wants a simpler request. None of these uses up a retry. */
    cause: z.enum(["rate_limit", "outage", "fallback"]).optional(),

    /** Trying again would give the same. */
    is_final: z.boolean().optional(),

    /** With a fallback: all that the next try leaves out. */
    without: z.array(z.string()).optional(),

    /** The container ended without the supervisor's closing message, while the engine was healthy. */
    vanished: z.boolean().optional(),
  }),

  // A reply that cannot be used, although the next one might be.
  z.object({
    type: z.literal("unusable"),
    step: Role,
    cut_off: z.boolean(),
    message: z.string(),

    /** The model could not put its draft into a JSON string. */
    misquoted: z.boolean().optional(),
  }),

  // There will be no reply: the model refused, or the recording has run out.
  z.object({ type: z.literal("declined"), step: Role, message: z.string() }),

  // The provider paused the turn, or the model called tools. Either way the content is sent back unchanged.
  z.object({ type: z.literal("paused"), step: Role, content: z.array(z.unknown()) }),
  z.object({ type: z.literal("tool_use"), step: Role, content: z.array(z.unknown()), calls: z.array(ToolCall) }),
  z.object({ type: z.literal("tool_result"), step: z.literal("tool"), result: ToolResult }),
]);
export type Interim = z.infer<typeof Interim>;
export type Fault = Extract<Interim, { type: "fault" }>;

export const Entry = z.discriminatedUnion("type", [...Progress.options, ...Interim.options]);
export type Entry = z.infer<typeof Entry>;

/** All that has happened to a sample. It is only ever appended to. */
export type History = readonly Entry[];

export function notesOf(history: History): Notes | undefined {
  return history.find((entry) => entry.type === "research")?.notes;
}

export function hintsOf(history: History): string[] {
  return [...new Set(history.flatMap((entry) => (entry.type === "reopened" ? (entry.hint ?? []) : [])))];
}

/** Whether the model's first go ended without a draft. One that it wrote after being reopened does not undo that. */
export function gaveNoFirstDraft(history: History): boolean {
  return (
    history.find((entry) => entry.type === "draft" || (entry.type === "reopened" && entry.unsolved))?.type ===
    "reopened"
  );
}

/** The generator's first reply, if it gave no draft. A retry is a second sample, so this one is a miss in pass@k. */
export function unusableFirstReply(history: History): Extract<Entry, { type: "unusable" }> | undefined {
  const first = history.find(
    (entry) => entry.type === "draft" || (entry.type === "unusable" && entry.step === "generate"),
  );

  return first?.type === "unusable" ? first : undefined;
}

/** What has come of one kind of step since the sample last moved on, without the faults that were forgiven. */
export function interimOf(history: History, step: Role | "check"): Interim[] {
  let interim: Interim[] = [];

  // Without a judgement a sample is errored, so whatever kept the judge from giving one is forgiven as a fault is.
  const isForgiven = ({ type }: Interim): boolean => type === "fault" || step === "judge";

  /** Whose call the tools are answering. */
  let caller: Role = "generate";

  for (const entry of history) {
    if (entry.type === "tool_use") caller = entry.step;

    if ("step" in entry) {
      if ((entry.step === "tool" ? caller : entry.step) === step) interim.push(entry);
    } else {
      // Replies that were paid for still count, unless the question has changed.
      const isSameQuestion = entry.type === "reopened" && !entry.unsolved && entry.hint === undefined;
      interim = isSameQuestion ? interim.filter((earlier) => !isForgiven(earlier)) : [];
    }
  }

  return interim;
}
